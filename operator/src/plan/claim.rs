//! What an application has and wants, in admission's terms.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use firesteel_crds::status::Run;
use firesteel_scheduler::admission::{Claim, Obstacle, Pods, Resources, Stage};

use super::{Application, Observed, Outlook, Terms, executors::MAX_EXECUTORS};
use crate::pod::Pod;

/// kube-scheduler's words for nodes that would take a pod once other pods have left, besides `Insufficient NAME`.
const CROWDED: [&str; 5] =
    ["Too many pods", "anti-affinity rules", "free ports", "max volume count", "topology spread"];

/// Names a kind of executor.
pub fn kind(profile: u32, shape: &str) -> String {
    format!("{profile}/{shape}")
}

/// Gives none unless the application has a run under way that is for firesteel to admit.
pub fn claim(app: &Application, seen: &Observed) -> Option<Claim> {
    let (status, terms) = (&app.status, seen.rules.terms.as_ref()?);
    let run = status.firesteel.run.as_ref().filter(|_| status.application_state.state.is_active())?;
    let mut live: HashMap<_, _> =
        seen.pods.iter().filter(|pod| takes_room(pod)).map(|pod| (&*pod.uid, &**pod)).collect();
    let driver = seen.pods.iter().map(AsRef::as_ref).find(|pod| app.is_driver(pod));
    let stage = match (driver, run.driver_uid.is_empty()) {
        (None, true) if seen.created.driver.is_none() => Stage::Waiting,
        _ if run.placing || run.driver_uid.is_empty() => Stage::Placing,
        _ => Stage::Running,
    };
    let is_pending = |pod: &&Pod| pod.submission == status.submission_id && !pod.bound && pod.leaving.is_none();
    let verdicts = live.values().copied().filter(is_pending).filter_map(|pod| pod.unschedulable.as_deref());
    let is_refused = seen.created.refusal.as_ref().is_some_and(|refusal| refusal.outlook == Outlook::Queued)
        && (run.driver_uid.is_empty() || run.executors.iter().any(|executor| executor.uid.is_empty()));
    let obstacle = obstacle(verdicts).or(is_refused.then_some(Obstacle::Quota));

    let mut drivers =
        Pods { kind: "driver".to_owned(), size: terms.driver.clone(), needed: 1, wanted: 1, ..Pods::default() };
    driver.and_then(|driver| live.remove(&*driver.uid)).into_iter().for_each(|driver| count(&mut drivers, driver));
    if stage == Stage::Running {
        // A driver that has ended is not replaced, so it must not push a gang out of the way.
        (drivers.needed, drivers.wanted) = (drivers.created, drivers.created);
    }
    let mut kinds = wishes(run, seen, terms);
    // One that its driver has let go is on its way out like any other, and takes no part of the grant.
    let is_let_go = |id| seen.view.demand.as_ref().is_some_and(|demand| demand.leaving.contains(id));
    for executor in run.executors.iter().filter(|executor| executor.leave_by.is_some() || !is_let_go(&executor.id)) {
        let created = || Some(&*seen.created.executors.get(&executor.id)?.uid);
        let Some(pod) = live.remove(&*executor.uid).or_else(|| live.remove(created()?)) else { continue };
        let name = kind(executor.profile, &executor.shape);
        let pods = kinds.entry(name.clone()).or_insert_with(|| Pods { kind: name, ..Pods::default() });
        if executor.leave_by.is_some() {
            (pods.leaving, pods.size) = (pods.leaving + 1, pod.size.clone());
        } else {
            count(pods, pod);
        }
    }
    if run.fallback.is_some() {
        // Spark makes as many as it likes. Room is kept for its gang, and the rest are only charged.
        let (needed, size) = (terms.gang.executors, terms.executor.clone());
        let mut pods = Pods { kind: "spark".to_owned(), size, needed, wanted: needed, ..Pods::default() };
        let mut sparks: Vec<_> =
            live.values().copied().filter(|pod| pod.is_sparks_executor() && pod.leaving.is_none()).collect();
        sparks.sort_by_key(|pod| (!pod.bound, &pod.name));
        for pod in sparks.into_iter().take(needed as usize) {
            count(&mut pods, live.remove(&*pod.uid).unwrap_or(pod));
        }
        kinds.insert(pods.kind.clone(), pods);
    }

    let accepted = Some(status.firesteel.admission.queue.clone()).filter(|queue| !queue.is_empty());
    Some(Claim {
        name: app.name.clone(),
        namespace: app.namespace.clone(),
        accepted: accepted.is_some(),
        queue: accepted.or_else(|| terms.gang.queue.clone()),
        priority: terms.priority,
        submitted: submitted(app),
        attempt: terms.gang.attempt.clone(),
        stage,
        pods: [drivers].into_iter().chain(kinds.into_values()).collect(),
        other: requests(live.into_values()),
        obstacle,
    })
}

