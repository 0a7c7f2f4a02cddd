//! Letting executors go: those that the launcher reclaims, and those that an elastic context has left idle.
//!
//! ```text
//! idle too long ─► Survey ─► it holds nothing worth the wait ─┐
//!                                                  reclaimed ─┴─► Retire ─► drained ─► dismissed
//! ```
//!
//! What an executor holds is asked just before its release, so there is no record of it to lose or to fall behind.

use std::{collections::BTreeSet, time::Duration};

use firesteel_protocol::*;

use super::{Command, Scheduler, executor::Executor};
use crate::Time;

/// Data may be dropped at any time, so the question is put again, as often as the idle timeout within these bounds.
const SURVEY_EVERY: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(10));

#[derive(Default)]
pub(super) struct Releases {
    /// Retired executors that are dismissed once their tasks have ended.
    draining: BTreeSet<ExecutorId>,
    next_survey: Time,
}

impl Scheduler {
    /// Takes an executor back, gracefully. Repeats do no harm.
    pub fn reclaim(&mut self, now: Time, executor: ExecutorId) {
        self.release(now, Retire { executor, idle: false });
    }

    pub(super) fn release(&mut self, now: Time, retire: Retire) {
        let id = retire.executor;
        let Some(executor) = self.executors.get_mut(&id).filter(|executor| !executor.released) else { return };
        executor.released = true;
        self.retire(now, id);
        self.recall(id);
        self.commands.notify(DriverNotice::Retire(retire));
        if !self.settings.driver_decommissions {
            self.releases.draining.insert(id);
        }
    }

    pub(super) fn dismiss_drained(&mut self) {
        let is_drained = |id: &ExecutorId| self.executors.get(id).is_none_or(|executor| self.is_idle(executor));
        for id in self.releases.draining.iter().copied().filter(is_drained).collect::<Vec<_>>() {
            self.releases.draining.remove(&id);
            if self.knows(id) {
                // A driver that predates Retire understands this too.
                let message = "The master has released this executor".to_owned();
                let exit = ExecutorExited { executor: id, message: message.clone(), ..ExecutorExited::default() };
                self.commands.notify(DriverNotice::ExecutorExited(exit));
                self.commands.0.push_back(Command::Dismiss { executor: id, reason: message, on_purpose: true });
            }
        }
    }

    /// It runs nothing, and the driver is fetching no result from it.
    fn is_idle(&self, executor: &Executor) -> bool {
        let mut fetching = self.sets.values().flat_map(|set| set.fetching.values());
        executor.attempts.is_empty()
            && !self.unheard.contains(&executor.id)
            && fetching.all(|attempt| attempt.executor != executor.id)
    }

    /// Since when the executor has been idle, if its profile could do without it.
    fn spare_since(&self, executor: &Executor) -> Option<Time> {
        let kind = self.allocation.kinds.get(&executor.profile)?;
        let surplus = self.allocation.live(executor.profile) > kind.useful;
        (surplus && executor.leaving_since.is_none() && self.is_idle(executor))
            .then(|| executor.last_active.max(kind.asked_at))
    }

    pub(super) fn next_survey(&self) -> Option<Time> {
        self.settings.elasticity.filter(|_| !self.executors.is_empty()).map(|_| self.releases.next_survey)
    }

    pub(super) fn survey(&mut self, now: Time) {
        let Some(rules) = self.settings.elasticity.filter(|_| self.releases.next_survey <= now) else { return };
        let (soonest, latest) = SURVEY_EVERY;
        let mut next = now + rules.idle_timeout.min(latest);
        let mut executors = Vec::new();
        for executor in self.executors.values() {
            let Some(since) = self.spare_since(executor) else { continue };
            if since + rules.idle_timeout <= now {
                executors.push(Inventory {
                    executor: executor.id,
                    sequence: executor.sequence,
                    ..Inventory::default()
                });
            }
            let timeouts = [rules.idle_timeout, rules.cached_timeout, rules.shuffle_timeout.unwrap_or_default()];
            next = timeouts.into_iter().map(|timeout| since + timeout).filter(|at| *at > now).fold(next, Time::min);
        }
        self.releases.next_survey = next.max(now + soonest);
        if !executors.is_empty() {
            self.commands.notify(DriverNotice::Survey(Survey { executors }));
        }
    }

    pub(super) fn surveyed(&mut self, now: Time, mut survey: Survey) {
        let Some(rules) = self.settings.elasticity.filter(|_| self.caught_up) else { return };
        // Sets may have come in the same batch as the answer.
        self.allocate(now);
        survey.executors.sort_by_key(|held| (held.cached, held.shuffle, held.executor));
        for held in survey.executors {
            let unchanged = self.executors.get(&held.executor).filter(|executor| executor.sequence == held.sequence);
            let since = unchanged.and_then(|executor| self.spare_since(executor));
            if since.zip(rules.patience(&held)).is_some_and(|(since, patience)| since + patience <= now) {
                self.release_idle(now, held.executor);
            }
        }
    }

    /// Under a cap on cores, idle executors make way for a profile that could otherwise never run, whatever they hold.
    pub(super) fn make_room(&mut self, now: Time) {
        let Some(cap) = self.settings.max_cores.filter(|_| self.settings.elasticity.is_some()) else { return };
        loop {
            let kinds = &self.allocation.kinds;
            let starved = kinds.values().any(|kind| kind.needed > 0 && kind.profile.count == 0);
            // Executors that were already starting when their count fell may join after others took their cores.
            let cores = kinds.iter().map(|(id, kind)| self.allocation.live(*id).saturating_mul(kind.profile.cores));
            if !starved && cores.fold(0, u32::saturating_add) <= cap {
                return;
            }
            let unwanted = |executor: &&Executor| kinds.get(&executor.profile).is_none_or(|kind| kind.needed == 0);
            let idle = self.executors.values().filter(|e| e.leaving_since.is_none() && self.is_idle(e));
            let Some(id) = idle.filter(unwanted).map(|executor| executor.id).max() else { return };
            self.release_idle(now, id);
            self.allocate(now);
        }
    }

    fn release_idle(&mut self, now: Time, id: ExecutorId) {
        let profile = self.executors[&id].profile;
        self.release(now, Retire { executor: id, idle: true });
        self.allocation.shrank(profile);
    }
}
