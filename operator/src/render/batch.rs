//! Hands an application's pods to Volcano, YuniKorn or the coscheduling plug-in, as one group.

use std::collections::BTreeMap;

use firesteel_crds::BatchSchedulerOptions;
use firesteel_scheduler::admission::Resources;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::Resource;
use kube::core::DynamicObject;
use serde_json::{Value, json};

use super::names::suffixed;
use super::quantity;
use super::{Draft, Result, Run, dynamic, given, labels, owners};

const VOLCANO_GROUP: &str = "scheduling.k8s.io/group-name";

#[derive(Clone, Copy, PartialEq)]
enum Scheduler {
    Volcano,
    YuniKorn,
    Coscheduling,
    /// Known only by name.
    Other,
}

fn scheduler(run: &Run) -> Option<(Scheduler, &str)> {
    let policy = &run.options.policy;
    let name = given(&run.spec().batch_scheduler).or(given(&policy.default_batch_scheduler))?;
    let scheduler = match name {
        "volcano" => Scheduler::Volcano,
        "yunikorn" => Scheduler::YuniKorn,
        _ if policy.kube_scheduler_names.iter().any(|known| known == name) => Scheduler::Coscheduling,
        _ => Scheduler::Other,
    };
    Some((scheduler, name))
}

/// Whether Kueue or a batch scheduler decides when the application may start.
pub(super) fn admits(driver: &Draft) -> bool {
    let mut labels = [&driver.run.app.metadata.labels, &driver.metadata.labels].into_iter().flatten();
    labels.any(|labels| labels.contains_key("kueue.x-k8s.io/queue-name"))
        || scheduler(driver.run).is_some_and(|(scheduler, _)| scheduler != Scheduler::Other)
        || matches!(driver.spec.scheduler_name.as_deref(), Some("volcano" | "yunikorn"))
}

fn options(run: &Run) -> BatchSchedulerOptions {
    run.spec().batch_scheduler_options.clone().unwrap_or_default()
}

/// The Volcano group that the manifest names, which is then the user's to make.
fn users_group(run: &Run) -> Option<&String> {
    run.spec().driver.pod.annotations.get(VOLCANO_GROUP)
}

fn group_name(run: &Run, scheduler: Scheduler) -> String {
    match scheduler {
        Scheduler::Volcano => format!("spark-{}-pg", run.names.app),
        _ => suffixed(&run.names.app, "pg"),
    }
}

pub(super) fn apply(pod: &mut Draft) -> Result<()> {
    let run = pod.run;
    let Some((scheduler, name)) = scheduler(run) else { return Ok(()) };
    pod.spec.scheduler_name = Some(name.to_owned());
    match scheduler {
        Scheduler::Volcano if users_group(run).is_none() => pod.annotate(VOLCANO_GROUP, group_name(run, scheduler)),
        Scheduler::Coscheduling => pod.label("scheduling.x-k8s.io/pod-group", group_name(run, scheduler)),
        Scheduler::YuniKorn => {
            pod.annotate("yunikorn.apache.org/task-group-name", format!("spark-{}", pod.role));
            if let Some(queue) = given(&options(run).queue) {
                labels::check("spec.batchSchedulerOptions", &labels::map([("queue", queue)]))?;
                pod.label("queue", queue);
            }
        }
        _ => {}
    }
    Ok(())
}

/// Reserves room for the driver and `count` executors. The sizes are taken from the pods, so they cannot disagree.
pub(super) fn group(
    run: &Run,
    driver: &mut Draft,
    executor: &Draft,
    count: u32,
    warnings: &mut Vec<String>,
) -> Option<DynamicObject> {
    let (scheduler, options) = (scheduler(run).map(|(scheduler, _)| scheduler), options(run));
    warnings.extend(idle_options(scheduler, &options));
    let api_version = match scheduler? {
        Scheduler::Volcano if users_group(run).is_none() => "scheduling.volcano.sh/v1beta1",
        Scheduler::Coscheduling => "scheduling.x-k8s.io/v1alpha1",
        Scheduler::YuniKorn => {
            let groups = [Some(task_group(driver, 1)), (count > 0).then(|| task_group(executor, count))];
            driver.annotate("yunikorn.apache.org/task-groups", Value::from_iter(groups.into_iter().flatten()));
            return None;
        }
        _ => return None,
    };

    let mut total = driver.requests();
    total.add(&executor.requests(), count);
    let resources = if options.resources.is_empty() { quantities(total) } else { options.resources };
    let mut spec = json!({"minMember": 1, "minResources": resources});
    if scheduler == Some(Scheduler::Volcano) {
        spec["queue"] = json!(given(&options.queue));
        spec["priorityClassName"] = json!(given(&options.priority_class_name));
    }
    let mut metadata = run.metadata(&group_name(run, scheduler?));
    metadata.owner_references = owners([run.app.controller_owner_ref(&())]);
    Some(dynamic(json!({"apiVersion": api_version, "kind": "PodGroup", "metadata": metadata, "spec": spec})))
}

fn idle_options(scheduler: Option<Scheduler>, options: &BatchSchedulerOptions) -> impl Iterator<Item = String> {
    use Scheduler::{Coscheduling, Other, Volcano, YuniKorn};
    let uses: [(_, _, &[_]); 3] = [
        ("queue", given(&options.queue).is_some(), &[Volcano, YuniKorn, Other]),
        ("priorityClassName", given(&options.priority_class_name).is_some(), &[Volcano, Other]),
        ("resources", !options.resources.is_empty(), &[Volcano, Coscheduling]),
    ];
    // With any other scheduler, or none, it is firesteel's admission that reads them.
    let reader = scheduler.unwrap_or(Other);
    let idle = uses.into_iter().filter(move |(_, is_set, readers)| *is_set && !readers.contains(&reader));
    idle.map(|(name, ..)| format!("spec.batchSchedulerOptions.{name} has no effect with this spec.batchScheduler"))
}

/// Describes the placeholder pods with which YuniKorn holds room for a role.
fn task_group(pod: &Draft, count: u32) -> Value {
    let mut group = json!({
        "name": format!("spark-{}", pod.role),
        "minMember": count,
        "minResource": quantities(pod.requests()),
        "labels": Some(&pod.fields.labels).filter(|labels| !labels.is_empty()),
        "nodeSelector": pod.spec.node_selector,
        "tolerations": pod.spec.tolerations,
        "affinity": pod.spec.affinity,
    });
    super::drop_nulls(&mut group);
    group
}

fn quantities(requests: Resources) -> BTreeMap<String, Quantity> {
    let sizes = requests.iter().filter(|(name, _)| *name != "pods");
    sizes.map(|(name, amount)| (name.to_owned(), quantity::format(amount))).collect()
}
