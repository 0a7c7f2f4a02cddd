//! How long an application that does not fit may hold up those behind it.
//!
//! If it never did, small applications would starve a large one. If it always did, one that can never be placed would
//! stop everyone. So it holds for a time, then rests at the back of the line, and then holds again.
//!
//! - A turn ends only when another application could use the room. Otherwise nothing is gained by leaving the order.
//! - If it ran out while applications admitted since the last turn were in the way, the next is twice as long.
//! - If there are none of those, waiting is of no use. The turn ends early, and the rest is twice as long.
//! - The wait for room that is on its way, from executors that were reclaimed or gangs that stand aside, is no part of
//!   a turn.
//! - The gangs behind it that are like it rest with it. They would pass it, and then hold up the line in the same way.

use super::{
    Admission, Id, Nodes, Pods,
    books::{Entry, Scope},
    contest::Contest,
    limits::{Limit, ungranted},
};
use crate::Time;

const MOST_HOLD_DOUBLINGS: u32 = 8;
const MOST_REST_DOUBLINGS: u32 = 4;
/// How far down each line to look for an application that could pass, and how often.
const LOOK_BEHIND: usize = 100;
const LOOK_EVERY: Time = Time::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Turn {
    /// When the turn under way began, and when a newcomer was last in its way.
    began: Option<(Time, Time)>,
    pub last_ended: Option<Time>,
    /// The era in which that was.
    era: u64,
    looks_from: Time,
    hold_doublings: u32,
    rest_doublings: u32,
    /// How often room has been reclaimed for it, with nothing to show.
    pub reclaims: u32,
}

impl Turn {
    /// Starts the clock again, and keeps what earlier turns have shown.
    pub fn restart(&mut self) {
        self.began = None;
    }

    fn lasted(&mut self, now: Time) -> Time {
        now - self.began.get_or_insert((now, now)).0
    }
}

impl Admission {
    /// How long Kubernetes may take to act on a change. kube-scheduler tries a pod again after at most ten seconds.
    pub(super) fn settling(&self) -> Time {
        self.hold / 4
    }

    /// Whether an application that finds no room in `scope` still holds up the others there.
    pub(super) fn holds(&mut self, id: Id, scope: &Scope, now: Time) -> bool {
        let entry = &self.books[id];
        if entry.rests_until.is_some() {
            return false;
        }
        let is_contested = (self.books.members(scope))
            .take_while(|other| other.admitted >= entry.turn.last_ended)
            .any(|other| other.id != id && (other.is_running() || other.is_on_nodes()));
        let (hold, settling) = (self.hold * (1 << entry.turn.hold_doublings), self.settling());
        let turn = self.books.turn(id);
        let (began, contested) = turn.began.get_or_insert((now, now));
        if is_contested {
            *contested = now;
        }
        let is_over = now >= *began + hold || now >= *contested + settling;
        if !is_over || now < turn.looks_from {
            return true;
        }
        turn.looks_from = now + LOOK_EVERY;
        if turn.reclaims == 0 && !self.could_be_passed(&self.books[id], scope) {
            return true;
        }
        let turn = self.books.turn(id);
        if is_contested {
            (turn.hold_doublings, turn.rest_doublings) = (MOST_HOLD_DOUBLINGS.min(turn.hold_doublings + 1), 0);
        }
        self.rest(id, !is_contested, now);
        false
    }

    /// Ends the turn of the first that wants more executors, if room has been left for it in vain.
    pub(super) fn time_hunger(&mut self, contest: &Contest, now: Time) {
        let Some(&id) = contest.hungry.first() else { return };
        let is_kept_out = |other: &Entry| {
            let fits = |pods: &Pods| self.has_room(&pods.size.requests, &self.books.expected);
            let mut lacking = other.claim.pods.iter().filter(|pods| pods.bound < pods.wanted);
            lacking.any(|pods| fits(pods) && self.gives_way_to_hungry(other, pods, contest))
        };
        let mut others = self.books.unsettled.iter().map(|ticket| &self.books[ticket.id]);
        let is_wasteful = self.books[id].turn.reclaims > 0 || others.any(is_kept_out);
        let turn = self.books.turn(id);
        if !is_wasteful || now < self.reclaims_from {
            turn.restart();
        } else if turn.lasted(now) >= self.hold {
            self.rest(id, true, now);
        }
    }

