//! Everything goes wrong at once, for a while. Then each application that the cluster has room for must end.

use super::{
    NAMESPACES, World,
    cluster::{FOREIGN, Node, Pod, Shape, Template},
    for_seeds, minutes, open_queue,
    operator::{App, DRIVER, Demand, EXECUTOR, Job},
    seconds, up_to,
};
use crate::admission::{Id, Queue, Stage, Try};

const QUEUES: [&str; 3] = ["p", "q", "r"];

impl World {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn any_shape(&mut self, least: u32, most: u32) -> Shape {
        Shape(self.rng.u32(least..=most), self.rng.u32(least..=2 * most))
    }

    fn any_node(&mut self) -> Node {
        Node { shape: self.any_shape(2, 12), pool: self.rng.u8(..2) }
    }

    fn any_job(&mut self) -> Job {
        let (namespace, work) = (self.rng.choice(NAMESPACES).unwrap(), up_to(&mut self.rng, minutes(3)));
        let needed = if self.one_in(6) { self.rng.u32(1..12) } else { self.rng.u32(1..3) };
        let mut job = Job::new(namespace, needed, self.any_shape(1, 4), work);
        job.kinds[DRIVER].template.shape = self.any_shape(1, 2);
        job.kinds[EXECUTOR].wanted += if self.one_in(2) { self.rng.u32(..12) } else { 0 };
        // No node is in the third pool.
        job.kinds[EXECUTOR].template.pool = self.one_in(5).then(|| self.rng.u8(..3));
        if self.one_in(4) {
            let template = Template { shape: self.any_shape(1, 4), pool: self.one_in(2).then_some(1) };
            job.kinds.push(Demand { template, needed: 0, wanted: 0 });
        }
        job.queue = self.one_in(2).then(|| self.rng.choice(QUEUES).unwrap());
        job.priority = if self.one_in(4) { self.rng.i32(-2..3) } else { 0 };
        job.attempt = self.one_in(4).then(|| Try { task: self.apps.len().to_string(), number: 1 });
        job
    }

    fn edit_a_queue(&mut self) {
        let mut queue = Queue { max_applications: self.one_in(3).then(|| self.rng.usize(1..4)), ..open_queue(1) };
        queue.weight = self.rng.u32(1..5);
        if self.one_in(3) {
            queue.namespaces = vec![self.rng.choice(NAMESPACES).unwrap().into()];
        }
        if self.one_in(2) {
            queue.max = self.any_shape(6, 24).resources();
        }
        if self.one_in(2) {
            queue.guaranteed = self.any_shape(2, 8).resources();
        }
        let (name, is_kept) = (self.rng.choice(QUEUES).unwrap(), !self.one_in(6));
        self.set_queue(name, is_kept.then_some(queue));
    }

    fn edit_a_quota(&mut self) {
        let (namespace, hard) = (self.rng.choice(NAMESPACES).unwrap(), self.any_shape(6, 24));
        let hard = (!self.one_in(3)).then_some((namespace, hard));
        self.trace(|| format!("quota of {namespace}: {hard:?}"));
        self.cluster.quotas.remove(namespace);
        self.cluster.quotas.extend(hard);
    }

    fn any_app(&mut self, is_fit: impl Fn(&App) -> bool) -> Option<Id> {
        let ids: Vec<_> = self.live().filter(|app| is_fit(app)).map(|app| app.id).collect();
        self.rng.choice(ids)
    }

