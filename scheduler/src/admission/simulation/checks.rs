//! What must hold at every step: of each grant, given what admission had been told; and of the pods that exist.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    LAG, World,
    operator::{App, EXECUTOR},
};
use crate::{
    Time,
    admission::{Claim, Grant, Id, Pods, Queue, Quota, Resources, Stage, books::Books},
};

/// The last that one application and admission have said to each other.
struct Dealings {
    claim: Claim,
    granted: BTreeMap<String, u32>,
    /// The queue that has admitted it.
    admitted_to: Option<String>,
    queue: Option<String>,
}

impl Dealings {
    fn granted(&self, pods: &Pods) -> u32 {
        self.granted.get(&pods.kind).copied().unwrap_or(0)
    }

    /// All that it has, or may make.
    fn charged(&self) -> Resources {
        let mut sum = self.claim.other.clone();
        for pods in &self.claim.pods {
            sum.add(&pods.size.requests, self.granted(pods).min(pods.wanted).max(pods.created) + pods.leaving);
        }
        sum
    }
}

/// Overhears one `Admission`.
#[derive(Default)]
pub struct Witness {
    dealings: BTreeMap<Id, Dealings>,
    quotas: BTreeMap<String, Quota>,
    pub queues_changed: Time,
    /// Since when each queue has had more than its maximum, and executors that it could give up.
    over_since: BTreeMap<String, Time>,
}

impl Witness {
    pub fn since(now: Time) -> Self {
        Self { queues_changed: now, ..Self::default() }
    }

    pub fn claim(&mut self, id: Id, claim: Claim) {
        let known = self.dealings.remove(&id);
        let has_pods = claim.stage == Stage::Running || (claim.stage == Stage::Placing && known.is_none());
        let (mut granted, mut admitted_to, queue) =
            known.map(|known| (known.granted, known.admitted_to, known.queue)).unwrap_or_default();
        if claim.stage == Stage::Ended {
            admitted_to = None;
        } else if has_pods && admitted_to.is_none() {
            let least = |pods: &Pods| if claim.stage == Stage::Placing { pods.needed } else { 0 };
            granted = claim.pods.iter().map(|pods| (pods.kind.clone(), pods.created.max(least(pods)))).collect();
            admitted_to = claim.queue.clone();
        }
        for pods in &claim.pods {
            granted.entry(pods.kind.clone()).and_modify(|count| *count = pods.wanted.min(*count));
        }
        let queue = claim.queue.clone().filter(|_| claim.accepted).or(queue);
        self.dealings.insert(id, Dealings { claim, granted, admitted_to, queue });
    }

    pub fn forget(&mut self, id: Id) {
        self.dealings.remove(&id);
    }

    pub fn quota(&mut self, namespace: &str, quota: Option<Quota>) {
        self.quotas.remove(namespace);
        self.quotas.extend(quota.map(|quota| (namespace.to_owned(), quota)));
    }

    pub fn grants(&mut self, grants: &[(Id, Grant)], queues: &BTreeMap<String, Queue>) {
        let raised: Vec<_> = grants.iter().filter_map(|(id, grant)| Some((*id, self.grant(*id, grant)?))).collect();
        for (id, was_admitted) in raised {
            let Dealings { claim, queue, .. } = &self.dealings[&id];
            let assert_within = |limit: &Resources, counts: &dyn Fn(&Dealings) -> bool, what| {
                let mut used = Resources::default();
                self.dealings.values().filter(|other| counts(other)).for_each(|other| used.add(&other.charged(), 1));
                let is_within = limit.iter().all(|(name, most)| used.get(name) <= most);
                assert!(is_within, "a grant to {id} brings its {what} of {limit} to {used}");
            };
            if let Some(quota) = self.quotas.get(&claim.namespace) {
                assert_within(&quota.hard, &|other| other.claim.namespace == claim.namespace, "quota");
            }
            let Some(rules) = queue.as_ref().and_then(|queue| queues.get(queue)) else { continue };
            assert_within(&rules.max, &|other| other.queue == *queue, "queue's max");
            // A gang that has been told to withdraw may yet start.
            let may_run = |other: &&Dealings| other.admitted_to.is_some() || other.claim.stage == Stage::Placing;
            let admitted = self.dealings.values().filter(|other| other.queue == *queue).filter(may_run).count();
            assert!(was_admitted || rules.max_applications.is_none_or(|cap| admitted <= cap), "{id} is one too many");
        }
    }

