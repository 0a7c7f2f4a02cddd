//! The definitions that the operator cannot serve without. `helm upgrade` neither changes nor adds one, and both
//! Kubeflow's SparkApplication and those of earlier releases would prune parts of our record of what has been started.

use firesteel_crds::{SparkApplication, SparkQueue};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Client, CustomResourceExt, Resource,
    api::{GetParams, Patch, PatchParams},
    core::Request,
};

#[derive(Debug, thiserror::Error)]
pub enum DefinitionError {
    #[error("cannot read or upgrade the {0} definition")]
    Api(&'static str, #[source] kube::Error),
    #[error("the {0} definition {1}; run `kubectl apply --server-side --force-conflicts -f charts/firesteel/crds`")]
    Unfit(&'static str, &'static str),
}

struct Definition {
    kind: &'static str,
    name: fn() -> &'static str,
    /// Sent as it is, since building the schema would cost megabytes that an idle operator never gets back.
    yaml: &'static str,
    /// The status field that was added last, as it reads in JSON.
    newest_field: &'static str,
}

const DEFINITIONS: [Definition; 2] = [
    Definition {
        kind: "SparkApplication",
        name: SparkApplication::crd_name,
        yaml: include_str!("../../charts/firesteel/crds/sparkapplications.yaml"),
        newest_field: r#""belowMinimumSince":"#,
    },
    Definition {
        kind: "SparkQueue",
        name: SparkQueue::crd_name,
        yaml: include_str!("../../charts/firesteel/crds/sparkqueues.yaml"),
        newest_field: r#""waiting":"#,
    },
];

impl Definition {
    async fn apply(&self, client: &Client) -> kube::Result<String> {
        let apply = PatchParams::apply("firesteel").force();
        let request = requests().patch_metadata((self.name)(), &apply, &Patch::Apply(()));
        client.request_text(request.map_err(kube::Error::BuildRequest)?.map(|_| self.yaml.into())).await
    }

    /// As text, since the decoded schema would outweigh all else that an idle operator holds.
    async fn read(&self, client: &Client) -> kube::Result<String> {
        let request = requests().get((self.name)(), &GetParams::default());
        client.request_text(request.map_err(kube::Error::BuildRequest)?).await
    }
}

fn requests() -> Request {
    Request::new(CustomResourceDefinition::url_path(&(), None))
}

pub async fn upgrade(client: &Client) -> Result<(), DefinitionError> {
    for definition in &DEFINITIONS {
        definition.apply(client).await.map_err(|error| DefinitionError::Api(definition.kind, error))?;
    }
    Ok(())
}

pub async fn check(client: &Client) -> Result<(), DefinitionError> {
    for definition in &DEFINITIONS {
        let flaw = match definition.read(client).await {
            Ok(text) if text.contains(definition.newest_field) => continue,
            Ok(_) => "is another operator's or an earlier release's, and has no room for our status",
            Err(kube::Error::Api(status)) if status.is_not_found() => "is not installed",
            Err(error) => return Err(DefinitionError::Api(definition.kind, error)),
        };
        return Err(DefinitionError::Unfit(definition.kind, flaw));
    }
    Ok(())
}
