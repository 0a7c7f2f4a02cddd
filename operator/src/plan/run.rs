//! One run: launching its driver and following it to its end.

use std::time::Duration;

use firesteel_crds::status::{Registration, Run, State, Tasks};
use firesteel_master::Driver;
use firesteel_scheduler::admission::Stage;

use super::{Action, Launched, Outlook, Planner, after, lifecycle::RECHECK};
use crate::pod::{End, Pod, Progress, Verdict};

/// How often task counts alone are worth a write.
const COUNT_INTERVAL: Duration = Duration::from_secs(10);

impl<'a> Planner<'a> {
    pub(super) fn follow_run(&mut self) {
        if self.status.firesteel.run.is_none() && self.status.driver_info.pod_name.is_empty() {
            // A definition that was being upgraded pruned the record, and nothing is launched without one.
            self.status.firesteel.run = Some(Run::default());
            return;
        }
        if self.status.firesteel.run.as_ref().is_some_and(|run| run.driver_uid.is_empty()) {
            match &self.seen.created.driver {
                Some(launched) => self.record_launch(launched),
                None => return self.launch(),
            }
        }
        self.record_reports();
        let Some(driver) = self.driver() else {
            self.warn("SparkDriverNotFound", "driver pod not found");
            return self.end_run(State::Failing, "driver pod not found", None);
        };
        if !self.place_gang(driver) {
            return;
        }
        self.show_standing();
        if let Some(end) = self.driver_end(driver) {
            return self.record_end(driver, &end);
        }
        if driver.progress == Progress::Running && self.state() != State::Running {
            self.status.application_state.state = State::Running;
            self.note("SparkDriverRunning", format!("driver {} is running", driver.name));
        }
        match (self.tend_executors(), waiting_reason(driver)) {
            (Err(message), _) => {
                self.warn("SparkExecutorFailed", &message);
                self.end_run(State::Failing, &message, None);
            }
            (Ok(_), Some(reason)) => self.show_wait("SparkDriverPending", Some(reason)),
            (Ok(reason), None) => self.show_wait("SparkExecutorPending", reason),
        }
    }

    fn launch(&mut self) {
        if !self.is_admitted() || !self.last_driver_is_gone() {
            return;
        }
        if let Some(refusal) = &self.seen.created.refusal {
            let hopeless = match refusal.outlook {
                Outlook::Hopeless => true,
                Outlook::Uncertain => refusal.at >= after(refusal.since, self.seen.rules.start_timeout),
                Outlook::Queued => false,
            };
            if hopeless {
                return self.fail_submission(&refusal.message);
            }
            self.show_wait("SparkDriverPending", Some(refusal.message.clone()));
        }
        if self.may_create() {
            self.plan.actions.push(Action::Launch);
        }
    }

    /// Leaves the API server in peace for a while after it refused.
    pub(super) fn may_create(&mut self) -> bool {
        self.seen.created.refusal.as_ref().is_none_or(|refusal| self.reached(after(refusal.at, RECHECK)))
    }

    fn record_launch(&mut self, launched: &Launched) {
        let (keep_executors, placing) = (self.seen.rules.keep_executors, self.seen.rules.terms.is_some());
        let driver_uid = launched.uid.clone();
        self.status.firesteel.run = Some(Run { driver_uid, keep_executors, placing, ..Run::default() });
        self.status.spark_application_id = launched.application_id.clone();
        self.status.driver_info = launched.info.clone();
        self.status.execution_attempts = self.status.execution_attempts.saturating_add(1);
        self.note("SparkApplicationSubmitted", format!("driver {} was created", launched.info.pod_name));
        for warning in &launched.warnings {
            self.warn("SparkApplicationWarning", warning);
        }
    }

