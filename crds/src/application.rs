//! The SparkApplication resource. The comments on its fields are what `kubectl explain` prints.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Volume;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::status::SparkApplicationStatus;
use crate::{DriverIngressOptions, DriverSpec, ExecutorSpec, Monitoring, SparkUiOptions};

/// Labels, annotations or settings.
pub type StringMap = BTreeMap<String, String>;

/// What to run, and on which pods. A change to anything but suspend or timeToLiveSeconds starts a new run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1beta2",
    kind = "SparkApplication",
    shortname = "sparkapp",
    doc = "A Spark program, with the pods of its driver and executors.",
    namespaced,
    status = "SparkApplicationStatus",
    derive = "PartialEq",
    derive = "Default",
    printcolumn = r#"{"name": "Suspend", "type": "boolean", "jsonPath": ".spec.suspend"}"#,
    printcolumn = r#"{"name": "Status", "type": "string", "jsonPath": ".status.applicationState.state"}"#,
    printcolumn = r#"{"name": "Attempts", "type": "string", "jsonPath": ".status.executionAttempts"}"#,
    printcolumn = r#"{"name": "Start", "type": "string", "jsonPath": ".status.lastSubmissionAttemptTime"}"#,
    printcolumn = r#"{"name": "Finish", "type": "string", "jsonPath": ".status.terminationTime"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Queue", "type": "string", "jsonPath": ".status.firesteel.admission.queue"}"#,
    printcolumn = r#"{"name": "Place", "type": "string", "jsonPath": ".status.firesteel.admission.place"}"#,
    printcolumn = r#"{"name": "Waiting For", "type": "string", "jsonPath": ".status.firesteel.admission.waitingFor"}"#
)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["driver", "executor", "mainApplicationFile", "sparkVersion", "type"]))]
pub struct SparkApplicationSpec {
    /// The program's language. For Spark, the name of the main file decides.
    #[serde(rename = "type")]
    pub type_: ApplicationType,
    /// Becomes the pods' spark-version label. The image decides which Spark runs.
    pub spark_version: String,
    /// Only cluster can run: the driver always has its own pod.
    pub mode: DeployMode,
    /// The jar or script: local:///path inside the image, or a URL that the driver can fetch.
    pub main_application_file: String,
    /// The class whose main method starts a Java or Scala program.
    pub main_class: Option<String>,
    /// The program's command line.
    pub arguments: Vec<String>,
    /// The Hadoop user to impersonate.
    pub proxy_user: Option<String>,
    /// The major version of Python. Spark supports only 3.
    #[schemars(extend("enum" = ["2", "3"]))]
    pub python_version: Option<String>,
    /// Further code and data, which the driver fetches.
    pub deps: Dependencies,

    /// The Spark image, for each role that names none of its own.
    pub image: Option<String>,
    /// Always, IfNotPresent (the default) or Never.
    pub image_pull_policy: Option<String>,
    /// Names of Secrets that hold registry credentials.
    pub image_pull_secrets: Vec<String>,

    /// Spark's settings. A field of driver or executor beats the setting that it stands for.
    pub spark_conf: StringMap,
    /// Hadoop's settings, without the prefix spark.hadoop.
    pub hadoop_conf: StringMap,
    /// A ConfigMap to mount as SPARK_CONF_DIR. Its spark-defaults.conf is the weakest layer of settings.
    pub spark_config_map: Option<String>,
    /// A ConfigMap to mount as HADOOP_CONF_DIR.
    pub hadoop_config_map: Option<String>,

    /// The driver's pod.
    pub driver: DriverSpec,
    /// The executors' pods.
    pub executor: ExecutorSpec,
    /// Lets the number of executors follow the backlog of tasks.
    pub dynamic_allocation: Option<DynamicAllocation>,
    /// Memory beyond the heap, as a share of it. The default is 0.1, or 0.4 for Python and R.
    pub memory_overhead_factor: Option<String>,
    /// Volumes to choose from. A pod gets those that its containers mount.
    pub volumes: Vec<Volume>,
    /// Node labels that both roles require.
    pub node_selector: StringMap,
    /// Hands the pods to volcano, yunikorn, or a kube-scheduler with the coscheduling plug-in.
    pub batch_scheduler: Option<String>,
    /// What to tell the batch scheduler.
    pub batch_scheduler_options: Option<BatchSchedulerOptions>,
    /// Makes a node drain wait for the driver.
    pub driver_pod_disruption_budget: bool,

