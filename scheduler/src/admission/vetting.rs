//! Which queue an application belongs to, and what keeps it out of line altogether.

use super::{Admission, Claim, Id, Resources, Stage, books::Entry};

/// A namespace's own queue has this before its name, which no SparkQueue's name can.
const OWN: &str = "namespace/";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Objection {
    /// It cannot be admitted as queues and quotas stand.
    Unfit(String),
    Superseded(String),
    /// An earlier try, so named, might yet start.
    AwaitsEarlierTry(String),
}

impl Admission {
    /// Looks at an application afresh.
    pub(super) fn vet(&mut self, id: Id) {
        let Some(mut entry) = self.books.take(id) else { return };
        if entry.admitted.is_none() || entry.queue.is_empty() {
            entry.queue = self.queue_of(&entry.claim);
        }
        entry.objection = match (entry.claim.stage, entry.admitted) {
            (Stage::Running | Stage::Ended, _) => None,
            (_, Some(_)) => self.rival_try(&entry).filter(|objection| matches!(objection, Objection::Superseded(_))),
            (_, None) => self.rival_try(&entry).or_else(|| self.unfitness(&entry).map(Objection::Unfit)),
        };
        if entry.objection.is_some() {
            entry.admitted = None;
            entry.granted.fill(0);
        }
        self.books.put(entry);
    }

    /// The other tries at the same task.
    pub(super) fn tries_like(&self, claim: &Claim) -> Vec<Id> {
        let task = claim.attempt.as_ref().map(|attempt| (claim.namespace.clone(), attempt.task.clone()));
        task.and_then(|task| self.books.tries.get(&task)).into_iter().flatten().copied().collect()
    }

    fn queue_of(&self, claim: &Claim) -> String {
        let named = claim.queue.as_ref().filter(|_| claim.accepted || !self.queues.is_empty());
        let listing = || self.queues.iter().find(|(_, queue)| queue.namespaces.contains(&claim.namespace));
        named.or_else(|| Some(listing()?.0)).cloned().unwrap_or_else(|| format!("{OWN}{}", claim.namespace))
    }

    fn rival_try(&self, entry: &Entry) -> Option<Objection> {
        let number = |entry: &Entry| entry.claim.attempt.as_ref().map(|attempt| attempt.number);
        let rivals = self.tries_like(&entry.claim).into_iter().map(|id| &self.books[id]);
        let rivals = rivals.filter(|rival| number(rival) != number(entry) && rival.claim.stage != Stage::Ended);
        let rival = rivals.max_by_key(|rival| (rival.is_running(), number(rival)))?;
        let name = &rival.claim.name;
        Some(if rival.is_running() {
            Objection::Superseded(format!("{name}, another try at the same task, is already running; follow that one"))
        } else if number(rival) > number(entry) {
            Objection::Superseded(format!("superseded by {name}, a later try at the same task, before it started"))
        } else {
            Objection::AwaitsEarlierTry(name.clone())
        })
    }

    fn unfitness(&self, entry: &Entry) -> Option<String> {
        let (name, namespace) = (&entry.queue, &entry.claim.namespace);
        let is_open = |namespaces: &[String]| namespaces.iter().any(|open| open == namespace || open == "*");
        let remedy = || {
            let open = self.queues.iter().filter(|(_, queue)| is_open(&queue.namespaces));
            match open.map(|(name, _)| name.as_str()).take(10).collect::<Vec<_>>().join(", ") {
                open if open.is_empty() => "remove spec.batchSchedulerOptions.queue".to_owned(),
                open => format!("set spec.batchSchedulerOptions.queue to one of: {open}"),
            }
        };
        // A manifest may not choose its namespace's own queue, and so escape a SparkQueue that lists the namespace.
        let is_chosen = entry.claim.queue.is_some() && !entry.claim.accepted && !self.queues.is_empty();
        match self.queues.get(name) {
            Some(queue) if !is_open(&queue.namespaces) => {
                let remedy = remedy();
                return Some(format!("queue {name} is not open to namespace {namespace}; add it there, or {remedy}"));
            }
            None if is_chosen || name.strip_prefix(OWN) != Some(namespace) => {
                return Some(format!("there is no SparkQueue named {name}; create it, or {}", remedy()));
            }
            _ => {}
        }
        self.limits(entry).find_map(|limit| {
            let gang = limit.cost_of(|pods, _| pods.needed);
            let exceeded = limit.hard.exceeded_by(&gang, &Resources::default());
            (!exceeded.is_empty()).then(|| {
                let (needs, allows, name) = (gang.only(&exceeded), limit.hard.only(&exceeded), limit.name());
                format!(
                    "the driver and its minimum of executors need {needs}, but {name} allows {allows} in all; \
                     request less, or have that raised"
                )
            })
        })
    }
}
