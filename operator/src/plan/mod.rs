//! Decides what happens next to one application. Nothing here reads a clock or calls a server.
//!
//! ```text
//!  new ─► SUBMITTED ─► RUNNING ─► SUCCEEDING ─► COMPLETED
//!          ▲  │  │        │           │ Always
//!          │  │  └────────┴─► FAILING ┼───────► FAILED
//!          │  ▼                 │ retry           ▲
//!          ├─ SUBMISSION_FAILED ┼─────┼───────────┘
//!          ├─ PENDING_RERUN ◄───┴─────┴─ INVALIDATING ◄─ a change of spec
//!          └─ RESUMING ◄─ SUSPENDED ◄─ SUSPENDING ◄─ spec.suspend
//! ```
//!
//! Two rules make it safe to stop the operator at any point.
//!
//! - The status is written before the actions are taken, and only over the version that was read. So a submission
//!   id or an executor id is on record before any pod carries it.
//! - Every action follows from the status and the pods, so one that was cut short is planned again.

mod claim;
mod executors;
mod gang;
mod inputs;
mod lifecycle;
mod run;
mod sweep;
#[cfg(test)]
mod tests;

use std::time::Duration;

use firesteel_crds::status::{Executor, SparkApplicationStatus, State};
use firesteel_master::{ExecutorExited, ExecutorId, Wanted};
use jiff::Timestamp;

pub use claim::{claim, kind, lingering};
pub use inputs::{Application, Created, Launched, Observed, Outlook, Refusal, Rules, Terms};
pub use sweep::{let_go, may_yet_run_tasks};

use crate::pod::Pod;

/// The next status, and what to do once it is stored.
#[derive(Debug, Default)]
pub struct Plan {
    pub status: SparkApplicationStatus,
    /// What to tell the master.
    pub exits: Vec<ExecutorExited>,
    /// The executors for it to drain.
    pub reclaims: Vec<ExecutorId>,
    pub actions: Vec<Action>,
    pub events: Vec<Event>,
    /// When to plan again if nothing changes before.
    pub wake: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Create or adopt the driver, and all that it needs.
    Launch,
    /// Create an executor of this kind, owned by the driver with this uid.
    CreateExecutor(Executor, Wanted, String),
    /// Let a pod that waits for its gang go on.
    Unblock(Pod),
    /// End a pod's containers, but keep it for its logs.
    Stop(Pod),
    Delete(Pod),
    /// Delete what lasts only as long as this driver runs, and take the finalizer off it.
    Release(Pod),
    /// Delete the application.
    Expire,
}

/// A Kubernetes event on the application.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub warning: bool,
    pub reason: &'static str,
    pub message: String,
}

/// Takes at most one step between states. A caller plans again after storing a new status.
pub fn plan(app: &Application, seen: &Observed, now: Timestamp) -> Plan {
    let mut planner = Planner { app, seen, now, status: app.status.clone(), plan: Plan::default() };
    planner.step();
    if !planner.state().is_active() {
        let standing = &mut planner.status.firesteel.admission;
        (standing.place, standing.waiting_for) = Default::default();
    }
    planner.trim_executor_states();
    planner.count_tasks();
    planner.sweep();
    Plan { status: planner.status, ..planner.plan }
}

struct Planner<'a> {
    app: &'a Application,
    seen: &'a Observed,
    now: Timestamp,
    status: SparkApplicationStatus,
    plan: Plan,
}

impl Planner<'_> {
    fn state(&self) -> State {
        self.status.application_state.state
    }

    /// Says whether `moment` has come, and sets a timer for it if not.
    fn reached(&mut self, moment: Timestamp) -> bool {
        if self.now < moment {
            self.plan.wake = Some(self.plan.wake.map_or(moment, |wake| wake.min(moment)));
        }
        self.now >= moment
    }

    fn look_again_in(&mut self, wait: Duration) {
        self.reached(after(self.now, wait));
    }

    fn note(&mut self, reason: &'static str, message: impl Into<String>) {
        self.plan.events.push(Event { warning: false, reason, message: message.into() });
    }

    fn warn(&mut self, reason: &'static str, message: impl Into<String>) {
        self.plan.events.push(Event { warning: true, reason, message: message.into() });
    }

    /// Shows what the application is waiting for, or that it no longer is.
    fn show_wait(&mut self, reason: &'static str, message: Option<String>) {
        let message = message.unwrap_or_default();
        if !message.is_empty() && message != self.app.status.application_state.error_message {
            self.warn(reason, &message);
        }
        self.status.application_state.error_message = message;
    }
}

fn after(moment: Timestamp, wait: Duration) -> Timestamp {
    moment.checked_add(wait).unwrap_or(Timestamp::MAX)
}
