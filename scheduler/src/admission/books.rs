//! Every application, with sums and indexes that keep a decision's cost apart from the length of the line.
//!
//! An entry is changed only by taking it out of the books and putting it back, so they cannot disagree with it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    ops::Index,
    sync::Arc,
};

use super::{Claim, Id, Nodes, Pods, Resources, Size, Stage, turns::Turn, vetting::Objection};
use crate::{Map, Time};

/// An application's order within its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub resting: bool,
    pub priority: Reverse<i32>,
    pub submitted: i64,
    pub id: Id,
}

/// The applications that compete for one limit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Cluster,
    Queue(String),
    Namespace(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Entry {
    pub id: Id,
    pub claim: Claim,
    pub queue: String,
    pub objection: Option<Objection>,
    pub admitted: Option<Time>,
    pub was_ever_admitted: bool,
    /// How many it may have of each of `claim.pods`.
    pub granted: Vec<u32>,
    /// When it was admitted, or the number of its pods last changed.
    pub changed: Time,
    /// When its gang first met an obstacle, since it was admitted.
    pub stumbled: Option<Time>,
    /// Executors have been reclaimed from it, and have yet to leave.
    pub repaying: bool,
    /// Until then, the room that they left is for others.
    pub barred_until: Time,
    /// When the rest that follows a turn ends.
    pub rests_until: Option<Time>,
    pub turn: Turn,
}

impl Entry {
    pub fn ticket(&self) -> Ticket {
        let (priority, submitted) = (Reverse(self.claim.priority), self.claim.submitted);
        Ticket { resting: self.rests_until.is_some(), priority, submitted, id: self.id }
    }

    pub fn is_running(&self) -> bool {
        self.claim.stage == Stage::Running
    }

    /// A gang that is being withdrawn is back in line at once, or the next would pass it.
    pub fn is_in_line(&self) -> bool {
        self.admitted.is_none() && self.claim.stage != Stage::Ended && self.objection.is_none()
    }

    pub fn is_in(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Cluster => true,
            Scope::Queue(queue) => self.queue == *queue,
            Scope::Namespace(namespace) => self.claim.namespace == *namespace,
        }
    }

    /// Each kind of pod, and how many of it are granted.
    pub fn kinds(&self) -> impl Iterator<Item = (&Pods, u32)> {
        self.claim.pods.iter().zip(self.granted.iter().copied())
    }

    /// The requests of so many pods of each kind.
    pub fn sum(&self, count: impl Fn(&Pods, u32) -> u32) -> Resources {
        let mut sum = Resources::default();
        self.kinds().for_each(|(pods, granted)| sum.add(&pods.size.requests, count(pods, granted)));
        sum
    }

    /// What it needs, and has no node for.
    pub fn unbound(&self) -> Resources {
        self.sum(|pods, _| pods.needed.saturating_sub(pods.bound))
    }

    pub fn lacks_minimum(&self) -> bool {
        self.claim.pods.iter().any(|pods| pods.bound < pods.needed)
    }

    pub fn could_ever_fit(&self, nodes: &Nodes) -> bool {
        let mut needed = self.claim.pods.iter().filter(|pods| pods.needed > 0);
        nodes.total.is_empty()
            || needed.all(|pods| nodes.largest.covers(&pods.size.requests))
                && nodes.total.covers(&self.sum(|pods, _| pods.needed))
    }

    pub fn is_on_nodes(&self) -> bool {
        self.claim.pods.iter().any(|pods| pods.bound > 0)
    }

    /// What counts against a queue's maximum: all that exists, or has been promised.
    fn charged(&self) -> Resources {
        self.sum(|pods, granted| granted.max(pods.created) + pods.leaving).plus(&self.claim.other)
    }

    /// What it has on nodes, or will have in a moment.
    pub fn expected(&self) -> Resources {
        let is_stuck = self.claim.obstacle.is_some();
        self.sum(|pods, granted| if is_stuck { pods.bound } else { granted }).plus(&self.claim.other)
    }

    /// What counts as its queue's share. Executors that are only asked for do not, or asking would cost a queue its turn.
    pub fn held(&self) -> Resources {
        let is_coming = !self.is_running() && self.claim.obstacle.is_none();
        let count = |pods: &Pods, granted: u32| granted.min(if is_coming { pods.needed } else { pods.bound });
        self.sum(count).plus(&self.claim.other)
    }

    fn is_unsettled(&self) -> bool {
        let is_short = |(pods, granted): (&Pods, u32)| granted < pods.wanted || pods.bound < granted;
        self.admitted.is_some() && (!self.is_running() || self.kinds().any(is_short))
    }

    fn is_borrowing(&self) -> bool {
        self.is_running() && self.kinds().any(|(pods, granted)| pods.bound.min(granted) > pods.needed)
    }

    fn is_draining(&self) -> bool {
        self.is_running() && self.kinds().any(|(pods, granted)| pods.leaving > 0 || pods.bound > granted)
    }
}

/// Admitted applications, oldest first.
type Members = BTreeSet<(Time, Id)>;

#[derive(Default, PartialEq)]
pub(super) struct QueueBook {
    entries: BTreeSet<Id>,
    pub members: Members,
    /// Its members, and the gangs that were told to withdraw but may yet be bound first.
    pub seats: u32,
    pub charged: Resources,
    pub held: Resources,
    pub line: BTreeSet<Ticket>,
    /// The line again, by namespace, since a full quota stops only its own.
    pub lanes: BTreeMap<String, BTreeSet<Ticket>>,
    /// Those with executors on nodes beyond what they need.
    pub borrowers: BTreeSet<Ticket>,
}

