//! The Kubernetes resources that firesteel serves.
//!
//! All but `SparkQueue` are Kubeflow's, field for field, so that a manifest is valid under either operator. The
//! chart's definitions are generated from these types: `cargo run -p firesteel-crds --example generate`.

mod application;
mod check;
mod connect;
mod definition;
mod exposure;
mod queue;
mod role;
mod schedule;
pub mod status;
pub mod yaml;

pub use application::*;
pub use check::{Mistake, decode, pod_template, read};
pub use connect::*;
pub use definition::{definition, definition_files};
pub use exposure::*;
pub use queue::*;
pub use role::*;
pub use schedule::*;
