//! Decides which applications may have pods, and how many: gangs, queues, quotas and fair shares.
//!
//! Each application states a [`Claim`], and is given a [`Grant`]. Its *gang* is its driver and the executors that it
//! cannot work without.
//!
//! ```text
//!            admitted              all of the gang is bound
//!  Waiting ───────────► Placing ───────────────────────────► Running ──► Ended
//!     ▲                    │                                  │   ▲
//!     └──── withdrawn ─────┘                                  └───┘ more executors are granted, or reclaimed
//! ```
//!
//! Room in queues and quotas is counted, and never exceeded. Room on nodes is only estimated, from their totals:
//! kube-scheduler places the pods, and its verdict comes back as a claim's [`Obstacle`].
//!
//! Nothing here needs to be stored. Claims say all that has been granted and taken up, so a new `Admission` that is
//! given every claim before it first decides carries on where the last one stopped.

mod books;
mod contest;
mod extras;
mod gangs;
mod limits;
mod reclaim;
mod reservations;
mod resources;
mod shares;
#[cfg(test)]
mod simulation;
mod telling;
mod terms;
mod turns;
mod vetting;

use std::{collections::BTreeMap, mem, sync::Arc};

use books::{Books, Entry, Scope};
use gangs::Lane;
use limits::Hindrance;
pub use resources::{MIB, Milli, Resources, quantity};
use telling::Delay;
pub use terms::*;
use turns::Turn;

use crate::{Map, Time};

/// The most gangs that may await kube-scheduler's verdict, and so be withdrawn together.
const FULL_PACE: usize = 128;

/// A decision looks at each application that lacks pods, and at each lane. For each beyond the first few, the next
/// decision is put off by this long, so that deciding takes a small part of the time however much news there is.
const PAUSE: Time = Time::from_micros(250);
const FEW: usize = FULL_PACE + 32;

/// The one decider for a cluster.
#[derive(Default)]
pub struct Admission {
    /// How long the first in line may at first hold up others.
    hold: Time,
    nodes: Nodes,
    queues: BTreeMap<String, Queue>,
    quotas: Map<String, Vec<Quota>>,
    books: Books,

    decides_from: Time,
    /// What the last decision found.
    head: Option<Id>,
    reserved: BTreeMap<Scope, (Id, Hindrance)>,
    /// How many gangs may await a verdict: one when the cluster is full, and one more for each that binds.
    pace: usize,
    reclaims_from: Time,
    /// Counts the changes to nodes, to queues, and to what running applications ask for.
    era: u64,

    hindered: Map<Id, Arc<str>>,
    hindered_lanes: BTreeMap<Lane, Delay>,
    told: Map<Id, Grant>,
    recount_at: Time,
}

impl Admission {
    /// `hold` is how long an application that finds no room may at first hold up those behind it.
    pub fn new(hold: Time) -> Self {
        Self { hold, pace: FULL_PACE, ..Self::default() }
    }

    /// Takes note of the nodes.
    pub fn set_nodes(&mut self, nodes: Nodes) {
        let before = mem::replace(&mut self.nodes, nodes);
        if before != self.nodes {
            self.era += 1;
            self.wake_those_that_outgrew(&before);
        }
    }

    /// Takes note of all SparkQueues, by name.
    pub fn set_queues(&mut self, queues: BTreeMap<String, Queue>) {
        if queues != self.queues {
            (self.queues, self.era) = (queues, self.era + 1);
            self.books.ids().into_iter().for_each(|id| self.vet(id));
        }
    }

    /// Takes note of all the quotas of one namespace.
    pub fn set_quotas(&mut self, namespace: &str, quotas: Vec<Quota>) {
        let before = self.quotas.remove(namespace).unwrap_or_default();
        let is_same = before.iter().map(|q| (&q.hard, &q.selectors)).eq(quotas.iter().map(|q| (&q.hard, &q.selectors)));
        if !quotas.is_empty() {
            self.quotas.insert(namespace.to_owned(), quotas);
        }
        if let Some(book) = self.books.namespaces.get(namespace).filter(|_| !is_same) {
            book.entries.clone().into_iter().for_each(|id| self.vet(id));
        }
    }

