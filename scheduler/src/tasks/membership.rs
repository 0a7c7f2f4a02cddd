//! Executors joining, dropping out of touch, coming back and being lost.
//!
//! A lost connection is not a lost executor: its tasks keep running. They are placed elsewhere only once
//! the driver has written the executor off, so that two live attempts never both believe that they may commit.

use std::time::Duration;

use firesteel_protocol::*;

use super::{Command, Scheduler, attempts::Phase, executor::Executor, outcomes::ANOTHER_SUCCEEDED};
use crate::{Set, Time};

/// How long the launcher has to say why an executor that the driver cannot reach has gone.
const REASON_WAIT: Duration = Duration::from_secs(30);

impl Scheduler {
    pub(super) fn executor_joined(&mut self, now: Time, joined: ExecutorJoined) {
        let id = joined.executor;
        if self.knows(id) {
            return;
        }
        let executor = Executor::new(now, joined);
        for set in self.sets.values_mut() {
            if set.lists.executor_joined(&executor) && !set.delay.refusing {
                set.delay.restart(now, Locality::Process);
            }
        }
        *self.executors_on_host.entry(executor.host.clone()).or_default() += 1;
        *self.allocation.live.entry(executor.profile).or_default() += 1;
        self.executors.insert(id, executor);
        self.ring.push_back(id);
        if !self.caught_up {
            self.unheard.insert(id);
        }
        self.set_overdue(id, Some(now + self.settings.silence));
    }

    /// An executor's connection has ended.
    pub fn executor_disconnected(&mut self, now: Time, id: ExecutorId) {
        let Some(executor) = self.executors.get_mut(&id).filter(|executor| executor.connected) else { return };
        (executor.connected, executor.recalling) = (false, false);
        let overdue_at = executor.overdue_at.unwrap_or(now + self.settings.silence);
        self.set_overdue(id, Some(overdue_at));
    }

    /// Squares what the scheduler believes that an executor has with what it says that it has.
    pub(super) fn reconcile(&mut self, now: Time, id: ExecutorId, holdings: Holdings) {
        let Some(executor) = self.executors.get_mut(&id) else { return };
        executor.connected = true;
        if !executor.unreachable {
            self.set_overdue(id, None);
        }
        for set in self.sets.values_mut() {
            set.shared_with.remove(&id);
        }
        self.unheard.remove(&id);
        self.offer_all = true;

        for ended in holdings.ended {
            self.reported(now, id, ended);
        }
        let mut running = Set::default();
        for started in holdings.running {
            let Some(attempt) = started.attempt.clone().filter(|attempt| attempt.executor == id) else { continue };
            if self.adopt(&attempt, Phase::Sent) {
                running.insert(attempt.task_id);
                self.started(now, id, started);
                self.kill_if_unwanted(&attempt);
            }
        }
        let missing = self.executors[&id].attempts.iter().filter(|task_id| !running.contains(task_id));
        for task_id in missing.rev().copied().collect::<Vec<_>>() {
            match self.attempts.get(&task_id).map(|live| live.phase) {
                Some(Phase::Started(_)) => {
                    self.condemn(now, task_id, Verdict::Interrupted, "its executor has no record of it")
                }
                _ => self.withdraw(task_id),
            }
        }
    }

    fn kill_if_unwanted(&mut self, attempt: &Attempt) {
        let (Some(live), Some(set)) = (self.attempts.get(&attempt.task_id), self.sets.get(&attempt.set)) else {
            return;
        };
        let lost_race = set.record.tasks[attempt.index as usize].holder != 0;
        let as_loser = || lost_race.then(|| Kill { interrupt: true, reason: ANOTHER_SUCCEEDED.to_owned(), task_id: 0 });
        if let Some(kill) = live.kill.as_deref().or(set.kill_all.as_ref()).cloned().or_else(as_loser) {
            self.kill(Kill { task_id: attempt.task_id, ..kill });
        }
    }

    /// Takes over an attempt that the driver saw start under an earlier master.
    pub(super) fn inherit(&mut self, now: Time, attempt: Attempt) {
        if self.adopt(&attempt, Phase::Started(now)) && !self.knows(attempt.executor) {
            self.condemn(now, attempt.task_id, Verdict::Interrupted, "its executor was lost while the master changed");
        }
    }

