//! Keeping a local run's executors as the driver wants them.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::{FutureExt, future};
use rustix::process::Signal;

use super::{
    LocalError,
    processes::{Process, Processes},
};
use crate::{Application, ExecutorExited, ExecutorId, Existing, Role, View, env};

/// How long executors get to end once the driver has.
const STOP_GRACE: Duration = Duration::from_secs(5);
/// The exit code after a SIGTERM, the local counterpart of a pod's deletion.
const TERMINATED: u8 = 143;

pub(super) struct Executors {
    processes: Arc<Processes>,
    application: Application,
    running: BTreeMap<ExecutorId, Executor>,
    last_id: ExecutorId,
    failures: u32,
    max_failures: u32,
    replacing: bool,
}

struct Executor {
    process: Process,
    /// `None` once it has been told to end.
    existing: Option<Existing>,
}

impl Executors {
    pub(super) fn new(processes: Arc<Processes>, application: Application) -> Result<Self, LocalError> {
        let max_failures = processes.conf().max_executor_failures()?;
        Ok(Self {
            processes,
            application,
            running: BTreeMap::new(),
            last_id: 0,
            failures: 0,
            max_failures,
            replacing: true,
        })
    }

    pub(super) fn meet(&mut self, view: &View) -> Result<(), LocalError> {
        let Some(demand) = view.demand.as_ref().filter(|_| self.replacing) else { return Ok(()) };
        let changes =
            demand.plan(&self.running.values().filter_map(|executor| executor.existing.clone()).collect::<Vec<_>>());
        for id in changes.remove {
            self.running.entry(id).and_modify(|executor| {
                executor.existing = None;
                // The master has dismissed a released one, and a signal would only make Spark log an error.
                if !demand.released.contains(&id) {
                    executor.process.signal(Signal::TERM);
                }
            });
        }
        for kind in changes.create.iter().flat_map(|kind| (0..kind.count).map(move |_| kind)) {
            self.last_id += 1;
            let existing = Existing { id: self.last_id, profile: kind.profile, shape: kind.shape() };
            let variables = [
                ("SPARK_EXECUTOR_ID", existing.id.to_string()),
                ("SPARK_RESOURCE_PROFILE_ID", existing.profile.to_string()),
                (env::SHAPE, existing.shape.clone()),
            ];
            let process = self.processes.start(Role::Executor(existing.id), &variables)?;
            self.running.insert(existing.id, Executor { process, existing: Some(existing) });
        }
        Ok(())
    }

    /// Waits for an executor to exit, and reports it. Fails when too many have failed.
    pub(super) async fn next_exit(&mut self) -> Result<(), LocalError> {
        if self.running.is_empty() {
            return future::pending().await;
        }
        let exits =
            self.running.iter_mut().map(|(id, executor)| executor.process.exit().map(|code| (*id, code)).boxed());
        let ((id, code), ..) = future::select_all(exits).await;
        let wanted = self.running.remove(&id).is_some_and(|executor| executor.existing.is_some());
        let failed = wanted && ![0, TERMINATED].contains(&code);
        self.application.executor_exited(ExecutorExited {
            executor: id,
            exit_code: code.into(),
            caused_by_application: failed,
            message: format!("The executor's process exited with code {code}"),
        });
        self.failures += u32::from(failed);
        if failed && self.failures >= self.max_failures {
            return Err(LocalError::ExecutorsFail { count: self.failures, code });
        }
        Ok(())
    }

    /// Does what the operator does when another queue wants its share back.
    pub(super) fn reclaim_newest(&self) {
        if let Some(id) = self.running.keys().next_back() {
            self.application.reclaim(*id);
        }
    }

    pub(super) fn stop_replacing(&mut self) {
        self.replacing = false;
    }

    pub(super) async fn stop_all(mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            let untold = self.running.values().filter(|executor| executor.existing.is_some() || signal == Signal::KILL);
            untold.for_each(|executor| executor.process.signal(signal));
            let exits = future::join_all(self.running.values_mut().map(|executor| executor.process.exit()));
            let _ = tokio::time::timeout(STOP_GRACE, exits).await;
        }
    }
}
