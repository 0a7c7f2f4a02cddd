//! What happens between runs: submission, retries, edits, suspension and expiry.

use std::{mem, time::Duration};

use firesteel_crds::{
    RestartPolicyType,
    status::{ApplicationState, ExecutorState, Run, State},
};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Action, Planner, after};

/// A wait for pods has this timer as well as its watch.
pub(super) const RECHECK: Duration = Duration::from_secs(5);
const DRAINING: &str = "the operator is draining this namespace, and starts no run";
const DEFAULT_RETRY_SECONDS: i64 = 5;

impl Planner<'_> {
    pub(super) fn step(&mut self) {
        if self.seen.draining && self.state() == State::New {
            // With no status, it is just as new to the operator that comes next.
            return self.warn("SparkApplicationHeld", DRAINING);
        }
        let suspend = self.app.suspend;
        match (self.note_edit(), self.state()) {
            (_, State::New) if suspend => self.finish_suspending(),
            (_, State::New) => {
                self.note("SparkApplicationAdded", "the application was added");
                self.submit();
            }
            (_, State::Suspending) if self.last_driver_is_gone() => self.finish_suspending(),
            (_, State::Suspended) if !suspend => {
                self.enter(State::Resuming, "");
                self.note("SparkApplicationResuming", "the application is resuming");
            }
            (_, State::Suspending | State::Suspended) => {}
            (true, _) => self.abandon_run(State::Invalidating),

            // A result that is already there outranks a suspension.
            (_, State::Submitted | State::Running | State::Unknown) if !suspend || self.driver_has_ended() => {
                self.follow_run();
            }
            (_, State::Succeeding) if self.app.restart.type_ == RestartPolicyType::Always => self.rerun(),
            (_, State::Succeeding) => {
                self.conclude(State::Completed);
                self.note("SparkApplicationCompleted", "the application completed");
            }
            (_, state @ (State::Failing | State::SubmissionFailed)) if !self.may_retry(state) => self.give_up(state),
            (_, State::Completed | State::Failed) => self.expire(),

            _ if suspend => {
                self.abandon_run(State::Suspending);
                self.note("SparkApplicationSuspending", "the application is being suspended");
            }
            (_, State::Failing) if self.retry_is_due(self.app.restart.on_failure_retry_interval) => self.rerun(),
            (_, State::SubmissionFailed)
                if self.retry_is_due(self.app.restart.on_submission_failure_retry_interval) =>
            {
                self.submit();
            }
            (_, State::Invalidating) => self.rerun(),
            (_, State::PendingRerun | State::Resuming) if self.last_driver_is_gone() => self.submit(),
            _ => {}
        }
    }

    /// Says whether the spec has changed since the status was written, and if so starts the counts again.
    fn note_edit(&mut self) -> bool {
        let record = &mut self.status.firesteel;
        // Defaults in a newer definition change the stored spec, but not its generation.
        if mem::replace(&mut record.observed_generation, self.app.generation) == self.app.generation {
            return false;
        }
        let before = mem::replace(&mut record.spec_digest, self.app.digest.clone());
        let edited = !before.is_empty() && before != self.app.digest;
        if edited {
            self.status.submission_attempts = 0;
            self.status.execution_attempts = 0;
        }
        edited
    }

    pub(super) fn enter(&mut self, state: State, message: impl Into<String>) {
        self.status.application_state = ApplicationState { state, error_message: message.into() };
    }

    fn submit(&mut self) {
        if self.seen.draining {
            return self.show_wait("SparkApplicationHeld", Some(DRAINING.to_owned()));
        }
        self.status.submission_attempts = self.status.submission_attempts.saturating_add(1);
        self.status.last_submission_attempt_time = Some(Time(self.now));
        self.open_submission();
    }

    pub(super) fn open_submission(&mut self) {
        self.forget_run();
        self.status.submission_id = self.seen.fresh_id.clone();
        self.status.firesteel.run = Some(Run::default());
        self.enter(State::Submitted, "");
    }

    fn forget_run(&mut self) {
        self.status.spark_application_id.clear();
        self.status.driver_info = Default::default();
        self.status.executor_state.clear();
        self.status.firesteel.run = None;
        self.status.firesteel.admission = Default::default();
    }

    pub(super) fn fail_submission(&mut self, message: &str) {
        self.warn("SparkApplicationSubmissionFailed", message);
        self.enter(State::SubmissionFailed, message);
        // Airflow takes SUBMISSION_FAILED to mean that a driver exists, so it is shown only before a retry.
        if !self.may_retry(State::SubmissionFailed) {
            self.give_up(State::SubmissionFailed);
        }
    }

    /// Moves to SUCCEEDING or FAILING.
    pub(super) fn end_run(&mut self, state: State, message: &str, at: Option<Timestamp>) {
        self.enter(state, message);
        self.status.termination_time = Some(Time(at.unwrap_or(self.now)));
        self.end_executors(if state == State::Succeeding { ExecutorState::Completed } else { ExecutorState::Failed });
    }

    fn abandon_run(&mut self, state: State) {
        self.enter(state, "");
        self.status.termination_time = None;
        self.end_executors(ExecutorState::Unknown);
    }

    fn rerun(&mut self) {
        self.abandon_run(State::PendingRerun);
        self.note("SparkApplicationPendingRerun", "the application will run again");
    }

    fn finish_suspending(&mut self) {
        self.forget_run();
        self.enter(State::Suspended, "");
        self.note("SparkApplicationSuspended", "the application is suspended");
    }

    /// Two drivers must never run at once, so this waits even for one on a node that has stopped reporting.
    pub(super) fn last_driver_is_gone(&mut self) -> bool {
        let seen = self.seen;
        let Some(driver) = seen.pods.iter().find(|pod| pod.is_driver() && self.is_unwanted(pod)) else {
            return true;
        };
        let overdue = driver.leaving.is_some_and(|deadline| self.now > after(deadline, RECHECK));
        let message = format!("waiting for the last driver, {}, to go; check its node and finalizers", driver.name);
        self.show_wait("SparkDriverUnknown", overdue.then_some(message));
        self.look_again_in(RECHECK);
        false
    }

    /// The attempts so far at what failed, and the policy's field and number for retrying it.
    fn retries(&self, failed: State) -> (i32, &'static str, Option<i32>) {
        let restart = &self.app.restart;
        match failed {
            State::Failing => (self.status.execution_attempts, "onFailureRetries", restart.on_failure_retries),
            _ => (self.status.submission_attempts, "onSubmissionFailureRetries", restart.on_submission_failure_retries),
        }
    }

    fn may_retry(&self, failed: State) -> bool {
        let (attempts, _, retries) = self.retries(failed);
        match self.app.restart.type_ {
            RestartPolicyType::Never => false,
            RestartPolicyType::OnFailure => retries.is_some_and(|retries| attempts <= retries),
            RestartPolicyType::Always => true,
        }
    }

    fn retry_is_due(&mut self, interval: Option<i64>) -> bool {
        let wait = interval.unwrap_or(DEFAULT_RETRY_SECONDS).saturating_mul(self.status.submission_attempts.into());
        let submitted = self.status.last_submission_attempt_time.as_ref().map(|time| time.0);
        submitted.is_none_or(|submitted| self.reached(after(submitted, seconds(wait))))
    }

    fn give_up(&mut self, failed: State) {
        if self.app.restart.type_ == RestartPolicyType::OnFailure {
            let (_, field, retries) = self.retries(failed);
            let limit = retries.map_or("not set".to_owned(), |retries| retries.to_string());
            self.status.application_state.error_message +=
                &format!(" (no retry is left: restartPolicy.{field} is {limit})");
        }
        self.conclude(State::Failed);
        self.warn("SparkApplicationFailed", self.status.application_state.error_message.clone());
    }

    fn conclude(&mut self, state: State) {
        self.status.application_state.state = state;
        self.status.termination_time.get_or_insert(Time(self.now));
    }

    fn expire(&mut self) {
        let ended = self.status.termination_time.get_or_insert(Time(self.now)).0;
        if self.app.time_to_live.is_some_and(|time_to_live| self.reached(after(ended, seconds(time_to_live)))) {
            self.plan.actions.push(Action::Expire);
        }
    }
}

fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.try_into().unwrap_or(0))
}