/// A first submission is as old as its manifest, however long it was before an operator saw that.
fn submitted(app: &Application) -> i64 {
    let is_first = app.generation == 1 && app.status.submission_attempts <= 1;
    let time = if is_first { &app.created } else { &app.status.last_submission_attempt_time };
    time.as_ref().map_or(0, |time| time.0.as_second())
}

/// What the pods of a run that is over still take.
pub fn lingering(pods: &[Arc<Pod>]) -> Resources {
    requests(pods.iter().map(AsRef::as_ref).filter(|pod| takes_room(pod) && pod.owner.is_some()))
}

/// Each kind of executor that is wanted, with none counted.
fn wishes(run: &Run, seen: &Observed, terms: &Terms) -> BTreeMap<String, Pods> {
    let wish = |profile, shape: &str, wanted: u32, needed: u32| {
        let (kind, wanted) = (kind(profile, shape), wanted.min(MAX_EXECUTORS as u32));
        let size = seen.sizes.get(&kind).unwrap_or(&terms.executor).clone();
        let needed = wanted.min(needed.max(if profile == 0 { terms.gang.executors } else { 0 }));
        (kind.clone(), Pods { kind, size, needed, wanted, ..Pods::default() })
    };
    if let Some(demand) = seen.demand(run) {
        return demand.wanted.iter().map(|kind| wish(kind.profile, &kind.shape(), kind.count, kind.needed)).collect();
    }
    // Until the driver has said again what it wants, that is taken to be what it has.
    let mut counts = BTreeMap::<_, u32>::new();
    run.executors.iter().for_each(|executor| *counts.entry((executor.profile, &executor.shape)).or_default() += 1);
    counts.into_iter().map(|((profile, shape), count)| wish(profile, shape, count, 0)).collect()
}

/// A stored pod's size is truer than a rendered one's: webhooks may have added to it.
fn count(pods: &mut Pods, pod: &Pod) {
    pods.size = pod.size.clone();
    pods.created += 1;
    pods.bound += u32::from(pod.bound);
    pods.wanted = pods.wanted.max(pods.created);
}

fn takes_room(pod: &Pod) -> bool {
    !pod.has_ended() && (pod.bound || pod.leaving.is_none())
}

fn requests<'a>(pods: impl Iterator<Item = &'a Pod>) -> Resources {
    let mut sum = Resources::default();
    pods.for_each(|pod| sum.add(&pod.size.requests, 1));
    sum
}

/// kube-scheduler gives its reasons only as text.
fn obstacle<'a>(verdicts: impl Iterator<Item = &'a str>) -> Option<Obstacle> {
    let verdicts: BTreeSet<_> = verdicts.collect();
    let scarce = verdicts.iter().flat_map(|verdict| {
        let names = verdict.split("Insufficient ").skip(1).filter_map(|rest| rest.split([' ', ',']).next());
        let is_crowded = CROWDED.iter().any(|words| verdict.contains(words));
        names.map(|name| name.trim_end_matches('.')).chain(is_crowded.then_some("pods"))
    });
    let scarce: Vec<_> = scarce.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect();
    (!verdicts.is_empty()).then_some(if scarce.is_empty() { Obstacle::Other } else { Obstacle::NoRoom(scarce) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_about_room_only_if_other_pods_are_the_cause() {
        let no_room = |names: &[&str]| Obstacle::NoRoom(names.iter().map(|&name| name.to_owned()).collect());
        for (reasons, expected) in [
            ("1 Insufficient memory, 2 Insufficient cpu.", no_room(&["cpu", "memory"])),
            ("2 Insufficient nvidia.com/gpu. preemption: 0/2 nodes are available", no_room(&["nvidia.com/gpu"])),
            ("1 Too many pods, 1 node(s) had untolerated taint(s).", no_room(&["pods"])),
            ("2 node(s) didn't match pod anti-affinity rules.", no_room(&["pods"])),
            ("2 node(s) didn't match Pod's node affinity/selector.", Obstacle::Other),
        ] {
            let verdict = format!("0/2 nodes are available: {reasons}");
            assert_eq!(obstacle([verdict.as_str()].into_iter()), Some(expected));
        }
    }
}
