//! What a plan is made from.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use firesteel_conf::{ConfError, SparkConf};
use firesteel_crds::{
    RestartPolicy,
    status::{DriverInfo, Run, SparkApplicationStatus},
};
use firesteel_master::{Demand, ExecutorId, View};
use firesteel_scheduler::admission::{Claim, Grant, Size};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{ResourceExt, api::DynamicObject};
use ring::digest::{SHA256, digest};
use serde::Deserialize;

use crate::{pod::Pod, render::Gang};

/// The parts of a SparkApplication that steer its life.
#[derive(Clone, Debug, Default)]
pub struct Application {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub created: Option<Time>,
    pub generation: i64,
    /// Stands for every field whose change starts a new run.
    pub digest: String,
    pub suspend: bool,
    pub time_to_live: Option<i64>,
    pub restart: RestartPolicy,
    pub status: SparkApplicationStatus,
}

impl Application {
    /// Fails only on the status. A spec that cannot be read must still get as far as failing its submission.
    pub fn read(object: &DynamicObject) -> Result<Self, serde_json::Error> {
        // The stored fields are digested, not our types, so that a release with more fields restarts nothing.
        let mut spec = object.data["spec"].as_object().cloned().unwrap_or_default();
        let (suspend, time_to_live) = (spec.remove("suspend"), spec.remove("timeToLiveSeconds"));
        Ok(Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            uid: object.uid().unwrap_or_default(),
            created: object.creation_timestamp(),
            generation: object.metadata.generation.unwrap_or_default(),
            digest: hex::encode(&digest(&SHA256, &serde_json::to_vec(&spec)?).as_ref()[..16]),
            suspend: suspend.is_some_and(|suspend| suspend == true),
            time_to_live: time_to_live.and_then(|seconds| seconds.as_i64()),
            restart: RestartPolicy::deserialize(&object.data["spec"]["restartPolicy"]).unwrap_or_default(),
            status: Option::deserialize(&object.data["status"])?.unwrap_or_default(),
        })
    }

    /// Whether this is the current run's driver: the one on record, or that of a launch which is not yet.
    pub fn is_driver(&self, pod: &Pod) -> bool {
        let is_ours = pod.submission == self.status.submission_id && pod.owner.as_ref() == Some(&self.uid);
        self.status.firesteel.run.as_ref().is_some_and(|run| match run.driver_uid.as_str() {
            "" => is_ours && pod.is_driver(),
            recorded => pod.uid == recorded,
        })
    }

    /// What the master calls the current submission.
    pub fn master_key(&self) -> String {
        format!("{}/{}", self.uid, self.status.submission_id)
    }
}

/// All that is known beside the application itself.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// The pods labelled with its name. One that the status names is absent only if a direct read said so.
    pub pods: Vec<Arc<Pod>>,
    pub view: View,
    pub rules: Rules,
    pub created: Created,
    /// The size of each kind of executor that the driver has asked for.
    pub sizes: BTreeMap<String, Arc<Size>>,
    /// What all of the above amounts to for admission, and its answer.
    pub claim: Option<Claim>,
    pub grant: Option<Grant>,
    /// No run may be submitted.
    pub draining: bool,
    /// An id for a new submission to take.
    pub fresh_id: String,
    /// When this process last wrote the status.
    pub written: Option<Timestamp>,
    /// The size to which `executorState` is trimmed.
    pub max_tracked_executors: usize,
}

impl Observed {
    /// The executors that a run should have. None while its driver has yet to tell this master.
    pub fn demand(&self, run: &Run) -> Option<Demand> {
        let unregistered = run.registration.is_none() && run.other_master.is_none();
        let initial = || self.rules.initial_demand.clone().filter(|_| unregistered);
        let none = run.fallback.as_ref().map(|_| Demand::default());
        none.or_else(|| self.view.demand.clone()).or_else(initial)
    }
}

/// What came of this process's attempts to create pods for the current submission.
#[derive(Clone, Debug, Default)]
pub struct Created {
    pub driver: Option<Launched>,
    pub executors: BTreeMap<ExecutorId, Pod>,
    pub refusal: Option<Refusal>,
}

