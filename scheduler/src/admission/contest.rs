//! What to do when Kubernetes cannot place all that was admitted.
//!
//! Gangs that each hold part of their room would wait for each other for ever. So one application, the *head*, keeps
//! its pods, and the other gangs that lack room are withdrawn. A gang that no wait can help stands *aside*: its pods
//! stay for an autoscaler to see, for as long as they take nothing that others need.

use std::{collections::BTreeMap, mem};

use super::{
    Admission, Id, Obstacle, Resources,
    books::{Entry, Scope},
    limits::Hindrance,
};
use crate::Time;

/// The state of play, found anew for each decision.
#[derive(Default)]
pub(super) struct Contest {
    /// The application that gets the next room to come free.
    pub head: Option<Id>,
    /// Those that have their minimum, and find no room for more; the best right first.
    pub hungry: Vec<Id>,
    pub aside: Vec<Id>,
    /// Gangs that Kubernetes has yet to bind or turn down.
    pub unheard: usize,
    /// Queues and namespaces whose room is kept for one application.
    pub reserved: BTreeMap<Scope, (Id, Hindrance)>,
}

enum Plight {
    /// None, or one that is in other hands.
    Clear,
    Unheard,
    NeedsRoom,
    WantsRoom,
    Refused,
    Aside,
}

impl Admission {
    pub(super) fn survey(&mut self, now: Time) -> Contest {
        let mut contest = Contest { reserved: mem::take(&mut self.reserved), ..Contest::default() };
        contest.reserved.retain(|_, (holder, _)| self.books.get(*holder).is_some_and(|entry| self.leads_lane(entry)));
        let (mut needy, mut refused) = (Vec::new(), Vec::new());
        let is_crowded = self.pace == 1 || !self.has_room(&Resources::default(), &self.books.expected);
        for entry in self.books.unsettled.iter().map(|ticket| &self.books[ticket.id]) {
            let id = entry.id;
            match self.plight(entry, now) {
                Plight::Clear => {}
                Plight::Unheard => {
                    contest.unheard += usize::from(!entry.is_running());
                    let is_next = self.head == Some(id) || (entry.is_running() && is_crowded);
                    needy.extend((is_next && entry.rests_until.is_none()).then_some(id));
                }
                Plight::NeedsRoom => needy.push(id),
                Plight::WantsRoom => contest.hungry.push(id),
                Plight::Refused => refused.push(id),
                Plight::Aside => contest.aside.push(id),
            }
        }
        for &id in &contest.aside {
            if self.books[id].rests_until.is_none() {
                self.rest(id, true, now);
            }
        }
        // Room that has been reclaimed is for the one that it was reclaimed for.
        contest.hungry.sort_by_cached_key(|&id| (self.books[id].turn.reclaims == 0, self.rank(&self.books[id].queue)));
        self.choose_head(needy, &mut contest, now);
        self.reserve_quotas(refused, &mut contest, now);
        contest
    }

    fn plight(&self, entry: &Entry, now: Time) -> Plight {
        let is_awake = entry.rests_until.is_none();
        match (&entry.claim.obstacle, entry.lacks_minimum()) {
            (None, true) if now < entry.changed + self.settling() => Plight::Unheard,
            (Some(Obstacle::NoRoom(_)), false) if is_awake && entry.is_running() => Plight::WantsRoom,
            (Some(Obstacle::NoRoom(_)), true) if is_awake && entry.could_ever_fit(&self.nodes) => Plight::NeedsRoom,
            (Some(Obstacle::Quota), true) if is_awake => Plight::Refused,
            (_, true) if !entry.is_running() => Plight::Aside,
            _ => Plight::Clear,
        }
    }

    /// Whether the nodes' totals leave room for `more`. Others' pods and uneven nodes can still make that untrue.
    pub(super) fn has_room(&self, more: &Resources, taken: &Resources) -> bool {
        self.nodes.total.is_empty() || self.nodes.total.covers(&taken.plus(more))
    }

    fn choose_head(&mut self, mut needy: Vec<Id>, contest: &mut Contest, now: Time) {
        // What a running application needs comes before any gang. Otherwise a head stays the head.
        needy.sort_by_cached_key(|&id| {
            let entry = &self.books[id];
            (!entry.is_running(), self.head != Some(id), self.rank(&entry.queue))
        });
        for id in needy {
            let entry = &self.books[id];
            let is_stuck_gang = !entry.is_running() && entry.claim.obstacle.is_some();
            if is_stuck_gang {
                self.pace = 1;
            }
            if contest.head.is_some() {
                self.books.turn(id).restart();
                if is_stuck_gang {
                    self.withdraw(id);
                }
            } else if self.holds(id, &Scope::Cluster, now) {
                contest.head = Some(id);
            } else if is_stuck_gang {
                contest.aside.push(id);
            }
        }
    }

    /// Gangs can deadlock over any quota, such as one on Services, so a namespace has a head of its own.
    fn reserve_quotas(&mut self, mut refused: Vec<Id>, contest: &mut Contest, now: Time) {
        refused.sort_by_key(|&id| !self.books[id].is_running());
        for id in refused {
            let entry = &self.books[id];
            let (scope, is_gang) = (Scope::Namespace(entry.claim.namespace.clone()), !entry.is_running());
            let text = format!("room in a quota of namespace {}", entry.claim.namespace);
            self.pace = 1;
            if !self.is_kept_for_admitted(&scope, contest) {
                self.reserve(id, Hindrance::plain(scope, text), contest, now);
            } else if is_gang {
                self.withdraw(id);
            }
        }
    }

    /// Withdraws the gangs that stand aside in `scope` and take room from `needy`, once an autoscaler has had time to
    /// see them. That time is short if `needy` has been admitted, and still lacks its minimum.
    pub(super) fn clear_the_way(&mut self, needy: Id, scope: &Scope, contest: &mut Contest, now: Time) {
        let entry = &self.books[needy];
        if entry.rests_until.is_some() {
            return;
        }
        let is_stuck = *scope != Scope::Cluster || entry.claim.obstacle.is_some();
        let is_urgent = entry.admitted.is_some() && entry.lacks_minimum() && is_stuck;
        for id in mem::take(&mut contest.aside) {
            let gang = &self.books[id];
            let showing = match is_urgent {
                // It was let in while it rested, only because nobody else wanted the room.
                true if gang.turn.last_ended < gang.admitted => Time::ZERO,
                true => self.settling(),
                false => self.hold,
            };
            if !gang.is_in(scope) || (*scope == Scope::Cluster && !gang.is_on_nodes()) {
                contest.aside.push(id);
                continue;
            }
            if gang.stumbled.or(gang.admitted).is_some_and(|since| now < since + showing) {
                contest.aside.push(id);
            } else {
                self.withdraw(id);
            }
            self.books.turn(needy).restart();
        }
    }

    /// Sends a gang back to its place in line. Its pods are charged to it until they are gone.
    pub(super) fn withdraw(&mut self, id: Id) {
        self.books.edit(id, |entry| {
            entry.admitted = None;
            entry.granted.fill(0);
            entry.turn.restart();
        });
        self.vet(id);
    }
}
