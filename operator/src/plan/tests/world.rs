//! A cluster of one application, in which a plan's actions take effect at once.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use firesteel_crds::status::{DriverInfo, Run, State};
use firesteel_master::{Demand, ExecutorExited, ExecutorId, Role};
use firesteel_scheduler::admission::Grant;
use jiff::Timestamp;

use crate::{
    plan::{Action, Application, Event, Launched, Observed, Outlook, Plan, Refusal, Rules, Terms, claim, kind, plan},
    pod::{End, Pod, Progress, Verdict},
    render::Gang,
};

pub const GRACE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct World {
    pub app: Application,
    pub seen: Observed,
    pub now: Timestamp,
    /// How the API server answers a creation, if it refuses.
    pub refusing: Option<Outlook>,
    pub states: Vec<State>,
    pub events: Vec<Event>,
    pub exits: Vec<ExecutorExited>,
    pub expired: bool,
    /// Every pod that was ever made, by submission and name.
    pub made: Vec<(String, String)>,
}

impl World {
    pub fn new() -> Self {
        let app = Application { uid: "app".into(), generation: 1, digest: "1".into(), ..Application::default() };
        let rules = Rules { initial_demand: Some(Demand::initial(2)), max_failures: 3, ..Rules::default() };
        Self { app, seen: Observed { rules, max_tracked_executors: 1000, ..Observed::default() }, ..Self::default() }
    }

    /// Makes it an application for firesteel to admit, with one executor in its gang.
    pub fn in_gang(mut self, driver_first: bool) -> Self {
        let gang = Gang { executors: 1, driver_first, ..Gang::default() };
        self.seen.rules.terms = Some(Terms { gang, ..Terms::default() });
        self
    }

    /// Grants so many executors, or sends it to wait in line.
    pub fn grant(&mut self, executors: Option<u32>) {
        let queue = "etl".to_owned();
        self.seen.grant = Some(match executors {
            Some(count) => Grant::Run { queue, pods: [(kind(0, ""), count)].into(), reason: "".into() },
            None => Grant::Wait { queue, place: None, reason: "room".into() },
        });
    }

    pub fn bind(&mut self, name: &str) {
        assert!(!self.pod(name).gated);
        self.pod(name).bound = true;
        self.settle();
    }

    pub fn running() -> Self {
        let mut world = Self::new();
        world.settle();
        world.start_pods();
        world
    }

    pub fn state(&self) -> State {
        self.app.status.application_state.state
    }

    pub fn error(&self) -> &str {
        &self.app.status.application_state.error_message
    }

    pub fn run(&self) -> &Run {
        self.app.status.firesteel.run.as_ref().unwrap()
    }

    pub fn executors(&self) -> Vec<ExecutorId> {
        self.run().executors.iter().map(|executor| executor.id).collect()
    }

    pub fn pod(&mut self, name: &str) -> &mut Pod {
        Arc::make_mut(self.seen.pods.iter_mut().find(|pod| pod.name == name).unwrap())
    }

    pub fn edit(&mut self) {
        self.app.generation += 1;
        self.app.digest = self.app.generation.to_string();
    }

    pub fn suspend(&mut self, suspend: bool) {
        self.app.generation += 1;
        self.app.suspend = suspend;
    }

    pub fn start_pods(&mut self) {
        for pod in self.seen.pods.iter_mut().filter(|pod| !pod.has_ended()).map(Arc::make_mut) {
            (pod.bound, pod.progress) = (true, Progress::Running);
        }
        self.settle();
    }

    pub fn end(&mut self, name: &str, verdict: Verdict) {
        self.pod(name).progress = Progress::Ended(End::new(verdict, "it ended"));
        self.settle();
    }

    pub fn restart_operator(&mut self) {
        (self.seen.created, self.seen.view, self.seen.written) = Default::default();
    }

    /// Lets time pass, planning only when a plan asked for it.
    pub fn wait(&mut self, seconds: u64) {
        let until = self.now + Duration::from_secs(seconds);
        while let Some(wake) = self.settle().filter(|wake| *wake <= until) {
            self.now = wake;
        }
        self.now = until;
        self.finish_deletions();
    }

    fn finish_deletions(&mut self) {
        self.seen.pods.retain(|pod| pod.held || pod.leaving.is_none_or(|deadline| deadline > self.now));
    }

