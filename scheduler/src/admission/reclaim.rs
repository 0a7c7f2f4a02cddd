//! Takes lent executors back. What an application needs is never taken, and so no driver is.

use super::{
    Admission, Id, Obstacle, Pods, Resources, Size,
    books::{Entry, Scope},
    contest::Contest,
    limits::ungranted,
};
use crate::Time;

/// The room that comes free may be on nodes that the application cannot use. So many tries show that it is.
const MOST_RECLAIMS: u32 = 3;

/// An application, and one of its kinds of pod.
type Lender = (Id, usize);

impl Admission {
    /// Frees room for the first application that lacks it and has a right to it.
    pub(super) fn reclaim(&mut self, contest: &Contest, now: Time) {
        if !self.books.repaying.is_empty() {
            self.reclaims_from = now + self.settling();
        }
        if now >= self.reclaims_from {
            if let Some(&id) = contest.head.iter().chain(&contest.hungry).find(|&&id| self.reclaim_for(id)) {
                self.books.turn(id).reclaims += 1;
            }
        } else if let Some(head) = contest.head.map(|head| &self.books[head])
            && (head.turn.reclaims > 0 || self.lender_for(head, &head.unbound(), None).is_some())
        {
            self.books.turn(head.id).restart();
        }
    }

    /// Says whether it took anything.
    fn reclaim_for(&mut self, id: Id) -> bool {
        let entry = &self.books[id];
        let Some(Obstacle::NoRoom(scarce)) = entry.claim.obstacle.clone() else { return false };
        let steps: Vec<_> = match entry.lacks_minimum() {
            _ if entry.turn.reclaims >= MOST_RECLAIMS => return false,
            true => vec![(entry.unbound(), 1)],
            false => {
                let pending =
                    |(pods, granted): (&Pods, u32)| (pods.size.requests.clone(), granted.saturating_sub(pods.bound));
                entry.kinds().map(pending).collect()
            }
        };
        let (mut gain, mut freed) = (Resources::default(), Resources::default());
        for step in steps.iter().flat_map(|(step, count)| std::iter::repeat_n(step, *count as usize)) {
            gain.add(step, 1);
            while !freed.covers(&gain.only(&scarce)) {
                let lacking = gain.only(&scarce).minus(&freed);
                let Some(lender) = self.lender_for(&self.books[id], &gain, Some(&lacking)) else {
                    return !freed.is_empty();
                };
                freed.add(&self.take_one(lender).requests, 1);
            }
        }
        !freed.is_empty()
    }

    /// The executor that has the least right to stay while `taker` lacks `gain`, among those with some of `lacking`.
    pub(super) fn lender_for(&self, taker: &Entry, gain: &Resources, lacking: Option<&Resources>) -> Option<Lender> {
        let is_urgent = taker.is_running() && taker.lacks_minimum();
        let lenders = self.books.queues.iter().filter_map(|(queue, book)| {
            let is_fair = |size: &Size| match is_urgent {
                true => *queue == taker.queue || self.rank(queue).beyond_guarantee,
                false => self.may_take((&taker.queue, gain), (queue, &size.requests)),
            };
            let is_useful = |size: &Size| lacking.is_none_or(|lacking| has_some_of(&size.requests, lacking));
            let mut borrowers = book.borrowers.iter().rev().map(|ticket| &self.books[ticket.id]);
            let lender = borrowers.find_map(|borrower| {
                let is_spare =
                    |(pods, granted): (&Pods, u32)| pods.bound.min(granted) > pods.needed && is_useful(&pods.size);
                Some((borrower, borrower.kinds().position(is_spare)?))
            });
            let (borrower, index) = lender.filter(|(borrower, index)| is_fair(&borrower.claim.pods[*index].size))?;
            Some((self.rank(queue), (borrower.id, index)))
        });
        lenders.max().map(|(_, lender)| lender)
    }

    /// Lowers a grant to one less than the pods that have nodes.
    fn take_one(&mut self, (id, index): Lender) -> &Size {
        let entry = &self.books[id];
        self.lower_grant((id, index), entry.granted[index].min(entry.claim.pods[index].bound) - 1);
        &self.books[id].claim.pods[index].size
    }

    /// Makes room in a queue or quota for what a running application needs.
    pub(super) fn reclaim_within_limits(&mut self, id: Id, scope: &Scope, now: Time) {
        let entry = &self.books[id];
        if entry.rests_until.is_some() {
            return;
        }
        if self.books.repaying.iter().any(|&lender| self.books[lender].is_in(scope)) {
            return self.books.turn(id).restart();
        }
        let lenders = self.limits(entry).find_map(|limit| {
            let scope = limit.scope();
            let (need, members) = (limit.cost_of(ungranted), || self.books.members(&scope));
            // Pods that are on their way out are charged until they are gone.
            let is_shrinking = |other: &Entry| {
                now < other.barred_until
                    || other.kinds().any(|(pods, granted)| pods.leaving > 0 || pods.created > granted)
            };
            let excess = limit.used.plus(&need).only(&limit.hard.exceeded_by(&need, &limit.used)).minus(limit.hard);
            let lenders = self.cover(&scope, excess, |size| limit.cost(size));
            lenders.ok().filter(|lenders| !lenders.is_empty() && !members().any(is_shrinking))
        });
        self.lower_grants(lenders.unwrap_or_default());
    }

    /// Brings each queue as near to its maximum as it can come without losing what its applications need.
    pub(super) fn enforce_maximums(&mut self) {
        let over = self.queues.iter().filter(|(name, queue)| {
            self.books.queues.get(*name).is_some_and(|book| !queue.max.excess(&book.charged).is_empty())
        });
        let lenders = over.flat_map(|(name, queue)| {
            let scope = Scope::Queue(name.clone());
            let mut granted = Resources::default();
            self.books.members(&scope).for_each(|entry| granted.add(&entry.sum(|_, granted| granted), 1));
            self.cover(&scope, queue.max.excess(&granted), |size| size.requests.clone()).unwrap_or_else(|all| all)
        });
        self.lower_grants(lenders.collect());
    }

    /// Spare executors that add up to `excess`, the newest applications' first; or, if they cannot, all that help.
    fn cover(
        &self,
        scope: &Scope,
        mut excess: Resources,
        cost: impl Fn(&Size) -> Resources,
    ) -> Result<Vec<Lender>, Vec<Lender>> {
        let mut lenders = Vec::new();
        for entry in self.books.members(scope) {
            for (index, (pods, granted)) in entry.kinds().enumerate() {
                let each = cost(&pods.size);
                for _ in pods.needed..granted {
                    if has_some_of(&each, &excess) {
                        excess.subtract(&each);
                        lenders.push((entry.id, index));
                    }
                }
            }
        }
        if excess.is_empty() { Ok(lenders) } else { Err(lenders) }
    }

    fn lower_grants(&mut self, lenders: Vec<Lender>) {
        for (id, index) in lenders {
            self.lower_grant((id, index), self.books[id].granted[index] - 1);
        }
    }

    fn lower_grant(&mut self, (id, index): Lender, count: u32) {
        self.books.edit(id, |entry| (entry.granted[index], entry.repaying) = (count, true));
    }
}

fn has_some_of(amounts: &Resources, lacking: &Resources) -> bool {
    lacking.iter().any(|(name, amount)| amount > 0 && amounts.get(name) > 0)
}
