mod chaos;
mod gangs;
mod world;

use std::{sync::Arc, time::Duration};

use firesteel_crds::{
    RestartPolicy, RestartPolicyType,
    status::{
        ExecutorState::{Completed, Failed, Running},
        State,
    },
};
use firesteel_master::{Demand, Description, Driver, Role};
use world::{GRACE, World};

use super::{Outlook, executors::MAX_EXECUTORS};
use crate::pod::{Pod, Progress, Verdict};

fn restarting(type_: RestartPolicyType, retries: Option<i32>) -> World {
    let mut world = World::new();
    world.app.restart = RestartPolicy {
        type_,
        on_failure_retries: retries,
        on_submission_failure_retries: retries,
        ..Default::default()
    };
    world
}

fn registered() -> World {
    let mut world = World::running();
    world.seen.view.description = Some(Description { name: "etl".into(), ..Description::default() });
    world.seen.view.demand = Some(Demand { in_use: [1, 2].into(), ..Demand::initial(2) });
    world.settle();
    world
}

#[test]
fn n_retries_give_n_plus_one_attempts() {
    let mut world = restarting(RestartPolicyType::OnFailure, Some(3));
    world.refusing = Some(Outlook::Hopeless);
    world.wait(5 + 10 + 14);
    assert_eq!((world.state(), world.app.status.submission_attempts), (State::SubmissionFailed, 3));
    world.wait(1);
    assert_eq!((world.state(), world.app.status.submission_attempts), (State::Failed, 4));

    let mut world = restarting(RestartPolicyType::OnFailure, Some(2));
    for _ in 0..3 {
        world.wait(100);
        assert_eq!(world.state(), State::Submitted);
        world.end("driver", Verdict::Failed);
    }
    assert_eq!((world.state(), world.app.status.execution_attempts), (State::Failed, 3));
}

#[test]
fn always_runs_again_after_any_end() {
    let mut world = restarting(RestartPolicyType::Always, None);
    for verdict in [Verdict::Disrupted, Verdict::Succeeded, Verdict::Failed] {
        world.wait(100);
        world.end("driver", verdict);
    }
    world.wait(100);
    assert_eq!((world.state(), world.app.status.execution_attempts, world.error()), (State::Submitted, 4, ""));
}

#[test]
fn a_policy_that_allows_no_retry_says_so() {
    let mut world = restarting(RestartPolicyType::OnFailure, None);
    world.settle();
    world.end("driver", Verdict::Disrupted);
    assert_eq!(world.error(), "it ended (no retry is left: restartPolicy.onFailureRetries is not set)");
}

#[test]
fn a_quota_is_waited_for_without_limit_but_a_broken_webhook_is_not() {
    for (outlook, states) in
        [(Outlook::Queued, &[State::Submitted][..]), (Outlook::Uncertain, &[State::Submitted, State::Failed])]
    {
        let mut world = World::new();
        world.refusing = Some(outlook);
        world.wait(14 * 60);
        assert_eq!((world.state(), world.error()), (State::Submitted, "refused"));
        world.wait(3600);
        assert_eq!(world.states, states);
    }
}

#[test]
fn failing_executors_are_replaced_ever_more_slowly_until_the_limit() {
    let mut world = World::running();
    world.seen.rules.max_failures = 9;
    for (id, back_off) in (2..).zip([1, 2, 4, 8, 16, 32, 60, 60]) {
        world.end(&format!("exec-{id}"), Verdict::Failed);
        world.wait(back_off - 1);
        assert_eq!(world.executors(), [1]);
        world.wait(1);
        assert_eq!(world.executors(), [1, id + 1]);
    }
    world.end("exec-10", Verdict::Failed);
    assert_eq!(world.state(), State::Failed);
    assert!(world.error().ends_with("maxNumFailures (9); the last was exec-10: it ended"), "{}", world.error());
    assert!(
        world.exits.iter().map(|exit| (exit.executor, exit.caused_by_application)).eq((2..=10).map(|id| (id, true)))
    );
    assert!(world.pod("driver").stopping);
}

#[test]
fn a_deleted_executor_is_lost_only_when_it_ends_or_its_grace_does() {
    let mut world = registered();
    for name in ["exec-1", "exec-2"] {
        world.pod(name).leaving = Some(world.now + GRACE);
    }
    world.wait(10);
    assert_eq!((world.executors(), world.exits.len()), (vec![1, 2], 0));
    world.end("exec-1", Verdict::Disrupted);
    world.wait(GRACE.as_secs() - 11);
    assert_eq!(world.executors(), [2, 3]);
    assert!(world.exits.iter().all(|exit| exit.executor == 1));
    world.wait(2);
    assert_eq!(world.executors(), [3, 4]);
    assert!(world.exits.iter().any(|exit| exit.executor == 2 && !exit.caused_by_application));
}

