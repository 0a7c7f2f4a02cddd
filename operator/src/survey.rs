//! Watches what admission must know of the cluster: nodes, queues, quotas, limit ranges and priority classes.

use std::{collections::BTreeMap, fmt::Debug, mem, pin::pin};

use firesteel_crds::{QueueStatus, SparkQueue};
use firesteel_scheduler::admission::{Nodes, Queue, Quota, Resources, Selector};
use futures::{FutureExt, StreamExt, future};
use k8s_openapi::{
    api::{
        core::v1::{LimitRange, Node, ResourceQuota},
        scheduling::v1::PriorityClass,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    runtime::watcher::{Config, Event},
};
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use crate::{
    admissions::{Admissions, Desk},
    render::quantity,
    size::{Defaults, TERMINATING, amounts, priority_trait},
    watch::{Scope, api_in, events},
};

/// The second future keeps `admissions` up to date. The first ends once it has listed every kind.
pub fn survey<'a>(
    admissions: &'a Admissions,
    client: &Client,
    scopes: &[Scope],
) -> (impl Future<Output = ()> + use<>, impl Future<Output = ()> + use<'a>) {
    let (unlisted, mut listed) = mpsc::channel::<!>(1);
    let to = (admissions, &unlisted);
    let mut watches = vec![
        follow(to, Api::all(client.clone()), offer, |desk, _, offers| {
            let mut nodes = Nodes::default();
            for offer in offers.values() {
                nodes.total.add(offer, 1);
                nodes.largest.raise_to(offer);
            }
            desk.admission.set_nodes(nodes);
        })
        .boxed(),
        follow(to, Api::all(client.clone()), queue, |desk, _, queues| {
            desk.admission.set_queues(queues.iter().map(|(name, (queue, _))| (name.clone(), queue.clone())).collect());
            desk.queue_statuses = queues.iter().map(|(name, (_, status))| (name.clone(), status.clone())).collect();
        })
        .boxed(),
        follow(to, Api::all(client.clone()), priority, |desk, _, classes| desk.priorities = classes.clone()).boxed(),
    ];
    for scope in scopes {
        let quotas = follow(to, api_in(client, scope), quota, |desk, namespace, quotas| {
            desk.admission.set_quotas(namespace, quotas.values().cloned().collect());
        });
        let ranges = follow(to, api_in(client, scope), defaults, |desk, namespace, ranges| {
            // Which of two ranges Kubernetes applies is undefined, so the larger is assumed.
            let mut merged = Defaults::default();
            for range in ranges.values() {
                merged.requests.raise_to(&range.requests);
                merged.limits.raise_to(&range.limits);
            }
            desk.defaults.insert(namespace.to_owned(), merged);
            desk.defaults.retain(|_, defaults| *defaults != Defaults::default());
        });
        watches.extend([quotas.boxed(), ranges.boxed()]);
    }
    (async move { _ = listed.recv().await }, future::join_all(watches).map(drop))
}

/// Keeps the gist of each object of one kind, and notes all those of a namespace whenever one changes.
fn follow<'a, K, Gist: PartialEq>(
    (admissions, unlisted): (&'a Admissions, &mpsc::Sender<!>),
    api: Api<K>,
    gist: fn(&K) -> Option<Gist>,
    note: fn(&mut Desk, &str, &BTreeMap<String, Gist>),
) -> impl Future<Output = ()> + use<'a, K, Gist>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    type ByNamespace<Gist> = BTreeMap<String, BTreeMap<String, Gist>>;
    let mut unlisted = Some(unlisted.clone());
    async move {
        let (mut known, mut listed) = (ByNamespace::new(), ByNamespace::new());
        let mut events = pin!(events(api, Config::default()));
        while let Some(event) = events.next().await {
            let (object, new) = match &event {
                Event::Init => {
                    listed = known.keys().map(|namespace| (namespace.clone(), BTreeMap::new())).collect();
                    continue;
                }
                Event::InitApply(object) => {
                    let gists = listed.entry(object.namespace().unwrap_or_default()).or_default();
                    gists.extend(gist(object).map(|gist| (object.name_any(), gist)));
                    continue;
                }
                Event::InitDone => {
                    known = mem::take(&mut listed);
                    admissions.revise(|desk| known.iter().for_each(|(namespace, gists)| note(desk, namespace, gists)));
                    drop(unlisted.take());
                    continue;
                }
                Event::Apply(object) => (object, gist(object)),
                Event::Delete(object) => (object, None),
            };
            let (namespace, name) = (object.namespace().unwrap_or_default(), object.name_any());
            let mut gists = known.remove(&namespace).unwrap_or_default();
            let is_news = gists.remove(&name) != new;
            gists.extend(new.map(|gist| (name, gist)));
            if is_news {
                admissions.revise(|desk| note(desk, &namespace, &gists));
            }
            known.extend((!gists.is_empty()).then_some((namespace, gists)));
        }
    }
}

