//! Kubernetes: nodes, pods, quotas, kube-scheduler and an autoscaler.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter::Sum,
    ops::Add,
};

use fastrand::Rng;

use super::{seconds, up_to};
use crate::{
    Time,
    admission::{Id, MIB, Nodes, Obstacle, Quota, Resources},
};

/// Owns the pods that are no application's.
pub const FOREIGN: Id = 0;
/// How long a pod must stay Pending for the autoscaler to notice, and how long its node then takes.
const NOTICE: Time = seconds(12);
const BOOT: Time = seconds(90);

/// Cores and gibibytes. The model does its own sums, so that a fault in `Resources` cannot hide itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape(pub u32, pub u32);

impl Shape {
    pub fn fits(self, room: Self) -> bool {
        self.0 <= room.0 && self.1 <= room.1
    }

    pub fn times(self, count: u32) -> Self {
        Self(self.0 * count, self.1 * count)
    }

    pub fn resources(self) -> Resources {
        [("cpu", u128::from(self.0) * 1000), ("memory", u128::from(self.1) * 1024 * MIB)].into_iter().collect()
    }
}

impl Add for Shape {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sum for Shape {
    fn sum<I: Iterator<Item = Self>>(shapes: I) -> Self {
        shapes.fold(Self::default(), Add::add)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub shape: Shape,
    pub pool: u8,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Template {
    pub shape: Shape,
    /// Its node selector.
    pub pool: Option<u8>,
}

impl Template {
    pub fn selects(&self, node: &Node) -> bool {
        self.pool.is_none_or(|pool| pool == node.pool)
    }
}

#[derive(Debug, Default)]
pub struct Pod {
    pub namespace: &'static str,
    pub kind: usize,
    pub template: Template,
    pub gated: bool,
    pub node: Option<u32>,
    /// When it will have finished its tasks, if it was reclaimed.
    pub leaves: Option<Time>,
    /// When it will be gone, if it was deleted.
    pub stops: Option<Time>,
    /// When kube-scheduler first turned it down, and what it said last.
    pub verdict: Option<(Time, Obstacle)>,
    /// It is tried again after a back-off, and only once some room has come free.
    pub due: Time,
    pub tries: u32,
    pub tried_in: Option<u32>,
}

impl Pod {
    pub fn is_noticed(&self, now: Time) -> bool {
        self.verdict.as_ref().is_some_and(|(since, _)| *since + NOTICE <= now)
    }

    pub fn stays(&self) -> bool {
        self.leaves.is_none() && self.stops.is_none()
    }
}

/// An owner, and a serial number.
pub type PodName = (Id, u32);

#[derive(Default)]
pub struct Cluster {
    pub nodes: BTreeMap<u32, Node>,
    pub pods: BTreeMap<PodName, Pod>,
    pub quotas: BTreeMap<&'static str, Shape>,
    /// The nodes that the autoscaler may add.
    pub spares: Vec<Node>,
    /// The operator has no right to list nodes.
    pub hides_nodes: bool,
    booting: Option<(Time, Node)>,
    /// The owners of pods that have changed, as a watch would report them.
    pub changed: BTreeSet<Id>,
    /// Counts the times that room has come free.
    epoch: u32,
    serial: u32,
}

impl Cluster {
    pub fn add_node(&mut self, node: Node) {
        self.serial += 1;
        self.epoch += 1;
        self.nodes.insert(self.serial, node);
    }

    pub fn remove_node(&mut self, name: u32) {
        self.nodes.remove(&name);
        self.changed.extend(self.pods.extract_if(.., |_, pod| pod.node == Some(name)).map(|((owner, _), _)| owner));
    }

    pub fn pods_of(&self, owner: Id) -> impl DoubleEndedIterator<Item = (&PodName, &Pod)> {
        self.pods.range((owner, 0)..(owner + 1, 0))
    }

    pub fn sum(&self, counts: impl Fn(Id, &Pod) -> bool) -> Shape {
        self.pods.iter().filter(|((owner, _), pod)| counts(*owner, pod)).map(|(_, pod)| pod.template.shape).sum()
    }

    /// Says whether the namespace's quota let it.
    pub fn create(&mut self, owner: Id, pod: Pod) -> bool {
        let used = || self.sum(|_, other| other.namespace == pod.namespace);
        let is_allowed = self.quotas.get(pod.namespace).is_none_or(|hard| (used() + pod.template.shape).fits(*hard));
        if is_allowed {
            self.serial += 1;
            self.pods.insert((owner, self.serial), pod);
        }
        is_allowed
    }

    pub fn delete(&mut self, name: PodName, now: Time, rng: &mut Rng) {
        let pod = self.pods.get_mut(&name).unwrap();
        if pod.node.is_none() {
            self.pods.remove(&name);
        } else {
            pod.stops.get_or_insert(now + up_to(rng, seconds(8)));
        }
        self.changed.insert(name.0);
    }

    pub fn step(&mut self, now: Time, rng: &mut Rng) {
        for ((owner, _), _) in self.pods.extract_if(.., |_, pod| pod.stops.is_some_and(|at| at <= now)) {
            self.changed.insert(owner);
            self.epoch += 1;
        }
        let (mut drained, mut due) = (Vec::new(), Vec::new());
        for (&name, pod) in &self.pods {
            if pod.stops.is_none() && pod.leaves.is_some_and(|at| at <= now) {
                drained.push(name);
            } else if pod.node.is_none() && !pod.gated && pod.due <= now && pod.tried_in != Some(self.epoch) {
                due.push((pod.due, name));
            }
        }
        drained.into_iter().for_each(|name| self.delete(name, now, rng));
        due.sort();
        self.schedule(due.into_iter().map(|(_, name)| name), now, rng);
        self.autoscale(now);
    }

    fn schedule(&mut self, due: impl ExactSizeIterator<Item = PodName>, now: Time, rng: &mut Rng) {
        let names = self.nodes.keys().filter(|_| due.len() > 0);
        let mut taken: BTreeMap<_, _> = names.map(|&at| (at, self.sum(|_, pod| pod.node == Some(at)))).collect();
        for name in due {
            let pod = self.pods.get_mut(&name).unwrap();
            let (mut fitting, mut scarce) = (Vec::new(), BTreeSet::new());
            for (&at, node) in self.nodes.iter().filter(|(_, node)| pod.template.selects(node)) {
                let after = taken[&at] + pod.template.shape;
                fitting.extend(after.fits(node.shape).then_some((at, after)));
                scarce.extend((after.0 > node.shape.0).then_some("cpu"));
                scarce.extend((after.1 > node.shape.1).then_some("memory"));
            }
            if let Some((at, after)) = rng.choice(fitting) {
                (pod.node, pod.verdict) = (Some(at), None);
                taken.insert(at, after);
            } else {
                let scarce: Vec<_> = scarce.into_iter().map(String::from).collect();
                let verdict = if scarce.is_empty() { Obstacle::Other } else { Obstacle::NoRoom(scarce) };
                pod.verdict = Some((pod.verdict.as_ref().map_or(now, |(since, _)| *since), verdict));
                (pod.due, pod.tried_in) = (now + seconds(10.min(1 << pod.tries.min(4))), Some(self.epoch));
                pod.tries += 1;
            }
            self.changed.insert(name.0);
        }
    }

    fn autoscale(&mut self, now: Time) {
        if let Some((_, node)) = self.booting.take_if(|(at, _)| *at <= now) {
            self.add_node(node);
        } else if self.booting.is_none() {
            let would_help = |node: &Node| {
                let mut pending = self.pods.values().filter(|pod| pod.is_noticed(now)).map(|pod| pod.template);
                pending.any(|pod| pod.selects(node) && pod.shape.fits(node.shape))
            };
            self.booting = self.spares.iter().position(would_help).map(|at| (now + BOOT, self.spares.remove(at)));
        }
    }

    pub fn total(&self) -> Shape {
        self.nodes.values().map(|node| node.shape).sum()
    }

    pub fn report_nodes(&self) -> Nodes {
        if self.hides_nodes {
            return Nodes::default();
        }
        let shapes = self.nodes.values().map(|node| node.shape);
        let largest = shapes.fold(Shape::default(), |most, shape| Shape(most.0.max(shape.0), most.1.max(shape.1)));
        Nodes { total: self.total().resources(), largest: largest.resources() }
    }

    pub fn report_quota(&self, namespace: &str) -> Option<Quota> {
        let hard = self.quotas.get(namespace)?.resources();
        let used = self.sum(|_, pod| pod.namespace == namespace).resources();
        Some(Quota { name: "compute".into(), hard, used, selectors: Vec::new() })
    }
}