    pub(super) fn executor_leaving(&mut self, now: Time, leaving: ExecutorLeaving) {
        let id = leaving.executor;
        self.retire(now, id);
        self.recall(id);
        if leaving.released {
            let reason = "the driver has released this executor".to_owned();
            self.commands.0.push_back(Command::Dismiss { executor: id, reason, on_purpose: true });
        }
        if let Some(executor) = self.executors.get_mut(&id).filter(|_| leaving.unreachable || leaving.released) {
            executor.unreachable = true;
            self.set_overdue(id, Some(now + REASON_WAIT));
        }
    }

    pub(super) fn executor_lost(&mut self, now: Time, lost: ExecutorLost) {
        let id = lost.executor;
        self.retire(now, id);
        self.set_overdue(id, None);
        for set in self.sets.values_mut() {
            set.shared_with.remove(&id);
            let outputs = set.outputs.remove(&id).unwrap_or_default();
            if !lost.outputs_lost
                || set.record.zombie
                || set.record.unfinished == 0
                || set.spec.pipelined
                || set.spec.barrier
            {
                continue;
            }
            for index in outputs {
                // A result that is still being fetched will be found lost, or used.
                if set.record.task(index).holder == id && !set.fetching.values().any(|attempt| attempt.index == index) {
                    set.record.undo(index);
                    set.settle(index);
                    self.commands.notify(DriverNotice::Resubmitted(Resubmitted { set: set.spec.id, index }));
                }
            }
        }
        let released = self.executors.get(&id).is_some_and(|executor| executor.released);
        let attempts = self.executors.get(&id).map(|executor| executor.attempts.clone());
        for task_id in attempts.into_iter().flatten() {
            let Some(live) = self.attempts.get(&task_id) else { continue };
            match live.phase {
                Phase::Unsent => self.withdraw(task_id),
                Phase::Sent if live.queued => self.condemn(now, task_id, Verdict::Unstarted, &lost.message),
                // A killed task is tried again, which a pipelined one must not be.
                _ if released && !self.sets[&live.attempt.set].spec.pipelined => {
                    self.condemn(now, task_id, Verdict::Killed, "its executor was reclaimed")
                }
                _ if lost.caused_by_application => self.condemn(now, task_id, Verdict::Failed, &lost.message),
                _ => self.condemn(now, task_id, Verdict::Interrupted, &lost.message),
            }
        }
        self.executors.remove(&id);
        self.ring.retain(|other| *other != id);
        self.unheard.remove(&id);
        self.backlogged.remove(&id);
        self.offer_all = true;
        let on_purpose = lost.on_purpose || released;
        self.commands.0.push_back(Command::Dismiss { executor: id, reason: lost.message, on_purpose });
    }

    /// No task will go to the executor, or wait for it.
    pub(super) fn retire(&mut self, now: Time, id: ExecutorId) {
        let Some(executor) = self.executors.get_mut(&id).filter(|executor| executor.leaving_since.is_none()) else {
            return;
        };
        executor.leaving_since = Some(now);
        self.allocation.live.entry(executor.profile).and_modify(|live| *live -= 1);
        if let Some(count) = self.executors_on_host.get_mut(&executor.host) {
            *count -= 1;
            if *count == 0 {
                self.executors_on_host.remove(&executor.host);
            }
        }
    }

    /// Asks the driver to write off executors that have been out of touch for too long.
    pub(super) fn give_up_on_overdue(&mut self, now: Time) {
        while let Some(&(_, id)) = self.overdue.first().filter(|(at, _)| *at <= now) {
            self.set_overdue(id, None);
            let unreachable = self.executors[&id].unreachable;
            let message = match unreachable {
                true => "It stopped answering the driver, and no reason has come".to_owned(),
                false => format!("It had no connection to the master for {}s", self.settings.silence.as_secs()),
            };
            let exit = ExecutorExited { executor: id, exit_code: -1, caused_by_application: unreachable, message };
            self.commands.notify(DriverNotice::ExecutorExited(exit));
        }
    }

    fn set_overdue(&mut self, id: ExecutorId, at: Option<Time>) {
        let Some(executor) = self.executors.get_mut(&id) else { return };
        if let Some(before) = std::mem::replace(&mut executor.overdue_at, at) {
            self.overdue.remove(&(before, id));
        }
        self.overdue.extend(at.map(|at| (at, id)));
    }
}