    /// Ends a turn. After a futile one, the next rest is longer.
    pub(super) fn rest(&mut self, id: Id, was_futile: bool, now: Time) {
        let entry = &self.books[id];
        let until = now + self.hold * (1 << entry.turn.rest_doublings);
        let rest_doublings = MOST_REST_DOUBLINGS.min(entry.turn.rest_doublings + u32::from(was_futile));
        let turn =
            Turn { began: None, last_ended: Some(now), rest_doublings, reclaims: 0, era: self.era, ..entry.turn };

        let lane = self.books.queues[&entry.queue].lanes.get(&entry.claim.namespace).filter(|_| !entry.is_running());
        let behind = lane.into_iter().flat_map(|lane| lane.range(entry.ticket()..)).take_while(|other| !other.resting);
        let alike = behind.map(|ticket| ticket.id).filter(|&other| is_like(&self.books[other], entry));
        for id in alike.chain([id]).collect::<Vec<_>>() {
            self.books.edit(id, |entry| (entry.rests_until, entry.turn) = (Some(until), turn));
        }
    }

    pub(super) fn end_rests(&mut self, now: Time) {
        while let Some(&(_, id)) = self.books.resting.first().filter(|(until, _)| *until <= now) {
            // Another try for more executors would cost the others theirs, and end as the last did.
            let is_pointless = self.books[id].turn.era == self.era && !self.books[id].lacks_minimum();
            self.books.edit(id, |entry| entry.rests_until = is_pointless.then_some(now + self.hold));
        }
    }

    /// An autoscaler takes back a node that stays idle, so the gangs that it was added for may not sleep through it.
    pub(super) fn wake_those_that_outgrew(&mut self, before: &Nodes) {
        let now_fits = |id: &Id| self.books[*id].could_ever_fit(&self.nodes) && !self.books[*id].could_ever_fit(before);
        let woken: Vec<_> = self.books.resting.iter().map(|&(_, id)| id).filter(now_fits).collect();
        woken.into_iter().for_each(|id| self.books.edit(id, |entry| entry.rests_until = None));
    }

    fn could_be_passed(&self, holder: &Entry, scope: &Scope) -> bool {
        let taken = self.books.expected.minus(&holder.expected());
        // A gang whose turn is over can be withdrawn, so its own part of a limit is in nobody's way.
        let is_freed = |scope: &Scope| holder.admitted.is_some() && !holder.is_running() && holder.is_in(scope);
        let has_seat = |other: &Entry| self.cap_on(other).is_none_or(|cap| is_freed(&cap.scope));
        let fits = |other: &Entry, count: &dyn Fn(&Pods, u32) -> u32| {
            let more = other.sum(count);
            let has_nodes = *scope != Scope::Cluster || self.has_room(&more, &taken);
            let has_room = |limit: Limit| {
                let limit = if is_freed(&limit.scope()) { limit.without(holder) } else { limit };
                limit.hindrance(&limit.cost_of(count)).is_none()
            };
            !more.is_empty() && has_nodes && self.limits(other).all(has_room)
        };
        let lines = self.books.queues.values().flat_map(|queue| queue.lanes.values());
        let waiting = lines.flat_map(|lane| lane.iter().take(LOOK_BEHIND));
        let others = waiting.chain(&self.books.unsettled).map(|ticket| &self.books[ticket.id]);
        others.filter(|other| other.id != holder.id && other.is_in(scope)).any(|other| match other.admitted {
            None => !is_like(other, holder) && has_seat(other) && fits(other, &ungranted),
            Some(_) => other.is_running() && fits(other, &|pods, granted| u32::from(granted < pods.wanted)),
        })
    }
}

/// Whether a gang must fail where `holder`'s does, whatever the totals suggest.
fn is_like(gang: &Entry, holder: &Entry) -> bool {
    let mut pairs = gang.claim.pods.iter().zip(&holder.claim.pods);
    gang.claim.namespace == holder.claim.namespace
        && pairs.all(|(ours, theirs)| ours.size == theirs.size && ours.needed >= theirs.needed)
}