    /// Takes note of what an application now has and wants. Says whether that is news.
    pub fn claim(&mut self, now: Time, id: Id, claim: Claim) -> bool {
        if self.books.get(id).is_some_and(|entry| entry.claim == claim) {
            return false;
        }
        let known = self.books.take(id);
        let is_adopted = match claim.stage {
            // A gang that was never admitted here is another operator's doing, and no withdrawal of ours.
            Stage::Placing => known.as_ref().is_none_or(|entry| !entry.was_ever_admitted),
            Stage::Running => known.as_ref().is_none_or(|entry| entry.admitted.is_none()),
            Stage::Waiting | Stage::Ended => false,
        };
        let mut entry = known.unwrap_or(Entry { id, changed: now, ..Entry::default() });
        if entry.claim.stage != Stage::Running && claim.stage == Stage::Running && entry.stumbled.is_none() {
            self.pace = FULL_PACE.min(self.pace + 1);
        }
        let demand = |claim: &Claim| claim.pods.iter().map(|pods| (pods.needed, pods.wanted)).collect::<Vec<_>>();
        self.era += u64::from(entry.is_running() && demand(&entry.claim) != demand(&claim));
        self.revise(&mut entry, claim, is_adopted, now);
        let tries = self.tries_like(&entry.claim);
        self.books.put(entry);
        [id].into_iter().chain(tries).for_each(|id| self.vet(id));
        true
    }

    fn revise(&self, entry: &mut Entry, claim: Claim, is_adopted: bool, now: Time) {
        let is_gang = claim.stage == Stage::Placing;
        let granted = claim.pods.iter().map(|pods| {
            let before = entry.kinds().find(|(before, _)| before.kind == pods.kind).map_or(0, |(_, granted)| granted);
            pods.wanted.min(if is_adopted { pods.created.max(if is_gang { pods.needed } else { 0 }) } else { before })
        });
        entry.granted = granted.collect();
        let before = mem::replace(&mut entry.claim, claim);
        let count = |claim: &Claim, part: fn(&Pods) -> u32| claim.pods.iter().map(part).sum::<u32>();
        let change = |part| count(&entry.claim, part).cmp(&count(&before, part));

        if change(|pods| pods.created + pods.bound).is_ne() {
            entry.changed = now;
        }
        if entry.is_running() && (change(|pods| pods.bound).is_gt() || before.stage != Stage::Running) {
            (entry.turn, entry.rests_until) = (Turn::default(), None);
        } else if entry.is_running() && entry.claim.obstacle.is_none() && !entry.lacks_minimum() {
            entry.turn.restart();
        }
        if entry.repaying {
            entry.barred_until = now + self.settling();
        }
        entry.repaying |= is_adopted;
        if is_gang && entry.claim.obstacle.is_some() {
            entry.stumbled.get_or_insert(now);
        }
        entry.admitted =
            if is_adopted { Some(now) } else { entry.admitted }.filter(|_| entry.claim.stage != Stage::Ended);
    }

    /// Forgets a submission that is over, and has no pod left that takes room.
    pub fn forget(&mut self, id: Id) {
        if let Some(entry) = self.books.take(id) {
            self.tries_like(&entry.claim).into_iter().for_each(|id| self.vet(id));
        }
        self.told.remove(&id);
        self.hindered.remove(&id);
    }

    /// Decides, and gives the grants that have changed. Call it after any news, and about once a second.
    ///
    /// While hundreds of admitted applications lack pods, it may leave news for a later call.
    pub fn advance(&mut self, now: Time) -> Vec<(Id, Grant)> {
        if now < self.decides_from {
            return Vec::new();
        }
        let load = self.books.unsettled.len() + self.hindered_lanes.len();
        self.decides_from = now + (PAUSE * load.saturating_sub(FEW) as u32).min(Time::from_secs(1));
        self.end_rests(now);
        self.enforce_maximums();
        let mut contest = self.survey(now);
        self.meet_needs(&mut contest, now);

        // Older applications grow before younger ones start.
        self.unsettled().into_iter().for_each(|id| self.grow(id, &contest, now));
        self.admit_gangs(&mut contest, now);

        if let Some(id) = contest.head.or(contest.hungry.first().copied()) {
            self.clear_the_way(id, &Scope::Cluster, &mut contest, now);
        }
        self.reclaim(&contest, now);
        self.time_hunger(&contest, now);
        self.unsettled().into_iter().for_each(|id| self.settle_extras(id, &contest, now));
        (self.head, self.reserved) = (contest.head, contest.reserved);
        self.tell(now)
    }

    /// What a queue holds.
    pub fn usage(&self, queue: &str) -> Usage {
        self.books.queues.get(queue).map_or_else(Usage::default, |book| Usage {
            used: book.charged.iter().filter(|&(_, amount)| amount > 0).collect(),
            running: book.members.len(),
            waiting: book.line.len(),
        })
    }

    fn unsettled(&self) -> Vec<Id> {
        self.books.unsettled.iter().map(|ticket| ticket.id).collect()
    }
}
