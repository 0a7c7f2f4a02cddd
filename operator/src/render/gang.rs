//! Keeps the user's code from starting until the driver and its minimum of executors all have nodes.
//!
//! The largest pod is bound first, since a small one can take the only node that it fits. That is usually an
//! executor, so the driver has a scheduling gate. A pod that is bound early, and would run something of the user's,
//! is *held*: firesteel's init container waits for an annotation to change.

use std::num::NonZeroU32;

use firesteel_conf::SparkConf;
use firesteel_scheduler::admission::Try;
use k8s_openapi::api::core::v1::{
    DownwardAPIVolumeFile, DownwardAPIVolumeSource, PodSchedulingGate, Volume, VolumeMount,
};

use super::container::pod_field;
use super::draft::append;
use super::{Draft, Error, Result, Run, batch, default, given};

/// Names both the scheduling gate and the annotation.
pub const GANG: &str = "firesteel.dev/gang";
/// The annotation of a pod that is held.
pub const FORMING: &str = "forming";
/// The annotation of one that may go on.
pub const FORMED: &str = "formed";

const EXECUTORS: &str = "spark.firesteel.gang.executors";
const FOLDER: &str = "/var/run/firesteel-gang";

/// What an application asks of admission.
#[derive(Clone, Debug, Default)]
pub struct Gang {
    /// The executors that it does not start without.
    pub executors: u32,
    /// They are created only once the driver has a node.
    pub driver_first: bool,
    /// The queue that it names.
    pub queue: Option<String>,
    /// The class that orders it there.
    pub priority_class: Option<String>,
    /// Which try at which Airflow task it is.
    pub attempt: Option<Try>,
}

/// Gives none where another scheduler does the admitting.
pub(super) fn form(run: &Run, driver: &mut Draft, executor: &Draft) -> Result<Option<Gang>> {
    let executors = minimum(&run.conf)?;
    if batch::admits(driver) {
        return Ok(None);
    }
    let (own, executors_size) = (driver.requests(), executor.requests());
    let is_larger = own.covers(&executors_size) && own != executors_size;
    // Kubernetes allows no gate on a pod that names its node.
    let driver_first = is_larger || driver.spec.node_name.is_some();
    match (executors, driver_first) {
        (0, _) => {}
        (_, true) => hold(driver),
        (_, false) => append(&mut driver.spec.scheduling_gates, [PodSchedulingGate { name: GANG.to_owned() }]),
    }
    let options = run.spec().batch_scheduler_options.clone().unwrap_or_default();
    Ok(Some(Gang {
        executors,
        driver_first,
        queue: given(&options.queue).map(str::to_owned),
        priority_class: given(&options.priority_class_name).or(given(&driver.spec.priority_class_name)).map(Into::into),
        attempt: airflow_try(driver),
    }))
}

/// Spark itself starts only when the driver calls, so an executor is held only for the user's other containers.
pub(super) fn join(executor: &mut Draft) {
    if executor.other_containers().count() > 1 {
        hold(executor);
    }
}

fn minimum(conf: &SparkConf) -> Result<u32> {
    let (least, most, limited_by) = if conf.dynamic_allocation()? {
        let key = "spark.dynamicAllocation.maxExecutors";
        (conf.number("spark.dynamicAllocation.minExecutors")?, conf.number(key)?, key)
    } else {
        (None, conf.number("spark.executor.instances")?.or(Some(2)), "spark.executor.instances")
    };
    let (most, limited_by) =
        (most.unwrap_or(u32::MAX), limited_by).min((conf.executors_within_cap()?, "spark.cores.max"));
    match conf.number::<NonZeroU32>(EXECUTORS)?.map(u32::from) {
        Some(stated) if stated > most => {
            Err(Error::must_be(EXECUTORS, &stated.to_string(), &format!("at most {most}, as {limited_by} allows")))
        }
        stated => Ok(stated.or(least).unwrap_or(0).max(1).min(most)),
    }
}

fn hold(pod: &mut Draft) {
    let name = "firesteel-gang".to_owned();
    pod.annotate(GANG, FORMING);
    let field_ref = pod_field(&format!("metadata.annotations['{GANG}']")).field_ref;
    let items = Some(vec![DownwardAPIVolumeFile { path: "state".to_owned(), field_ref, ..default() }]);
    let downward_api = Some(DownwardAPIVolumeSource { items, default_mode: None });
    pod.volume(Volume { name: name.clone(), downward_api, ..default() });
    let installer = &mut pod.spec.init_containers.get_or_insert_default()[0];
    append(&mut installer.volume_mounts, [VolumeMount { name, mount_path: FOLDER.to_owned(), ..default() }]);
    append(&mut installer.command, [format!("--wait-for={FOLDER}/state")]);
}

/// Airflow's operator leaves an application behind if it times out before there is a driver, and then tries again.
fn airflow_try(driver: &Draft) -> Option<Try> {
    let label = |key| driver.metadata.labels.as_ref()?.get(key).map(String::as_str);
    let task = [label("dag_id")?, label("task_id")?, label("run_id")?, label("map_index").unwrap_or_default()];
    Some(Try { task: task.join("/"), number: label("try_number")?.parse().ok()? })
}
