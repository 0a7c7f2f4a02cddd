//! Particular cases, each as short as it can be.

use super::{
    HOLD, World,
    cluster::{FOREIGN, Pod, Shape, Template},
    minutes, open_queue,
    operator::{EXECUTOR, End, Job},
    seconds,
};
use crate::{
    Time,
    admission::{Admission, Grant, Id, Obstacle, Queue, Quota, Selector, Size, Stage, Try},
};

const CORE: Shape = Shape(1, 1);
const DAY: Time = minutes(24 * 60);

/// One node, and no delay to messages.
fn world(cores: u32) -> World {
    let mut world = World { lag: Time::ZERO, ..World::new(0) };
    world.add_nodes(1, Shape(cores, 4 * cores));
    world
}

fn attempt(number: u32) -> Job {
    Job { attempt: Some(Try { task: "load".into(), number }), ..Job::new("a", 1, CORE, minutes(1)) }
}

impl World {
    /// Submits a job, and gives it time to start if it can.
    fn apply(&mut self, job: Job) -> Id {
        let id = self.submit(job);
        self.run(seconds(10));
        id
    }

    fn completes_all(&mut self, limit: Time) -> bool {
        self.run_until(limit, |world| world.apps.values().all(|app| app.end == Some(End::Completed)))
    }

    fn executors(&self, id: Id) -> u32 {
        self.apps[&id].bound(&self.cluster, EXECUTOR)
    }

    fn reason(&self, id: Id) -> &str {
        match self.apps[&id].grant.as_ref().unwrap() {
            Grant::Wait { reason, .. } | Grant::Run { reason, .. } => reason,
            Grant::Refuse(why) | Grant::Supersede(why) => why,
        }
    }
}

#[test]
fn two_gangs_with_room_for_one_both_complete() {
    let mut world = world(3);
    (0..2).for_each(|_| _ = world.submit(Job::new("a", 1, Shape(2, 2), minutes(1))));
    assert!(world.completes_all(minutes(3)));
}

#[test]
fn of_gangs_that_each_hold_part_of_their_room_one_gets_it_all_at_once() {
    let mut world = world(100);
    let template = Template { shape: Shape(89, 1), pool: None };
    world.cluster.create(FOREIGN, Pod { namespace: "c", template, ..Pod::default() });
    world.run(seconds(1));
    let gangs = ["a", "b", "c"].map(|namespace| world.submit(Job::new(namespace, 10, CORE, minutes(1))));
    assert!(world.run_until(HOLD / 2, |world| gangs.iter().any(|&id| world.has_started(id))));
    assert!(world.completes_all(minutes(4)));
}

#[test]
fn ten_gangs_under_a_quota_for_one_take_turns_and_are_never_refused() {
    let mut world = world(100);
    world.cluster.quotas.insert("a", Shape(3, 100));
    (0..10).for_each(|_| _ = world.submit(Job::new("a", 2, CORE, minutes(1))));
    world.run(seconds(10));
    let figures = "room in quota compute: exceeded quota: compute, requested: cpu=3, used: cpu=3, limited: cpu=3";
    assert_eq!([world.reason(2), world.reason(3)], [figures, "room in quota compute"]);
    assert!(!world.run_until(minutes(13), |world| world.live().any(|app| app.refused)));
    assert!(world.completes_all(seconds(1)));
}

#[test]
fn what_a_queue_could_never_admit_fails_at_once_and_says_why() {
    let mut world = world(100);
    world.set_queue("small", Some(Queue { max: Shape(4, 100).resources(), ..open_queue(1) }));
    world.set_queue("closed", Some(Queue { namespaces: vec!["b".into()], ..open_queue(1) }));
    for (queue, why) in [
        ("small", "need cpu=5, but queue small allows cpu=4 in all"),
        ("closed", "queue closed is not open to namespace a"),
        ("absent", "no SparkQueue named absent; create it, or set spec.batchSchedulerOptions.queue to one of: small"),
    ] {
        let id = world.apply(Job { queue: Some(queue), ..Job::new("a", 4, CORE, DAY) });
        assert_eq!(world.apps[&id].end, Some(End::Refused));
        assert!(world.reason(id).contains(why), "{}", world.reason(id));
    }
}