#[test]
fn disruptions_and_old_failures_do_not_count() {
    let mut world = World::running();
    world.seen.rules.failure_window = Some(Duration::from_secs(60));
    for id in 2..40 {
        world.end(&format!("exec-{id}"), if id % 4 == 0 { Verdict::Failed } else { Verdict::Disrupted });
        world.wait(10);
    }
    assert_eq!((world.state(), world.executors()), (State::Running, vec![1, 40]));
}

#[test]
fn churn_drops_the_oldest_finished_executors_and_no_live_one() {
    let mut world = World::running();
    world.seen.max_tracked_executors = 5;
    for id in 2..102 {
        world.end(&format!("exec-{id}"), Verdict::Disrupted);
        world.wait(1);
    }
    let tracked: Vec<_> = world.app.status.executor_state.keys().collect();
    assert_eq!(tracked, ["exec-1", "exec-100", "exec-101", "exec-102", "exec-99"]);
}

#[test]
fn demand_is_bounded_by_pending_pods_and_by_the_size_of_a_status() {
    let mut world = registered();
    world.seen.view.demand = Some(Demand::initial(u32::MAX));
    world.seen.rules.max_pending = 40;
    world.settle();
    assert_eq!(world.executors().len(), 42);

    let executors = &mut world.app.status.firesteel.run.as_mut().unwrap().executors;
    executors.resize(MAX_EXECUTORS - 1, executors[0].clone());
    world.seen.rules.max_pending = usize::MAX;
    world.settle();
    assert_eq!(world.executors().len(), MAX_EXECUTORS);
}

#[test]
fn a_replacement_takes_the_claims_of_the_first_executor_in_its_line() {
    let mut world = World::running();
    world.seen.rules.reuse_claims = true;
    for lost in ["exec-2", "exec-3"] {
        world.end(lost, Verdict::Disrupted);
        world.wait(1);
        assert_eq!(world.run().executors[1].claims_of, Some(2));
    }
}

#[test]
fn a_restarted_operator_keeps_what_it_knew_and_waits_for_the_drivers_demand() {
    let mut world = registered();
    world.seen.view.demand = Some(Demand::initial(5));
    world.seen.view.tasks.succeeded = 7;
    world.settle();
    world.restart_operator();
    world.end("exec-1", Verdict::Failed);
    world.wait(60);
    assert_eq!(world.executors(), [2, 3, 4, 5]);
    assert_eq!((world.run().tasks.succeeded, &*world.run().registration.as_ref().unwrap().name), (7, "etl"));

    world.exits.clear();
    world.seen.view.demand = Some(Demand { in_use: [1, 2].into(), ..Demand::initial(5) });
    world.settle();
    assert_eq!((world.exits[0].executor, world.executors()), (1, vec![2, 3, 4, 5, 6]));
}

#[test]
fn task_counts_lag_while_running_and_are_exact_at_the_end() {
    let mut world = registered();
    world.seen.view.tasks.succeeded = 10;
    world.wait(9);
    assert_eq!(world.run().tasks.succeeded, 0);
    world.wait(1);
    assert_eq!(world.run().tasks.succeeded, 10);
    world.seen.view.tasks.succeeded = 11;
    world.end("driver", Verdict::Succeeded);
    assert_eq!((world.state(), world.run().tasks.succeeded), (State::Completed, 11));
}

#[test]
fn a_driver_that_goes_elsewhere_loses_its_executors_and_is_reported_once() {
    let mut world = World::running();
    world.seen.view.driver = Driver::Elsewhere { master: "local[*]".into() };
    world.seen.view.demand = Some(Demand::default());
    world.wait(60);
    world.restart_operator();
    world.wait(60);
    assert!(world.app.status.executor_state.values().eq(&[Completed; 2]));
    assert_eq!((world.state(), world.seen.pods.len()), (State::Running, 1));
    assert_eq!(world.events.iter().filter(|event| event.message.contains("local[*]")).count(), 1);
}

