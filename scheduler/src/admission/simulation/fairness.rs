//! Who goes first, and who gets how much, in a cluster that is full.

use std::cmp::Reverse;

use super::{
    HOLD, LAG, NAMESPACES, World,
    cluster::{FOREIGN, Node, Pod, Shape, Template},
    for_seeds, minutes, open_queue,
    operator::{App, EXECUTOR, Job},
    seconds, up_to,
};
use crate::{Time, admission::Queue};

const SMALL: Shape = Shape(1, 2);
const FOR_EVER: Time = minutes(100_000);

impl World {
    /// Adds uneven nodes, of at most eight cores.
    fn add_some_nodes(&mut self) {
        for _ in 0..self.rng.u32(3..6) {
            let cores = self.rng.u32(3..=8);
            self.add_nodes(1, Shape(cores, 4 * cores));
        }
    }

    /// Leaves about half of the nodes' room to namespace `a` and queue `p`, or all of it. Gives the cores left.
    fn add_a_bottleneck(&mut self) -> u32 {
        let cores = self.cluster.total().0;
        let half = Shape(cores / 2 + 2, 4 * cores);
        let mut queue = open_queue(1);
        let kind = self.rng.u32(..4);
        match kind {
            0 => self.cluster.quotas.extend([("a", half)]),
            1 => queue.max = half.resources(),
            _ => {}
        }
        self.trace(|| format!("quotas: {:?}", self.cluster.quotas));
        self.set_queue("p", Some(queue));
        self.set_queue("q", Some(open_queue(1)));
        if kind < 2 { half.0 } else { cores }
    }

    /// Keeps a few such jobs waiting, each of which works for up to as long as this one.
    fn top_up(&mut self, job: &Job) {
        let is_waiting = |app: &&App| app.started.is_none() && app.job.gang() == job.gang();
        if self.live().filter(is_waiting).count() < 3 {
            let work = job.work / 2 + up_to(&mut self.rng, job.work / 2);
            self.submit(Job { work, ..job.clone() });
        }
    }

    fn stream(&mut self, job: &Job, limit: Time, is_done: impl Fn(&Self) -> bool) -> bool {
        self.run_until(limit, |world| {
            world.top_up(job);
            is_done(world)
        })
    }
}

#[test]
fn an_endless_stream_of_small_gangs_does_not_starve_a_large_one() {
    for_seeds(16, |world| {
        world.add_some_nodes();
        let cores = world.add_a_bottleneck();
        let (work, wanted) = (seconds(world.rng.u64(20..400)), world.rng.choice([1, 1, 4]).unwrap());
        let small = Job { queue: world.rng.choice(["p", "q"]), ..Job::new("a", 1, SMALL, work).wanting(wanted) };
        world.stream(&small, minutes(3), |_| false);
        let executors = world.rng.u32(cores / 2..cores);
        let large = world.submit(Job { queue: Some("p"), ..Job::new("a", executors, SMALL, work) });
        // Turns and rests double until a turn outlasts the small jobs.
        let limit = 5 * (work + minutes(2)) + 4 * HOLD;
        assert!(world.stream(&small, limit, |world| world.has_started(large)), "{large} starves");
    });
}

/// A gang that these nodes can never take, and a node that would.
fn misfit(world: &mut World) -> (Job, Node) {
    let (cores, work) = (world.cluster.total().0, minutes(1));
    let job = match world.rng.u32(..5) {
        0 => Job::new("a", 2, SMALL, work).on_pool(1),
        1 => Job::new("a", 1, Shape(9, 9), work),
        2 => Job::new("a", cores + 1, SMALL, work),
        3 => {
            world.cluster.add_node(Node { shape: Shape(2, 8), pool: 1 });
            Job::new("a", 3, SMALL, work).on_pool(1)
        }
        _ => {
            let template = Template { shape: Shape(2, 2), pool: None };
            world.cluster.create(FOREIGN, Pod { namespace: "c", template, ..Pod::default() });
            world.run(seconds(1));
            Job::new("a", cores - 2, SMALL, work)
        }
    };
    (job, Node { shape: Shape(16, 64), pool: 1 })
}

#[test]
fn a_gang_that_can_never_be_placed_does_not_hold_up_those_that_can() {
    for_seeds(8, |world| {
        world.add_some_nodes();
        let cores = world.cluster.total().0;
        let (job, _) = misfit(world);
        (0..world.rng.u32(1..4)).for_each(|_| _ = world.submit(job.clone()));
        let small = Job::new(world.rng.choice(["a", "b"]).unwrap(), 1, SMALL, minutes(1));
        world.stream(&small, minutes(40), |_| false);
        // Alone, they would each take about a minute, with waiting and stopping.
        let (alone, started) = (40 * (cores as usize / 2), world.apps.values().filter_map(|app| app.started).count());
        assert!(2 * started >= alone, "only {started} start, where {alone} would have alone");
    });
}

#[test]
fn a_gang_that_lacks_a_node_is_seen_by_the_autoscaler() {
    for_seeds(12, |world| {
        world.add_some_nodes();
        let (job, node) = misfit(world);
        let small = Job::new(world.rng.choice(["a", "b"]).unwrap(), 1, SMALL, minutes(1));
        let warm_up = up_to(&mut world.rng, minutes(2));
        world.stream(&small, warm_up, |_| false);
        let id = world.submit(job);
        let is_noticed = |world: &World| world.cluster.pods_of(id).any(|(_, pod)| pod.is_noticed(world.now));
        assert!(world.stream(&small, minutes(5), is_noticed), "no pod of {id} stays Pending for long enough");
        world.cluster.spares.push(node);
        assert!(world.stream(&small, minutes(20), |world| world.has_started(id)), "{id} does not get its node");
    });
}

