//! What the controller needs to know of a pod: a few hundred bytes in place of the whole object.

use std::sync::Arc;

use firesteel_crds::SparkApplication;
use firesteel_master::Role;
use firesteel_scheduler::admission::Size;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{self as core, Container, ContainerStateTerminated, ContainerStatus, PodStatus};
use kube::{Resource, ResourceExt};

use crate::{
    render::{
        gang::{FORMING, GANG},
        labels,
    },
    size::size_of,
};

/// Holds a driver's pod until its result is in the application's status.
pub const FINALIZER: &str = "firesteel.dev/result";

/// A pod that carries an application's labels. Anyone can set those, so they prove nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub version: String,
    /// The uid of the application that owns it.
    pub owner: Option<String>,
    pub submission: String,
    pub role: Option<Role>,
    /// It has the init container that brings the agent.
    pub has_agent: bool,
    /// It carries [`FINALIZER`].
    pub held: bool,
    /// It has a node.
    pub bound: bool,
    /// Our scheduling gate keeps it from one.
    pub gated: bool,
    /// It starts nothing until it is told that its gang is bound.
    pub awaits_gang: bool,
    /// kube-scheduler's words, if it has found no node for it.
    pub unschedulable: Option<String>,
    pub size: Arc<Size>,
    /// Its kubelet has been told to stop it and keep it.
    pub stopping: bool,
    /// It has been deleted, and this is when its grace runs out.
    pub leaving: Option<Timestamp>,
    pub progress: Progress,
}

/// How far the Spark container has come. Sidecars do not count.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Waiting {
        reason: Option<String>,
        /// Since when its node has failed to start it. Waiting for a node, or for init containers, is not that.
        stuck_since: Option<Timestamp>,
    },
    Running,
    Ended(End),
}

impl Default for Progress {
    fn default() -> Self {
        Self::Waiting { reason: None, stuck_since: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub verdict: Verdict,
    pub code: i32,
    pub message: String,
    pub at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Succeeded,
    Failed,
    /// Deleted, preempted or evicted through no fault of its own.
    Disrupted,
}

impl End {
    /// An end for which there is no exit code.
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { verdict, code: -1, message: message.into(), at: None }
    }
}

impl Pod {
    pub fn is_driver(&self) -> bool {
        self.role == Some(Role::Driver)
    }

    /// Whether it is an executor that Spark's own Kubernetes backend made.
    pub fn is_sparks_executor(&self) -> bool {
        matches!(self.role, Some(Role::Executor(_))) && !self.has_agent
    }

    /// Whether anything of the user's can have run in it.
    pub fn may_have_started(&self) -> bool {
        self.bound && !self.awaits_gang
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.progress, Progress::Ended(_))
    }
}

impl From<&core::Pod> for Pod {
    fn from(pod: &core::Pod) -> Self {
        let label = |key| pod.labels().get(key).map_or("", String::as_str);
        let role_name = match label(labels::ROLE) {
            labels::CONNECT_SERVER => "driver",
            other => other,
        };
        let role = match role_name {
            "driver" => Some(Role::Driver),
            "executor" => label(labels::EXECUTOR_ID).parse().ok().map(Role::Executor),
            _ => None,
        };
        let owner = pod.owner_references().iter().find(|owner| owner.kind == SparkApplication::kind(&()));
        let spec = pod.spec.as_ref();
        let reading = pod.status.as_ref().map(|status| Reading { pod, status, role: role_name });
        Self {
            name: pod.name_any(),
            uid: pod.uid().unwrap_or_default(),
            version: pod.resource_version().unwrap_or_default(),
            owner: owner.map(|owner| owner.uid.clone()),
            submission: label(labels::SUBMISSION_ID).to_owned(),
            role,
            has_agent: spec
                .iter()
                .flat_map(|spec| spec.init_containers.iter().flatten())
                .any(|init| init.name == "firesteel"),
            held: pod.finalizers().iter().any(|finalizer| finalizer == FINALIZER),
            bound: spec.is_some_and(|spec| spec.node_name.is_some()),
            gated: spec.iter().flat_map(|spec| spec.scheduling_gates.iter().flatten()).any(|gate| gate.name == GANG),
            awaits_gang: pod.annotations().get(GANG).is_some_and(|state| state == FORMING),
            unschedulable: reading.as_ref().and_then(Reading::unschedulable),
            size: spec.map(|spec| size_of(spec, &Default::default())).unwrap_or_default().into(),
            stopping: spec.is_some_and(|spec| spec.active_deadline_seconds == Some(1)),
            leaving: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            progress: reading.as_ref().map(Reading::progress).unwrap_or_default(),
        }
    }
}

struct Reading<'a> {
    pod: &'a core::Pod,
    status: &'a PodStatus,
    role: &'a str,
}

