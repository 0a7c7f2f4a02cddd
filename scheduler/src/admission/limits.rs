//! Queues' maximums and ResourceQuotas: the limits whose room is known exactly.

use std::sync::Arc;

use super::{
    Admission, Pods, Quota, Resources, Size,
    books::{Entry, Scope},
};

/// What keeps an application from more pods. Both texts are noun phrases.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Hindrance {
    pub scope: Scope,
    /// With the figures, for the first in line.
    pub detail: Arc<str>,
    /// Without, for all behind it: figures change too often to tell them all.
    pub summary: Arc<str>,
}

impl Hindrance {
    pub fn plain(scope: Scope, text: impl Into<Arc<str>>) -> Self {
        let summary = text.into();
        Self { scope, detail: summary.clone(), summary }
    }
}

pub(super) struct Limit<'a> {
    /// None for the queue's maximum.
    quota: Option<&'a Quota>,
    entry: &'a Entry,
    pub hard: &'a Resources,
    pub used: Resources,
}

impl Quota {
    /// What it counts for one pod.
    fn cost(&self, size: &Size) -> Resources {
        let has_any = |traits: &[String]| traits.iter().any(|wanted| size.traits.contains(wanted));
        if self.selectors.iter().any(|selector| has_any(&selector.any_of) != selector.present) {
            return Resources::default();
        }
        let amount = |name: &str| match name.strip_prefix("limits.") {
            Some(resource) => size.limits.get(resource),
            None => size.requests.get(name.trim_prefix("requests.").trim_prefix("count/")),
        };
        self.hard.iter().map(|(name, _)| (name, amount(name))).collect()
    }
}

impl Limit<'_> {
    pub fn cost(&self, size: &Size) -> Resources {
        self.quota.map_or_else(|| size.requests.clone(), |quota| quota.cost(size))
    }

    /// What so many pods of each of the entry's kinds would add.
    pub fn cost_of(&self, count: impl Fn(&Pods, u32) -> u32) -> Resources {
        let mut sum = Resources::default();
        self.entry.kinds().for_each(|(pods, granted)| sum.add(&self.cost(&pods.size), count(pods, granted)));
        sum
    }

    /// As it would be if an application had no pods.
    pub fn without(mut self, other: &Entry) -> Self {
        for (pods, granted) in other.kinds() {
            let mut part = Resources::default();
            part.add(&self.cost(&pods.size), granted);
            self.used.subtract(&part);
        }
        self
    }

    pub fn scope(&self) -> Scope {
        match self.quota {
            Some(_) => Scope::Namespace(self.entry.claim.namespace.clone()),
            None => Scope::Queue(self.entry.queue.clone()),
        }
    }

    pub fn name(&self) -> String {
        match self.quota {
            Some(quota) => format!("quota {}", quota.name),
            None => format!("queue {}", self.entry.queue),
        }
    }

    /// Says why `more` does not fit, in the form that Kubernetes gives a quota's refusal.
    pub fn hindrance(&self, more: &Resources) -> Option<Hindrance> {
        let exceeded = Some(self.hard.exceeded_by(more, &self.used)).filter(|names| !names.is_empty())?;
        let [requested, used, limited] = [more, &self.used, self.hard].map(|amounts| amounts.only(&exceeded));
        let cause = self.quota.map_or("exceeded its max".to_owned(), |quota| format!("exceeded quota: {}", quota.name));
        let summary = format!("room in {}", self.name());
        let detail = format!("{summary}: {cause}, requested: {requested}, used: {used}, limited: {limited}");
        Some(Hindrance { scope: self.scope(), detail: detail.into(), summary: summary.into() })
    }
}

impl Admission {
    /// The limits that an application's pods count against.
    pub(super) fn limits<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = Limit<'a>> {
        let max = self.queues.get(&entry.queue).map(|queue| {
            let used = self.books.queues.get(&entry.queue).map(|book| book.charged.clone()).unwrap_or_default();
            Limit { quota: None, entry, hard: &queue.max, used }
        });
        let namespace = &entry.claim.namespace;
        let quotas = self.quotas.get(namespace).into_iter().flatten().map(move |quota| {
            let book = self.books.namespaces.get(namespace);
            // Of other pods only the requests are known, and not whether a selector picks them.
            let other = book.filter(|_| quota.selectors.is_empty()).map(|book| book.other.clone()).unwrap_or_default();
            let (mut used, mut promised) =
                (quota.cost(&Size { requests: other, ..Size::default() }), Resources::default());
            for (size, tally) in book.into_iter().flat_map(|book| &book.pods) {
                let cost = quota.cost(size);
                used.add(&cost, tally.existing);
                promised.add(&cost, tally.uncreated);
            }
            // Kubernetes' count includes others' pods, but may not yet include the newest of ours.
            used.raise_to(&quota.used);
            Limit { quota: Some(quota), entry, hard: &quota.hard, used: used.plus(&promised) }
        });
        max.into_iter().chain(quotas)
    }

    /// The first limit that has no room for so many more pods of each kind.
    pub(super) fn limit_on(&self, entry: &Entry, count: impl Fn(&Pods, u32) -> u32) -> Option<Hindrance> {
        self.limits(entry).find_map(|limit| limit.hindrance(&limit.cost_of(&count)))
    }

    /// The queue's cap on applications, if it has been reached.
    pub(super) fn cap_on(&self, entry: &Entry) -> Option<Hindrance> {
        let (queue, cap) = (&entry.queue, self.queues.get(&entry.queue)?.max_applications?);
        let text = || format!("a turn in queue {queue}, whose maxApplications is {cap}");
        (self.books.queues[queue].seats as usize >= cap).then(|| Hindrance::plain(Scope::Queue(queue.clone()), text()))
    }
}

/// The pods of a kind that are needed, and not yet granted.
pub(super) fn ungranted(pods: &Pods, granted: u32) -> u32 {
    pods.needed.saturating_sub(granted)
}
