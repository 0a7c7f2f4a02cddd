//! The CustomResourceDefinitions, generated from the types.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::{ScheduledSparkApplication, SparkApplication, SparkConnect, SparkQueue};

/// Fields whose types are Kubernetes' own. Their inner descriptions would take the definition far past the 256 KiB
/// that a client-side `kubectl apply` can store.
const KUBERNETES_FIELDS: [&str; 17] = [
    "affinity",
    "conditions",
    "dnsConfig",
    "env",
    "envFrom",
    "hostAliases",
    "ingressTLS",
    "initContainers",
    "lifecycle",
    "podSecurityContext",
    "resources",
    "securityContext",
    "service",
    "sidecars",
    "tolerations",
    "volumeMounts",
    "volumes",
];

/// Every definition, after the path at which the chart keeps it.
pub fn definition_files() -> [(String, Value); 4] {
    let kinds = [
        definition::<SparkApplication>(),
        definition::<ScheduledSparkApplication>(),
        definition::<SparkConnect>(),
        definition::<SparkQueue>(),
    ];
    kinds.map(|kind| {
        let plural = kind["spec"]["names"]["plural"].as_str().unwrap_or_default();
        (format!("{}/../charts/firesteel/crds/{plural}.yaml", env!("CARGO_MANIFEST_DIR")), kind)
    })
}

/// The definition of one kind.
pub fn definition<K: CustomResourceExt>() -> Value {
    let mut definition = json!(K::crd());
    definition["metadata"]["annotations"] = json!({
        // Deleting a definition deletes every application with it.
        "argocd.argoproj.io/sync-options": "Delete=false,Prune=false,ServerSideApply=true",
        "helm.sh/resource-policy": "keep",
    });
    // The API server wants this of every group under k8s.io.
    if K::crd_name().ends_with(".k8s.io") {
        definition["metadata"]["annotations"]["api-approved.kubernetes.io"] =
            "https://github.com/kubeflow/spark-operator/pull/1298".into();
    }
    trim(&mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], false);
    definition
}

/// Without `default`, the API server stores a spec as it was written. Without `nullable`, it drops the nulls.
fn trim(schema: &mut Value, borrowed: bool) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.remove("default");
    schema.remove("nullable");
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => {
                for (name, field) in fields {
                    trim(field, borrowed || KUBERNETES_FIELDS.contains(&name.as_str()));
                    forget_description(field, borrowed);
                }
            }
            ("items" | "additionalProperties", element) => {
                trim(element, borrowed);
                forget_description(element, borrowed);
            }
            _ => {}
        }
    }
}

fn forget_description(schema: &mut Value, borrowed: bool) {
    if borrowed && let Some(schema) = schema.as_object_mut() {
        schema.remove("description");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chart_holds_the_current_definitions() {
        for (path, definition) in definition_files() {
            let current = std::fs::read_to_string(&path).unwrap() == crate::yaml::to_string(definition);
            assert!(current, "{path} is stale: cargo run -p firesteel-crds --example generate");
        }
    }

    #[test]
    fn each_definition_fits_the_annotation_of_a_client_side_apply() {
        for (path, definition) in definition_files() {
            assert!(definition.to_string().len() < 200 << 10, "{path}");
        }
    }
}
