//! The operator: it turns SparkApplications into pods, and serves as their master.
//!
//! Deciding is kept apart from doing. [`render`] maps a spec to objects, and `plan` maps an application, its pods
//! and the time to a new status and some actions; both are pure. Around them, `watch` wakes a `worker` for each
//! application, which observes, plans, and acts through `cluster` and `blueprint`.
//!
//! Workers take their claims to `admissions`, which says how many pods each may have, given what `survey` has found.
//!
//! A `schedule` and a `connect` server are each the `parent` of ordinary applications.

mod admissions;
mod authority;
mod blueprint;
mod cluster;
mod connect;
mod cron;
mod definitions;
mod identity;
mod journal;
mod lean;
mod metrics;
mod parent;
mod plan;
mod pod;
pub mod render;
mod schedule;
mod server;
mod size;
mod survey;
mod territory;
mod turns;
mod watch;
mod worker;

pub use server::{Options, StartError, serve};