/// What a node offers to pods, if it takes any.
fn offer(node: &Node) -> Option<Resources> {
    let (spec, status) = (node.spec.clone().unwrap_or_default(), node.status.as_ref()?);
    let is_down = status.conditions.iter().flatten().any(|found| found.type_ == "Ready" && found.status != "True");
    let is_reserved = spec.taints.iter().flatten().any(|taint| taint.key == "node-role.kubernetes.io/control-plane");
    (!is_down && !is_reserved && spec.unschedulable != Some(true)).then(|| amounts(&status.allocatable))
}

fn queue(SparkQueue { spec, status, .. }: &SparkQueue) -> Option<(Queue, Option<QueueStatus>)> {
    let amounts = |stated: &BTreeMap<String, IntOrString>| {
        let amount = |stated: &IntOrString| match stated {
            IntOrString::Int(number) => quantity::parse(&number.to_string()),
            IntOrString::String(text) => quantity::parse(text),
        };
        stated.iter().filter_map(|(name, stated)| Some((name, amount(stated)?))).collect()
    };
    let queue = Queue {
        namespaces: spec.namespaces.clone(),
        weight: spec.weight.map_or(1, i32::unsigned_abs),
        guaranteed: amounts(&spec.guaranteed),
        max: amounts(&spec.max),
        max_applications: spec.max_applications.and_then(|most| most.try_into().ok()),
    };
    Some((queue, status.clone()))
}

fn priority(class: &PriorityClass) -> Option<i32> {
    Some(class.value)
}

fn quota(quota: &ResourceQuota) -> Option<Quota> {
    let spec = quota.spec.as_ref()?;
    let scopes = spec.scopes.iter().flatten().map(|scope| selector(scope, "Exists", &[]));
    let expressions = spec.scope_selector.iter().flat_map(|selector| selector.match_expressions.iter().flatten());
    let expressions =
        expressions.map(|e| selector(&e.scope_name, &e.operator, e.values.as_deref().unwrap_or_default()));
    Some(Quota {
        name: quota.name_any(),
        hard: amounts(&spec.hard),
        used: quota.status.as_ref().map(|status| amounts(&status.used)).unwrap_or_default(),
        selectors: scopes.chain(expressions).collect(),
    })
}

fn selector(scope: &str, operator: &str, values: &[String]) -> Selector {
    let any_of = match (scope, operator) {
        ("NotTerminating", _) => vec![TERMINATING.to_owned()],
        ("PriorityClass", "In" | "NotIn") => values.iter().map(|class| priority_trait(class)).collect(),
        _ => vec![scope.to_owned()],
    };
    Selector { any_of, present: !scope.starts_with("Not") && matches!(operator, "In" | "Exists") }
}

fn defaults(range: &LimitRange) -> Option<Defaults> {
    let item = range.spec.as_ref()?.limits.iter().find(|item| item.type_ == "Container")?;
    Some(Defaults { requests: amounts(&item.default_request), limits: amounts(&item.default) })
}
