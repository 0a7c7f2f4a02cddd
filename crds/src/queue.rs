//! The SparkQueue resource. The comments on its fields are what `kubectl explain` prints.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::{api::resource::Quantity, util::intstr::IntOrString};
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// Who may use the queue, and for how much. An edit applies at once, and ends no driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(
    group = "firesteel.dev",
    version = "v1alpha1",
    kind = "SparkQueue",
    doc = "A share of the cluster, which applications choose with batchSchedulerOptions.queue.",
    status = "QueueStatus",
    printcolumn = r#"{"name": "Weight", "type": "integer", "jsonPath": ".spec.weight"}"#,
    printcolumn = r#"{"name": "Running", "type": "integer", "jsonPath": ".status.running"}"#,
    printcolumn = r#"{"name": "Waiting", "type": "integer", "jsonPath": ".status.waiting"}"#,
    printcolumn = r#"{"name": "CPU", "type": "string", "jsonPath": ".status.used.cpu"}"#,
    printcolumn = r#"{"name": "Memory", "type": "string", "jsonPath": ".status.used.memory"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["namespaces"]))]
pub struct SparkQueueSpec {
    /// The namespaces that may use it, or "*" for all.
    #[schemars(length(min = 1))]
    pub namespaces: Vec<String>,
    /// Its share of a full cluster, relative to other queues. The default is 1.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub weight: Option<i32>,
    /// What it gets back from other queues whenever it needs it, such as {cpu: 16, memory: 64Gi}.
    #[schemars(schema_with = "amounts")]
    pub guaranteed: BTreeMap<String, IntOrString>,
    /// The most that its pods may request together. A resource that is not named has no limit.
    #[schemars(schema_with = "amounts")]
    pub max: BTreeMap<String, IntOrString>,
    /// How many of its applications may run at once. With 0, all wait.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub max_applications: Option<i32>,
}

/// What a queue holds. It lags by a few seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QueueStatus {
    /// What its applications have been granted.
    pub used: BTreeMap<String, Quantity>,
    /// Applications that have been admitted.
    pub running: i32,
    /// Applications that wait in line.
    pub waiting: i32,
}

/// The API server checks all of this, so a mistake is refused by `kubectl apply`, and no stored queue is unreadable.
fn amounts(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "maxProperties": 32,
        "additionalProperties": {
            "x-kubernetes-int-or-string": true,
            "minimum": 0,
            "maximum": i32::MAX,
            "maxLength": 18,
            "pattern": r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)(m|k|[MGTP]|[KMGTP]i)?$",
        },
        "x-kubernetes-validations": [{
            "rule": "self.all(name, name in ['cpu', 'memory', 'pods', 'ephemeral-storage'] \
                     || name.startsWith('hugepages-') || name.contains('/'))",
            "message": "use Kubernetes' names: cpu, memory, pods, ephemeral-storage, or one such as nvidia.com/gpu",
        }, {
            "rule": "!('memory' in self) || type(self['memory']) == int || !self['memory'].endsWith('m')",
            "message": "memory ending in m is in thousandths of a byte; write Mi",
        }],
    })
}
