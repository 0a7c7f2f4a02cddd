//! The calls to the API server that are made for one application.

use std::{sync::Arc, time::Duration};

use firesteel_crds::status::SparkApplicationStatus;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        core::v1::{self as core, ObjectReference, PersistentVolumeClaim, Service},
        events::v1 as events,
    },
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client, Resource, ResourceExt, Result,
    api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, ObjectMeta, Patch, Preconditions},
    core::{Request, Status, request},
};
use serde_json::{Value, json};

use crate::{
    plan::{Action, Event, Outlook},
    pod::{FINALIZER, Pod, Progress, explained},
    render::gang::{FORMED, GANG},
    watch::Key,
};

/// Marks what is deleted as soon as a run ends. The value is the submission id.
pub const ENDS_WITH: &str = "firesteel.dev/ends-with";
/// The calls that one application makes at a time.
const PARALLEL_CALLS: usize = 8;
pub const MAX_NOTE_BYTES: usize = 1024;
/// A pod that starts in the usual way is not worth a search for warnings.
const USUAL_START: Duration = Duration::from_secs(4);

/// Why something cannot be created.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub message: String,
    pub outlook: Outlook,
}

impl Obstacle {
    pub fn hopeless(why: impl ToString) -> Self {
        Self { message: why.to_string(), outlook: Outlook::Hopeless }
    }

    pub fn uncertain(why: impl ToString) -> Self {
        Self { message: why.to_string(), outlook: Outlook::Uncertain }
    }

    fn of(status: &Status) -> Self {
        // The quota plug-in gives no reason code, only these words.
        let is_full = ["exceeded quota", "status unknown for quota"].iter().any(|words| status.message.contains(words));
        let outlook = match status.code {
            403 if is_full => Outlook::Queued,
            400 | 403 | 404 | 413 | 422 => Outlook::Hopeless,
            _ => Outlook::Uncertain,
        };
        // Kubeflow's webhook selects a label that our pods must keep. It is named only when it fails to answer.
        let says = |words| status.message.contains(words);
        let advice = if says("mutate--v1-pod.sparkoperator.k8s.io") {
            ". That is Kubeflow's webhook: delete its MutatingWebhookConfiguration, or have it skip this namespace"
        } else if status.is_invalid() && (says("Duplicate value") || says("must be unique")) {
            ". If the manifest has only one, Kubeflow's webhook (mutate--v1-pod.sparkoperator.k8s.io) added the other: \
             have it skip this namespace"
        } else {
            ""
        };
        Self { message: format!("Kubernetes refused: {}{advice}", status.message), outlook }
    }
}

/// Why an attempt to create something failed.
pub enum Setback {
    /// The user must be told.
    Refused(Obstacle),
    /// The API server gave no answer, so the attempt is simply made again.
    Unanswered(kube::Error),
}

impl From<Obstacle> for Setback {
    fn from(obstacle: Obstacle) -> Self {
        Self::Refused(obstacle)
    }
}

impl From<kube::Error> for Setback {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused(Obstacle::of(&status)),
            error => Self::Unanswered(error),
        }
    }
}

/// What a launch marked with [`ENDS_WITH`].
pub struct Leftovers {
    pub driver_uid: String,
    /// Each one's name and uid.
    pub services: Vec<(String, String)>,
    pub has_claims: bool,
}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    pub key: Key,
}

