//! An application's executors, from their first word until they are dismissed.
//!
//! ```text
//! Hello ─► Start ─► (it registers with the driver, which says ExecutorJoined) ─► Welcome ─► Holdings ─► tasks
//! ```

use std::{
    collections::{BTreeSet, HashMap},
    mem,
};

use firesteel_protocol::*;
use firesteel_scheduler::{Allotment, Scheduler};

use super::link::Link;
use crate::{Demand, Wanted};

#[derive(Default)]
pub(super) struct Roster {
    pub(super) generation: u64,
    peers: HashMap<ExecutorId, Peer>,
    unflushed: Vec<ExecutorId>,
    context: Option<Context>,
    demand: Demand,
    /// Executors that the launcher wants back. This outlasts a scheduler, since the next one must be told.
    pub(super) reclaimed: BTreeSet<ExecutorId>,
    /// The driver has said what it wants, if only by ending its context.
    demand_known: bool,
    demand_changed: bool,
}

struct Context {
    number: u32,
    recipe: Option<Recipe>,
    profiles: Vec<Profile>,
    /// The driver has finished its replay, so an executor that it does not list is one that it has lost.
    serving: bool,
}

struct Peer {
    link: Link<ExecutorOrder>,
    hello: Option<Hello>,
    welcomed: bool,
}

impl Roster {
    pub(super) fn open_context(&mut self, number: u32, recipe: Option<Recipe>) {
        self.context = Some(Context { number, recipe, profiles: Vec::new(), serving: false });
    }

    /// Releases every executor: none can serve the next context.
    pub(super) fn close_context(&mut self) {
        self.context = None;
        self.demand.wanted.clear();
        for id in self.demand.in_use.clone() {
            self.dismiss(id, "the context has stopped".to_owned(), true);
        }
        (self.demand_known, self.demand_changed) = (true, true);
    }

    /// Ends every connection, so that executors look for whichever master the driver follows next.
    pub(super) fn hang_up(&mut self) {
        self.context = None;
        self.peers.clear();
    }

    pub(super) fn is_serving(&self) -> bool {
        self.context.as_ref().is_some_and(|context| context.serving)
    }

    pub(super) fn serve(&mut self, scheduler: &Scheduler) {
        if let Some(context) = &mut self.context {
            context.serving = true;
        }
        self.demand_changed = true;
        self.greet_all(scheduler);
    }

    pub(super) fn want(&mut self, allotments: Vec<Allotment>, scheduler: &Scheduler) {
        let Some(context) = &mut self.context else { return };
        let wanted = |kind: &Allotment| Wanted { needed: kind.needed, ..Wanted::from(&kind.profile) };
        self.demand.wanted = allotments.iter().map(wanted).collect();
        context.profiles = allotments.into_iter().map(|kind| kind.profile).collect();
        (self.demand_known, self.demand_changed) = (true, true);
        self.greet_all(scheduler);
    }

    pub(super) fn connect(&mut self, id: ExecutorId, link: Link<ExecutorOrder>) {
        self.peers.insert(id, Peer { link, hello: None, welcomed: false });
    }

    pub(super) fn hello(&mut self, id: ExecutorId, hello: Hello, scheduler: Option<&Scheduler>) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.hello = Some(hello);
        }
        if let Some(scheduler) = scheduler {
            self.greet(id, scheduler);
        }
    }

    pub(super) fn joined(&mut self, id: ExecutorId, scheduler: &Scheduler) {
        self.demand_changed |= !self.demand.released.contains(&id) && self.demand.in_use.insert(id);
        self.greet(id, scheduler);
    }

    pub(super) fn disconnect(&mut self, id: ExecutorId) {
        self.peers.remove(&id);
    }

    pub(super) fn leaving(&mut self, id: ExecutorId) {
        self.demand_changed |= self.demand.in_use.contains(&id) && self.demand.leaving.insert(id);
    }

    /// Releases an executor that the driver has never had, and so has nothing to finish.
    pub(super) fn release_unused(&mut self, id: ExecutorId) {
        self.dismiss(id, "this executor has been reclaimed".to_owned(), true);
        self.demand_changed |= self.demand.released.insert(id);
    }

    pub(super) fn exited(&mut self, id: ExecutorId) {
        self.demand.leaving.remove(&id);
        self.demand_changed |= self.demand.released.remove(&id) | self.demand.in_use.remove(&id);
    }

    /// Stops an executor. One that failed ends by itself if it can, so that the launcher learns why.
    pub(super) fn dismiss(&mut self, id: ExecutorId, reason: String, on_purpose: bool) {
        if (on_purpose || !self.peers.contains_key(&id)) && self.demand.in_use.remove(&id) {
            self.demand.leaving.remove(&id);
            self.demand.released.insert(id);
            self.demand_changed = true;
        }
        self.order(id, ExecutorOrder::Stop(Stop { reason }));
    }

    pub(super) fn order(&mut self, id: ExecutorId, order: ExecutorOrder) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.link.outbox.push(order);
            if self.unflushed.last() != Some(&id) {
                self.unflushed.push(id);
            }
        }
    }

    pub(super) fn flush(&mut self) {
        for id in self.unflushed.drain(..) {
            if let Some(peer) = self.peers.get_mut(&id) {
                peer.link.outbox.flush();
            }
        }
    }

    /// The demand, if it may have changed. Half a replay would make executors in use look spare.
    pub(super) fn changed_demand(&mut self) -> Option<Demand> {
        let settled = self.demand_known && self.context.as_ref().is_none_or(|context| context.serving);
        (settled && mem::take(&mut self.demand_changed)).then(|| self.demand.clone())
    }

    fn greet_all(&mut self, scheduler: &Scheduler) {
        let waiting: Vec<_> = self.peers.iter().filter(|(_, peer)| !peer.welcomed).map(|(id, _)| *id).collect();
        waiting.into_iter().for_each(|id| self.greet(id, scheduler));
    }

    /// Takes an executor as far as it can go.
    fn greet(&mut self, id: ExecutorId, scheduler: &Scheduler) {
        let Some(context) = self.context.as_ref().filter(|context| context.serving) else { return };
        let Some(Peer { hello: Some(hello), welcomed: welcomed @ false, .. }) = self.peers.get_mut(&id) else { return };
        if self.reclaimed.contains(&id) && !scheduler.knows(id) {
            return self.release_unused(id);
        }
        if hello.context == 0 {
            // One of the wrong size is left waiting: the launcher sees that too, and replaces it.
            let fits =
                |profile: &&Profile| profile.id == hello.profile && Wanted::from(*profile).shape() == hello.shape;
            let Some(profile) = context.profiles.iter().find(fits) else { return };
            hello.context = context.number;
            let (recipe, cores, heap_mib) = (context.recipe.clone(), profile.cores, profile.heap_mib);
            self.order(id, ExecutorOrder::Start(Start { context: context.number, recipe, cores, heap_mib }));
            self.demand_changed |= self.demand.in_use.insert(id);
            return;
        }
        self.demand_changed |= !self.demand.released.contains(&id) && self.demand.in_use.insert(id);
        if hello.context == context.number && scheduler.knows(id) {
            *welcomed = true;
            self.order(id, ExecutorOrder::Welcome(Welcome { generation: self.generation }));
        } else if hello.context != context.number || hello.generation > 0 {
            self.dismiss(id, "the driver has no more use for this executor".to_owned(), true);
        }
    }
}
