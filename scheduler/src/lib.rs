//! Task scheduling as pure state machines: events in, commands out, time passed in. No I/O, no async.
//!
//! ```text
//!   driver                       master                      executor
//!   DAG scheduler ◄─► Ledger ◄─► Scheduler ◄───────────────► Queue ◄─► task threads
//!                     the record  every decision, all soft   starts tasks, keeps outcomes
//! ```
//!
//! - The [`Scheduler`] decides what runs where, what a failure means and how many executors to keep, by Spark's rules.
//! - The [`Ledger`] remembers what the driver has been told, so that a new scheduler can take over,
//!   and so that each attempt ends there exactly once.
//! - The [`Queue`] starts tasks as cores come free, and keeps each outcome until the driver has it.
//!
//! The simulation in this crate's tests runs these very three against each other.

pub mod admission;
mod ledger;
mod queue;
mod record;
mod settings;
#[cfg(test)]
mod simulation;
mod tasks;

pub use ledger::Ledger;
pub use queue::Queue;
pub use settings::Settings;
pub use tasks::{Allotment, Command, Scheduler};

/// A moment, as the time since any origin that the caller keeps to.
pub type Time = std::time::Duration;

// A fixed seed makes the order of iteration, and so every decision, replayable.
type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;

fn micros(duration: Time) -> u64 {
    duration.as_micros() as u64
}