    fn disturb(&mut self) -> Option<()> {
        match self.rng.u32(..600) {
            0..20 => {
                let job = self.any_job();
                self.submit(job);
            }
            20..24 => {
                let id = self.any_app(|app| app.job.attempt.is_some())?;
                let mut job = self.apps[&id].job.clone();
                job.attempt.as_mut()?.number = self.apps.len() as u32 + 1;
                self.submit(job);
            }
            24..34 => {
                let id = self.any_app(|app| app.stage == Stage::Running)?;
                let kind = self.rng.usize(EXECUTOR..self.apps[&id].job.kinds.len());
                let barrier = if self.one_in(4) { self.rng.u32(1..4) } else { 0 };
                let (needed, more) = (barrier + u32::from(kind == EXECUTOR), self.rng.u32(..10));
                self.set_demand(id, kind, needed, needed + more);
            }
            34..37 => {
                let name = *self.rng.choice(self.cluster.pods.keys())?;
                self.cluster.delete(name, self.now, &mut self.rng);
            }
            37..39 => {
                let template = Template { shape: self.any_shape(1, 3), pool: None };
                let namespace = self.rng.choice(NAMESPACES)?;
                let stops = (!self.one_in(4)).then(|| self.now + up_to(&mut self.rng, minutes(5)));
                self.cluster.create(FOREIGN, Pod { namespace, template, stops, ..Pod::default() });
            }
            39 if self.cluster.nodes.len() > 1 => {
                let name = *self.rng.choice(self.cluster.nodes.keys())?;
                self.cluster.remove_node(name);
            }
            40 => {
                let node = self.any_node();
                if self.one_in(2) { self.cluster.add_node(node) } else { self.cluster.spares.push(node) }
            }
            41..43 => self.edit_a_queue(),
            43 => self.edit_a_quota(),
            44..46 => self.restart(),
            _ => {}
        }
        Some(())
    }

    /// Whether its queue and quota would let it start if it were alone.
    fn is_allowed(&self, app: &App) -> bool {
        let (namespace, gang) = (app.job.namespace, app.job.gang());
        let foreign = self.cluster.sum(|owner, pod| owner == FOREIGN && pod.namespace == namespace);
        let is_open = |queue: &Queue| queue.namespaces.iter().any(|open| open == namespace || open == "*");
        let admits = |queue: &Queue| is_open(queue) && (queue.max.is_empty() || queue.max.covers(&gang.resources()));
        let exists = |name: &String| name.starts_with("namespace/") || self.queues.get(name).is_some_and(admits);
        app.queue.as_ref().is_none_or(exists)
            && self.cluster.quotas.get(namespace).is_none_or(|hard| (gang + foreign).fits(*hard))
    }

    /// Whether its gang would be bound if it were alone, whichever nodes kube-scheduler chose.
    fn is_sure_to_fit(&self, job: &Job) -> bool {
        let (driver, executor) = (job.kinds[DRIVER].template.shape, job.kinds[EXECUTOR]);
        // For each node: how many executors it takes alone, and beside the driver if it takes that.
        let rooms = self.cluster.nodes.iter().map(|(&name, node)| {
            let foreign = self.cluster.sum(|owner, pod| owner == FOREIGN && pod.node == Some(name));
            let most = if executor.template.selects(node) { 100 } else { 0 };
            let room = |taken: Shape| {
                (0..=most).take_while(|&count| (taken + executor.template.shape.times(count)).fits(node.shape)).last()
            };
            (room(foreign).unwrap_or(0), room(foreign + driver))
        });
        let rooms: Vec<_> = rooms.collect();
        let slots: u32 = rooms.iter().map(|(alone, _)| alone).sum();
        let hosts: Vec<_> = rooms.into_iter().filter_map(|(alone, beside)| Some((alone, beside?))).collect();
        if job.binds_driver_first() {
            return !hosts.is_empty() && hosts.iter().all(|(alone, beside)| slots - alone + beside >= executor.needed);
        }
        let to_shut_out: Option<u32> = hosts.iter().map(|(alone, beside)| (alone > beside).then(|| beside + 1)).sum();
        slots >= executor.needed && to_shut_out.is_none_or(|count| count > executor.needed)
    }

    fn overdue(&self) -> Vec<Id> {
        let could_end = |app: &&App| app.started.is_some() || (self.is_allowed(app) && self.is_sure_to_fit(&app.job));
        self.live().filter(could_end).map(|app| app.id).collect()
    }
}

#[test]
fn no_turmoil_leaves_applications_waiting_for_each_other() {
    for_seeds(20, |world| {
        for _ in 0..world.rng.u32(2..7) {
            let node = world.any_node();
            world.cluster.add_node(node);
        }
        (0..world.rng.u32(..5)).for_each(|_| world.edit_a_queue());
        (0..world.rng.u32(..3)).for_each(|_| world.edit_a_quota());
        world.cluster.hides_nodes = world.one_in(6);
        world.run_until(minutes(6), |world| {
            world.disturb();
            false
        });
        world.trace(|| format!("calm, with {:?}", world.cluster.nodes));
        let is_over = (0..480).any(|_| {
            world.run(seconds(30));
            world.overdue().is_empty()
        });
        assert!(is_over, "{:?} never end", world.overdue());
    });
}
