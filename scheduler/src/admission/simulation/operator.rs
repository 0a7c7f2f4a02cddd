//! The operator's part: it turns grants into pods, and pods into claims.

use std::sync::Arc;

use fastrand::Rng;

use super::{
    cluster::{Cluster, Pod, Shape, Template},
    minutes, seconds, up_to,
};
use crate::{
    Time,
    admission::{Claim, Grant, Id, Obstacle, Pods, Size, Stage, Try},
};

pub const KINDS: [&str; 3] = ["driver", "executor", "profile"];
pub const DRIVER: usize = 0;
pub const EXECUTOR: usize = 1;
/// How long a running application may stay below its minimum.
const DEADLINE: Time = minutes(10);

#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub template: Template,
    pub needed: u32,
    pub wanted: u32,
}

/// What a user submits.
#[derive(Clone, Debug)]
pub struct Job {
    pub namespace: &'static str,
    pub queue: Option<&'static str>,
    pub priority: i32,
    pub attempt: Option<Try>,
    /// In the order of [`KINDS`].
    pub kinds: Vec<Demand>,
    /// How long it must run with all that it needs.
    pub work: Time,
}

impl Job {
    /// A small driver, and so many executors.
    pub fn new(namespace: &'static str, executors: u32, shape: Shape, work: Time) -> Self {
        let demand = |shape, count| Demand { template: Template { shape, pool: None }, needed: count, wanted: count };
        let kinds = vec![demand(Shape(1, 1), 1), demand(shape, executors)];
        Self { namespace, queue: None, priority: 0, attempt: None, kinds, work }
    }

    pub fn wanting(mut self, executors: u32) -> Self {
        self.kinds[EXECUTOR].wanted = executors;
        self
    }

    pub fn on_pool(mut self, pool: u8) -> Self {
        self.kinds[EXECUTOR].template.pool = Some(pool);
        self
    }

    pub fn gang(&self) -> Shape {
        self.kinds.iter().map(|kind| kind.template.shape.times(kind.needed)).sum()
    }

    pub fn binds_driver_first(&self) -> bool {
        self.kinds[DRIVER].template.shape > self.kinds[EXECUTOR].template.shape
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Completed,
    Refused,
    Superseded,
    DriverLost,
    BelowMinimum,
}

pub struct App {
    pub id: Id,
    pub job: Job,
    pub submitted: Time,
    pub stage: Stage,
    pub grant: Option<Grant>,
    /// The queue that accepted it.
    pub queue: Option<String>,
    /// A quota turned down one of its pods.
    pub refused: bool,
    pub short_since: Option<Time>,

    pub placed: Option<Time>,
    pub started: Option<Time>,
    pub end: Option<End>,
    pub withdrawals: u32,
    pub pods_made: u32,
}

impl App {
    pub fn new(id: Id, job: Job, now: Time) -> Self {
        Self {
            id,
            job,
            submitted: now,
            stage: Stage::Waiting,
            grant: None,
            queue: None,
            refused: false,
            short_since: None,
            placed: None,
            started: None,
            end: None,
            withdrawals: 0,
            pods_made: 0,
        }
    }

    /// Lets its code run for a while. Says whether it ended.
    pub fn work(&mut self, now: Time, elapsed: Time) -> bool {
        match self.short_since {
            _ if self.stage != Stage::Running => return false,
            Some(since) => self.end = (now >= since + DEADLINE).then_some(End::BelowMinimum),
            None => {
                self.job.work = self.job.work.saturating_sub(elapsed);
                self.end = self.job.work.is_zero().then_some(End::Completed);
            }
        }
        self.end.is_some()
    }

