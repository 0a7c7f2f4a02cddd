//! From a SparkApplication to the objects that run it, as a pure function.
//!
//! This is the work that Kubeflow's operator leaves to `spark-submit`, to Spark's driver and to a webhook. Fields and
//! `sparkConf` are first merged into one set of settings. Each pod is then built in layers, weakest first: its
//! template, the settings, the fields that have no setting, and firesteel's agent.
//!
//! Equal input gives equal objects: every generated name comes from the submission's id.

mod agent;
mod batch;
mod child;
mod connect;
mod container;
mod draft;
mod exposure;
mod fallback;
pub(crate) mod gang;
pub mod labels;
mod monitoring;
mod names;
mod options;
mod pod;
mod program;
pub(crate) mod quantity;
mod resources;
mod schedule;
mod settings;
#[cfg(test)]
mod tests;
mod vetting;
mod volume_settings;
mod volumes;

use firesteel_conf::{ConfError, Language, Role, SparkConf};
use firesteel_crds::{Mistake, RoleSpec, SparkApplication, SparkApplicationSpec};
use firesteel_master::{Demand, ExecutorId, Wanted};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::Resource;
use kube::core::DynamicObject;
use serde_json::{Value, json};

pub use child::{Child, SAMPLE_ID};
pub use connect::Server;
use draft::Draft;
pub use exposure::Ui;
pub use gang::Gang;
use names::Names;
pub use names::driver_pod_name;
pub use options::{Options, Policy};
pub use program::Program;
pub use schedule::{Precision, Timetable};
use settings::{Origins, Settings};

/// Why an application cannot run, in the words of its manifest.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} {problem}")]
pub struct Error {
    /// The field or setting at fault.
    pub field: String,
    /// The rest of the sentence: what is wrong, and the remedy.
    pub problem: String,
}

type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }

    fn must_be(field: impl Into<String>, value: &str, expected: &str) -> Self {
        Self::new(field, format!("is {value:?}, but must be {expected}"))
    }
}

impl From<ConfError> for Error {
    fn from(error: ConfError) -> Self {
        Self::must_be(error.key, &error.value, &error.expected)
    }
}

impl From<Mistake> for Error {
    fn from(mistake: Mistake) -> Self {
        Self::new(mistake.field, mistake.problem)
    }
}

/// One run of an application, checked and ready to create.
#[derive(Clone, Debug)]
pub struct Submission {
    run: Run,
    origins: Origins,
    warnings: Vec<String>,
    initial_executors: u32,
    gang: Option<Gang>,
    driver: Pod,
    pod_group: Option<DynamicObject>,
    companions: Vec<DynamicObject>,
    ui: Option<Ui>,
}

/// An executor's pod, and the claims that are made for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Executor {
    /// The pod.
    pub pod: Pod,
    /// Its volumes that are created on demand.
    pub claims: Vec<PersistentVolumeClaim>,
}

impl Submission {
    /// Checks `app` and renders its driver. `spark_defaults` is the `spark-defaults.conf` in its `sparkConfigMap`.
    pub fn new(app: &SparkApplication, id: &str, options: &Options, spark_defaults: Option<&str>) -> Result<Self> {
        let names = Names::new(app, id)?;
        let mut settings = Settings::for_cluster(app, &names, &options.policy, spark_defaults)?;
        let run = Run { app: app.clone(), options: options.clone(), names, conf: std::mem::take(&mut settings.conf) };
        Self::render(run, &settings).map_err(|error| settings.origins.blame(error))
    }

    fn render(run: Run, settings: &Settings) -> Result<Self> {
        let mut warnings = settings.warnings.clone();
        let initial_executors = run.conf.initial_executors()?;
        run.conf.max_executor_failures()?;

        let mut driver = pod::driver(&run)?;
        // Built even when none is wanted at first, so that a mistake in it shows at once.
        let mut executor = pod::executor(&run, 1, &Wanted::default())?;
        warnings.extend(driver.warnings.drain(..).chain(executor.warnings.drain(..)));
        let pod_group = batch::group(&run, &mut driver, &executor, initial_executors, &mut warnings);
        let gang = gang::form(&run, &mut driver, &executor)?;

        let fallback_files = fallback::files(&run, &mut warnings)?;
        let mut companions = vec![agent::config_map(&run, fallback_files)?];
        companions.extend(monitoring::config_map(&run));
        companions.extend(driver.claims.iter().map(|claim| dynamic(json!(claim))));
        let ui = exposure::render(&run, &mut companions, &mut warnings)?;

        driver.metadata.owner_references = owners([run.app.controller_owner_ref(&())]);
        let (driver, origins) = (driver.into_pod(), settings.origins.clone());
        Ok(Self { run, origins, warnings, initial_executors, gang, driver, pod_group, companions, ui })
    }

