//! Follows pods and applications, reading only the fields that the simulation needs.

use std::{
    collections::{BTreeMap, HashMap},
    pin::pin,
    sync::Arc,
};

use anyhow::{Result, bail};
use firesteel_crds::{
    SparkApplication,
    status::{ExecutorState, SparkApplicationStatus, State},
};
use futures::TryStreamExt;
use k8s_openapi::{api::core::v1 as core, apimachinery::pkg::apis::meta::v1::Time};
use kube::{
    Api, Resource, ResourceExt,
    api::ObjectMeta,
    runtime::watcher::{Config, Event, watcher},
};
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use tokio::{sync::watch, task::JoinSet};

use crate::{
    Fleet,
    api::PodId,
    diary::Milestone,
    kubelet::{self, Standing, Tenant},
};

const APP_NAME: &str = "sparkoperator.k8s.io/app-name";
const EXECUTOR_ID: &str = "spark-exec-id";

#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = core::Pod)]
struct Pod {
    #[serde(deserialize_with = "brief")]
    metadata: ObjectMeta,
    spec: PodSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    scheduling_gates: Vec<IgnoredAny>,
    service_account_name: String,
    containers: Vec<Container>,
}

#[derive(Clone, Debug, Deserialize)]
struct Container {
    name: String,
}

#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SparkApplication)]
struct Application {
    #[serde(deserialize_with = "brief")]
    metadata: ObjectMeta,
    #[serde(default)]
    status: SparkApplicationStatus,
}

/// Most of an object's metadata is `managedFields`, which is costly to decode.
fn brief<'de, D: Deserializer<'de>>(input: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Brief {
        name: Option<String>,
        uid: Option<String>,
        resource_version: Option<String>,
        deletion_timestamp: Option<Time>,
        labels: Option<BTreeMap<String, String>>,
    }
    let Brief { name, uid, resource_version, deletion_timestamp, labels } = Brief::deserialize(input)?;
    Ok(ObjectMeta { name, uid, resource_version, deletion_timestamp, labels, ..ObjectMeta::default() })
}

/// Gives each pod of an application a task of its own, and keeps it informed.
pub async fn pods(fleet: &Arc<Fleet>) -> Result<()> {
    let mut events = pin!(watcher(Api::<Pod>::default_namespaced(fleet.api.client.clone()), Config::default()));
    let mut standings = HashMap::new();
    let mut lives = JoinSet::<Result<()>>::new();
    loop {
        let event = tokio::select! {
            event = events.try_next() => event?,
            Some(life) = lives.join_next() => {
                life??;
                continue;
            }
        };
        let (pod, is_gone) = match event {
            Some(Event::InitApply(pod) | Event::Apply(pod)) => (pod, false),
            Some(Event::Delete(pod)) => (pod, true),
            Some(Event::Init | Event::InitDone) => continue,
            None => bail!("the watch of pods ended"),
        };
        let Some(diary) = pod.labels().get(APP_NAME).and_then(|name| fleet.diaries.get(name)) else { continue };
        let uid = pod.uid().unwrap_or_default();
        if is_gone {
            standings.remove(&uid);
            diary.pod_vanished();
            continue;
        }
        let standing = match pod.metadata.deletion_timestamp {
            Some(_) => Standing::Deleted,
            None if pod.spec.scheduling_gates.is_empty() => Standing::Wanted,
            None => Standing::Gated,
        };
        let sender = standings.entry(uid.clone()).or_insert_with(|| {
            diary.pod_appeared();
            let tenant = Tenant {
                id: PodId { name: pod.name_any(), uid },
                executor: pod.labels().get(EXECUTOR_ID).and_then(|id| id.parse().ok()),
                account: pod.spec.service_account_name.clone(),
                container: pod.spec.containers[0].name.clone(),
                diary,
            };
            let (sender, news) = watch::channel(standing);
            lives.spawn(kubelet::host(fleet.clone(), tenant, news));
            sender
        });
        sender.send_replace(standing);
    }
}

/// Notes what each status shows. No application of the benchmark should fail.
pub async fn applications(fleet: &Fleet) -> Result<()> {
    let mut events = pin!(watcher(Api::<Application>::default_namespaced(fleet.api.client.clone()), Config::default()));
    while let Some(event) = events.try_next().await? {
        let (Event::InitApply(app) | Event::Apply(app)) = event else { continue };
        let Some(diary) = fleet.diaries.get(&app.name_any()) else { continue };
        let (state, executors) = (&app.status.application_state, app.status.executor_state.values());
        match state.state {
            State::Submitted if !app.status.firesteel.admission.place.is_empty() => diary.note(Milestone::Queued),
            State::Running
                if executors.filter(|state| **state == ExecutorState::Running).count() == diary.executors as usize =>
            {
                diary.note(Milestone::Running);
            }
            State::Completed => diary.note(Milestone::Completed),
            State::Failed => bail!("{} failed: {}", app.name_any(), state.error_message),
            _ => {}
        }
    }
    bail!("the watch of applications ended")
}
