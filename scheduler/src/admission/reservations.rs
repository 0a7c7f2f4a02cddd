//! Keeps the room that comes free in a queue or quota for one application, until it has enough or its turn ends.
//!
//! A gang in line keeps what it has reserved from one decision to the next. Otherwise a queue with a lower share would
//! take each piece as it came, and a gang that lacks room in two limits would lose one while it waited for the other.

use super::{
    Admission, Id,
    books::{Entry, Scope},
    contest::Contest,
    limits::Hindrance,
};
use crate::Time;

impl Contest {
    pub(super) fn release(&mut self, id: Id) {
        self.reserved.retain(|_, (holder, _)| *holder != id);
    }
}

impl Admission {
    pub(super) fn reserve(&mut self, id: Id, hindrance: Hindrance, contest: &mut Contest, now: Time) {
        let scope = hindrance.scope.clone();
        self.clear_the_way(id, &scope, contest, now);
        if !self.holds(id, &scope, now) {
            contest.release(id);
        } else if !self.is_kept_for_admitted(&scope, contest) {
            contest.reserved.insert(scope, (id, hindrance));
        }
    }

    pub(super) fn is_kept_for_admitted(&self, scope: &Scope, contest: &Contest) -> bool {
        contest.reserved.get(scope).is_some_and(|&(holder, _)| self.books[holder].admitted.is_some())
    }

    /// The reservation that a gang in line must respect: any but that of a gang behind it in its own queue.
    pub(super) fn kept_from(&self, gang: &Entry, contest: &Contest) -> Option<Hindrance> {
        let (_, kept) = contest.reserved.values().find(|(holder, kept)| {
            let holder = &self.books[*holder];
            let is_ahead = holder.admitted.is_some() || holder.queue != gang.queue || holder.ticket() < gang.ticket();
            gang.is_in(&kept.scope) && is_ahead
        })?;
        Some(Hindrance::plain(kept.scope.clone(), kept.summary.clone()))
    }

    pub(super) fn leads_lane(&self, entry: &Entry) -> bool {
        let lane = self.books.queues[&entry.queue].lanes.get(&entry.claim.namespace);
        lane.and_then(|lane| lane.first()) == Some(&entry.ticket())
    }
}
