//! Saves writes of the status, each of which costs the API server more than creating a pod.

use firesteel_crds::status::{Run, SparkApplicationStatus, State};
use jiff::Timestamp;

use crate::plan::{self, Application, Observed, Plan};

/// Whether all that has changed is for readers: no action rests on it, and any later plan would find it again.
pub fn is_report(old: &SparkApplicationStatus, new: &SparkApplicationStatus) -> bool {
    old == new || (old.application_state.state.is_active() && commitments(old) == commitments(new))
}

fn commitments(status: &SparkApplicationStatus) -> SparkApplicationStatus {
    let mut status = status.clone();
    if status.application_state.state == State::Running {
        status.application_state.state = State::Submitted;
    }
    status.application_state.error_message.clear();
    status.executor_state.clear();
    let standing = &mut status.firesteel.admission;
    (standing.place, standing.waiting_for) = Default::default();
    if let Some(Run { placing, registration, tasks, .. }) = &mut status.firesteel.run {
        (*placing, *registration, *tasks) = Default::default();
    }
    status
}

pub fn is_placing(status: &SparkApplicationStatus) -> bool {
    status.firesteel.run.as_ref().is_some_and(|run| run.placing)
}

/// Takes a run that has just ended on to COMPLETED or FAILED, if that is next. Gives the status that was passed through.
pub fn conclude(plan: &mut Plan, app: &Application, seen: &Observed, now: Timestamp) -> Option<SparkApplicationStatus> {
    let has_ended = matches!(plan.status.application_state.state, State::Succeeding | State::Failing);
    if !has_ended || !app.status.application_state.state.is_active() {
        return None;
    }
    let next = plan::plan(&Application { status: plan.status.clone(), ..app.clone() }, seen, now);
    next.status.application_state.state.is_final().then(|| {
        // Actions follow from the status, so the later plan has all that are still due.
        (plan.actions, plan.wake) = (next.actions, next.wake);
        plan.events.extend(next.events);
        std::mem::replace(&mut plan.status, next.status)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn status(state: &str, run: Value) -> SparkApplicationStatus {
        serde_json::from_value(json!({"applicationState": {"state": state}, "firesteel": {"run": run}})).unwrap()
    }

    #[test]
    fn ids_uids_and_endings_are_never_mere_reports() {
        let old = status("SUBMITTED", json!({"placing": true, "executors": [{"id": 1}]}));
        for (state, run, expected) in [
            ("RUNNING", json!({"executors": [{"id": 1}], "tasks": {"succeeded": 3}}), true),
            ("RUNNING", json!({"executors": [{"id": 1, "uid": "u"}]}), false),
            ("RUNNING", json!({"executors": [{"id": 1}, {"id": 2}]}), false),
            ("SUBMITTED", json!({"executors": [{"id": 1}], "driverUid": "u"}), false),
            ("SUCCEEDING", json!({"executors": [{"id": 1}]}), false),
        ] {
            assert_eq!(is_report(&old, &status(state, run.clone())), expected, "{state} {run}");
        }
    }
}
