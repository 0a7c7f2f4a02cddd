//! The contract between drivers, executors and the master. Start with `proto/firesteel.proto`.
//!
//! The messages are plain data, and the scheduler's state machines take and give them as they are.
//! The `grpc` feature adds what carries them: the service, TLS and the reconnecting client.

#[cfg(feature = "grpc")]
pub mod client;
#[cfg(feature = "grpc")]
mod codec;
pub mod env;
#[cfg(feature = "grpc")]
pub mod link;
#[cfg(feature = "grpc")]
pub mod tls;

#[allow(missing_docs, clippy::large_enum_variant, reason = "generated from the contract")]
mod messages {
    include!(concat!(env!("OUT_DIR"), "/firesteel.v1.rs"));
}

pub use messages::{
    from_driver::DriverEvent, from_executor::ExecutorEvent, to_driver::DriverNotice, to_executor::ExecutorOrder, *,
};

/// Numbers an application's executors from 1.
pub type ExecutorId = u32;
/// Numbers a driver's task sets from 1.
pub type SetId = u64;
/// Names one attempt of one task.
pub type TaskId = u64;

/// One whole core or device.
pub const WHOLE: u64 = 1_000_000_000;

/// The contract as an encoded `FileDescriptorSet`, from which the Spark plug-in's messages are generated.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

impl Verdict {
    /// Whether the attempt produced its partition.
    pub fn is_success(self) -> bool {
        matches!(self, Verdict::Succeeded | Verdict::Stored)
    }
}

impl Ended {
    /// How the attempt ended.
    pub fn verdict(&self) -> Verdict {
        self.outcome.as_ref().map_or(Verdict::Failed, Outcome::verdict)
    }
}

impl TaskCounts {
    /// Counts one ended attempt.
    pub fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Succeeded | Verdict::Stored => self.succeeded += 1,
            Verdict::Killed | Verdict::Denied => self.killed += 1,
            Verdict::Failed | Verdict::Fatal | Verdict::FetchFailed | Verdict::Interrupted => self.failed += 1,
            Verdict::Unstarted => {}
        }
    }

    /// Moves an attempt whose stored result could not be fetched from the successes to the failures.
    pub fn result_lost(&mut self) {
        self.succeeded = self.succeeded.saturating_sub(1);
        self.failed += 1;
    }

    /// Every attempt that ran.
    pub fn total(&self) -> u64 {
        self.succeeded + self.failed + self.killed
    }
}
