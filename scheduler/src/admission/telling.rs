//! Turns the books into grants. Each new grant costs a write to the API server, so a long line is told little.

use std::{mem, sync::Arc};

use super::{Admission, Grant, Id, Place, Stage, books::Entry, gangs::Lane, limits::Hindrance, vetting::Objection};
use crate::Time;

/// A queue and an application that are applied together may be seen in either order.
const GRACE: Time = Time::from_secs(1);
/// How often places are counted again, and how many of them may change each time.
const RECOUNT: Time = Time::from_secs(2);
const CHANGES_PER_RECOUNT: usize = 20;

/// What a lane waits for.
pub(super) struct Delay {
    /// Told to its first.
    detail: Arc<str>,
    /// Told to the rest.
    summary: Arc<str>,
    /// When that was last so.
    confirmed: Time,
}

impl Admission {
    /// A lane that waits for two things by turns is told of one, and not again at each change.
    pub(super) fn hinder_lanes(&mut self, hindered: Vec<(Lane, Hindrance)>, now: Time) {
        let mut before = mem::take(&mut self.hindered_lanes);
        for (lane, Hindrance { detail, summary, .. }) in hindered {
            let kept =
                before.remove(&lane).filter(|delay| delay.summary != summary && now < delay.confirmed + self.hold);
            let (summary, confirmed) = kept.map_or((summary, now), |kept| (kept.summary, kept.confirmed));
            self.hindered_lanes.insert(lane, Delay { detail, summary, confirmed });
        }
    }

    /// Notes what an admitted application lacks more pods for.
    pub(super) fn hinder(&mut self, id: Id, reason: Option<Arc<str>>) {
        let before = match reason.clone() {
            Some(reason) => self.hindered.insert(id, reason),
            None => self.hindered.remove(&id),
        };
        if before != reason {
            self.books.touched.insert(id);
        }
    }

    pub(super) fn tell(&mut self, now: Time) -> Vec<(Id, Grant)> {
        let mut news = Vec::new();
        let touched = mem::take(&mut self.books.touched);
        // Counting for each of many newcomers would cost more than counting once for all.
        if now >= self.recount_at || touched.len() > CHANGES_PER_RECOUNT {
            self.recount(now, &mut news);
        }
        for id in touched {
            let Some(entry) = self.books.get(id).filter(|entry| entry.claim.stage != Stage::Ended) else { continue };
            let grant = match (&entry.objection, entry.admitted) {
                (Some(Objection::Unfit(_)), _) if !entry.claim.accepted && now < entry.changed + GRACE => {
                    self.books.touched.insert(id);
                    continue;
                }
                (Some(Objection::Unfit(why)), _) if !entry.claim.accepted => Grant::Refuse(why.clone()),
                (Some(Objection::Unfit(why)), _) => wait(entry, None, format!("a change: {why}").into()),
                (Some(Objection::Superseded(why)), _) => Grant::Supersede(why.clone()),
                (Some(Objection::AwaitsEarlierTry(name)), _) => {
                    wait(entry, None, format!("the end of {name}, an earlier try at the same task").into())
                }
                (None, Some(_)) => self.run(entry),
                (None, None) if self.has_place(id) => continue,
                (None, None) => {
                    let line = &self.books.queues[&entry.queue].line;
                    self.in_line(entry, line.len() + 1 - line.range(entry.ticket()..).count())
                }
            };
            self.announce(id, grant, &mut news);
        }
        news
    }

    fn recount(&mut self, now: Time, news: &mut Vec<(Id, Grant)>) {
        let mut changes = if now >= self.recount_at { CHANGES_PER_RECOUNT } else { 0 };
        if changes > 0 {
            self.recount_at = now + RECOUNT;
        }
        let lines = self.books.queues.values().flat_map(|queue| (1..).zip(&queue.line));
        let mut places: Vec<_> = lines.map(|(position, ticket)| (position, ticket.id)).collect();
        places.sort_by_key(|&(position, _)| position);
        for (position, id) in places {
            let is_new = !self.has_place(id);
            if (is_new || changes > 0) && self.announce(id, self.in_line(&self.books[id], position), news) && !is_new {
                changes -= 1;
            }
        }
    }

    fn has_place(&self, id: Id) -> bool {
        matches!(self.told.get(&id), Some(Grant::Wait { place: Some(_), queue, .. }) if *queue == self.books[id].queue)
    }

    /// Says whether it was news.
    fn announce(&mut self, id: Id, grant: Grant, news: &mut Vec<(Id, Grant)>) -> bool {
        let is_news = self.told.get(&id) != Some(&grant);
        if is_news {
            self.told.insert(id, grant.clone());
            news.push((id, grant));
        }
        is_news
    }

    fn run(&self, entry: &Entry) -> Grant {
        let is_short = entry.kinds().any(|(pods, granted)| granted < pods.wanted);
        Grant::Run {
            queue: entry.queue.clone(),
            pods: entry.kinds().map(|(pods, granted)| (pods.kind.clone(), granted)).collect(),
            reason: self.hindered.get(&entry.id).filter(|_| is_short).cloned().unwrap_or_default(),
        }
    }

    fn in_line(&self, entry: &Entry, position: usize) -> Grant {
        let (queue, namespace) = (&entry.queue, &entry.claim.namespace);
        let reason = match self.hindered_lanes.get(&(queue.clone(), namespace.clone())) {
            _ if entry.claim.stage == Stage::Placing => "room for its whole gang".into(),
            Some(delay) if self.leads_lane(entry) => delay.detail.clone(),
            Some(delay) => delay.summary.clone(),
            None => "its turn".into(),
        };
        wait(entry, Some(Place::of(position)), reason)
    }
}

fn wait(entry: &Entry, place: Option<Place>, reason: Arc<str>) -> Grant {
    Grant::Wait { queue: entry.queue.clone(), place, reason }
}
