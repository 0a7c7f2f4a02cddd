//! What a worker has done to pods that its watch has yet to show, so that it neither asks nor does it again.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use crate::{plan::Action, pod::Pod, watch::Pods};

/// After this, a pod that the watch has not shown is looked for. It may have come and gone.
const LIFETIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Echoes {
    /// As the API server returned them, each with when it lapses.
    created: Vec<(Arc<Pod>, Timestamp)>,
    taken: Vec<Action>,
}

impl Echoes {
    pub fn add(&mut self, pod: Pod) {
        self.created.push((pod.into(), Timestamp::now() + LIFETIME));
    }

    /// Adds the pods that are too new for the watch.
    pub fn complete(&mut self, pods: &mut Pods, now: Timestamp) {
        self.created
            .retain(|(pod, lapses)| now < *lapses && pods.get(&pod.name).is_none_or(|seen| seen.uid != pod.uid));
        self.created.shrink_to_fit();
        pods.extend(self.created.iter().map(|(pod, _)| (pod.name.clone(), pod.clone())));
    }

    pub fn next_lapse(&self) -> Option<Timestamp> {
        self.created.first().map(|(_, lapses)| *lapses)
    }

    /// Drops the actions that have been taken on the very same version of a pod.
    pub fn drop_repeats(&mut self, actions: &mut Vec<Action>) {
        let repeats = actions.extract_if(.., |action| self.taken.contains(action)).collect();
        self.taken = repeats;
    }

    pub fn note_taken(&mut self, actions: Vec<Action>) {
        let changes_a_pod = |action: &Action| {
            matches!(action, Action::Unblock(_) | Action::Stop(_) | Action::Delete(_) | Action::Release(_))
        };
        self.taken.extend(actions.into_iter().filter(changes_a_pod));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(version: &str) -> Pod {
        Pod { name: "driver".into(), uid: "u".into(), version: version.into(), ..Pod::default() }
    }

    #[test]
    fn a_new_pod_stands_in_until_the_watch_shows_it_or_it_lapses() {
        let version_in = |echoes: &mut Echoes, watched: Option<Pod>, now| {
            let mut pods = watched.into_iter().map(|pod| (pod.name.clone(), pod.into())).collect();
            echoes.complete(&mut pods, now);
            pods.get("driver").map(|pod| pod.version.clone())
        };
        let (mut echoes, now) = (Echoes::default(), Timestamp::now());
        echoes.add(pod("1"));
        assert_eq!(version_in(&mut echoes, None, now).as_deref(), Some("1"));
        assert_eq!(version_in(&mut echoes, Some(pod("2")), now).as_deref(), Some("2"));
        assert_eq!(version_in(&mut echoes, None, now), None);

        echoes.add(pod("1"));
        let lapse = echoes.next_lapse().unwrap();
        assert_eq!(version_in(&mut echoes, None, lapse), None);
    }

    #[test]
    fn an_action_is_taken_again_only_if_the_pod_has_changed() {
        let mut echoes = Echoes::default();
        echoes.note_taken(vec![Action::Delete(pod("1")), Action::Launch]);
        for (version, due) in [("1", 1), ("1", 1), ("2", 2)] {
            let mut actions = vec![Action::Delete(pod(version)), Action::Launch];
            echoes.drop_repeats(&mut actions);
            assert_eq!(actions.len(), due, "{version}");
        }
    }
}