    fn staying<'a>(&self, cluster: &'a Cluster, kind: usize) -> impl Iterator<Item = &'a Pod> {
        cluster.pods_of(self.id).map(|(_, pod)| pod).filter(move |pod| pod.kind == kind && pod.stays())
    }

    pub fn bound(&self, cluster: &Cluster, kind: usize) -> u32 {
        self.staying(cluster, kind).filter(|pod| pod.node.is_some()).count() as u32
    }

    fn has_needs_from(&self, cluster: &Cluster, first: usize) -> bool {
        (first..self.job.kinds.len()).all(|kind| self.bound(cluster, kind) >= self.job.kinds[kind].needed)
    }

    pub fn reconcile(&mut self, cluster: &mut Cluster, now: Time, rng: &mut Rng) {
        let (has_driver, is_whole) = (self.staying(cluster, DRIVER).count() > 0, self.has_needs_from(cluster, DRIVER));
        if self.stage == Stage::Placing && is_whole {
            (self.stage, self.started) = (Stage::Running, Some(now));
        }
        self.short_since = (self.stage == Stage::Running && !is_whole).then(|| self.short_since.unwrap_or(now));
        self.refused = false;
        if let Some(Grant::Wait { queue, .. } | Grant::Run { queue, .. }) = &self.grant {
            self.queue.get_or_insert_with(|| queue.clone());
        }
        match (self.stage, self.grant.clone()) {
            _ if self.end.is_some() => {}
            (Stage::Running, _) if !has_driver => self.end = Some(End::DriverLost),
            (Stage::Placing, grant)
                if !has_driver || matches!(grant, Some(Grant::Wait { .. } | Grant::Supersede(_))) =>
            {
                self.withdrawals += 1;
                self.clear(Stage::Waiting, cluster, now, rng);
                cluster.changed.insert(self.id);
            }
            (Stage::Waiting, Some(Grant::Refuse(_))) => self.end = Some(End::Refused),
            (Stage::Waiting, Some(Grant::Supersede(_))) => self.end = Some(End::Superseded),
            (_, Some(Grant::Run { pods, .. })) => {
                self.take_up(|kind| pods.get(KINDS[kind]).copied(), cluster, now, rng)
            }
            _ => {}
        }
        if self.end.is_some() {
            self.clear(Stage::Ended, cluster, now, rng);
        }
    }

    fn clear(&mut self, stage: Stage, cluster: &mut Cluster, now: Time, rng: &mut Rng) {
        self.stage = stage;
        let names: Vec<_> =
            cluster.pods_of(self.id).filter(|(_, pod)| pod.stops.is_none()).map(|(name, _)| *name).collect();
        names.into_iter().for_each(|name| cluster.delete(name, now, rng));
    }

    fn take_up(&mut self, granted: impl Fn(usize) -> Option<u32>, cluster: &mut Cluster, now: Time, rng: &mut Rng) {
        let is_driver_first = self.job.binds_driver_first();
        for kind in 0..self.job.kinds.len() {
            let may_create = kind == DRIVER || !is_driver_first || self.bound(cluster, DRIVER) > 0;
            let granted = granted(kind).unwrap_or(0) as usize;
            while may_create && !self.refused && self.staying(cluster, kind).count() < granted {
                let (namespace, template) = (self.job.namespace, self.job.kinds[kind].template);
                let (gated, due) = (kind == DRIVER && !is_driver_first, now + up_to(rng, seconds(2)));
                self.refused =
                    !cluster.create(self.id, Pod { namespace, kind, template, gated, due, ..Pod::default() });
                self.pods_made += u32::from(!self.refused);
                if kind == DRIVER && !self.refused {
                    (self.stage, self.placed) = (Stage::Placing, Some(now));
                }
            }
            self.shed(kind, granted, cluster, now, rng);
        }
        if self.stage == Stage::Placing && self.has_needs_from(cluster, EXECUTOR) {
            cluster.pods.range_mut((self.id, 0)..(self.id + 1, 0)).for_each(|(_, pod)| pod.gated = false);
        }
    }

    fn shed(&self, kind: usize, kept: usize, cluster: &mut Cluster, now: Time, rng: &mut Rng) {
        let pods = cluster.pods_of(self.id).filter(|(_, pod)| pod.kind == kind && pod.stays());
        let mut pods: Vec<_> = pods.map(|(name, pod)| (pod.node.is_none(), *name)).collect();
        pods.sort();
        let longest_task = if self.stage == Stage::Running { minutes(2) } else { seconds(2) };
        for (is_unbound, name) in pods.into_iter().skip(kept) {
            match is_unbound {
                true => cluster.delete(name, now, rng),
                false => cluster.pods.get_mut(&name).unwrap().leaves = Some(now + up_to(rng, longest_task)),
            }
        }
    }

    pub fn claim(&self, cluster: &Cluster) -> Claim {
        let all = || cluster.pods_of(self.id).map(|(_, pod)| pod);
        let pods = self.job.kinds.iter().enumerate().map(|(kind, &Demand { template, needed, wanted })| {
            let (requests, placement) =
                (template.shape.resources(), template.pool.map_or(0, |pool| u64::from(pool) + 1));
            let leaving = all().filter(|pod| pod.kind == kind && pod.leaves.is_some() && pod.stops.is_none());
            Pods {
                kind: KINDS[kind].into(),
                size: Arc::new(Size { requests, placement, ..Size::default() }),
                needed,
                wanted,
                created: self.staying(cluster, kind).count() as u32,
                bound: self.bound(cluster, kind),
                leaving: leaving.count() as u32,
            }
        });
        let stopping: Shape = all().filter(|pod| pod.stops.is_some()).map(|pod| pod.template.shape).sum();
        let verdict = || all().find_map(|pod| Some(pod.verdict.clone()?.1));
        Claim {
            name: format!("app-{}", self.id),
            namespace: self.job.namespace.into(),
            queue: self.queue.clone().or(self.job.queue.map(String::from)),
            accepted: self.queue.is_some(),
            priority: self.job.priority,
            submitted: self.submitted.as_secs() as i64,
            attempt: self.job.attempt.clone(),
            stage: self.stage,
            pods: if self.stage == Stage::Ended { Vec::new() } else { pods.collect() },
            other: stopping.resources(),
            obstacle: self.refused.then_some(Obstacle::Quota).or_else(verdict),
        }
    }
}