    /// Exports Spark's metrics to Prometheus.
    pub monitoring: Option<Monitoring>,
    /// The Service and Ingress of Spark's web UI.
    #[serde(rename = "sparkUIOptions")]
    pub spark_ui_options: Option<SparkUiOptions>,
    /// A Service and an Ingress for each further port of the driver.
    pub driver_ingress_options: Vec<DriverIngressOptions>,

    /// Whether the application runs again once it has ended.
    pub restart_policy: RestartPolicy,
    /// While true, the application has no pods. Clearing it starts a new run.
    pub suspend: bool,
    /// How long after its end the application is deleted. By default it stays.
    pub time_to_live_seconds: Option<i64>,
    /// Has no effect: use restartPolicy.onFailureRetries.
    pub failure_retries: Option<i32>,
    /// Has no effect: use restartPolicy.onFailureRetryInterval.
    pub retry_interval: Option<i64>,
}

/// The language that a manifest declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum ApplicationType {
    Java,
    Python,
    #[default]
    Scala,
    R,
}

/// Where the driver runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeployMode {
    /// In a pod of its own.
    #[default]
    Cluster,
    /// In the submitter's process.
    Client,
}

/// Each list stands for the spark-submit flag of the same name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Dependencies {
    /// Jars for the class path.
    pub jars: Vec<String>,
    /// Files for the working directory of every process.
    pub files: Vec<String>,
    /// Modules and archives for Python's path.
    pub py_files: Vec<String>,
    /// Archives to unpack in the working directory of every process.
    pub archives: Vec<String>,
    /// Maven packages, as group:artifact:version.
    pub packages: Vec<String>,
    /// Dependencies of those packages to leave out, as group:artifact.
    pub exclude_packages: Vec<String>,
    /// Further Maven repositories.
    pub repositories: Vec<String>,
}

/// Stands for the spark.dynamicAllocation settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DynamicAllocation {
    /// The other fields act only when this is true.
    pub enabled: bool,
    /// Executors to start with, unless minExecutors or executor.instances is larger.
    #[schemars(range(min = 0))]
    pub initial_executors: Option<i32>,
    /// The fewest executors to keep.
    #[schemars(range(min = 0))]
    pub min_executors: Option<i32>,
    /// The most executors to ask for.
    #[schemars(range(min = 0))]
    pub max_executors: Option<i32>,
    /// Keeps an idle executor while it holds shuffle data that a job needs. The default is true.
    pub shuffle_tracking_enabled: Option<bool>,
    /// The longest that shuffle data keeps an idle executor, in milliseconds.
    pub shuffle_tracking_timeout: Option<i64>,
}

/// Options of the application's pod group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BatchSchedulerOptions {
    /// The SparkQueue, or with a batchScheduler the queue of Volcano or YuniKorn.
    pub queue: Option<String>,
    /// The priority class that orders it in its SparkQueue, or that of Volcano's pod group.
    pub priority_class_name: Option<String>,
    /// What the pod group reserves. The default is the sum of the driver and the first executors.
    pub resources: BTreeMap<String, Quantity>,
}

/// When to try again, and how soon.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RestartPolicy {
    /// Never (the default), OnFailure or Always.
    #[serde(rename = "type")]
    pub type_: RestartPolicyType,
    /// Under OnFailure, how many more runs may follow a failed one. The default is none.
    #[schemars(range(min = 0))]
    pub on_failure_retries: Option<i32>,
    /// Seconds of waiting after a failed run, multiplied by the attempts so far. The default is 5.
    #[schemars(range(min = 1))]
    pub on_failure_retry_interval: Option<i64>,
    /// Under OnFailure, how many more submissions may follow a failed one. The default is none.
    #[schemars(range(min = 0))]
    pub on_submission_failure_retries: Option<i32>,
    /// Seconds of waiting after a failed submission, multiplied by the attempts so far. The default is 5.
    #[schemars(range(min = 1))]
    pub on_submission_failure_retry_interval: Option<i64>,
}

/// Which endings lead to another run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RestartPolicyType {
    /// None.
    #[default]
    Never,
    /// Failures, up to a count.
    OnFailure,
    /// All of them, without limit.
    Always,
}
