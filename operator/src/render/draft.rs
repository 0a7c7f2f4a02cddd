//! A pod in the making, with its Spark container held apart from the others.

use firesteel_conf::{Role, SparkConf};
use firesteel_crds::{RoleSpec, StringMap, pod_template};
use firesteel_master::{ExecutorId, Wanted};
use firesteel_scheduler::admission::Resources;
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, Container, ContainerPort, EnvVar, EnvVarSource, PersistentVolumeClaim, Pod, PodSpec, Volume,
    VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::{Result, Run, default, fields_of};
use crate::size::size_of;

pub(super) struct Draft<'a> {
    pub run: &'a Run,
    pub role: Role,
    /// Which executor this is; none for the driver.
    pub executor: Option<(ExecutorId, Wanted)>,
    /// Whether this stands for every executor that Spark's own backend would make.
    pub is_template: bool,
    pub fields: &'a RoleSpec,
    pub metadata: ObjectMeta,
    pub spec: PodSpec,
    pub spark: Container,
    pub claims: Vec<PersistentVolumeClaim>,
    pub warnings: Vec<String>,
}

impl<'a> Draft<'a> {
    /// Starts from the role's template, in which Spark's container is the one with its name, or else the first.
    pub fn new(run: &'a Run, name: String, executor: Option<(ExecutorId, Wanted)>) -> Result<Self> {
        let role = if executor.is_some() { Role::Executor } else { Role::Driver };
        let fields = fields_of(run.spec(), role);
        let (template, unknown) = match &fields.template {
            Some(template) => pod_template(template, &format!("spec.{role}.template"))?,
            None => default(),
        };
        let ObjectMeta { labels, annotations, finalizers, .. } = template.metadata.unwrap_or_default();
        let mut spec = template.spec.unwrap_or_default();

        let usual_name = format!("spark-kubernetes-{role}");
        let chosen_name = run.conf.get(&format!("spark.kubernetes.{role}.podTemplateContainerName"));
        let position = |name: &str| spec.containers.iter().position(|container| container.name == name);
        let index = position(&usual_name).or_else(|| position(chosen_name?)).unwrap_or(0);
        let spark = if spec.containers.is_empty() { default() } else { spec.containers.remove(index) };

        let (name, namespace) = (Some(name), Some(run.names.namespace.clone()));
        Ok(Self {
            run,
            role,
            executor,
            is_template: false,
            fields,
            metadata: ObjectMeta { name, namespace, labels, annotations, finalizers, ..default() },
            spec,
            spark: Container { name: usual_name, ..spark },
            claims: Vec::new(),
            warnings: unknown.iter().map(ToString::to_string).collect(),
        })
    }

    pub fn into_pod(mut self) -> Pod {
        self.spec.containers.insert(0, self.spark);
        Pod { metadata: self.metadata, spec: Some(self.spec), status: None }
    }

    pub fn conf(&self) -> &'a SparkConf {
        &self.run.conf
    }

    /// The key `spark.kubernetes.<role>.<name>`.
    pub fn key(&self, name: &str) -> String {
        format!("spark.kubernetes.{}.{name}", self.role)
    }

    /// The role's own value of a setting, else the one for both roles.
    pub fn setting(&self, name: &str) -> Option<&'a str> {
        self.conf().get(&self.key(name)).or_else(|| self.conf().get(&format!("spark.kubernetes.{name}")))
    }

    /// The role's settings in one family, such as `label`.
    pub fn family(&self, name: &str) -> StringMap {
        owned(self.conf().with_prefix(&self.key(&format!("{name}."))))
    }

    /// The path of one of the role's fields, for a message.
    pub fn field(&self, name: &str) -> String {
        format!("spec.{}.{name}", self.role)
    }

    pub fn label(&mut self, key: &str, value: impl ToString) {
        self.metadata.labels.get_or_insert_default().insert(key.to_owned(), value.to_string());
    }

    pub fn annotate(&mut self, key: &str, value: impl ToString) {
        self.metadata.annotations.get_or_insert_default().insert(key.to_owned(), value.to_string());
    }

    /// Appends a variable. An earlier one of that name stays, as `$(NAME)` in this one may refer to it.
    pub fn env(&mut self, name: &str, value: impl ToString) {
        append(&mut self.spark.env, [EnvVar { name: name.to_owned(), value: Some(value.to_string()), ..default() }]);
    }

    pub fn env_from(&mut self, name: &str, source: EnvVarSource) {
        append(&mut self.spark.env, [EnvVar { name: name.to_owned(), value_from: Some(source), ..default() }]);
    }

    /// Declares a port, in place of any with its name. Port 0, with which Spark picks one, cannot be declared.
    pub fn port(&mut self, name: &str, container_port: i32, protocol: &str) {
        if container_port != 0 {
            let ports = self.spark.ports.get_or_insert_default();
            ports.retain(|port| port.name.as_deref() != Some(name));
            let (name, protocol) = (Some(name.to_owned()), Some(protocol.to_owned()));
            ports.push(ContainerPort { name, container_port, protocol, ..default() });
        }
    }

    /// Adds a volume, in place of any with its name.
    pub fn volume(&mut self, volume: Volume) {
        let volumes = self.spec.volumes.get_or_insert_default();
        volumes.retain(|other| other.name != volume.name);
        volumes.push(volume);
    }

    pub fn has_volume(&self, name: &str) -> bool {
        self.spec.volumes.iter().flatten().any(|volume| volume.name == name)
    }

    /// Adds a volume and mounts it in Spark's container. The mount is returned for finer settings.
    pub fn mount(&mut self, volume: Volume, path: &str) -> &mut VolumeMount {
        let mount = VolumeMount { name: volume.name.clone(), mount_path: path.to_owned(), ..default() };
        self.volume(volume);
        self.spark.volume_mounts.get_or_insert_default().push_mut(mount)
    }

    pub fn mount_config_map(&mut self, volume_name: &str, config_map: &str, path: &str) -> &mut VolumeMount {
        let config_map = Some(ConfigMapVolumeSource { name: config_map.to_owned(), ..default() });
        let mount = self.mount(Volume { name: volume_name.to_owned(), config_map, ..default() }, path);
        mount.read_only = Some(true);
        mount
    }

    /// What a scheduler must find room for.
    pub fn requests(&self) -> Resources {
        let mut spec = self.spec.clone();
        spec.containers.push(self.spark.clone());
        size_of(&spec, &default()).requests
    }

    /// Every container but Spark's.
    pub fn other_containers(&self) -> impl Iterator<Item = &Container> {
        self.spec.init_containers.iter().flatten().chain(&self.spec.containers)
    }
}

/// Extends an optional list or map, which stays absent if there is nothing to add.
pub(super) fn append<C: Default + Extend<T>, T>(collection: &mut Option<C>, items: impl IntoIterator<Item = T>) {
    for item in items {
        collection.get_or_insert_default().extend([item]);
    }
}

/// Lets a field that is set replace what a weaker layer gave.
pub(super) fn replace<T: Clone>(slot: &mut Option<T>, field: &Option<T>) {
    if field.is_some() {
        slot.clone_from(field);
    }
}

pub(super) fn owned<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> StringMap {
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
