//! Random lives, with the operator stopped at random points.

use std::{collections::HashSet, sync::Arc, time::Duration};

use fastrand::Rng;
use firesteel_crds::{RestartPolicyType, status::State};
use firesteel_master::Demand;
use firesteel_scheduler::admission::Stage;

use super::{World, restarting};
use crate::{
    plan::Outlook,
    pod::{End, Pod, Progress, Verdict},
};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn disturb(world: &mut World, rng: &mut Rng) {
    let (now, is_running) = (world.now, world.state() == State::Running);
    let index = rng.usize(..world.seen.pods.len().max(1));
    let pod = world.seen.pods.get_mut(index).map(Arc::make_mut);
    match (rng.u8(..40), pod) {
        (0, _) => world.edit(),
        (1, _) => world.suspend(rng.u8(..3) == 0),
        (2, _) => world.refusing = Some(pick(rng, &[Outlook::Hopeless, Outlook::Uncertain, Outlook::Queued])),
        (3..8, _) => world.refusing = None,
        (28, _) => world.grant(None),
        (29..33, _) => world.grant(Some(rng.u32(1..4))),
        (8..10, _) if is_running => world.seen.view.demand = Some(Demand::initial(rng.u32(..5))),
        (10..12, Some(pod)) => drop(pod.leaving.get_or_insert(now + Duration::from_secs(rng.u64(..2) * 30))),
        (12..28, Some(pod)) if pod.gated || pod.awaits_gang => pod.bound = !pod.gated,
        (12..16, Some(pod)) if !pod.has_ended() => {
            let verdict = pick(rng, &[Verdict::Succeeded, Verdict::Failed, Verdict::Disrupted]);
            pod.progress = Progress::Ended(End::new(verdict, "it ended"));
        }
        (16..28, Some(pod)) if !pod.has_ended() => (pod.bound, pod.progress) = (true, Progress::Running),
        _ => world.now += Duration::from_secs(rng.u64(..10)),
    }
}

/// Takes one plan, perhaps only in part, and checks what must hold of every plan.
fn step(world: &mut World, rng: &mut Rng) {
    let plan = world.plan();
    let (old, new) = (&world.app.status, &plan.status);
    let (was, is) = (old.application_state.state, new.application_state.state);
    if was.is_final() && old.firesteel.spec_digest == world.app.digest {
        assert_eq!(is, was, "a final state was left");
    }
    if is == State::Succeeding {
        let driver = world.seen.pods.iter().find(|pod| pod.is_driver()).unwrap();
        assert!(matches!(&driver.progress, Progress::Ended(end) if end.verdict == Verdict::Succeeded));
    }
    let is_in_line = world.seen.claim.as_ref().is_some_and(|claim| claim.stage == Stage::Waiting);
    let is_at_rest = is.is_final() || is == State::Suspended || is_in_line;
    assert!(new != old || plan.wake.is_some() || is_at_rest, "{is:?} has no timer");
    if was.is_active() && is.is_active() && new.submission_id != old.submission_id {
        let has_started = |pod: &Arc<Pod>| world.app.is_driver(pod) && pod.may_have_started();
        assert!(!world.seen.pods.iter().any(has_started), "a driver that may have run was queued again");
    }
    assert!(!is.is_final() || new.termination_time.is_some());
    assert!(new.application_state.error_message != "driver pod not found", "a result was lost");
    assert!(is != State::Failed || !new.application_state.error_message.is_empty());

    let crashes = rng.u8(..6) == 0;
    let actions = if crashes { rng.usize(..=plan.actions.len()) } else { usize::MAX };
    world.carry_out(plan, actions);
    if crashes {
        world.restart_operator();
    }
}

#[test]
fn no_crash_or_disturbance_breaks_a_promise_or_leaves_anything_behind() {
    let mut reached = HashSet::new();
    for seed in 0..900 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let policy =
            pick(&mut rng, &[RestartPolicyType::Never, RestartPolicyType::OnFailure, RestartPolicyType::Always]);
        let mut world = restarting(policy, Some(2));
        if seed % 3 > 0 {
            world = world.in_gang(seed % 3 == 1);
        }
        world.seen.rules.reuse_claims = true;
        let (mut recorded, mut retired) = (HashSet::new(), HashSet::new());
        for _ in 0..200 {
            disturb(&mut world, &mut rng);
            step(&mut world, &mut rng);

            let status = &world.app.status;
            let executors = || status.firesteel.run.iter().flat_map(|run| &run.executors);
            let live: HashSet<_> = executors().map(|executor| (status.submission_id.clone(), executor.id)).collect();
            assert!(live.is_disjoint(&retired), "an executor id was given out twice");
            retired.extend(recorded.difference(&live).cloned());
            let claims: HashSet<_> = executors().map(|executor| executor.claims_of.unwrap_or(executor.id)).collect();
            assert_eq!(claims.len(), live.len(), "two executors share claims");
            recorded = live;
        }
        let drivers: Vec<_> = world.made.iter().filter(|(_, name)| name == "driver").collect();
        assert_eq!(drivers.iter().collect::<HashSet<_>>().len(), drivers.len(), "a submission had two drivers");

        (world.refusing, world.app.restart.type_) = (None, RestartPolicyType::Never);
        world.suspend(false);
        world.grant(Some(4));
        world.wait(120);
        if world.state().is_active() {
            world.end("driver", Verdict::Succeeded);
        }
        world.wait(60);
        assert!(world.state().is_final(), "{:?}", world.state());
        assert!(world.seen.pods.iter().all(|pod| pod.is_driver() && !pod.held && (pod.has_ended() || pod.stopping)));
        reached.extend(world.states.iter().map(|state| format!("{state:?}")));
    }
    assert_eq!(reached.len(), 12, "every state but new and UNKNOWN is tried: {reached:?}");
}
