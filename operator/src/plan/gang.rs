//! Follows admission's grant: waits in line, places the gang or withdraws it, and keeps executors within the grant.

use std::{collections::HashSet, mem};

use firesteel_crds::status::{Executor, Run, Standing, State};
use firesteel_master::Demand;
use firesteel_scheduler::admission::Grant;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Action, Planner, after, claim::kind};
use crate::pod::Pod;

impl Planner<'_> {
    /// Whether the driver may be created. If not, shows why.
    pub(super) fn is_admitted(&mut self) -> bool {
        let seen = self.seen;
        // A launch that was cut short may have left one.
        let driver = seen.pods.iter().find(|pod| self.app.is_driver(pod));
        match (&seen.grant, driver) {
            _ if seen.rules.terms.is_none() => return true,
            (_, Some(driver)) if driver.may_have_started() => return true,
            (_, Some(driver)) if driver.leaving.is_some() => self.requeue(),
            (Some(Grant::Run { .. }), _) => return true,
            (None, _) => {}
            (Some(_), Some(driver)) => self.plan.actions.push(Action::Delete(Pod::clone(driver))),
            (Some(Grant::Wait { queue, place, reason }), None) => {
                if **reason != *self.status.firesteel.admission.waiting_for {
                    self.note("SparkApplicationQueued", format!("waiting in queue {queue} for {reason}"));
                }
                let place = place.map(|place| place.to_string()).unwrap_or_default();
                let at = if place.is_empty() { String::new() } else { format!(", at place {place},") };
                self.status.application_state.error_message = format!("waiting in queue {queue}{at} for {reason}");
                self.stand(queue, place, reason.to_string());
            }
            (Some(Grant::Refuse(why)), None) => self.fail_submission(why),
            (Some(Grant::Supersede(why)), None) => {
                // Not even restartPolicy Always may run it beside the other try.
                self.enter(State::Failed, why);
                self.status.termination_time = Some(Time(self.now));
                self.warn("SparkApplicationFailed", why);
            }
        }
        false
    }

    /// Takes the gang one step towards being bound. Says whether the run goes on.
    pub(super) fn place_gang(&mut self, driver: &Pod) -> bool {
        let seen = self.seen;
        let Some(run) = &mut self.status.firesteel.run else { return true };
        let recorded: HashSet<_> = run.executors.iter().map(|executor| &executor.uid).collect();
        let executors = || seen.pods.iter().filter(|pod| recorded.contains(&pod.uid) && pod.leaving.is_none());
        let needed = seen.rules.terms.as_ref().map_or(recorded.len(), |terms| terms.gang.executors as usize);
        let are_bound = executors().filter(|pod| pod.bound && !pod.has_ended()).count() >= needed;

        run.placing &= !(driver.may_have_started() || driver.bound && driver.leaving.is_none() && are_bound);
        let held = executors().map(AsRef::as_ref).chain([driver]).filter(|pod| pod.awaits_gang);
        match (run.placing, &seen.grant) {
            (false, _) => self.plan.actions.extend(held.cloned().map(Action::Unblock)),
            (true, _) if driver.leaving.is_some() => {
                self.requeue();
                return false;
            }
            (true, None | Some(Grant::Run { .. })) if driver.gated && are_bound => {
                self.plan.actions.push(Action::Unblock(driver.clone()));
            }
            (true, None | Some(Grant::Run { .. })) => {}
            // It is deleted only as it was seen. So it either goes without having started, or the run goes on.
            (true, Some(_)) => {
                self.plan.actions.push(Action::Delete(driver.clone()));
                return false;
            }
        }
        true
    }

    /// Starts the submission again under a new id, and so leaves its pods to be swept. No attempt is counted.
    fn requeue(&mut self) {
        if self.status.firesteel.run.as_ref().is_some_and(|run| !run.driver_uid.is_empty()) {
            self.status.execution_attempts -= 1;
        }
        let (standing, message) =
            (self.status.firesteel.admission.clone(), "its pods were withdrawn before any code ran");
        self.open_submission();
        self.status.firesteel.admission = standing;
        self.note("SparkApplicationWithdrawn", format!("{message}, and it is back in line"));
    }

    /// Shows the queue of an application that is admitted, and what keeps it from all the executors that it wants.
    pub(super) fn show_standing(&mut self) {
        let Some(Grant::Run { queue, reason, .. }) = &self.seen.grant else { return };
        self.stand(queue, String::new(), self.hindrance().unwrap_or_else(|| reason.to_string()));
    }

    fn hindrance(&self) -> Option<String> {
        let pending = self.seen.pods.iter().filter(|pod| pod.submission == self.status.submission_id && !pod.bound);
        let verdict = pending.filter(|pod| pod.leaving.is_none()).find_map(|pod| pod.unschedulable.as_ref())?;
        // What follows is about claims and pods that kube-scheduler could have taken away.
        Some(format!("a node: {}", verdict.split(" preemption: ").next()?.split(" no new claims to ").next()?))
    }

    fn stand(&mut self, queue: &str, place: String, waiting_for: String) {
        let standing = Standing { queue: queue.to_owned(), place, waiting_for };
        let is_first = mem::replace(&mut self.status.firesteel.admission, standing).queue.is_empty();
        let named = self.seen.rules.terms.as_ref().and_then(|terms| terms.gang.queue.as_ref());
        if let Some(named) = named.filter(|named| is_first && *named != queue) {
            let message = format!("spec.batchSchedulerOptions.queue ({named}) has no effect: there is no SparkQueue");
            self.warn("SparkApplicationWarning", message);
        }
    }

    /// How many executors of a kind the run may have. None if admission has no say, or has yet to speak.
    fn granted(&self, profile: u32, shape: &str) -> Option<u32> {
        let Some(Grant::Run { pods, .. }) = &self.seen.grant else { return None };
        pods.get(&kind(profile, shape)).copied()
    }

    /// How many executors of a kind may have pods. Before a larger driver has its node, one of them could take it.
    pub(super) fn may_add(&self, run: &Run, profile: u32, shape: &str) -> u32 {
        match &self.seen.rules.terms {
            None => u32::MAX,
            Some(terms) if run.placing && terms.gang.driver_first && !self.driver_of(run).is_some_and(|d| d.bound) => 0,
            Some(_) => self.granted(profile, shape).unwrap_or(0),
        }
    }

    fn driver_of(&self, run: &Run) -> Option<&Pod> {
        self.seen.pods.iter().map(AsRef::as_ref).find(|pod| pod.uid == run.driver_uid)
    }

    /// Gives back the executors beyond the grant: at once if they are not in use, and otherwise when they have drained.
    pub(super) fn give_back(&mut self, run: &mut Run, demand: &Demand) {
        let bound: HashSet<_> = self.seen.pods.iter().filter(|pod| pod.bound).map(|pod| &pod.uid).collect();
        let mut executors = mem::take(&mut run.executors);
        // Within a kind, those that are worth most come first.
        executors.sort_by_key(|e| {
            (e.profile, e.shape.clone(), !demand.in_use.contains(&e.id), !bound.contains(&e.uid), e.id)
        });
        let is_same_kind = |a: &Executor, b: &Executor| (a.profile, &a.shape) == (b.profile, &b.shape);
        for same in executors.chunk_by_mut(is_same_kind) {
            let granted = self.granted(same[0].profile, &same[0].shape).map_or(usize::MAX, |granted| granted as usize);
            let staying = same.iter_mut().filter(|e| is_staying(e, demand));
            for executor in staying.skip(granted) {
                let is_used = demand.in_use.contains(&executor.id);
                let leave_by = if is_used { after(self.now, self.seen.rules.reclaim_timeout) } else { self.now };
                executor.leave_by = Some(Time(leave_by));
                if bound.contains(&executor.uid) && !run.placing {
                    let message = format!("executor {} is given back, as its room is needed", executor.pod_name);
                    self.note("SparkExecutorReclaimed", message);
                }
            }
        }
        executors.sort_by_key(|executor| executor.id);
        for executor in executors {
            match &executor.leave_by {
                Some(deadline) if demand.released.contains(&executor.id) || self.reached(deadline.0) => {
                    self.release(run, &executor);
                }
                deadline => {
                    self.plan.reclaims.extend(deadline.as_ref().map(|_| executor.id));
                    run.executors.push(executor);
                }
            }
        }
    }

    /// Fails a run that has gone too long without the executors that it needs.
    pub(super) fn keep_minimum(&mut self, run: &mut Run) -> Result<(), String> {
        // Whether Spark's own backend wants an executor shows only in a pod that finds no node.
        let claim = self.seen.claim.as_ref().filter(|claim| run.fallback.is_none() || claim.obstacle.is_some());
        let short = claim.iter().flat_map(|claim| &claim.pods[1..]).find(|pods| pods.bound < pods.needed);
        let Some(pods) = short.filter(|_| !run.placing) else {
            run.below_minimum_since = None;
            return Ok(());
        };
        let (since, timeout) = (run.below_minimum_since.get_or_insert(Time(self.now)).0, self.seen.rules.gang_timeout);
        if !self.reached(after(since, timeout)) {
            return Ok(());
        }
        let (bound, needed, seconds) = (pods.bound, pods.needed, timeout.as_secs());
        let reason = Some(&self.status.firesteel.admission.waiting_for).filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| format!(", waiting for {reason}")).unwrap_or_default();
        Err(format!(
            "it had {bound} of the {needed} executors that it needs for {seconds}s (spark.firesteel.gang.timeout){reason}"
        ))
    }
}

/// Whether an executor counts against the grant.
pub(super) fn is_staying(executor: &Executor, demand: &Demand) -> bool {
    executor.leave_by.is_none() && !demand.leaving.contains(&executor.id) && !demand.released.contains(&executor.id)
}