impl Cluster {
    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.key.namespace)
    }

    pub fn api_of(&self, kind: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &self.key.namespace, kind)
    }

    fn path<K: Resource<DynamicType = ()>>(&self) -> Request {
        Request::new(K::url_path(&(), Some(&self.key.namespace)))
    }

    /// Makes a call whose answer is not worth decoding.
    async fn send(&self, request: Result<axum::http::Request<Vec<u8>>, request::Error>) -> Result<()> {
        self.client.request_text(request.map_err(kube::Error::BuildRequest)?).await.map(drop)
    }

    pub async fn application(&self) -> Result<Option<DynamicObject>> {
        self.key.applications(&self.client).get_opt(&self.key.name).await
    }

    pub async fn pod(&self, name: &str) -> Result<Option<Pod>> {
        Ok(self.api::<core::Pod>().get_opt(name).await?.as_ref().map(Pod::from))
    }

    /// A volume that cannot be mounted shows only in a pod's events.
    pub async fn explain_wait(&self, pod: &mut Arc<Pod>) -> Result<()> {
        let warnings = ListParams::default().fields(&format!("involvedObject.uid={},type=Warning", pod.uid));
        let warnings = self.api::<core::Event>().list(&warnings).await?.items;
        let from_node = warnings.iter().filter(|event| event.reason.as_deref() != Some("FailedScheduling"));
        if let Progress::Waiting { reason, .. } = &mut Arc::make_mut(pod).progress {
            *reason =
                from_node.max_by_key(|event| &event.last_timestamp).map(|last| explained(&last.reason, &last.message));
        }
        Ok(())
    }

    /// Gives `None` if the application has changed since `metadata` was read.
    pub async fn write_status(
        &self,
        metadata: &ObjectMeta,
        status: &SparkApplicationStatus,
    ) -> Result<Option<DynamicObject>> {
        // The API server keeps the stored spec, whatever is sent.
        let object = DynamicObject { metadata: metadata.clone(), ..DynamicObject::new("", &Key::kind()) };
        let object = object.data(json!({"status": status}));
        let applications = self.key.applications(&self.client);
        unless_overtaken(applications.replace_status(&self.key.name, &Default::default(), &object).await)
    }

    /// Takes those of the actions that unblock, stop, delete or release a pod.
    pub async fn remove(&self, actions: &[Action], leftovers: Option<&Leftovers>) -> Result<()> {
        // A pod is deleted only as it was seen, which a release would change.
        let (releases, others): (Vec<_>, Vec<_>) =
            actions.iter().partition(|action| matches!(action, Action::Release(_)));
        let mut outcomes = Vec::new();
        for stage in [others, releases] {
            let calls: Vec<_> = stage.into_iter().map(|action| self.remove_one(action, leftovers)).collect();
            outcomes.extend(stream::iter(calls).buffer_unordered(PARALLEL_CALLS).collect::<Vec<_>>().await);
        }
        outcomes.into_iter().try_for_each(|outcome| unless_overtaken(outcome).map(drop))
    }

    async fn remove_one(&self, action: &Action, leftovers: Option<&Leftovers>) -> Result<()> {
        match action {
            Action::Stop(pod) => {
                self.patch(pod, json!({"metadata": {"uid": pod.uid}, "spec": {"activeDeadlineSeconds": 1}})).await
            }
            Action::Unblock(pod) if pod.gated => {
                let gates = json!([{"name": GANG, "$patch": "delete"}]);
                self.patch(pod, json!({"metadata": {"uid": pod.uid}, "spec": {"schedulingGates": gates}})).await
            }
            Action::Unblock(pod) => {
                self.patch(pod, json!({"metadata": {"uid": pod.uid, "annotations": {GANG: FORMED}}})).await
            }
            Action::Delete(pod) => self.send(self.path::<core::Pod>().delete(&pod.name, &as_of(&pod.version))).await,
            Action::Release(pod) => {
                self.delete_leftovers(pod, leftovers.filter(|leftovers| leftovers.driver_uid == pod.uid)).await?;
                let metadata = json!({"uid": pod.uid, "$deleteFromPrimitiveList/finalizers": [FINALIZER]});
                self.patch(pod, json!({"metadata": metadata})).await
            }
            Action::Launch | Action::CreateExecutor(..) | Action::Expire => Ok(()),
        }
    }

    /// Deleting by label has the API server go through the whole namespace, so it is kept for what is not known.
    async fn delete_leftovers(&self, driver: &Pod, known: Option<&Leftovers>) -> Result<()> {
        let ended = ListParams::default().labels(&format!("{ENDS_WITH}={}", driver.submission));
        match known {
            Some(known) => {
                for (name, uid) in &known.services {
                    let request = self.path::<Service>().delete(name, &if_it_is(Some(uid.clone())));
                    unless_overtaken(self.send(request).await)?;
                }
            }
            None => drop(self.api::<Service>().delete_collection(&DeleteParams::default(), &ended).await?),
        }
        if known.is_none_or(|known| known.has_claims) {
            self.api::<PersistentVolumeClaim>().delete_collection(&DeleteParams::default(), &ended).await?;
        }
        Ok(())
    }

    async fn patch(&self, pod: &Pod, mut patch: Value) -> Result<()> {
        // Nobody applies to our pods, and keeping track of who set which field is most of the API server's work for
        // this write and each of the kubelet's. This is Kubernetes' way to say stop.
        patch["metadata"]["managedFields"] = json!([{}]);
        self.send(self.path::<core::Pod>().patch_metadata(&pod.name, &Default::default(), &Patch::Strategic(patch)))
            .await
    }

    pub async fn expire(&self, application: &ObjectMeta) -> Result<()> {
        let unchanged = as_of(application.resource_version.as_deref().unwrap_or_default());
        unless_overtaken(self.key.applications(&self.client).delete(&self.key.name, &unchanged).await).map(drop)
    }

    /// Deletes an object unless it has changed since it was read.
    pub async fn delete(&self, api: &Api<DynamicObject>, object: &DynamicObject) -> Result<()> {
        let unchanged = as_of(&object.resource_version().unwrap_or_default());
        unless_overtaken(api.delete(&object.name_any(), &unchanged).await).map(drop)
    }

    /// Deletes an object however it has changed, but not another that has taken its name.
    pub async fn discard(&self, kind: &ApiResource, object: &ObjectMeta) -> Result<()> {
        let (name, params) = (object.name.as_deref().unwrap_or_default(), if_it_is(object.uid.clone()));
        unless_overtaken(self.api_of(kind).delete(name, &params).await).map(drop)
    }

    pub async fn publish(&self, object: &DynamicObject, events: &[Event]) {
        for event in events {
            store_event(&self.client, &reference_to(object), event, Timestamp::now()).await;
        }
    }
}

