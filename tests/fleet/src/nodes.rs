//! Nodes with more room than the benchmark fills, so that binding is a matter of taking turns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use k8s_openapi::api::core::v1::Node;
use kube::{Api, api::Patch};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::api::ApiServer;

/// The calls that all schedulers and kubelets make at a time.
const CALLS: usize = 16;

pub struct Nodes {
    count: usize,
    bound: AtomicUsize,
    pub calls: Semaphore,
}

impl Nodes {
    pub async fn register(api: &ApiServer, count: usize) -> Result<Self> {
        let nodes = Api::<Node>::all(api.client.clone());
        let room = json!({"cpu": "128", "memory": "512Gi", "pods": "110"});
        let status =
            json!({"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]});
        for name in (0..count).map(name_of) {
            let node = serde_json::from_value(json!({"metadata": {"name": name}, "status": status}))?;
            nodes.create(&Default::default(), &node).await?;
            // Each node is born tainted as not ready, and no controller is here to see that it is.
            nodes.patch(&name, &Default::default(), &Patch::Merge(json!({"spec": {"taints": null}}))).await?;
        }
        Ok(Self { count, bound: AtomicUsize::new(0), calls: Semaphore::new(CALLS) })
    }

    /// The node for the next pod.
    pub fn choose(&self) -> String {
        name_of(self.bound.fetch_add(1, Relaxed) % self.count)
    }
}

fn name_of(number: usize) -> String {
    format!("node-{number}")
}
