//! What the operator reports about an application, and all that it needs to carry on after a restart.
//!
//! Every field is optional, so that objects written by Kubeflow's operator, or by any release of ours, open whole.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The progress of an application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SparkApplicationStatus {
    /// Where the application is in its life.
    pub application_state: ApplicationState,
    /// Spark's id for the latest run.
    #[serde(skip_serializing_if = "is_default")]
    pub spark_application_id: String,
    /// A UUID that is new for each submission, and labels all that it creates.
    #[serde(rename = "submissionID", skip_serializing_if = "is_default")]
    pub submission_id: String,
    /// When the latest submission began.
    #[serde(skip_serializing_if = "is_default")]
    pub last_submission_attempt_time: Option<Time>,
    /// When the latest run ended.
    #[serde(skip_serializing_if = "is_default")]
    pub termination_time: Option<Time>,
    /// Submissions since the spec last changed.
    #[serde(skip_serializing_if = "is_default")]
    pub submission_attempts: i32,
    /// Those submissions that created a driver.
    #[serde(skip_serializing_if = "is_default")]
    pub execution_attempts: i32,
    /// Where to find the driver.
    pub driver_info: DriverInfo,
    /// Executors by pod name. The oldest finished ones are dropped when there are too many.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub executor_state: BTreeMap<String, ExecutorState>,
    /// What firesteel adds to Kubeflow's fields.
    #[serde(skip_serializing_if = "is_default")]
    pub firesteel: Record,
}

/// A state, and what is wrong if anything is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ApplicationState {
    /// One of Kubeflow's states, such as RUNNING. COMPLETED and FAILED are final.
    #[schemars(with = "String")]
    pub state: State,
    /// Why the application failed, or what it is waiting for.
    #[serde(skip_serializing_if = "is_default")]
    pub error_message: String,
}

/// Kubeflow's states. Clients treat any other as a failure, so there can be no more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    /// Not yet seen by an operator.
    #[default]
    #[serde(rename = "")]
    New,
    /// The driver is being created or has yet to start.
    Submitted,
    /// The driver's Spark container runs.
    Running,
    /// The driver succeeded.
    Succeeding,
    /// The run failed. Any wait for a retry is spent here.
    Failing,
    /// The driver could not be created, and a retry is due.
    SubmissionFailed,
    /// Waiting for the last run's driver to go.
    PendingRerun,
    /// The spec changed.
    Invalidating,
    /// The pods of a suspended application are being deleted.
    Suspending,
    /// Held by `spec.suspend`.
    Suspended,
    /// No longer held.
    Resuming,
    /// The driver's node does not report. Only Kubeflow's operator writes this.
    Unknown,
    /// Succeeded for good.
    Completed,
    /// Failed for good.
    Failed,
}

/// Where to find the driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DriverInfo {
    /// The driver's pod.
    #[serde(rename = "podName", skip_serializing_if = "is_default")]
    pub pod_name: String,
    /// The Service of the Spark UI.
    #[serde(rename = "webUIServiceName", skip_serializing_if = "is_default")]
    pub web_ui_service_name: String,
    /// That Service's address and port.
    #[serde(rename = "webUIAddress", skip_serializing_if = "is_default")]
    pub web_ui_address: String,
    /// That Service's port.
    #[serde(rename = "webUIPort", skip_serializing_if = "is_default")]
    pub web_ui_port: i32,
    /// The Ingress of the Spark UI.
    #[serde(rename = "webUIIngressName", skip_serializing_if = "is_default")]
    pub web_ui_ingress_name: String,
    /// That Ingress's URL.
    #[serde(rename = "webUIIngressAddress", skip_serializing_if = "is_default")]
    pub web_ui_ingress_address: String,
}

impl State {
    /// Whether a run is under way.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Submitted | Self::Running | Self::Unknown)
    }

    /// Whether only a change of spec can lead to another run.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }
}

impl ExecutorState {
    /// Whether the executor has yet to end.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }
}

/// The state of an executor's pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum ExecutorState {
    Pending,
    Running,
    Completed,
    Failed,
    Unknown,
}

/// What firesteel adds to Kubeflow's fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Record {
    /// The generation of the object that this status describes.
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: i64,
    /// A digest of the fields whose change starts the application again.
    #[serde(skip_serializing_if = "is_default")]
    pub spec_digest: String,
    /// The latest run, unless another operator submitted it.
    #[serde(skip_serializing_if = "is_default")]
    pub run: Option<Run>,
    /// Where it stands in its queue.
    #[serde(skip_serializing_if = "is_default")]
    pub admission: Standing,
}