#[test]
fn shrinking_or_deleting_a_queue_takes_only_spare_executors() {
    let mut world = world(10);
    world.set_queue("p", Some(open_queue(1)));
    let id = world.apply(Job { queue: Some("p"), ..Job::new("a", 2, CORE, minutes(5)).wanting(9) });
    assert_eq!(world.executors(id), 9);
    world.set_queue("p", Some(Queue { max: CORE.resources(), ..open_queue(1) }));
    world.run(seconds(10));
    assert_eq!(world.executors(id), 2);
    world.set_queue("p", None);
    assert!(world.completes_all(minutes(5)));
}

#[test]
fn a_guarantee_comes_back_from_a_borrower_while_others_come_and_go() {
    let mut world = world(20);
    world.set_queue("owner", Some(Queue { guaranteed: Shape(12, 12).resources(), ..open_queue(1) }));
    let restless = world.apply(Job::new("c", 1, CORE, DAY));
    let borrower = world.apply(Job::new("b", 1, CORE, DAY).wanting(17));
    assert_eq!(world.executors(borrower), 17);
    let owner = world.submit(Job { queue: Some("owner"), ..Job::new("a", 1, CORE, DAY).wanting(11) });
    for round in 0..30 {
        world.set_demand(restless, EXECUTOR, 1, 1 + round % 2);
        world.run(seconds(10));
    }
    assert_eq!(world.executors(owner), 11);
}

#[test]
fn an_application_that_has_released_executors_may_have_them_again_at_once() {
    let mut world = world(10);
    let id = world.apply(Job::new("a", 1, CORE, DAY).wanting(4));
    world.set_demand(id, EXECUTOR, 1, 1);
    world.run(seconds(2));
    world.set_demand(id, EXECUTOR, 1, 4);
    world.run(seconds(5));
    assert_eq!(world.executors(id), 4);
}

#[test]
fn a_barrier_gets_the_next_room_before_a_gang_that_was_waiting() {
    let mut world = world(6);
    let barrier = world.apply(Job::new("a", 1, CORE, DAY));
    world.apply(Job::new("b", 3, CORE, minutes(1)));
    let gang = world.apply(Job::new("c", 3, CORE, DAY));
    world.set_demand(barrier, EXECUTOR, 4, 4);
    world.run(minutes(1));
    assert_eq!(world.executors(barrier), 4);
    assert!(!world.has_started(gang));
}

#[test]
fn a_barrier_takes_room_in_a_quota_from_spare_executors() {
    let mut world = world(100);
    world.cluster.quotas.insert("a", Shape(8, 100));
    let barrier = world.apply(Job::new("a", 1, CORE, DAY));
    let other = world.apply(Job::new("a", 1, CORE, DAY).wanting(10));
    world.set_demand(barrier, EXECUTOR, 4, 4);
    world.run(minutes(3));
    assert_eq!([world.executors(barrier), world.executors(other)], [4, 2]);
}

#[test]
fn a_later_try_replaces_one_that_waits() {
    let mut world = world(2);
    world.apply(Job::new("a", 1, CORE, minutes(1)));
    let tries = [world.apply(attempt(1)), world.apply(attempt(2))];
    world.run(minutes(3));
    assert_eq!(tries.map(|id| world.apps[&id].end), [Some(End::Superseded), Some(End::Completed)]);
}

#[test]
fn a_later_try_gives_way_to_one_that_runs() {
    let mut world = world(10);
    let tries = [world.apply(attempt(1)), world.apply(attempt(2))];
    world.run(minutes(1));
    assert_eq!(tries.map(|id| world.apps[&id].end), [Some(End::Completed), Some(End::Superseded)]);
}

#[test]
fn a_restart_makes_no_pod_and_deletes_none() {
    let mut world = world(10);
    world.apply(Job::new("a", 1, CORE, DAY).wanting(6));
    (0..3).for_each(|_| _ = world.apply(Job::new("a", 4, CORE, DAY)));
    let before: Vec<_> = world.cluster.pods.keys().copied().collect();
    world.restart();
    world.run(HOLD / 2);
    assert!(world.cluster.pods.keys().eq(&before));
}