/// Events are a courtesy: one that cannot be stored is still in the log.
pub async fn store_event(client: &Client, regarding: &ObjectReference, event: &Event, time: Timestamp) {
    let [namespace, name] = [&regarding.namespace, &regarding.name].map(|text| text.clone().unwrap_or_default());
    let cluster = Cluster { client: client.clone(), key: Key { namespace, name } };
    let key = &cluster.key;
    tracing::debug!(application = %key, "{}: {}", event.reason, event.message);
    let stored = events::Event {
        metadata: ObjectMeta { generate_name: Some(format!("{}-", key.name)), ..ObjectMeta::default() },
        regarding: Some(regarding.clone()),
        event_time: Some(MicroTime(time)),
        type_: Some(if event.warning { "Warning" } else { "Normal" }.to_owned()),
        reason: Some(event.reason.to_owned()),
        note: Some(event.message[..event.message.floor_char_boundary(MAX_NOTE_BYTES)].to_owned()),
        action: Some("Reconcile".to_owned()),
        reporting_controller: Some("firesteel.dev/operator".to_owned()),
        reporting_instance: Some("firesteel".to_owned()),
        ..events::Event::default()
    };
    let body = serde_json::to_vec(&stored).expect("an event is JSON");
    if let Err(error) = cluster.send(cluster.path::<events::Event>().create(&Default::default(), body)).await {
        tracing::warn!(application = %key, "cannot store the event {:?}: {error}", event.message);
    }
}

/// The pod to explain, of those whose nodes are slow to start them for no stated reason. One is enough to tell the user.
pub fn longest_wait(pods: &mut [Arc<Pod>]) -> Option<&mut Arc<Pod>> {
    let unexplained = pods.iter_mut().filter_map(|pod| match pod.progress {
        Progress::Waiting { reason: None, stuck_since: Some(since) } if pod.leaving.is_none() => Some((since, pod)),
        _ => None,
    });
    let overdue = unexplained.filter(|(since, _)| *since < Timestamp::now() - USUAL_START);
    overdue.min_by_key(|(since, pod)| (!pod.is_driver(), *since)).map(|(_, pod)| pod)
}

pub fn reference_to(object: &DynamicObject) -> ObjectReference {
    object.object_ref(&kind_of(object))
}

pub fn kind_of(object: &DynamicObject) -> ApiResource {
    let kind = object.types.as_ref().and_then(|types| GroupVersionKind::try_from(types).ok());
    ApiResource::from_gvk(&kind.expect("the object was rendered, or read by itself"))
}

fn if_it_is(uid: Option<String>) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions { uid, resource_version: None })
}

fn as_of(version: &str) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions { resource_version: Some(version.to_owned()), uid: None })
}

/// An object that has changed or gone is no failure: the watch brings the news, and with it a new plan.
pub fn unless_overtaken<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => Ok(None),
        outcome => outcome.map(Some),
    }
}