impl Reading<'_> {
    fn progress(&self) -> Progress {
        let state = self.spark_status().and_then(|spark| spark.state.as_ref());
        let exit = self.spark_status().and_then(exit_of);
        match (self.status.phase.as_deref(), state) {
            (phase, _) if exit.is_some() || matches!(phase, Some("Succeeded" | "Failed")) => {
                Progress::Ended(self.end(exit))
            }
            (_, Some(state)) if state.running.is_some() => Progress::Running,
            (Some("Running"), None) => Progress::Running,
            _ => self.wait(),
        }
    }

    fn spark_container(&self) -> Option<&Container> {
        let containers = &self.pod.spec.as_ref()?.containers;
        let name = format!("spark-kubernetes-{}", self.role);
        containers.iter().find(|container| container.name == name).or(containers.first())
    }

    fn spark_status(&self) -> Option<&ContainerStatus> {
        let name = &self.spark_container()?.name;
        self.status.container_statuses.iter().flatten().find(|status| status.name == *name)
    }

    fn init_statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().flatten()
    }

    fn condition(&self, type_: &str, status: &str) -> Option<&core::PodCondition> {
        self.status.conditions.iter().flatten().find(|found| found.type_ == type_ && found.status == status)
    }

    fn unschedulable(&self) -> Option<String> {
        let verdict = self.condition("PodScheduled", "False")?;
        verdict.message.clone().filter(|_| verdict.reason.as_deref() == Some("Unschedulable"))
    }

    fn wait(&self) -> Progress {
        let hindrance = self.init_statuses().chain(self.spark_status()).find_map(|container| {
            let waiting = container.state.as_ref()?.waiting.as_ref()?;
            let routine = matches!(waiting.reason.as_deref(), None | Some("ContainerCreating" | "PodInitializing"));
            (!routine).then(|| explained(&waiting.reason, &waiting.message))
        });
        let initializing = self.init_statuses().any(|init| init.state.as_ref().is_some_and(|s| s.running.is_some()));
        let steps = self.init_statuses().filter_map(|init| exit_of(init)?.finished_at.as_ref());
        let last_step = steps.chain(&self.status.start_time).map(|time| time.0).max();
        // Our own gate is routine. The verdict on it lasts until kube-scheduler's next, so it is told by the pod's gates.
        let gates = self.pod.spec.iter().flat_map(|spec| spec.scheduling_gates.iter().flatten());
        let has_other_gate = gates.into_iter().any(|gate| gate.name != GANG);
        let is_news = |why: &&core::PodCondition| has_other_gate || why.reason.as_deref() != Some("SchedulingGated");
        let unplaced =
            || self.condition("PodScheduled", "False").filter(is_news).map(|why| explained(&why.reason, &why.message));
        Progress::Waiting {
            stuck_since: last_step.filter(|_| hindrance.is_some() || !initializing),
            reason: hindrance.or_else(unplaced),
        }
    }

    fn end(&self, exit: Option<&ContainerStateTerminated>) -> End {
        let role = self.role;
        let at = exit.and_then(|exit| exit.finished_at.as_ref()).map(|time| time.0);
        let code = exit.map_or(-1, |exit| exit.exit_code);
        let (verdict, message) = if let Some(why) = self.disruption(at) {
            (Verdict::Disrupted, format!("{role} pod {why}"))
        } else if let Some(reason) = &self.status.reason {
            // Without a disruption, these two mean that the pod broke its own limits. Other reasons are the node's.
            let own_fault = matches!(reason.as_str(), "Evicted" | "DeadlineExceeded");
            let message = format!("{role} pod was stopped: {}", explained(&self.status.reason, &self.status.message));
            (if own_fault { Verdict::Failed } else { Verdict::Disrupted }, message)
        } else if code == 0 || self.status.phase.as_deref() == Some("Succeeded") {
            (Verdict::Succeeded, format!("{role} exited with code 0"))
        } else if let Some(exit) = exit {
            (Verdict::Failed, self.failure(&format!("{role} container"), exit))
        } else {
            // Sidecars are killed once an init container has failed, so the first to end is the cause.
            let exits = self.init_statuses().filter_map(|init| Some((&init.name, exit_of(init)?)));
            let first = exits.filter(|(_, exit)| exit.exit_code != 0).min_by_key(|(_, exit)| &exit.finished_at);
            let cause = first.map(|(name, exit)| self.failure(&format!("{role} init container {name}"), exit));
            (Verdict::Failed, cause.unwrap_or_else(|| format!("{role} pod failed before Spark started")))
        };
        End { verdict, code, message, at }
    }

    /// What Kubernetes did to the pod before its Spark container finished.
    fn disruption(&self, finished: Option<Timestamp>) -> Option<String> {
        let in_time = |moment: Timestamp| finished.is_none_or(|finished| moment <= finished);
        let target = self.condition("DisruptionTarget", "True");
        if let Some(why) = target.filter(|why| why.last_transition_time.as_ref().is_none_or(|time| in_time(time.0))) {
            return Some(format!("was disrupted: {}", explained(&why.reason, &why.message)));
        }
        // Times are in whole seconds. A pod that has ended is given no grace, which settles a tie in its favour.
        let grace = self.pod.metadata.deletion_grace_period_seconds.unwrap_or(0);
        let lead = SignedDuration::from_secs(if grace == 0 { -1 } else { grace });
        let deleted = self.pod.metadata.deletion_timestamp.as_ref()?.0.checked_sub(lead).ok()?;
        in_time(deleted).then(|| "was deleted".to_owned())
    }

    fn failure(&self, container: &str, exit: &ContainerStateTerminated) -> String {
        let reason = exit.reason.as_deref().unwrap_or("Error");
        let limit = || self.spark_container()?.resources.as_ref()?.limits.as_ref()?.get("memory");
        let cause = match limit().filter(|_| reason == "OOMKilled") {
            Some(limit) => {
                format!("It passed its memory limit of {}; raise spark.{}.memoryOverhead", limit.0, self.role)
            }
            None => exit.message.as_deref().unwrap_or_default().trim().to_owned(),
        };
        let stop = if cause.is_empty() { "" } else { ". " };
        format!("{container} failed with ExitCode: {}, Reason: {reason}{stop}{cause}", exit.exit_code)
    }
}

