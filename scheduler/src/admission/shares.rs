//! Dominant-resource fairness between queues.

use super::{Admission, Resources};

/// Of two queues, the lower has the better right to more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub beyond_guarantee: bool,
    /// Its largest part of any resource, over its weight.
    pub share: u128,
}

/// The share of a queue of weight 1 that has all of some resource.
const WHOLE: u128 = 1 << 40;

impl Admission {
    pub(super) fn rank(&self, queue: &str) -> Rank {
        self.rank_with(queue, &self.books.queues[queue].held)
    }

    /// The rank that a queue would have with `more`.
    pub(super) fn rank_after(&self, queue: &str, more: &Resources) -> Rank {
        self.rank_with(queue, &self.books.queues[queue].held.plus(more))
    }

    fn rank_with(&self, queue: &str, held: &Resources) -> Rank {
        let rules = self.queues.get(queue);
        let guaranteed = rules.map(|rules| &rules.guaranteed).filter(|guaranteed| !guaranteed.is_empty());
        let part = |(name, amount): (&str, u128)| amount.saturating_mul(WHOLE).checked_div(self.nodes.total.get(name));
        Rank {
            beyond_guarantee: guaranteed.is_none_or(|sure| sure.iter().any(|(name, sure)| held.get(name) > sure)),
            share: held.iter().filter_map(part).max().unwrap_or(0) / u128::from(rules.map_or(1, |q| q.weight.max(1))),
        }
    }

    /// Whether one queue, to get `gain`, may take `loss` from another. The other never has the right to take it back.
    pub(super) fn may_take(&self, (taker, gain): (&str, &Resources), (giver, loss): (&str, &Resources)) -> bool {
        let (before, after) = (self.rank(giver), self.rank_with(giver, &self.books.queues[giver].held.minus(loss)));
        let with_gain = self.rank_after(taker, gain);
        let is_fairer = with_gain <= after && self.rank(taker) < before;
        taker != giver && before.beyond_guarantee && (!with_gain.beyond_guarantee || is_fairer)
    }
}
