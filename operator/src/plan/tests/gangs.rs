//! Waiting in line, placing a gang, and giving executors back.

use firesteel_crds::{RestartPolicyType, status::State};
use firesteel_master::Demand;
use firesteel_scheduler::admission::{Grant, Stage};

use super::{World, restarting};

fn admitted(driver_first: bool) -> World {
    let mut world = World::new().in_gang(driver_first);
    world.grant(Some(2));
    world.settle();
    world
}

fn working() -> World {
    let mut world = admitted(false);
    world.bind("exec-1");
    world.start_pods();
    world.seen.view.demand = Some(Demand { in_use: [1, 2].into(), ..Demand::initial(2) });
    world.settle();
    world
}

#[test]
fn one_that_waits_has_no_pods_and_no_timer() {
    let mut world = World::new().in_gang(false);
    world.grant(None);
    assert_eq!(world.settle(), None);
    assert_eq!((world.state(), world.error()), (State::Submitted, "waiting in queue etl for room"));
    assert_eq!(world.made, []);
}

#[test]
fn the_driver_is_gated_until_the_gangs_executors_have_nodes() {
    let mut world = admitted(false);
    assert!(world.pod("driver").gated);
    world.bind("exec-2");
    assert!(world.run().placing);
    world.bind("driver");
    assert_eq!(world.seen.claim.unwrap().stage, Stage::Running);
}

#[test]
fn a_larger_driver_gets_its_node_first_and_is_held_there() {
    let mut world = admitted(true);
    assert_eq!(world.executors(), [0; 0]);
    world.bind("driver");
    assert!(world.pod("driver").awaits_gang);
    world.bind("exec-1");
    assert!(!world.pod("driver").awaits_gang);
}

#[test]
fn a_withdrawn_gang_loses_its_pods_and_no_attempt() {
    for driver_first in [false, true] {
        let mut world = admitted(driver_first);
        world.bind(if driver_first { "driver" } else { "exec-1" });
        world.grant(None);
        world.wait(60);
        assert_eq!(world.seen.pods, []);
        world.grant(Some(1));
        world.settle();
        let status = &world.app.status;
        assert_eq!((status.submission_attempts, status.execution_attempts), (1, 1));
        assert_eq!(world.states, [State::Submitted]);
    }
}

#[test]
fn a_gang_that_is_bound_before_it_can_be_withdrawn_runs() {
    let mut world = admitted(false);
    world.bind("exec-1");
    world.grant(None);
    world.bind("driver");
    assert!(!world.run().placing && world.pod("driver").leaving.is_none());
}

#[test]
fn a_superseded_try_is_not_restarted() {
    let mut world = restarting(RestartPolicyType::Always, None).in_gang(false);
    world.grant(Some(1));
    world.settle();
    world.seen.grant = Some(Grant::Supersede("superseded".into()));
    world.wait(600);
    assert_eq!((world.state(), world.error(), world.seen.pods.len()), (State::Failed, "superseded", 0));
}

#[test]
fn a_reclaimed_executor_drains_until_its_deadline_and_is_no_failure() {
    let mut world = working();
    world.grant(Some(1));
    world.wait(119);
    assert_eq!((world.plan().reclaims, world.pod("exec-2").leaving), (vec![2], None));
    world.wait(1);
    assert_eq!(world.executors(), [1]);
    assert!(world.pod("exec-2").leaving.is_some() && world.run().executor_failures.is_empty());
    assert!(world.exits.iter().all(|exit| !exit.caused_by_application));
}

#[test]
fn a_run_below_its_minimum_fails_at_the_deadline_with_the_schedulers_words() {
    let mut world = working();
    world.seen.pods.retain(|pod| pod.is_driver());
    world.wait(5);
    world.pod("exec-3").unschedulable = Some("0/1 nodes: 1 Insufficient cpu. preemption: none".into());
    world.wait(29 * 60);
    assert_eq!(world.state(), State::Running);
    world.wait(60);
    assert_eq!(world.state(), State::Failed);
    assert!(world.error().ends_with("gang.timeout), waiting for a node: 0/1 nodes: 1 Insufficient cpu."));
}

#[test]
fn an_executor_that_its_driver_let_go_is_replaced_within_the_grant_and_not_hurried() {
    let mut world = working();
    world.seen.view.demand = Some(Demand { in_use: [1, 2].into(), leaving: [2].into(), ..Demand::initial(3) });
    world.wait(600);
    assert_eq!((world.executors(), world.made.len()), (vec![1, 2, 3], 4));
    assert_eq!(world.seen.claim.unwrap().pods[1].created, 2);
}
