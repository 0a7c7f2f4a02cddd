//! Keeps a run's executors at what its driver wants, and accounts for those that end.

use std::{
    collections::{BTreeSet, HashMap},
    iter, mem,
    time::Duration,
};

use firesteel_crds::status::{Executor, ExecutorState, Run};
use firesteel_master::{Demand, ExecutorExited, ExecutorId, Existing, Role, Wanted};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Action, Outlook, Planner, after, gang::is_staying, run::waiting_reason};
use crate::pod::{End, Pod, Progress, Verdict};

/// Each executor is in the status, which etcd limits to 1.5 MiB.
pub(super) const MAX_EXECUTORS: usize = 4000;
/// The most pods that one plan creates, so that a large application holds up neither others nor its own status.
const BATCH: usize = 32;
const MAX_BACK_OFF: Duration = Duration::from_secs(60);
/// Only failures this recent lengthen the back-off.
const BACK_OFF_MEMORY: Duration = Duration::from_secs(10 * 60);
/// The most failures on record, and so the highest limit that can be reached.
const MAX_FAILURES: usize = 2 * MAX_EXECUTORS;

impl Planner<'_> {
    /// Gives what executors are waiting for, or fails with why the run cannot go on.
    pub(super) fn tend_executors(&mut self) -> Result<Option<String>, String> {
        self.mirror_sparks_executors();
        let Some(mut run) = self.status.firesteel.run.take() else { return Ok(None) };
        let outcome = self.tend(&mut run);
        self.status.firesteel.run = Some(run);
        outcome
    }

    fn tend(&mut self, run: &mut Run) -> Result<Option<String>, String> {
        let rules = &self.seen.rules;
        let demand = self.seen.demand(run);

        self.record_pods(run);
        let waiting = self.follow_pods(run, demand.as_ref());
        if let Some(window) = rules.failure_window {
            run.executor_failures.retain(|failed| after(failed.0, window) > self.now);
        }
        if run.executor_failures.len() >= rules.max_failures.max(1) {
            let (limit, last) = (rules.max_failures, &run.last_executor_loss);
            return Err(format!(
                "executor failures reached spark.executor.maxNumFailures ({limit}); the last was {last}"
            ));
        }
        let Some(mut demand) = demand else { return Ok(waiting) };
        self.keep_minimum(run)?;
        self.give_back(run, &demand);
        self.meet(run, &mut demand);
        self.report_unknown(run, &demand);
        Ok(self.create_pods(run, &demand)?.or(waiting))
    }

    /// Only a pod that this process created goes on record. Any other with the same id is swept, and the id retired.
    fn record_pods(&mut self, run: &mut Run) {
        let submitted = self.seen.pods.iter().filter(|pod| pod.submission == self.status.submission_id);
        let taken: BTreeSet<_> = submitted.filter(|pod| pod.has_agent).filter_map(|pod| executor_id(pod)).collect();
        for mut executor in mem::take(&mut run.executors) {
            if let Some(pod) = self.seen.created.executors.get(&executor.id).filter(|_| executor.uid.is_empty()) {
                (executor.pod_name, executor.uid) = (pod.name.clone(), pod.uid.clone());
                self.track(&pod.name, ExecutorState::Pending);
            }
            if executor.uid.is_empty() && taken.contains(&executor.id) {
                self.release(run, &executor);
            } else {
                run.executors.push(executor);
            }
        }
    }

    fn follow_pods(&mut self, run: &mut Run, demand: Option<&Demand>) -> Option<String> {
        let seen = self.seen;
        let pods: HashMap<_, _> = seen.pods.iter().map(|pod| (&pod.uid, pod.as_ref())).collect();
        let mut waiting = None;
        for executor in mem::take(&mut run.executors) {
            let end = match pods.get(&executor.uid) {
                _ if executor.uid.is_empty() => None,
                Some(Pod { progress: Progress::Ended(end), .. }) => Some(end.clone()),
                // Within its grace it may finish tasks, and hand its blocks to others.
                Some(Pod { leaving: Some(deadline), progress: Progress::Running, .. }) if !self.reached(*deadline) => {
                    None
                }
                None | Some(Pod { leaving: Some(_), .. }) => {
                    Some(End::new(Verdict::Disrupted, "executor pod was deleted"))
                }
                Some(pod) => {
                    if pod.progress == Progress::Running {
                        self.track(&pod.name, ExecutorState::Running);
                    }
                    waiting = waiting.or_else(|| waiting_reason(pod));
                    self.missed_start(pod)
                }
            };
            match end {
                None => run.executors.push(executor),
                Some(_) if executor.leave_by.is_some() || demand.is_some_and(|d| d.released.contains(&executor.id)) => {
                    self.release(run, &executor);
                }
                Some(end) => self.lose(run, &executor, end),
            }
        }
        waiting
    }

    fn lose(&mut self, run: &mut Run, executor: &Executor, end: End) {
        let mut back_off = Duration::from_secs(1);
        if end.verdict == Verdict::Failed {
            let recent = run.executor_failures.iter().filter(|failed| after(failed.0, BACK_OFF_MEMORY) > self.now);
            back_off = recent.fold(back_off, |wait, _| MAX_BACK_OFF.min(wait * 2));
            run.executor_failures.push(Time(self.now));
            run.executor_failures.drain(..run.executor_failures.len().saturating_sub(MAX_FAILURES));
        }
        run.back_off_until = run.back_off_until.take().max(Some(Time(after(self.now, back_off))));
        if end.verdict != Verdict::Succeeded {
            run.last_executor_loss = format!("{}: {}", executor.pod_name, end.message);
            self.warn("SparkExecutorFailed", &run.last_executor_loss);
        }
        self.retire(run, executor, end);
    }

    pub(super) fn release(&mut self, run: &mut Run, executor: &Executor) {
        self.retire(run, executor, End { code: 0, ..End::new(Verdict::Succeeded, "the executor was released") });
    }

    fn retire(&mut self, run: &mut Run, executor: &Executor, end: End) {
        if !executor.uid.is_empty() {
            self.track(&executor.pod_name, state_after(&end));
        }
        if self.seen.rules.reuse_claims {
            run.spare_claims.push(executor.claims_of.unwrap_or(executor.id));
        }
        self.report(executor.id, end);
    }

    fn report(&mut self, executor: ExecutorId, end: End) {
        let caused_by_application = end.verdict == Verdict::Failed;
        self.plan.exits.push(ExecutorExited {
            executor,
            exit_code: end.code,
            caused_by_application,
            message: end.message,
        });
    }

    /// An exit may have been lost with the master that was told of it.
    fn report_unknown(&mut self, run: &Run, demand: &Demand) {
        let reported = self.plan.exits.iter().map(|exit| exit.executor);
        let known: BTreeSet<_> = run.executors.iter().map(|executor| executor.id).chain(reported).collect();
        for &id in demand.in_use.union(&demand.released).filter(|id| !known.contains(id)) {
            self.report(id, End::new(Verdict::Disrupted, "executor pod is gone"));
        }
    }

    /// Takes surplus executors off the record, and gives ids to missing ones.
    fn meet(&mut self, run: &mut Run, demand: &mut Demand) {
        let unreclaimed = run.executors.iter().filter(|executor| executor.leave_by.is_none());
        let existing: Vec<_> =
            unreclaimed.map(|e| Existing { id: e.id, profile: e.profile, shape: e.shape.clone() }).collect();
        let staying: Vec<_> = run.executors.iter().filter(|executor| is_staying(executor, demand)).collect();
        for kind in &mut demand.wanted {
            let shape = kind.shape();
            let present = staying.iter().filter(|e| e.profile == kind.profile && e.shape == shape).count() as u32;
            kind.count = kind.count.min(present.max(self.may_add(run, kind.profile, &shape)));
        }
        let changes = demand.plan(&existing);
        let surplus: Vec<_> = run.executors.extract_if(.., |executor| changes.remove.contains(&executor.id)).collect();
        for executor in &surplus {
            self.release(run, executor);
        }
        if changes.create.is_empty() || run.back_off_until.as_ref().is_some_and(|until| !self.reached(until.0)) {
            return;
        }
        run.back_off_until = None;
        let uncreated = run.executors.iter().filter(|executor| executor.uid.is_empty()).count();
        let pending = self.status.executor_state.values().filter(|&&state| state == ExecutorState::Pending).count();
        // The pods of a gang may be pending until all of them exist.
        let gang = self.seen.rules.terms.as_ref().filter(|_| run.placing).map_or(0, |terms| terms.gang.executors);
        let room = (BATCH.saturating_sub(uncreated))
            .min(self.seen.rules.max_pending.max(gang as usize).saturating_sub(pending + uncreated))
            .min(MAX_EXECUTORS.saturating_sub(run.executors.len()));
        for wanted in changes.create.iter().flat_map(|kind| iter::repeat_n(kind, kind.count as usize)).take(room) {
            run.last_executor_id += 1;
            run.executors.push(Executor {
                id: run.last_executor_id,
                profile: wanted.profile,
                shape: wanted.shape(),
                claims_of: run.spare_claims.pop(),
                ..Executor::default()
            });
        }
    }

    fn create_pods(&mut self, run: &Run, demand: &Demand) -> Result<Option<String>, String> {
        let creations = run.executors.iter().filter(|executor| executor.uid.is_empty()).filter_map(|executor| {
            let is_its_kind = |kind: &&Wanted| kind.profile == executor.profile && kind.shape() == executor.shape;
            let wanted = demand.wanted.iter().find(is_its_kind)?;
            let is_granted = self.may_add(run, executor.profile, &executor.shape) > 0;
            is_granted.then(|| Action::CreateExecutor(executor.clone(), wanted.clone(), run.driver_uid.clone()))
        });
        let creations: Vec<_> = creations.collect();
        if creations.is_empty() {
            return Ok(None);
        }
        match &self.seen.created.refusal {
            Some(refusal) if refusal.outlook == Outlook::Hopeless => Err(refusal.message.clone()),
            refusal => {
                if self.may_create() {
                    self.plan.actions.extend(creations);
                }
                Ok(refusal.as_ref().map(|refusal| refusal.message.clone()))
            }
        }
    }

    /// A driver that fell back, or that Kubeflow's operator started, makes and replaces its own executors.
    fn mirror_sparks_executors(&mut self) {
        let status = &mut self.status;
        let ours: BTreeSet<_> =
            status.firesteel.run.iter().flat_map(|run| &run.executors).map(|e| &e.pod_name).collect();
        for (_, state) in status.executor_state.iter_mut().filter(|(pod, state)| state.is_live() && !ours.contains(pod))
        {
            *state = ExecutorState::Unknown;
        }
        let pods =
            self.seen.pods.iter().filter(|pod| pod.is_sparks_executor() && pod.submission == status.submission_id);
        status.executor_state.extend(pods.map(|pod| {
            let state = match &pod.progress {
                Progress::Waiting { .. } => ExecutorState::Pending,
                Progress::Running => ExecutorState::Running,
                // Spark deletes those that it is done with, which is no disruption.
                Progress::Ended(End { code: 0, .. }) => ExecutorState::Completed,
                Progress::Ended(end) => state_after(end),
            };
            (pod.name.clone(), state)
        }));
    }

    fn track(&mut self, pod: &str, state: ExecutorState) {
        if self.status.executor_state.insert(pod.to_owned(), state) != Some(state) {
            match state {
                ExecutorState::Pending => self.note("SparkExecutorPending", format!("executor {pod} is pending")),
                ExecutorState::Running => self.note("SparkExecutorRunning", format!("executor {pod} is running")),
                ExecutorState::Completed => self.note("SparkExecutorCompleted", format!("executor {pod} completed")),
                // The event for a loss comes with its cause.
                ExecutorState::Failed | ExecutorState::Unknown => {}
            }
        }
    }

    pub(super) fn end_executors(&mut self, ending: ExecutorState) {
        let is_open = |state: &&mut ExecutorState| state.is_live() || **state == ExecutorState::Unknown;
        self.status.executor_state.values_mut().filter(is_open).for_each(|state| *state = ending);
        if let Some(run) = &mut self.status.firesteel.run {
            run.executors.clear();
            run.spare_claims.clear();
            (run.back_off_until, run.below_minimum_since) = (None, None);
        }
    }

    pub(super) fn trim_executor_states(&mut self) {
        let states = &mut self.status.executor_state;
        let excess = states.len().saturating_sub(self.seen.max_tracked_executors);
        if excess > 0 {
            let mut finished: Vec<_> =
                states.iter().filter(|(_, state)| !state.is_live()).map(|(pod, _)| pod.clone()).collect();
            // Names differ only in the id at their end, so the shorter is the older.
            finished.sort_by_key(String::len);
            for pod in finished.iter().take(excess) {
                states.remove(pod);
            }
        }
    }
}

fn executor_id(pod: &Pod) -> Option<ExecutorId> {
    let Some(Role::Executor(id)) = pod.role else { return None };
    Some(id)
}

fn state_after(end: &End) -> ExecutorState {
    if end.verdict == Verdict::Succeeded { ExecutorState::Completed } else { ExecutorState::Failed }
}