    /// The master forgets all this when the operator restarts, so silence erases nothing.
    fn record_reports(&mut self) {
        let Some(run) = &mut self.status.firesteel.run else { return };
        if let Some(description) = self.seen.view.description.clone() {
            run.registration = Some(Registration {
                name: description.name,
                ui_address: description.ui_address,
                event_log_dir: description.event_log_dir,
                event_log_codec: description.event_log_codec,
                spark_version: description.spark_version,
            });
        }
        match &self.seen.view.driver {
            Driver::Elsewhere { master } if run.other_master.as_ref() != Some(master) => {
                run.other_master = Some(master.clone());
                let message = format!("the program chose the master {master}, so its executor pods are released");
                self.warn("SparkDriverChoseAnotherMaster", message);
            }
            Driver::FellBack { reason } if run.fallback.is_none() => {
                run.fallback = Some(reason.clone());
                self.warn("SparkSchedulerFallback", format!("Spark's own scheduler runs this application: {reason}"));
            }
            _ => {}
        }
    }

    /// Counts ride on other writes, so those of a run that has ended are exact.
    pub(super) fn count_tasks(&mut self) {
        let mut is_written = self.status != self.app.status;
        // One that waits in line is woken by its grant. There can be thousands.
        let is_in_line = self.seen.claim.as_ref().is_some_and(|claim| claim.stage == Stage::Waiting);
        if self.state().is_active() && !is_in_line {
            is_written |= self.seen.written.is_none_or(|written| self.reached(after(written, COUNT_INTERVAL)));
            self.look_again_in(COUNT_INTERVAL);
        }
        if let Some(Run { tasks, .. }) = self.status.firesteel.run.as_mut().filter(|_| is_written) {
            let counted = &self.seen.view.tasks;
            *tasks = Tasks {
                succeeded: tasks.succeeded.max(counted.succeeded),
                failed: tasks.failed.max(counted.failed),
                killed: tasks.killed.max(counted.killed),
            };
        }
    }

    /// The driver that the status records. A run of Kubeflow's operator has only a name on record.
    pub(super) fn driver(&self) -> Option<&'a Pod> {
        self.seen.pods.iter().map(AsRef::as_ref).find(|pod| self.is_recorded_driver(pod))
    }

    pub(super) fn is_recorded_driver(&self, pod: &Pod) -> bool {
        match &self.status.firesteel.run {
            Some(run) => pod.uid == run.driver_uid,
            None => pod.name == self.status.driver_info.pod_name,
        }
    }

    pub(super) fn driver_has_ended(&self) -> bool {
        self.driver().is_some_and(Pod::has_ended)
    }

    fn driver_end(&mut self, driver: &Pod) -> Option<End> {
        match (&driver.progress, driver.leaving) {
            (Progress::Ended(end), _) => Some(end.clone()),
            // Its kubelet may yet report an exit from before the deletion.
            (_, Some(deadline)) => {
                self.reached(deadline).then(|| End::new(Verdict::Disrupted, "driver pod was deleted"))
            }
            _ => self.missed_start(driver),
        }
    }

    pub(super) fn missed_start(&mut self, pod: &Pod) -> Option<End> {
        let Progress::Waiting { reason, stuck_since: Some(since) } = &pod.progress else { return None };
        // Some reasons appear only as events on the pod, which nothing watches.
        self.look_again_in(RECHECK);
        let timeout = self.seen.rules.start_timeout;
        self.reached(after(*since, timeout)).then(|| {
            let (name, seconds) = (&pod.name, timeout.as_secs());
            let reason = reason.as_deref().unwrap_or("its containers were not created");
            let message = format!("pod {name} did not start in {seconds}s (spark.firesteel.startTimeout): {reason}");
            End::new(Verdict::Failed, message)
        })
    }

    fn record_end(&mut self, driver: &Pod, end: &End) {
        if end.verdict == Verdict::Succeeded {
            self.note("SparkDriverCompleted", format!("driver {} completed", driver.name));
            self.end_run(State::Succeeding, "", end.at);
        } else {
            self.warn("SparkDriverFailed", &end.message);
            self.end_run(State::Failing, &end.message, end.at);
        }
    }
}

pub(super) fn waiting_reason(pod: &Pod) -> Option<String> {
    let Progress::Waiting { reason: Some(reason), .. } = &pod.progress else { return None };
    Some(format!("pod {} is waiting: {reason}", pod.name))
}
