//! Nodes with more room than the benchmark fills, so that binding is a matter of taking turns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use k8s_openapi::api::core::v1::Node;
use kube::{Api, api::Patch};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::api::{ApiServer, PodId};

/// The pods that are being bound at a time, or started, or ended.
const CALLS: usize = 8;

pub struct Nodes {
    count: usize,
    bound: AtomicUsize,
    bindings: Semaphore,
    pub starts: Semaphore,
    /// Apart from starts, or the benchmark's exits would wait until its burst was over.
    pub exits: Semaphore,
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
        let [bindings, starts, exits] = [CALLS; 3].map(Semaphore::new);
        Ok(Self { count, bound: AtomicUsize::new(0), bindings, starts, exits })
    }

    pub async fn bind(&self, api: &ApiServer, pod: &PodId) -> Result<()> {
        let _turn = self.bindings.acquire().await?;
        api.bind(pod, &name_of(self.bound.fetch_add(1, Relaxed) % self.count)).await
    }
}

fn name_of(number: usize) -> String {
    format!("node-{number}")
}
