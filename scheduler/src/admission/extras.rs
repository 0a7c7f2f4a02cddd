//! Grants executors beyond an application's minimum, from room that nobody with a better right is waiting for.

use std::sync::Arc;

use super::{Admission, Id, Obstacle, Pods, books::Entry, contest::Contest};
use crate::Time;

/// An application may have this many executors with no node, or as many as it has with one. An autoscaler needs to
/// see some, and each is made in vain if another application then needs the room.
const PENDING: u32 = 32;

impl Admission {
    /// Grants what the nodes' totals have room for.
    pub(super) fn grow(&mut self, id: Id, contest: &Contest, now: Time) {
        self.grant_extras(id, contest, now, |_, _| 0);
    }

    /// Takes back what has no node and must not get one, and grants more for kube-scheduler to queue.
    pub(super) fn settle_extras(&mut self, id: Id, contest: &Contest, now: Time) {
        let entry = &self.books[id];
        // Other obstacles than room mostly pass, as when a new volume claim is bound.
        let lacks_room = matches!(entry.claim.obstacle, Some(Obstacle::NoRoom(_) | Obstacle::Quota));
        let is_stuck = entry.stumbled.is_some_and(|since| lacks_room || now >= since + self.settling());
        let kept = entry.kinds().map(|(pods, granted)| match entry.is_running() {
            // Its own executors may have taken the room that the rest of its gang needs.
            false if is_stuck => granted.min(pods.needed),
            true if self.must_give_way(entry, pods, contest) => granted.min(pods.needed.max(pods.bound)),
            _ => granted,
        });
        let (kept, is_running): (Vec<_>, _) = (kept.collect(), entry.is_running());
        if kept != entry.granted {
            self.books.edit(id, |entry| entry.granted = kept);
        }
        let pending = |pods: &Pods, granted| (pods.bound + PENDING.max(pods.bound)).saturating_sub(granted);
        let reason =
            self.grant_extras(id, contest, now, |pods, granted| if is_running { pending(pods, granted) } else { 0 });
        if self.books[id].kinds().all(|(pods, granted)| granted >= pods.needed) {
            self.hinder(id, reason.filter(|_| is_running));
        }
    }

    /// Gives what it would take to grant the rest.
    fn grant_extras(
        &mut self,
        id: Id,
        contest: &Contest,
        now: Time,
        beyond_totals: impl Fn(&Pods, u32) -> u32,
    ) -> Option<Arc<str>> {
        let mut reason = None;
        for index in 0..self.books[id].granted.len() {
            let entry = &self.books[id];
            let (pods, granted) = (&entry.claim.pods[index], entry.granted[index]);
            if granted >= pods.wanted || granted < pods.needed || (entry.stumbled.is_some() && !entry.is_running()) {
                continue;
            }
            let on_nodes = match entry.claim.obstacle {
                _ if entry.repaying || now < entry.barred_until || self.must_give_way(entry, pods, contest) => 0,
                Some(_) => beyond_totals(pods, granted),
                None => self
                    .nodes
                    .total
                    .room_for(&pods.size.requests, &self.books.expected)
                    .max(beyond_totals(pods, granted)),
            };
            let in_limits = self.limits(entry).map(|limit| {
                (limit.hard.room_for(&limit.cost(&pods.size), &limit.used), format!("room in {}", limit.name()).into())
            });
            let reserved = contest.reserved.values().filter(|(holder, hindrance)| {
                let holder = self.books.get(*holder).filter(|holder| holder.id != id);
                entry.is_in(&hindrance.scope) && holder.is_some_and(|holder| comes_before(holder, entry))
            });
            let rooms = in_limits.chain(reserved.map(|(_, hindrance)| (0, hindrance.summary.clone())));
            let rooms = rooms.chain([(on_nodes, "room in the cluster".into())]);
            let (room, scarcest) = rooms.min_by_key(|(room, _)| *room)?;
            let lacking = pods.wanted - granted;
            if room < lacking {
                reason = Some(scarcest);
            }
            if room > 0 {
                self.books.edit(id, |entry| entry.granted[index] += room.min(lacking));
            }
        }
        reason
    }

    /// Whether the next room in the cluster is for another application, and not for more of these pods.
    fn must_give_way(&self, entry: &Entry, pods: &Pods, contest: &Contest) -> bool {
        let to_head = contest.head.map(|head| &self.books[head]).is_some_and(|head| match head.queue == entry.queue {
            true => head.turn.reclaims > 0 || comes_before(head, entry),
            false => head.is_running() || head.turn.reclaims > 0 || self.rank(&head.queue) <= self.rank(&entry.queue),
        });
        to_head || self.gives_way_to_hungry(entry, pods, contest)
    }

    /// Queues of about equal rank leave it to kube-scheduler, or each binding would have one delete its pods.
    pub(super) fn gives_way_to_hungry(&self, entry: &Entry, pods: &Pods, contest: &Contest) -> bool {
        let Some(first) = contest.hungry.first().map(|&first| &self.books[first]) else { return false };
        if first.queue == entry.queue {
            return first.claim.priority > entry.claim.priority;
        }
        if first.turn.reclaims > 0 {
            return self.rank(&first.queue) < self.rank(&entry.queue);
        }
        let wish = first.kinds().find(|(pods, granted)| pods.bound < *granted).map(|(pods, _)| &pods.size.requests);
        wish.is_some_and(|wish| self.may_take((&first.queue, wish), (&entry.queue, &pods.size.requests)))
    }
}

/// Whether what `needy` needs goes before what `entry` only wants.
fn comes_before(needy: &Entry, entry: &Entry) -> bool {
    needy.is_running() || needy.ticket() <= entry.ticket()
}
