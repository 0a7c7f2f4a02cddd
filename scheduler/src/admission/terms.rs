//! What admission is told, and what it answers.

use std::{collections::BTreeMap, fmt, sync::Arc};

use super::Resources;

/// Names one submission of an application. Of two submitted in the same second, the lower goes first.
pub type Id = u64;

/// What one pod takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// What kube-scheduler must find room for, which includes `pods`.
    pub requests: Resources,
    /// Its limits, which only quotas count.
    pub limits: Resources,
    /// The traits by which a quota's [`Selector`] may pick it.
    pub traits: Vec<String>,
    /// Equal for pods that may use the same nodes.
    pub placement: u64,
}

/// An application's pods of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pods {
    /// Tells this kind from the application's others.
    pub kind: String,
    /// What each takes.
    pub size: Arc<Size>,
    /// How many it cannot work without. They are granted together, and never reclaimed.
    pub needed: u32,
    /// How many it can use: at least `needed`.
    pub wanted: u32,
    /// How many exist, and are to stay.
    pub created: u32,
    /// Those of them that have a node.
    pub bound: u32,
    /// How many more exist, which were reclaimed and are finishing their tasks.
    pub leaving: u32,
}

/// How far an application has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// It has no driver.
    #[default]
    Waiting,
    /// Its gang is being created and bound. None of its code has run, so it can be withdrawn.
    Placing,
    /// Its gang has been bound.
    Running,
    /// It is over, but some pods have yet to stop.
    Ended,
}

/// Why Kubernetes will not create or bind one of an application's pods.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Nodes that would do lack these resources.
    NoRoom(Vec<String>),
    /// A quota is full, in something that is not counted here or that others have just taken.
    Quota,
    /// Something that no other application's end can mend, such as a selector that matches no node.
    Other,
}

/// One of a workflow engine's tries at a task. Only one of them may run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Try {
    /// The same for all of them.
    pub task: String,
    /// Higher for later ones.
    pub number: u32,
}

/// All that an application has and wants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    /// Its name, for messages.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// The queue that it names, or that a grant has named.
    pub queue: Option<String>,
    /// A grant named that queue. From then on, a change to queues or quotas can make it wait, but not fail.
    pub accepted: bool,
    /// Higher goes first within a queue.
    pub priority: i32,
    /// Then lower does.
    pub submitted: i64,
    /// The try that it is, if a workflow engine submitted it.
    pub attempt: Option<Try>,
    /// How far it has come.
    pub stage: Stage,
    /// The driver, and each kind of executor.
    pub pods: Vec<Pods>,
    /// What its other pods take: those that are stopping, and those that it makes for itself.
    pub other: Resources,
    /// What stands in the way of its pods.
    pub obstacle: Option<Obstacle>,
}

/// What an application may do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    /// Have no pods. A gang that is being placed is withdrawn.
    Wait {
        /// The queue that has accepted it.
        queue: String,
        /// None while it could not start even if it were first.
        place: Option<Place>,
        /// What it waits for, as a noun phrase.
        reason: Arc<str>,
    },
    /// Have so many pods, and no more.
    Run {
        /// The queue that it is charged to.
        queue: String,
        /// By [`Pods::kind`].
        pods: BTreeMap<String, u32>,
        /// What more of them would take, as a noun phrase; empty if it has all that it wants.
        reason: Arc<str>,
    },
    /// Fail the submission: it can never be admitted.
    Refuse(String),
    /// End for good: another try at the same task runs in its place.
    Supersede(String),
}

/// A place in line, so coarse that a long line seldom changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    first: usize,
    last: usize,
}

impl Place {
    const EXACT: usize = 5;

    /// The range that holds `position`, counting from 1.
    pub(super) fn of(position: usize) -> Self {
        if position <= Self::EXACT {
            return Self { first: position, last: position };
        }
        let decade = 10_usize.pow((position - 1).ilog10());
        let (after, last) = [(1, 2), (2, 5)].into_iter().find(|(_, last)| position <= last * decade).unwrap_or((5, 10));
        Self { first: after * decade + 1, last: last * decade }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.first == self.last {
            write!(out, "{}", self.first)
        } else {
            write!(out, "{}-{}", self.first, self.last)
        }
    }
}

/// The nodes, as totals. What fits where is left to kube-scheduler.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nodes {
    /// What all of them offer. Empty means unknown.
    pub total: Resources,
    /// The most that any one offers of each resource.
    pub largest: Resources,
}

/// A SparkQueue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queue {
    /// Who may use it; `*` stands for all.
    pub namespaces: Vec<String>,
    /// Its share of a full cluster, relative to others.
    pub weight: u32,
    /// What it gets back whenever it needs it.
    pub guaranteed: Resources,
    /// What it never exceeds.
    pub max: Resources,
    /// How many applications it admits at once.
    pub max_applications: Option<usize>,
}

/// What a queue holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// What counts against its maximum.
    pub used: Resources,
    /// Applications that have been admitted.
    pub running: usize,
    /// Applications in line.
    pub waiting: usize,
}

/// A ResourceQuota.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quota {
    /// Its name.
    pub name: String,
    /// Its limits, under its own names, such as `limits.cpu`.
    pub hard: Resources,
    /// What Kubernetes has counted so far, of everyone's pods.
    pub used: Resources,
    /// It counts the pods that all of these pick.
    pub selectors: Vec<Selector>,
}

/// Picks pods by their [`Size::traits`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    /// The traits to look for.
    pub any_of: Vec<String>,
    /// Whether it picks the pods that have one, or those that have none.
    pub present: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_holds_its_position_and_seldom_changes() {
        let mut places: Vec<_> = (1..=10_000).map(Place::of).collect();
        assert!((1..).zip(&places).all(|(position, place)| (place.first..=place.last).contains(&position)));
        places.dedup();
        let shown: Vec<_> = places.iter().map(Place::to_string).collect();
        assert_eq!(shown[4..9], ["5", "6-10", "11-20", "21-50", "51-100"]);
        assert_eq!(shown.len(), 15);
    }
}