/// The kubelet makes up an exit for a container that it never ran, or has lost track of.
fn exit_of(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    let exit = container.state.as_ref()?.terminated.as_ref()?;
    (exit.reason.as_deref() != Some("ContainerStatusUnknown")).then_some(exit)
}

/// Kubernetes' reason and message as one phrase.
pub fn explained(reason: &Option<String>, message: &Option<String>) -> String {
    [reason, message].into_iter().flatten().map(|text| text.trim()).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn at(second: u32) -> String {
        format!("2030-01-01T00:00:{second:02}Z")
    }

    fn exit(name: &str, code: i32, reason: &str, second: u32) -> Value {
        json!({"name": name, "state": {"terminated": {"exitCode": code, "reason": reason, "finishedAt": at(second)}}})
    }

    fn progress(mut metadata: Value, status: Value) -> Progress {
        metadata["labels"] = json!({labels::ROLE: "driver"});
        let spark = json!({"name": "spark-kubernetes-driver", "resources": {"limits": {"memory": "896Mi"}}});
        let pod = json!({"metadata": metadata, "spec": {"containers": [{"name": "proxy"}, spark]}, "status": status});
        Pod::from(&serde_json::from_value::<core::Pod>(pod).unwrap()).progress
    }

    fn end(metadata: Value, status: Value) -> (Verdict, String) {
        match progress(metadata, status) {
            Progress::Ended(end) => (end.verdict, end.message),
            other => panic!("{other:?}"),
        }
    }

    fn spark_exit(code: i32, reason: &str) -> Value {
        json!({"containerStatuses": [exit("proxy", 1, "Error", 5), exit("spark-kubernetes-driver", code, reason, 10)]})
    }

    #[test]
    fn an_exit_counts_only_if_it_came_before_the_deletion() {
        for (deadline, grace, verdict) in [
            (41, 30, Verdict::Succeeded),
            (40, 30, Verdict::Disrupted),
            (35, 30, Verdict::Disrupted),
            (10, 0, Verdict::Succeeded),
            (9, 0, Verdict::Disrupted),
        ] {
            let deleted = json!({"deletionTimestamp": at(deadline), "deletionGracePeriodSeconds": grace});
            assert_eq!(end(deleted, spark_exit(0, "Completed")).0, verdict, "{deadline} {grace}");
        }
    }

    #[test]
    fn an_eviction_is_the_pods_fault_only_when_it_broke_its_own_limit() {
        let mut status = spark_exit(137, "Error");
        status["reason"] = "Evicted".into();
        assert_eq!(end(json!({}), status.clone()).0, Verdict::Failed);
        status["conditions"] = json!([{"type": "DisruptionTarget", "status": "True", "reason": "NodePressure"}]);
        assert_eq!(end(json!({}), status), (Verdict::Disrupted, "driver pod was disrupted: NodePressure".into()));
    }

    #[test]
    fn running_out_of_memory_names_the_limit_and_the_setting() {
        let (_, message) = end(json!({}), spark_exit(137, "OOMKilled"));
        assert!(message.ends_with("limit of 896Mi; raise spark.driver.memoryOverhead"), "{message}");
    }

    #[test]
    fn a_failed_init_container_is_named_and_not_the_sidecar_killed_after_it() {
        let mut status = spark_exit(137, "ContainerStatusUnknown");
        status["phase"] = "Failed".into();
        status["initContainerStatuses"] = json!([exit("logs", 143, "Error", 9), exit("fetch", 2, "Error", 8)]);
        assert_eq!(end(json!({}), status).1, "driver init container fetch failed with ExitCode: 2, Reason: Error");
    }

    #[test]
    fn time_in_init_containers_is_not_time_stuck() {
        let stuck_since = |init| match progress(json!({}), json!({"startTime": at(1), "initContainerStatuses": [init]}))
        {
            Progress::Waiting { stuck_since, .. } => stuck_since.map(|time| time.to_string()),
            other => panic!("{other:?}"),
        };
        assert_eq!(stuck_since(json!({"name": "fetch", "state": {"running": {}}})), None);
        assert_eq!(stuck_since(exit("fetch", 0, "Completed", 50)), Some(at(50)));
    }
}
