//! What the end of an attempt means for its task and its set.

use firesteel_protocol::*;

use super::{
    Scheduler,
    attempts::{Phase, Reason},
};
use crate::{Time, micros};

pub(super) const ANOTHER_SUCCEEDED: &str = "another attempt succeeded";

impl Scheduler {
    /// Takes an outcome from an executor, unless the driver has already been given it.
    pub(super) fn reported(&mut self, now: Time, id: ExecutorId, ended: Ended) {
        let Some(executor) = self.executors.get_mut(&id).filter(|executor| ended.sequence > executor.sequence) else {
            return;
        };
        (executor.sequence, executor.last_active) = (ended.sequence, now);
        if let Some(attempt) = ended.attempt.as_ref().filter(|attempt| attempt.executor == id)
            && self.adopt(attempt, Phase::Sent)
        {
            self.end(now, attempt.task_id, ended);
        }
    }

    /// Ends an attempt that no executor will report.
    pub(super) fn condemn(&mut self, now: Time, task_id: TaskId, verdict: Verdict, message: &str) {
        let elapsed = match self.attempts.get(&task_id).map(|live| live.phase) {
            Some(Phase::Started(since)) => now - since,
            _ => Time::ZERO,
        };
        let outcome = Some(judged(verdict, message.to_owned()));
        self.end(now, task_id, Ended { elapsed_micros: micros(elapsed), outcome, ..Ended::default() });
    }

    fn end(&mut self, now: Time, task_id: TaskId, mut ended: Ended) {
        let Some(attempt) = self.untrack(task_id).map(|live| live.attempt) else { return };
        let Some(set) = self.sets.get_mut(&attempt.set) else { return };
        let (id, index) = (attempt.set, attempt.index);
        set.stock.cancel(index, task_id);

        let outcome = ended.outcome.get_or_insert_default();
        let (result_bytes, limit) = (set.record.result_bytes + outcome.result_bytes, self.settings.max_result_bytes);
        let mut abort = None;
        if outcome.verdict().is_success() && set.record.task(index).done {
            *outcome = judged(Verdict::Killed, format!("Finished, but {ANOTHER_SUCCEEDED} first"));
        } else if outcome.verdict().is_success() && !set.spec.map && limit > 0 && result_bytes > limit {
            *outcome = judged(Verdict::Killed, "Tasks result size has exceeded maxResultSize".to_owned());
            abort = Some(format!(
                "Total size of serialized results of {} tasks ({}) is bigger than spark.driver.maxResultSize ({})",
                set.spec.size - set.record.unfinished + 1,
                in_units(result_bytes),
                in_units(limit),
            ));
        }
        let verdict = outcome.verdict();
        outcome.unopposed = verdict == Verdict::Denied && set.resumed && set.copies(index) == 0;
        let source = outcome.source.take();
        let failure = (!verdict.is_success()).then(|| outcome.message.clone());

        let was_zombie = set.record.zombie;
        let counted = set.record.ended(&attempt, &ended);
        self.offer_all |= set.settle(index);
        let became_zombie = set.record.zombie && !was_zombie;
        let mut losers = Vec::new();
        if verdict.is_success() {
            set.pace.finished(Time::from_micros(ended.elapsed_micros), self.settings.speculation.is_some());
            if set.spec.map {
                set.outputs.entry(attempt.executor).or_default().push(index);
            }
            if verdict == Verdict::Stored {
                set.fetching.insert(task_id, attempt.clone());
            }
            if set.copies(index) > 0 {
                losers.extend(set.live.iter().filter(|other| self.attempts[other].attempt.index == index));
            }
        } else if verdict == Verdict::Fatal {
            abort = Some(format!("{} {}", set.name_of(&attempt), failure.as_deref().unwrap_or_default()));
        }
        ended.attempt = Some(attempt.clone());
        self.commands.notify(DriverNotice::Ended(ended));

        for task_id in losers {
            self.kill(Kill { task_id, interrupt: true, reason: ANOTHER_SUCCEEDED.to_owned() });
        }
        if let Some(source) = source.filter(|_| verdict == Verdict::FetchFailed) {
            self.blame_for_fetch(now, source);
        }
        if let Some(message) = abort.filter(|_| !was_zombie) {
            self.abort(id, message);
        } else if counted {
            self.failed(&attempt, &failure.unwrap_or_default());
        } else if became_zombie {
            self.halt(id, None);
        }
    }

    pub(super) fn fetched(&mut self, fetched: Fetched) {
        let Some(set) = self.sets.get_mut(&fetched.set) else { return };
        let Some(attempt) = set.fetching.remove(&fetched.task_id).filter(|_| fetched.lost) else { return };
        let counted = set.record.result_lost(attempt.index);
        self.offer_all |= set.settle(attempt.index);
        if counted {
            self.failed(&attempt, "TaskResultLost (result lost from block manager)");
        }
    }

    /// Follows up a failure that counted.
    fn failed(&mut self, attempt: &Attempt, reason: &str) {
        let Some(set) = self.sets.get_mut(&attempt.set) else { return };
        let executor = self.executors.get(&attempt.executor);
        let host = executor.map_or("", |executor| &executor.host);
        set.last_failure = format!("Lost {} ({host} executor {}): {reason}", set.name_of(attempt), attempt.executor);
        if let Some(executor) = executor {
            set.blame.add(attempt, executor, &self.settings.exclusion, &mut self.commands);
        }
        let failures = set.record.task(attempt.index).failures;
        if failures >= if set.spec.pipelined { 1 } else { self.settings.max_failures } {
            // Programs and people search for these words, so they are Spark's.
            let message = format!(
                "Task {} in stage {} failed {failures} times, most recent failure: {}\nDriver stacktrace:",
                attempt.index,
                set.name(),
                set.last_failure,
            );
            self.abort(attempt.set, message);
        }
    }

    pub(super) fn abort(&mut self, set: SetId, message: String) {
        self.commands.notify(DriverNotice::Aborted(Aborted { set, message }));
        self.halt(set, None);
    }

    /// Ends the attempt of a barrier stage of which only some tasks were launched.
    pub(super) fn fail_partial_barrier(&mut self, now: Time, id: SetId) {
        let Some(index) = self.sets.get_mut(&id).and_then(|set| set.any_waiting()) else { return };
        let Some(&executor) = self.ring.front() else { return };
        // The DAG scheduler retries a barrier stage when one of its tasks fails, so one is made to.
        let task_id = self.task_ids.start;
        if self.assign(id, index, executor, Reason::Free) {
            self.condemn(now, task_id, Verdict::Interrupted, "its launch was lost with a connection to the master");
        }
    }
}

fn judged(verdict: Verdict, message: String) -> Outcome {
    Outcome { verdict: verdict.into(), message, ..Outcome::default() }
}

fn in_units(bytes: u64) -> String {
    let unit = [("GiB", 30), ("MiB", 20), ("KiB", 10)].into_iter().find(|(_, shift)| bytes >= 2 << shift);
    let (name, shift) = unit.unwrap_or(("B", 0));
    format!("{:.1} {name}", bytes as f64 / f64::from(1 << shift))
}