#[test]
fn a_gang_that_rests_is_woken_by_the_node_that_it_lacked() {
    let mut world = world(4);
    let large = world.submit(Job::new("a", 7, CORE, DAY));
    for _ in 0..20 {
        world.submit(Job::new("b", 1, CORE, seconds(30)));
        world.run(minutes(1));
    }
    world.add_nodes(1, Shape(4, 16));
    (0..20).for_each(|_| _ = world.submit(Job::new("a", 1, CORE, seconds(30))));
    assert!(world.run_until(HOLD, |world| world.has_started(large)));
}

#[test]
fn a_crowd_of_gangs_that_can_never_be_placed_costs_the_next_little() {
    for misfit in [Job::new("a", 9, CORE, DAY), Job::new("a", 1, CORE, DAY).on_pool(1), Job::new("a", 7, CORE, DAY)] {
        let mut world = world(4);
        world.add_nodes(4, Shape(1, 0));
        (0..50).for_each(|_| _ = world.submit(misfit.clone()));
        let small = world.submit(Job::new("a", 1, CORE, DAY));
        assert!(world.run_until(2 * HOLD, |world| world.has_started(small)), "{:?}", misfit.kinds[EXECUTOR]);
    }
}

#[test]
fn a_quota_counts_the_pods_that_it_selects_under_its_own_names() {
    let mut world = world(1);
    let id = world.submit(Job::new("a", 1, CORE, DAY).wanting(10));
    let mut claim = world.apps[&id].claim(&world.cluster);
    let (requests, limits) = ([("cpu", 1000), ("pods", 1000)].into_iter().collect(), Shape(2, 2).resources());
    claim.pods[EXECUTOR].size = Size { requests, limits, traits: vec!["spot".into()], placement: 0 }.into();
    for (name, present, executors) in
        [("limits.cpu", true, 3), ("requests.cpu", true, 6), ("count/pods", true, 6), ("limits.cpu", false, 10)]
    {
        let selectors = vec![Selector { any_of: vec!["spot".into()], present }];
        let mut admission = Admission::new(HOLD);
        admission
            .set_quotas("a", vec![Quota { hard: [(name, 6000)].into_iter().collect(), selectors, ..Quota::default() }]);
        admission.claim(Time::ZERO, id, claim.clone());
        let grants = admission.advance(Time::ZERO);
        assert!(matches!(&grants[..], [(_, Grant::Run { pods, .. })] if pods["executor"] == executors), "{grants:?}");
    }
}

#[test]
fn a_gang_gives_up_its_other_executors_at_once_only_for_lack_of_room() {
    let mut world = world(1);
    let id = world.submit(Job::new("a", 1, CORE, DAY).wanting(3));
    let no_room = Obstacle::NoRoom(vec!["cpu".into()]);
    for (obstacle, lasting, executors) in
        [(no_room, seconds(1), 1), (Obstacle::Other, seconds(1), 3), (Obstacle::Other, HOLD, 1)]
    {
        let mut claim = world.apps[&id].claim(&world.cluster);
        let mut admission = Admission::new(HOLD);
        admission.claim(Time::ZERO, id, claim.clone());
        let mut grants = admission.advance(Time::ZERO);
        (claim.stage, claim.obstacle) = (Stage::Placing, Some(obstacle));
        admission.claim(Time::ZERO, id, claim);
        grants.extend(admission.advance(lasting));
        assert!(
            matches!(&grants[..], [.., (_, Grant::Run { pods, .. })] if pods["executor"] == executors),
            "{grants:?}"
        );
    }
}

#[test]
fn a_gang_that_another_operator_admitted_is_adopted_and_not_withdrawn() {
    let mut world = world(1);
    let id = world.submit(Job::new("a", 1, CORE, DAY));
    let mut claim = world.apps[&id].claim(&world.cluster);
    let mut admission = Admission::new(HOLD);
    admission.claim(Time::ZERO, id, claim.clone());
    claim.stage = Stage::Placing;
    admission.claim(Time::ZERO, id, claim);
    let grants = admission.advance(Time::ZERO);
    assert!(matches!(&grants[..], [(_, Grant::Run { .. })]), "{grants:?}");
}
