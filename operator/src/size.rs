//! What a pod takes of a node and of a quota, by Kubernetes' rules.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use firesteel_scheduler::admission::{Resources, Size};
use k8s_openapi::{
    api::core::v1::{Container, PodSpec, ResourceRequirements},
    apimachinery::pkg::api::resource::Quantity,
};
use serde_json::json;

use crate::render::quantity;

/// The trait of a pod that has a deadline, and of one that has a priority class, as quotas' scopes name them.
pub const TERMINATING: &str = "Terminating";
pub const PRIORITY_CLASS: &str = "PriorityClass";

/// What a namespace's LimitRanges give a container that states nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Defaults {
    pub requests: Resources,
    pub limits: Resources,
}

pub fn amounts(quantities: &Option<BTreeMap<String, Quantity>>) -> Resources {
    quantities.iter().flatten().filter_map(|(name, amount)| Some((name, quantity::parse(&amount.0)?))).collect()
}

pub fn priority_trait(class: &str) -> String {
    format!("{PRIORITY_CLASS}={class}")
}

pub fn size_of(pod: &PodSpec, defaults: &Defaults) -> Size {
    let total = |part: fn(&Option<ResourceRequirements>) -> Resources, defaults: &Resources| {
        let of = |container: &Container| defaults.iter().chain(part(&container.resources).iter()).collect();
        let mut total: Resources = peak(pod, of).iter().chain(part(&pod.resources).iter()).collect();
        total.add(&amounts(&pod.overhead), 1);
        total
    };
    let class = pod.priority_class_name.iter().filter(|class| !class.is_empty());
    let classes = class.flat_map(|class| [PRIORITY_CLASS.to_owned(), priority_trait(class)]);
    // Kubernetes adds tolerations of its own, which must not tell a stored pod from a rendered one.
    let tolerations = pod.tolerations.iter().flatten().filter(|toleration| toleration.toleration_seconds.is_none());
    let mut placement = DefaultHasher::new();
    json!([pod.node_selector, pod.affinity, Vec::from_iter(tolerations)]).hash(&mut placement);
    Size {
        requests: total(requests, &defaults.requests).iter().chain([("pods", 1000)]).collect(),
        limits: total(limits, &defaults.limits),
        traits: classes.chain(pod.active_deadline_seconds.map(|_| TERMINATING.to_owned())).collect(),
        placement: placement.finish(),
    }
}

/// The containers that run together, or an init container if that needs more.
fn peak(pod: &PodSpec, amounts_of: impl Fn(&Container) -> Resources) -> Resources {
    let (mut running, mut peak) = (Resources::default(), Resources::default());
    let init_containers = pod.init_containers.iter().flatten().map(|init| (init, init.restart_policy.is_some()));
    for (container, keeps_running) in init_containers.chain(pod.containers.iter().map(|container| (container, true))) {
        let mut together = amounts_of(container);
        together.add(&running, 1);
        peak.raise_to(&together);
        if keeps_running {
            running = together;
        }
    }
    peak
}

fn limits(stated: &Option<ResourceRequirements>) -> Resources {
    stated.as_ref().map(|stated| amounts(&stated.limits)).unwrap_or_default()
}

/// A limit stands in for a missing request.
fn requests(stated: &Option<ResourceRequirements>) -> Resources {
    let requests = stated.as_ref().map(|stated| amounts(&stated.requests)).unwrap_or_default();
    limits(stated).iter().chain(requests.iter()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sidecars_add_up_and_defaults_fill_only_what_is_unstated() {
        let pod = json!({
            "initContainers": [
                {"name": "fetch", "resources": {"limits": {"cpu": "3"}}},
                {"name": "proxy", "restartPolicy": "Always"},
            ],
            "containers": [{"name": "spark", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}],
            "overhead": {"memory": "10Mi"},
        });
        let defaults = Defaults {
            requests: [("cpu", 100), ("memory", 64 * quantity::MIB)].into_iter().collect(),
            limits: [("cpu", 2000)].into_iter().collect(),
        };
        let size = size_of(&serde_json::from_value(pod).unwrap(), &defaults);
        assert_eq!(size.requests.to_string(), "cpu=3,memory=1098Mi,pods=1");
        assert_eq!(size.limits.get("cpu"), 4000);
    }
}