    /// Plans until nothing more happens, and gives the timer.
    pub fn settle(&mut self) -> Option<Timestamp> {
        for _ in 0..1000 {
            let plan = self.plan();
            if plan.status == self.app.status && plan.actions.iter().all(|action| *action == Action::Expire) {
                self.expired |= !plan.actions.is_empty();
                self.exits.extend(plan.exits);
                return plan.wake;
            }
            self.carry_out(plan, usize::MAX);
        }
        panic!("the plans never settle: {:?}", self.plan());
    }

    pub fn plan(&mut self) -> Plan {
        self.finish_deletions();
        self.seen.fresh_id = format!("submission-{}-{}", self.states.len(), self.made.len());
        self.seen.created.forget_recorded(&self.app.status);
        self.seen.claim = claim(&self.app, &self.seen);
        plan(&self.app, &self.seen, self.now)
    }

    /// Stores the status, and takes the first `actions` actions.
    pub fn carry_out(&mut self, plan: Plan, actions: usize) {
        if plan.status != self.app.status {
            self.seen.written = Some(self.now);
        }
        if plan.status.application_state.state != self.state() {
            self.states.push(plan.status.application_state.state);
        }
        let is_new_submission = plan.status.submission_id != self.app.status.submission_id;
        self.app.status = plan.status;
        if is_new_submission || !self.state().is_active() {
            (self.seen.created, self.seen.view) = Default::default();
        }
        self.events.extend(plan.events);
        self.exits.extend(plan.exits);
        for action in plan.actions.into_iter().take(actions) {
            self.take(action);
        }
    }

    fn take(&mut self, action: Action) {
        let now = self.now;
        match (action, self.refusing) {
            (Action::Launch | Action::CreateExecutor(..), Some(outlook)) => {
                let since = self.seen.created.refusal.as_ref().map_or(now, |last| last.since);
                self.seen.created.refusal = Some(Refusal { message: "refused".into(), outlook, since, at: now });
            }
            (Action::Launch, None) => {
                let adopted = self.seen.pods.iter().find(|pod| pod.is_driver()).map(|pod| Pod::clone(pod));
                let driver = adopted.unwrap_or_else(|| self.create("driver".into(), Role::Driver));
                assert_eq!(driver.submission, self.app.status.submission_id, "a second driver was launched");
                let info = DriverInfo { pod_name: driver.name, ..DriverInfo::default() };
                self.seen.created.driver = Some(Launched { uid: driver.uid, info, ..Launched::default() });
                self.seen.created.refusal = None;
            }
            (Action::CreateExecutor(executor, ..), None) => {
                let pod = self.create(format!("exec-{}", executor.id), Role::Executor(executor.id));
                self.seen.created.executors.insert(executor.id, pod);
            }
            (Action::Unblock(pod), _) => self.change(&pod, |pod| (pod.gated, pod.awaits_gang) = (false, false)),
            (Action::Stop(pod), _) => self.change(&pod, |pod| pod.stopping = true),
            (Action::Delete(pod), _) => {
                let is_running = pod.bound && !pod.has_ended();
                self.change(&pod, |pod| pod.leaving = Some(if is_running { now + GRACE } else { now }));
            }
            (Action::Release(pod), _) => self.change(&pod, |pod| pod.held = false),
            (Action::Expire, _) => self.expired = true,
        }
    }

    fn change(&mut self, pod: &Pod, change: impl FnOnce(&mut Pod)) {
        change(Arc::make_mut(self.seen.pods.iter_mut().find(|found| found.uid == pod.uid).unwrap()));
    }

    fn create(&mut self, name: String, role: Role) -> Pod {
        let submission = self.app.status.submission_id.clone();
        self.made.push((submission.clone(), name.clone()));
        self.seen.created.refusal = None;
        let (uid, owner) = (format!("pod-{}", self.made.len()), Some(self.app.uid.clone()));
        let gang = self.seen.rules.terms.as_ref().map(|terms| &terms.gang).filter(|_| role == Role::Driver);
        let pod = Pod {
            gated: gang.is_some_and(|gang| !gang.driver_first),
            awaits_gang: gang.is_some_and(|gang| gang.driver_first),
            name,
            uid,
            owner,
            submission,
            role: Some(role),
            held: role == Role::Driver,
            has_agent: true,
            ..Pod::default()
        };
        self.seen.pods.push(Arc::new(pod.clone()));
        pod
    }

    pub fn reasons(&self) -> BTreeSet<&str> {
        self.events.iter().map(|event| event.reason).collect()
    }
}