    /// If the grant is for more than the last, says whether the application had been admitted before.
    fn grant(&mut self, id: Id, grant: &Grant) -> Option<bool> {
        let dealings = self.dealings.get_mut(&id).unwrap();
        let (stage, was_admitted) = (dealings.claim.stage, dealings.admitted_to.take().is_some());
        assert_ne!(stage, Stage::Ended, "{id} is told {grant:?} after its end");
        let Grant::Run { queue, pods: granted, .. } = grant else {
            assert_ne!(stage, Stage::Running, "{id} is told {grant:?} after its code has started");
            assert!(!(dealings.claim.accepted && matches!(grant, Grant::Refuse(_))), "{id} fails after its acceptance");
            if let Grant::Wait { queue, .. } = grant {
                dealings.queue = Some(queue.clone());
            }
            dealings.granted.clear();
            return None;
        };
        let mut is_raised = false;
        for pods in &dealings.claim.pods {
            let (before, after) = (dealings.granted(pods), granted[&pods.kind]);
            let least = if stage == Stage::Running { pods.needed.min(before) } else { pods.needed };
            assert!((least..=pods.wanted).contains(&after), "{id} is granted {after} of {pods:?}, after {before}");
            is_raised |= after > before.max(pods.created);
        }
        (dealings.granted, dealings.queue) = (granted.clone(), Some(queue.clone()));
        dealings.admitted_to = Some(queue.clone());
        is_raised.then_some(was_admitted)
    }
}

impl World {
    pub(super) fn check(&mut self) {
        let running = self.live().filter(|app| app.stage == Stage::Running);
        let mut tasks = BTreeSet::new();
        for (app, attempt) in running.filter_map(|app| Some((app, app.job.attempt.as_ref()?))) {
            assert!(tasks.insert((app.job.namespace, &attempt.task)), "{} runs beside another try", app.id);
        }
        if self.now.as_millis().is_multiple_of(5000) {
            self.check_maximums();
        }
        if self.now.as_millis().is_multiple_of(30_000) {
            self.check_books();
        }
    }

    /// A queue that is over its maximum, as when that has been lowered, keeps only what its applications need.
    fn check_maximums(&mut self) {
        for (name, queue) in self.queues.iter().filter(|(_, queue)| !queue.max.is_empty()) {
            let is_member = |id| self.apps.get(&id).is_some_and(|app| app.queue.as_ref() == Some(name));
            let used = self.cluster.sum(|owner, pod| pod.stays() && is_member(owner)).resources();
            let has_spare = |app: &App| app.bound(&self.cluster, EXECUTOR) > app.job.kinds[EXECUTOR].needed;
            let is_over = !queue.max.covers(&used) && self.live().any(|app| is_member(app.id) && has_spare(app));
            let since = self.witness.over_since.remove(name).unwrap_or(self.now).max(self.witness.queues_changed);
            if is_over {
                assert!(self.now <= since + 4 * LAG, "queue {name} keeps {used}, and its max is {}", queue.max);
                self.witness.over_since.insert(name.clone(), since);
            }
        }
    }

    fn check_books(&self) {
        let (kept, mut recount) = (&self.admission.books, Books::default());
        self.witness.dealings.keys().for_each(|&id| recount.put(kept[id].clone()));
        recount.touched.clone_from(&kept.touched);
        assert!(*kept == recount, "the books differ from a recount");
    }
}
