//! The calls that schedulers and kubelets make.

use anyhow::Result;
use firesteel_protocol::env::TOKEN_AUDIENCE;
use k8s_openapi::api::authentication::v1::TokenRequest;
use kube::{
    Client,
    api::{DeleteParams, Patch, Preconditions},
    core::Request,
};
use serde_json::{Value, json};

/// Names a pod, and no later one that takes its name.
pub struct PodId {
    pub name: String,
    pub uid: String,
}

/// The API server, and one namespace in it. Calls about a pod that has gone succeed, since its watch tells of that.
pub struct ApiServer {
    pub client: Client,
    namespace: String,
}

impl ApiServer {
    pub fn new(client: Client) -> Self {
        Self { namespace: format!("/api/v1/namespaces/{}", client.default_namespace()), client }
    }

    fn pods(&self) -> Request {
        Request::new(format!("{}/pods", self.namespace))
    }

    pub async fn bind(&self, pod: &PodId, node: &str) -> Result<()> {
        let binding = json!({"metadata": {"name": pod.name, "uid": pod.uid}, "target": {"name": node}});
        let request =
            self.pods().create_subresource("binding", &pod.name, &Default::default(), binding.to_string().into())?;
        unless_gone(self.client.request_text(request).await).map(drop)
    }

    pub async fn report(&self, pod: &PodId, status: Value) -> Result<()> {
        let patch = Patch::Strategic(json!({"metadata": {"uid": pod.uid}, "status": status}));
        let request = self.pods().patch_subresource("status", &pod.name, &Default::default(), &patch)?;
        unless_gone(self.client.request_text(request).await).map(drop)
    }

    pub async fn remove(&self, pod: &PodId) -> Result<()> {
        let same = Preconditions { uid: Some(pod.uid.clone()), resource_version: None };
        let request = self.pods().delete(&pod.name, &DeleteParams::default().grace_period(0).preconditions(same))?;
        unless_gone(self.client.request_text(request).await).map(drop)
    }

    /// What a projected volume would hold.
    pub async fn token(&self, pod: &PodId, account: &str) -> Result<Option<String>> {
        let bound = json!({"apiVersion": "v1", "kind": "Pod", "name": pod.name, "uid": pod.uid});
        let wish = json!({"spec": {"audiences": [TOKEN_AUDIENCE], "boundObjectRef": bound}});
        let accounts = Request::new(format!("{}/serviceaccounts", self.namespace));
        let request = accounts.create_subresource("token", account, &Default::default(), wish.to_string().into())?;
        let granted = unless_gone(self.client.request::<TokenRequest>(request).await)?;
        Ok(granted.and_then(|granted| Some(granted.status?.token)))
    }
}

fn unless_gone<T>(outcome: kube::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(kube::Error::Api(status)) if status.is_not_found() || status.is_conflict() => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}
