//! Grants what applications cannot work without: first to those that run, then to gangs in order of right.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    Admission, Id, Stage,
    books::{Entry, Scope, Ticket},
    contest::Contest,
    limits::{Hindrance, ungranted},
    shares::Rank,
};
use crate::Time;

/// A queue and a namespace.
pub(super) type Lane = (String, String);
/// The first of a lane, behind what orders it among the lanes: whether it rests, and its queue's rank.
type Front = (bool, Rank, Ticket);

impl Admission {
    /// Grants what running applications need: a first executor, or enough for a barrier.
    pub(super) fn meet_needs(&mut self, contest: &mut Contest, now: Time) {
        for id in self.unsettled() {
            let entry = &self.books[id];
            if entry.kinds().all(|(pods, granted)| granted >= pods.needed) {
                continue;
            }
            let Some(hindrance) = self.limit_on(entry, ungranted) else {
                self.books.edit(id, |entry| grant_needs(entry, now));
                continue;
            };
            self.hinder(id, Some(hindrance.detail.clone()));
            self.reclaim_within_limits(id, &hindrance.scope, now);
            self.reserve(id, hindrance, contest, now);
        }
    }

    pub(super) fn admit_gangs(&mut self, contest: &mut Contest, now: Time) {
        let queues = self.books.queues.iter();
        let lanes = queues.flat_map(|(queue, book)| book.lanes.keys().map(|name| (queue.clone(), name.clone())));
        let mut lanes: BinaryHeap<_> = lanes.filter_map(|lane| self.bid(lane)).collect();
        let mut hindered = Vec::new();
        while let Some(Reverse((expected, lane))) = lanes.pop() {
            // An admission from another lane of the queue changes this one's rank.
            let Some(front @ (.., ticket)) = self.front(&lane) else { continue };
            let reservations = contest.reserved.len();
            let hindrance = (front == expected).then(|| self.try_to_admit(ticket.id, contest, now)).flatten();
            if let Some(hindrance) = hindrance.filter(|_| self.front(&lane).is_some_and(|(.., next)| next == ticket)) {
                hindered.push((lane, hindrance));
                continue;
            }
            // Those that a reservation stopped may have a better right to the next one than this lane has.
            if contest.reserved.len() < reservations {
                lanes.extend(hindered.drain(..).filter_map(|(lane, _)| self.bid(lane)));
            }
            lanes.extend(self.bid(lane));
        }
        self.hinder_lanes(hindered, now);
    }

    fn bid(&self, lane: Lane) -> Option<Reverse<(Front, Lane)>> {
        Some(Reverse((self.front(&lane)?, lane)))
    }

    fn front(&self, (queue, namespace): &Lane) -> Option<Front> {
        let ticket = *self.books.queues.get(queue)?.lanes.get(namespace)?.first()?;
        Some((ticket.resting, self.rank(queue), ticket))
    }

    fn try_to_admit(&mut self, id: Id, contest: &mut Contest, now: Time) -> Option<Hindrance> {
        let entry = &self.books[id];
        if entry.claim.stage == Stage::Placing {
            return Some(Hindrance::plain(Scope::Cluster, "room in the cluster"));
        }
        // One that must wait for another's turn gives up its own, or each could keep the room that the other lacks.
        if let Some(hindrance) = self.kept_from(entry, contest) {
            contest.release(id);
            self.books.turn(id).restart();
            return Some(hindrance);
        }
        if let Some(cap) = self.cap_on(entry) {
            contest.release(id);
            self.clear_the_way(id, &cap.scope, contest, now);
            return Some(cap);
        }
        if let Some(hindrance) = self.limit_on(entry, ungranted) {
            self.reserve(id, hindrance.clone(), contest, now);
            return Some(hindrance);
        }

        let is_resting = entry.rests_until.is_some();
        // Gangs that are placed together may be bound in any order, so those that take the last of the room go singly.
        let has_room =
            |times: u32| self.has_room(&entry.sum(|pods, _| pods.needed.saturating_mul(times)), &self.books.expected);
        let must_wait = match contest.head {
            Some(head) => !self.displaces(entry, &self.books[head]),
            None if is_resting && !contest.hungry.is_empty() => true,
            None if self.nodes.total.is_empty() => false,
            None => contest.unheard >= if has_room(2) { self.pace } else { 1 },
        };
        if must_wait {
            self.books.turn(id).restart();
            return Some(Hindrance::plain(Scope::Cluster, "room in the cluster"));
        }
        // A gang that the totals have no room for is still tried, alone: only pods can make an autoscaler add nodes.
        let is_doubtful = !has_room(1);
        let displaced = contest.head.take().inspect(|&head| self.withdraw(head));
        if (is_doubtful || displaced.is_some()) && !is_resting {
            contest.head = Some(id);
        }
        contest.unheard += 1;
        contest.release(id);
        self.books.edit(id, |entry| {
            (entry.admitted, entry.stumbled) = (Some(now), None);
            grant_needs(entry, now);
        });
        self.grow(id, contest, now);
        None
    }

    /// Whether a gang in line has so much the better right that the head must give up what it has gathered.
    ///
    /// A lower share alone is not enough, or one queue's small gangs would starve another's large one.
    fn displaces(&self, gang: &Entry, head: &Entry) -> bool {
        if head.claim.stage == Stage::Running || gang.rests_until.is_some() {
            return false;
        }
        if gang.queue == head.queue {
            return gang.claim.priority > head.claim.priority;
        }
        let (gain, heads_gain) = (gang.sum(ungranted), head.sum(|pods, _| pods.needed).minus(&head.held()));
        let (ours, theirs) = (self.rank_after(&gang.queue, &gain), self.rank_after(&head.queue, &heads_gain));
        let can_reclaim = |entry, gain| self.lender_for(entry, gain, None).is_some();
        theirs.beyond_guarantee
            && (!ours.beyond_guarantee || can_reclaim(gang, &gain) && !can_reclaim(head, &heads_gain))
    }
}

fn grant_needs(entry: &mut Entry, now: Time) {
    for (granted, pods) in entry.granted.iter_mut().zip(&entry.claim.pods) {
        *granted = pods.needed.max(*granted);
    }
    entry.changed = now;
    entry.turn.restart();
}