#[derive(Default, PartialEq)]
pub(super) struct NamespaceBook {
    pub entries: BTreeSet<Id>,
    members: Members,
    pub pods: BTreeMap<Arc<Size>, Tally>,
    pub other: Resources,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Tally {
    pub existing: u32,
    pub uncreated: u32,
}

#[derive(Default, PartialEq)]
pub(super) struct Books {
    entries: Map<Id, Entry>,
    members: Members,
    pub expected: Resources,
    pub queues: BTreeMap<String, QueueBook>,
    pub namespaces: Map<String, NamespaceBook>,
    /// Admitted applications that lack some pod, or a node for it.
    pub unsettled: BTreeSet<Ticket>,
    /// Those that are giving executors back.
    pub repaying: BTreeSet<Id>,
    pub resting: BTreeSet<(Time, Id)>,
    /// The tries at each task, by namespace.
    pub tries: BTreeMap<(String, String), BTreeSet<Id>>,
    /// Those whose grant may have changed.
    pub touched: BTreeSet<Id>,
}

impl Index<Id> for Books {
    type Output = Entry;

    fn index(&self, id: Id) -> &Entry {
        &self.entries[&id]
    }
}

impl Books {
    pub fn get(&self, id: Id) -> Option<&Entry> {
        self.entries.get(&id)
    }

    pub fn ids(&self) -> Vec<Id> {
        self.entries.keys().copied().collect()
    }

    /// The admitted applications of a scope that has some entry, newest first.
    pub fn members(&self, scope: &Scope) -> impl Iterator<Item = &Entry> {
        let members = match scope {
            Scope::Cluster => &self.members,
            Scope::Queue(queue) => &self.queues[queue].members,
            Scope::Namespace(namespace) => &self.namespaces[namespace].members,
        };
        members.iter().rev().map(|&(_, id)| &self[id])
    }

    /// No sum or index depends on a turn.
    pub fn turn(&mut self, id: Id) -> &mut Turn {
        &mut self.entries.get_mut(&id).expect("the entry is in the books").turn
    }

    pub fn edit(&mut self, id: Id, change: impl FnOnce(&mut Entry)) {
        let mut entry = self.take(id).expect("the entry is in the books");
        change(&mut entry);
        self.put(entry);
    }

    pub fn put(&mut self, mut entry: Entry) {
        entry.was_ever_admitted |= entry.admitted.is_some();
        entry.repaying &= entry.is_draining();
        self.post(&entry, true);
        self.entries.insert(entry.id, entry);
    }

    pub fn take(&mut self, id: Id) -> Option<Entry> {
        self.entries.remove(&id).inspect(|entry| self.post(entry, false))
    }

    /// Enters an entry in every sum and index, or strikes it from them.
    fn post(&mut self, entry: &Entry, enter: bool) {
        fn list<T: Ord>(set: &mut BTreeSet<T>, item: Option<T>, enter: bool) {
            match item {
                Some(item) if enter => set.insert(item),
                Some(item) => set.remove(&item),
                None => false,
            };
        }
        let sum = |sum: &mut Resources, part| if enter { sum.add(&part, 1) } else { sum.subtract(&part) };
        let count = |sum: &mut u32, part| *sum = if enter { *sum + part } else { *sum - part };
        let (id, ticket, name) = (entry.id, entry.ticket(), &entry.claim.namespace);
        let (member, in_line) = (entry.admitted.map(|since| (since, id)), entry.is_in_line().then_some(ticket));

        self.touched.insert(id);
        sum(&mut self.expected, entry.expected());
        list(&mut self.members, member, enter);
        list(&mut self.unsettled, entry.is_unsettled().then_some(ticket), enter);
        list(&mut self.repaying, entry.repaying.then_some(id), enter);
        list(&mut self.resting, entry.rests_until.map(|until| (until, id)), enter);
        if let Some(attempt) = &entry.claim.attempt {
            let task = (name.clone(), attempt.task.clone());
            list(self.tries.entry(task.clone()).or_default(), Some(id), enter);
            if self.tries[&task].is_empty() {
                self.tries.remove(&task);
            }
        }

        let queue = self.queues.entry(entry.queue.clone()).or_default();
        sum(&mut queue.charged, entry.charged());
        sum(&mut queue.held, entry.held());
        count(&mut queue.seats, u32::from(member.is_some() || entry.claim.stage == Stage::Placing));
        list(&mut queue.entries, Some(id), enter);
        list(&mut queue.members, member, enter);
        list(&mut queue.borrowers, entry.is_borrowing().then_some(ticket), enter);
        list(&mut queue.line, in_line, enter);
        list(queue.lanes.entry(name.clone()).or_default(), in_line, enter);
        if queue.entries.is_empty() {
            self.queues.remove(&entry.queue);
        } else if queue.lanes[name].is_empty() {
            queue.lanes.remove(name);
        }

        let namespace = self.namespaces.entry(name.clone()).or_default();
        sum(&mut namespace.other, entry.claim.other.clone());
        list(&mut namespace.entries, Some(id), enter);
        list(&mut namespace.members, member, enter);
        for (pods, granted) in entry.kinds() {
            let tally = namespace.pods.entry(pods.size.clone()).or_default();
            count(&mut tally.existing, pods.created + pods.leaving);
            count(&mut tally.uncreated, granted.saturating_sub(pods.created));
            if *tally == Tally::default() {
                namespace.pods.remove(&pods.size);
            }
        }
        if namespace.entries.is_empty() {
            self.namespaces.remove(name);
        }
    }
}