impl Created {
    /// Drops the executors that the status has taken note of.
    pub fn forget_recorded(&mut self, status: &SparkApplicationStatus) {
        let executors = || status.firesteel.run.iter().flat_map(|run| &run.executors);
        self.executors.retain(|&id, _| executors().any(|executor| executor.id == id && executor.uid.is_empty()));
    }

    /// The names and uids of the pods whose absence a plan would act on. A cache cannot prove that.
    pub fn expected_pods<'a>(&'a self, status: &'a SparkApplicationStatus) -> Vec<(&'a str, Option<&'a str>)> {
        if status.application_state.state.is_final() {
            return Vec::new();
        }
        let run = status.firesteel.run.as_ref();
        let driver = (&status.driver_info.pod_name, run.map(|run| &run.driver_uid));
        let recorded = run.iter().flat_map(|run| &run.executors).map(|executor| (&executor.pod_name, &executor.uid));
        let launched = self.driver.iter().map(|driver| (&driver.info.pod_name, &driver.uid));
        let created = self.executors.values().map(|pod| (&pod.name, &pod.uid));
        let pods = recorded.chain(launched).chain(created).map(|(name, uid)| (name, Some(uid))).chain([driver]);
        pods.filter(|(name, _)| !name.is_empty()).map(|(name, uid)| (name.as_str(), uid.map(String::as_str))).collect()
    }
}

/// A driver exists, with all that it needs.
#[derive(Clone, Debug, Default)]
pub struct Launched {
    pub uid: String,
    pub application_id: String,
    pub info: DriverInfo,
    pub warnings: Vec<String>,
}

/// Why the last attempt created nothing.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub message: String,
    pub outlook: Outlook,
    /// The first and the last of an unbroken series of refusals.
    pub since: Timestamp,
    pub at: Timestamp,
}

/// Whether waiting can help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// It cannot.
    Hopeless,
    /// It may, as when a webhook is down.
    Uncertain,
    /// It will, once others free their quota.
    Queued,
}

/// What an application asks of admission, with what the cluster makes of it.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub gang: Gang,
    pub priority: i32,
    pub driver: Arc<Size>,
    pub executor: Arc<Size>,
}

/// The settings that the controller acts on.
#[derive(Clone, Debug)]
pub struct Rules {
    /// Executors to start before the driver says what it wants.
    pub initial_demand: Option<Demand>,
    /// None if it is not for firesteel to admit.
    pub terms: Option<Terms>,
    pub gang_timeout: Duration,
    pub reclaim_timeout: Duration,
    pub max_failures: usize,
    pub failure_window: Option<Duration>,
    pub max_pending: usize,
    pub start_timeout: Duration,
    pub keep_executors: bool,
    pub reuse_claims: bool,
}

/// For a run whose settings cannot be read: it is followed, and nothing is held against it.
impl Default for Rules {
    fn default() -> Self {
        Self {
            initial_demand: None,
            terms: None,
            gang_timeout: Duration::from_secs(30 * 60),
            reclaim_timeout: Duration::from_secs(2 * 60),
            max_failures: usize::MAX,
            failure_window: None,
            max_pending: usize::MAX,
            start_timeout: Duration::from_secs(15 * 60),
            keep_executors: false,
            reuse_claims: false,
        }
    }
}

impl Rules {
    pub fn new(conf: &SparkConf, initial_demand: Demand) -> Result<Self, ConfError> {
        let (usual, seconds) = (Self::default(), |key| conf.duration(key, Duration::from_secs(1)));
        Ok(Self {
            initial_demand: Some(initial_demand),
            gang_timeout: seconds("spark.firesteel.gang.timeout")?.unwrap_or(usual.gang_timeout),
            reclaim_timeout: seconds("spark.firesteel.reclaimTimeout")?.unwrap_or(usual.reclaim_timeout),
            max_failures: conf.max_executor_failures()? as usize,
            failure_window: conf.duration("spark.executor.failuresValidityInterval", Duration::from_millis(1))?,
            max_pending: conf.number("spark.kubernetes.allocation.maxPendingPods")?.unwrap_or(usize::MAX),
            start_timeout: seconds("spark.firesteel.startTimeout")?.unwrap_or(usual.start_timeout),
            keep_executors: conf.boolean("spark.kubernetes.executor.deleteOnTermination")? == Some(false),
            ..usual
        })
    }
}
