//! How long an application that does not fit may hold up those behind it.
//!
//! If it never did, small applications would starve a large one. If it always did, one that can never be placed would
//! stop everyone. So it holds for a time, then rests at the back of the line, and then holds again.
//!
//! - A turn ends only when another application could use the room. Otherwise nothing is gained by leaving the order.
//! - If it ran out while applications admitted since the last turn were in the way, the next is twice as long.
//! - If there are none of those, waiting is of no use. The turn ends early, and the rest is twice as long.

use super::{
    Admission, Id, Pods,
    books::{Entry, Scope},
    limits::ungranted,
};
use crate::Time;

const MOST_HOLD_DOUBLINGS: u32 = 8;
const MOST_REST_DOUBLINGS: u32 = 4;
/// How far down each line to look for an application that could pass.
const LOOK_BEHIND: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Turn {
    /// When the turn under way began, and when a newcomer was last in its way.
    began: Option<(Time, Time)>,
    last_ended: Option<Time>,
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

    pub fn lasted(&mut self, now: Time) -> Time {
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
        let (began, contested) = self.books.turn(id).began.get_or_insert((now, now));
        if is_contested {
            *contested = now;
        }
        let is_over = now >= *began + hold || now >= *contested + settling;
        if !is_over || !self.could_be_passed(&self.books[id], scope) {
            return true;
        }
        let turn = self.books.turn(id);
        if is_contested {
            (turn.hold_doublings, turn.rest_doublings) = (MOST_HOLD_DOUBLINGS.min(turn.hold_doublings + 1), 0);
        }
        self.rest(id, !is_contested, now);
        false
    }

    /// Ends a turn. After a futile one, the next rest is longer.
    pub(super) fn rest(&mut self, id: Id, was_futile: bool, now: Time) {
        let hold = self.hold;
        self.books.edit(id, |entry| {
            entry.rests_until = Some(now + hold * (1 << entry.turn.rest_doublings));
            let rest_doublings = MOST_REST_DOUBLINGS.min(entry.turn.rest_doublings + u32::from(was_futile));
            entry.turn = Turn { began: None, last_ended: Some(now), rest_doublings, reclaims: 0, ..entry.turn };
        });
    }

    pub(super) fn end_rests(&mut self, now: Time) {
        while let Some(&(_, id)) = self.books.resting.first().filter(|(until, _)| *until <= now) {
            self.books.edit(id, |entry| entry.rests_until = None);
        }
    }

    fn could_be_passed(&self, holder: &Entry, scope: &Scope) -> bool {
        let taken = self.books.expected.minus(&holder.expected());
        let fits = |other: &Entry, count: &dyn Fn(&Pods, u32) -> u32| {
            let more = other.sum(count);
            let has_nodes = *scope != Scope::Cluster || self.has_room(&more, &taken);
            !more.is_empty() && has_nodes && self.limit_on(other, count).is_none()
        };
        let lines = self.books.queues.values().flat_map(|queue| queue.lanes.values());
        let waiting = lines.flat_map(|lane| lane.iter().take(LOOK_BEHIND));
        let others = waiting.chain(&self.books.unsettled).map(|ticket| &self.books[ticket.id]);
        others.filter(|other| other.id != holder.id && other.is_in(scope)).any(|other| match other.admitted {
            None => !is_like(other, holder) && self.cap_on(other).is_none() && fits(other, &ungranted),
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