#[test]
fn after_a_fallback_sparks_executors_are_followed_and_never_managed() {
    let mut world = World::running();
    // They may appear before the driver's word does.
    for id in 1..=5 {
        let name = format!("spark-{id}");
        let ours = world.pod("exec-1").clone();
        let role = Some(Role::Executor(id));
        world.seen.pods.push(Arc::new(Pod { uid: name.clone(), name, role, has_agent: false, ..ours }));
    }
    world.settle();
    world.seen.view.driver = Driver::FellBack { reason: "Spark 3.4".into() };
    world.settle();
    world.restart_operator();
    (1..=4).for_each(|id| world.end(&format!("spark-{id}"), Verdict::Failed));
    world.wait(60);
    let states = world.app.status.executor_state.values().copied();
    assert!(states.eq([Completed, Completed, Failed, Failed, Failed, Failed, Running]));
    assert_eq!((world.state(), world.seen.pods.len(), world.executors()), (State::Running, 6, vec![]));
    assert_eq!(world.events.iter().filter(|event| event.reason == "SparkSchedulerFallback").count(), 1);
    world.end("driver", Verdict::Succeeded);
    world.wait(60);
    assert_eq!((world.app.status.executor_state["spark-5"], world.seen.pods.len()), (Completed, 1));
}

#[test]
fn a_drain_finishes_a_run_and_holds_the_next() {
    let mut world = restarting(RestartPolicyType::Always, None);
    world.settle();
    world.seen.draining = true;
    world.end("exec-1", Verdict::Disrupted);
    world.wait(1);
    assert_eq!(world.executors(), [2, 3]);
    world.end("driver", Verdict::Succeeded);
    world.wait(600);
    assert_eq!((world.state(), world.seen.pods.len()), (State::PendingRerun, 0));
    world.seen.draining = false;
    world.settle();
    assert_eq!((world.state(), world.error()), (State::Submitted, ""));
}

#[test]
fn a_submission_whose_record_was_pruned_is_still_launched() {
    let mut world = World::new();
    let mut plan = world.plan();
    plan.status.firesteel = Default::default();
    world.carry_out(plan, 0);
    world.settle();
    assert_eq!((world.state(), world.executors()), (State::Submitted, vec![1, 2]));
}

#[test]
fn the_start_deadline_spares_a_pod_that_waits_for_a_node() {
    let mut world = World::new();
    world.settle();
    world.pod("driver").progress = Progress::Waiting { reason: Some("Unschedulable".into()), stuck_since: None };
    world.wait(3600);
    assert_eq!(world.error(), "pod driver is waiting: Unschedulable");
    world.pod("driver").progress = Progress::Waiting { reason: None, stuck_since: Some(world.now) };
    world.wait(15 * 60 - 1);
    assert_eq!((world.state(), world.error()), (State::Submitted, ""));
    world.wait(1);
    assert_eq!((world.state(), world.seen.pods.len()), (State::Failed, 0));
}

#[test]
fn a_deleted_driver_fails_even_if_its_node_never_answers() {
    let mut world = World::running();
    world.pod("driver").leaving = Some(world.now + GRACE);
    world.wait(GRACE.as_secs());
    assert_eq!((world.state(), world.error()), (State::Failed, "driver pod was deleted"));
}

#[test]
fn executors_outlast_a_deleted_driver_until_it_ends_or_its_grace_does() {
    for driver_ends in [true, false] {
        let mut world = World::running();
        world.edit();
        world.wait(GRACE.as_secs() - 1);
        assert!(world.pod("driver").leaving.is_some() && world.pod("exec-1").leaving.is_none());
        match driver_ends {
            true => world.end("driver", Verdict::Disrupted),
            false => world.wait(1),
        }
        assert!(world.pod("exec-1").leaving.is_some());
    }
}

#[test]
fn a_result_outranks_a_suspension() {
    let mut world = World::running();
    world.suspend(true);
    world.end("driver", Verdict::Succeeded);
    assert_eq!(world.state(), State::Completed);
    assert!(!world.reasons().contains("SparkApplicationSuspending"));
}

#[test]
fn new_defaults_in_the_definition_are_no_edit() {
    let mut world = World::running();
    world.app.digest = "with a default".into();
    world.settle();
    assert_eq!(world.state(), State::Running);
}

#[test]
fn any_time_to_live_is_counted_from_the_end() {
    for (time_to_live, expires) in [(i64::MIN, true), (0, true), (60, true), (61, false), (i64::MAX, false)] {
        let mut world = World::running();
        world.app.time_to_live = Some(time_to_live);
        world.wait(100);
        assert!(!world.expired);
        world.end("driver", Verdict::Failed);
        world.wait(60);
        assert_eq!(world.expired, expires, "{time_to_live}");
    }
}