    /// Spark's id for the run.
    pub fn app_id(&self) -> &str {
        &self.run.names.app_id
    }

    /// The settings that the driver starts with.
    pub fn conf(&self) -> &SparkConf {
        &self.run.conf
    }

    /// What the manifest says to no effect.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The executors that start together with the driver. On the fallback the driver starts its own, and these only
    /// show that there is room for them.
    pub fn demand(&self) -> Demand {
        let initial = if fallback::is_chosen(self.conf()) { 0 } else { self.initial_executors };
        Demand::initial(initial.max(self.gang.as_ref().map_or(0, |gang| gang.executors)))
    }

    /// What it asks of admission, unless another scheduler does the admitting.
    pub fn gang(&self) -> Option<&Gang> {
        self.gang.as_ref()
    }

    /// The batch scheduler's group, which must exist before the pods do.
    pub fn pod_group(&self) -> Option<&DynamicObject> {
        self.pod_group.as_ref()
    }

    /// The driver's pod.
    pub fn driver_pod(&self) -> &Pod {
        &self.driver
    }

    /// The ConfigMaps, claims, Services, Ingresses and budget that live as long as the driver's pod, in that order.
    pub fn companions(&self, driver_uid: &str) -> Vec<DynamicObject> {
        let mut companions = self.companions.clone();
        for companion in &mut companions {
            companion.metadata.owner_references = owners([self.driver_as_owner(driver_uid)]);
        }
        companions
    }

    /// Where the web UI is served.
    pub fn ui(&self) -> Option<&Ui> {
        self.ui.as_ref()
    }

    /// One executor of the `wanted` kind. Fails only for sizes that the driver asked for.
    pub fn executor(&self, id: ExecutorId, wanted: &Wanted, driver_uid: &str) -> Result<Executor> {
        let mut draft = pod::executor(&self.run, id, wanted).map_err(|error| {
            if wanted.settings.contains_key(&error.field) { error } else { self.origins.blame(error) }
        })?;
        if self.gang.is_some() {
            gang::join(&mut draft);
        }
        draft.metadata.owner_references = owners([self.driver_as_owner(driver_uid), self.run.app.owner_ref(&())]);
        let mut claims = std::mem::take(&mut draft.claims);
        for claim in &mut claims {
            claim.metadata.owner_references = owners([self.driver_as_owner(driver_uid)]);
        }
        Ok(Executor { pod: draft.into_pod(), claims })
    }

    fn driver_as_owner(&self, uid: &str) -> Option<OwnerReference> {
        let metadata = ObjectMeta { name: self.driver.metadata.name.clone(), uid: Some(uid.into()), ..default() };
        Pod { metadata, ..default() }.controller_owner_ref(&()).filter(|_| !uid.is_empty())
    }
}

/// What every step of rendering reads.
#[derive(Clone, Debug)]
struct Run {
    app: SparkApplication,
    options: Options,
    names: Names,
    conf: SparkConf,
}

impl Run {
    fn spec(&self) -> &SparkApplicationSpec {
        &self.app.spec
    }

    fn language(&self) -> Language {
        Language::of(&self.spec().main_application_file)
    }

    /// The metadata of an object other than a pod.
    fn metadata(&self, name: &str) -> ObjectMeta {
        let (name, namespace) = (Some(name.to_owned()), Some(self.names.namespace.clone()));
        ObjectMeta { name, namespace, labels: Some(labels::of_run(&self.names)), ..default() }
    }
}

fn fields_of(spec: &SparkApplicationSpec, role: Role) -> &RoleSpec {
    match role {
        Role::Driver => &spec.driver.pod,
        Role::Executor => &spec.executor.pod,
    }
}

/// The major and minor version in `sparkVersion`, which is free text and may be wrong.
fn stated_version(spec: &SparkApplicationSpec) -> Option<(u32, u32)> {
    let mut numbers = spec.spark_version.trim_start_matches('v').split(['.', '-']).map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

/// An object that has not been stored has no uid, and so can own nothing.
fn owners<const N: usize>(owners: [Option<OwnerReference>; N]) -> Option<Vec<OwnerReference>> {
    Some(owners.into_iter().flatten().collect::<Vec<_>>()).filter(|owners| !owners.is_empty())
}

/// An object without its nulls, so that an option that is not set is left out.
fn dynamic(mut object: Value) -> DynamicObject {
    drop_nulls(&mut object);
    serde_json::from_value(object).expect("the object has a kind and metadata")
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Go clients send an empty string for a field that they do not set.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

/// The items of a setting that holds a list.
fn list(setting: Option<&str>) -> impl Iterator<Item = &str> {
    setting.unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn default<T: Default>() -> T {
    T::default()
}