#[test]
fn equal_gangs_start_by_priority_and_then_age_however_long_jobs_run() {
    for_seeds(12, |world| {
        world.add_some_nodes();
        world.add_a_bottleneck();
        let longest = seconds(world.rng.choice([40, 200, 900]).unwrap());
        let job = Job { queue: Some("p"), ..Job::new("a", world.rng.u32(1..3), Shape(2, 2), longest) };
        // Those that find room are placed together, and kube-scheduler chooses among them. So fill it first.
        world.stream(&job, seconds(30), |_| false);
        let full = world.now;
        for _ in 0..8 {
            let (priority, work) = (world.rng.i32(..).rem_euclid(3), seconds(30) + up_to(&mut world.rng, longest));
            world.submit(Job { priority, work, ..job.clone() });
            let pause = up_to(&mut world.rng, seconds(20));
            world.run(pause);
        }
        if world.rng.bool() {
            world.restart();
        }
        assert!(world.run_until(20 * longest, |world| world.live().all(|app| app.started.is_some())));
        let order = |app: &App| (Reverse(app.job.priority), app.id);
        for later in world.apps.values().filter(|app| app.placed > Some(full)) {
            let start = later.started.unwrap();
            let was_waiting = |app: &App| app.submitted + 4 * LAG < start && app.started > Some(start + seconds(20));
            let passed = world.apps.values().find(|app| order(app) < order(later) && was_waiting(app));
            assert!(passed.is_none(), "{} starts at {start:?}, before {}", later.id, passed.unwrap().id);
        }
    });
}

#[test]
fn shares_settle_at_weights_and_guarantees_and_stay_there() {
    for_seeds(10, |world| {
        world.add_some_nodes();
        world.add_nodes(3, Shape(8, 32));
        let total = world.cluster.total();
        let mut tenants = Vec::new();
        for name in &NAMESPACES[..world.rng.usize(2..=3)] {
            let (weight, sure) = (world.rng.u32(1..5), world.rng.bool().then(|| world.rng.u32(4..=total.0 / 3)));
            let guaranteed = sure.into_iter().map(|cores| ("cpu", u128::from(cores) * 1000)).collect();
            world.set_queue(name, Some(Queue { guaranteed, ..open_queue(weight) }));
            let shape = world.rng.choice([Shape(1, 1), Shape(1, 4), Shape(1, 6), Shape(2, 2)]).unwrap();
            let id = world.submit(Job { queue: Some(name), ..Job::new(name, 1, shape, FOR_EVER).wanting(200) });
            tenants.push((id, weight, sure.unwrap_or(0), shape));
            let pause = up_to(&mut world.rng, minutes(2));
            world.run(pause);
        }
        match world.rng.u32(..4) {
            0 => world.restart(),
            1 => world.add_nodes(1, Shape(4, 16)),
            _ => {}
        }
        world.run(minutes(20));
        let total = world.cluster.total();

        let held = |id| world.cluster.sum(|owner, pod| owner == id && pod.node.is_some() && pod.stays());
        let part = |shape: Shape| (shape.0 * total.1).max(shape.1 * total.0);
        for &(poor, weight, sure, shape) in &tenants {
            assert!(held(poor).0 + shape.0 > sure, "{poor} has {:?}, and is guaranteed {sure} cores", held(poor));
            let (more, poor_weight) = (part(held(poor) + shape), weight);
            for &(rich, weight, sure, theirs) in tenants.iter().filter(|(rich, ..)| *rich != poor) {
                // Smaller executors may also fill a gap on each node that the poorer queue's would not fit.
                let gaps = shape.times(if shape.fits(theirs) { 0 } else { world.cluster.nodes.len() as u32 });
                let is_borrowing = held(rich).0 > sure.max(1 + theirs.0) + theirs.0 + gaps.0;
                let is_richer = part(held(rich)).saturating_sub(part(theirs + gaps)) * poor_weight > more * weight;
                assert!(!(is_borrowing && is_richer), "{rich} has {:?}, and {poor} {:?}", held(rich), held(poor));
            }
        }
        let made = |world: &World| world.live().map(|app| app.pods_made).sum::<u32>();
        let bound = |world: &World| world.live().map(|app| app.bound(&world.cluster, EXECUTOR)).collect::<Vec<_>>();
        let before = (made(world), bound(world));
        world.run(minutes(20));
        let after = (made(world), bound(world));
        assert!(after == before, "executors are still being made: {before:?}, then {after:?}");
    });
}

#[test]
fn a_long_line_costs_few_withdrawals_and_few_grants() {
    const LINE: usize = 150;
    for_seeds(3, |world| {
        world.add_some_nodes();
        world.add_a_bottleneck();
        let (executors, namespaces) = (world.rng.u32(1..3), world.rng.usize(1..=3));
        for index in 0..LINE {
            let work = seconds(10) + up_to(&mut world.rng, seconds(20));
            world.submit(Job {
                queue: Some("p"),
                ..Job::new(NAMESPACES[index % namespaces], executors, Shape(2, 2), work)
            });
        }
        assert!(world.run_until(minutes(150), |world| world.live.is_empty()));
        let withdrawals: u32 = world.apps.values().map(|app| app.withdrawals).sum();
        assert!(withdrawals as usize <= LINE / 5, "{withdrawals} withdrawals");
        // Each passes through up to ten places, and is told when it may run.
        assert!(world.grants <= 15 * LINE, "{} grants", world.grants);
    });
}