/// Where an application stands in its queue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Standing {
    /// The SparkQueue that accepted it, or namespace/NAME for its namespace's own.
    #[serde(skip_serializing_if = "is_default")]
    pub queue: String,
    /// Its place in line while it waits: exact near the front, and a range such as 11-20 further back.
    #[serde(skip_serializing_if = "is_default")]
    pub place: String,
    /// What keeps it from starting, or from getting more executors.
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_for: String,
}

/// One run of an application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Run {
    /// The only pod that may act as the driver. Set once it and all that it needs exist.
    #[serde(skip_serializing_if = "is_default")]
    pub driver_uid: String,
    /// Its driver and minimum of executors have yet to be bound to nodes, so none of its code has run.
    #[serde(skip_serializing_if = "is_default")]
    pub placing: bool,
    /// Since when it has had fewer executors on nodes than it needs.
    #[serde(skip_serializing_if = "is_default")]
    pub below_minimum_since: Option<Time>,
    /// What the driver reported on registering.
    #[serde(skip_serializing_if = "is_default")]
    pub registration: Option<Registration>,
    /// The master that the program chose in place of firesteel.
    #[serde(skip_serializing_if = "is_default")]
    pub other_master: Option<String>,
    /// Why Spark's own scheduler runs it, and makes its executors.
    #[serde(skip_serializing_if = "is_default")]
    pub fallback: Option<String>,
    /// Task attempts that have ended. They lag by a few seconds while the application runs.
    #[serde(skip_serializing_if = "is_default")]
    pub tasks: Tasks,
    /// The only pods that may act as executors.
    #[serde(skip_serializing_if = "is_default")]
    pub executors: Vec<Executor>,
    /// Whether executors' pods stay once they have ended.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_executors: bool,
    /// The highest executor id given out. None is given out twice.
    #[serde(skip_serializing_if = "is_default")]
    pub last_executor_id: u32,
    /// Executors that have ended, whose volume claims a new one may take.
    #[serde(skip_serializing_if = "is_default")]
    pub spare_claims: Vec<u32>,
    /// When the executor failures happened that count towards spark.executor.maxNumFailures.
    #[serde(skip_serializing_if = "is_default")]
    pub executor_failures: Vec<Time>,
    /// Why the last executor was lost.
    #[serde(skip_serializing_if = "is_default")]
    pub last_executor_loss: String,
    /// No executor is added before this time.
    #[serde(skip_serializing_if = "is_default")]
    pub back_off_until: Option<Time>,
}

/// What a driver reports on registering.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Registration {
    /// The name that the program gave itself.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// The Spark UI's address.
    #[serde(skip_serializing_if = "is_default")]
    pub ui_address: String,
    /// The folder of the event log.
    #[serde(skip_serializing_if = "is_default")]
    pub event_log_dir: String,
    /// The codec that compresses the event log.
    #[serde(skip_serializing_if = "is_default")]
    pub event_log_codec: String,
    /// The Spark that is in the image.
    #[serde(skip_serializing_if = "is_default")]
    pub spark_version: String,
}

/// Counts of task attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tasks {
    /// Ended with a result.
    pub succeeded: u64,
    /// Ended with an error, or lost with their executor.
    pub failed: u64,
    /// Ended on request.
    pub killed: u64,
}

/// An executor of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Executor {
    /// Spark's id for it.
    pub id: u32,
    /// Its resource profile.
    #[serde(skip_serializing_if = "is_default")]
    pub profile: u32,
    /// Names the sizes that the driver asked for, where they differ from the spec.
    #[serde(skip_serializing_if = "is_default")]
    pub shape: String,
    /// Its pod, once that exists.
    #[serde(skip_serializing_if = "is_default")]
    pub pod_name: String,
    /// That pod's uid.
    #[serde(skip_serializing_if = "is_default")]
    pub uid: String,
    /// The earlier executor whose volume claims it mounts.
    #[serde(skip_serializing_if = "is_default")]
    pub claims_of: Option<u32>,
    /// Its room has been reclaimed, and it is deleted at this time if it has not left by then.
    #[serde(skip_serializing_if = "is_default")]
    pub leave_by: Option<Time>,
}
