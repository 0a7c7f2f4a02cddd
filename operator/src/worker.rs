//! One application's loop: observe, plan, write the status, act, and sleep until something changes.

use std::{collections::BTreeMap, future, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use firesteel_crds::status::SparkApplicationStatus;
use firesteel_master::{Master, View};
use firesteel_scheduler::admission::{Grant, Size, Stage};
use futures::{FutureExt, future::join};
use jiff::Timestamp;
use kube::{Client, Resource, ResourceExt, api::DynamicObject};
use ring::rand::{self, SystemRandom};
use tokio::{
    sync::{Semaphore, watch},
    time,
};

use crate::{
    admissions::{Admissions, Awaited, Ticket},
    blueprint::Blueprint,
    cluster::{Cluster, Obstacle, Setback},
    metrics::{Load, Metrics, seconds_between},
    plan::{self, Action, Application, Created, Event, Observed, Outlook, Refusal, Rules},
    pod::Pod,
    render::Options,
    territory::{Stance, Territory},
    watch::{Key, Pods},
};

/// A call that hangs must not keep a turn for ever.
const PATIENCE: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(30);

/// What all workers share.
pub struct Context {
    pub client: Client,
    pub territory: Territory,
    pub master: Master,
    pub admissions: Admissions,
    pub metrics: Metrics,
    pub options: Options,
    pub max_tracked_executors: usize,
    /// Bounds the reconciles under way, and with them the load on the API server.
    pub turns: Semaphore,
}

impl Context {
    /// Runs one reconcile, once its turn has come.
    pub async fn in_turn<T>(&self, reconcile: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let _turn = self.turns.acquire().await;
        let reconcile = AssertUnwindSafe(reconcile).catch_unwind();
        time::timeout(PATIENCE, reconcile).await.map_err(|_| Error::TimedOut)?.map_err(|_| Error::Panicked)?
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("the API server dropped our part of the status; install firesteel's SparkApplication definition again")]
    Pruned,
    #[error("the API server gave no answer in time")]
    TimedOut,
    #[error("the reconcile panicked")]
    Panicked,
}

enum Next {
    Now,
    /// At a change, or at this time.
    Later(Option<Timestamp>),
    /// Neither the application nor any pod is left.
    Never,
}

pub struct Worker {
    context: Arc<Context>,
    cluster: Cluster,
    session: Option<Box<Session>>,
    /// The master's key for a run that is over, while its driver winds down.
    ending: Option<String>,
    ticket: Option<Ticket>,
    /// Admission waits for the claim of an application that was there before this process.
    awaited: Option<Awaited>,
    load: Load,
    written: Option<Timestamp>,
}

/// What is held in memory for a run under way. All of it can be rebuilt.
struct Session {
    key: String,
    application: firesteel_master::Application,
    view: watch::Receiver<View>,
    /// Dropped while the run waits in line, and drawn again when it is admitted.
    blueprint: Option<Result<Box<Blueprint>, Obstacle>>,
    rules: Rules,
    sizes: BTreeMap<String, Arc<Size>>,
    created: Created,
}

impl Worker {
    pub fn new(context: Arc<Context>, key: Key, awaited: Option<Awaited>) -> Self {
        let cluster = Cluster { client: context.client.clone(), key };
        Self {
            context,
            cluster,
            session: None,
            ending: None,
            ticket: None,
            awaited,
            load: Load::default(),
            written: None,
        }
    }

    pub async fn run_until_nothing_is_left(&mut self, pods: &mut watch::Receiver<Pods>) {
        let mut retry = FIRST_RETRY;
        loop {
            let outcome = self.take_turn(pods).await;
            self.awaited.take_if(|_| outcome.is_ok());
            let wait = match outcome {
                Ok(Next::Never) => return,
                Ok(Next::Now) => continue,
                Ok(Next::Later(wake)) => {
                    retry = FIRST_RETRY;
                    wake.map_or(Duration::MAX, until)
                }
                Err(error) => {
                    tracing::warn!(application = %self.cluster.key, "trying again in {retry:?}: {error}");
                    self.context.metrics.errors.inc();
                    let wait = retry;
                    retry = LAST_RETRY.min(retry * 2);
                    wait
                }
            };
            let news = async {
                match &mut self.session {
                    Some(session) if session.view.has_changed().is_ok() => drop(session.view.changed().await),
                    _ => future::pending().await,
                }
            };
            let grant = async {
                match &mut self.ticket {
                    Some(ticket) => ticket.changed().await,
                    None => future::pending().await,
                }
            };
            tokio::select! {
                () = grant => {}
                _ = pods.changed() => {}
                () = news => {}
                () = time::sleep(wait) => {}
            }
        }
    }

    async fn take_turn(&mut self, pods: &mut watch::Receiver<Pods>) -> Result<Next, Error> {
        let context = self.context.clone();
        let reconcile = async {
            let pods = pods.borrow_and_update().clone();
            // Boxed, so that an application at rest costs little memory.
            Box::pin(self.reconcile(pods)).await
        };
        context.in_turn(reconcile).await
    }

    async fn reconcile(&mut self, pods: Pods) -> Result<Next, Error> {
        let stance = self.context.territory.stance(&self.cluster.key.namespace).await?;
        let object = match self.cluster.application().await? {
            Some(object) if object.metadata.deletion_timestamp.is_none() => object,
            deleted => {
                let orphans = deleted.iter().flat_map(ResourceExt::finalizers).any(|finalizer| finalizer == "orphan");
                let is_gone = deleted.is_none() && pods.is_empty();
                let next = self.let_go(pods, orphans || stance == Stance::Yield).await?;
                return Ok(if is_gone { Next::Never } else { next });
            }
        };
        let app = match Application::read(&object) {
            Ok(app) => app,
            Err(error) => {
                let message = format!("the status cannot be read, so the application is left as it is: {error}");
                let event = Event { warning: true, reason: "SparkApplicationUnreadable", message };
                self.cluster.publish(&object, &[event]).await;
                return Ok(Next::Later(None));
            }
        };
        let is_our_run = app.status.firesteel.run.is_some() && !app.status.application_state.state.is_final();
        if stance == Stance::Yield && !is_our_run {
            return self.let_go(pods, true).await;
        }
        let seen = Observed { draining: stance != Stance::Serve, ..self.observe(&object, &app, pods).await? };
        let plan = plan::plan(&app, &seen, Timestamp::now());

        let changed = plan.status != app.status;
        if changed && !self.store(&object, &app.status, &plan.status).await? {
            return Ok(Next::Now);
        }
        if let Some(session) = &self.session {
            plan.exits.into_iter().for_each(|exit| session.application.executor_exited(exit));
            plan.reclaims.into_iter().for_each(|executor| session.application.reclaim(executor));
        }
        let cluster = self.cluster.clone();
        let (created, ()) = join(self.act(&object, &plan.actions), cluster.publish(&object, &plan.events)).await;
        Ok(if created? || changed { Next::Now } else { Next::Later(plan.wake) })
    }

    /// For an application that is deleted, or is not this operator's.
    async fn let_go(&mut self, pods: Pods, leave_pods: bool) -> Result<Next, Error> {
        self.serve(None, &pods);
        self.carry(Load::default());
        let pods = Vec::from_iter(pods.into_values());
        self.end_claim(if leave_pods { &[] } else { &pods });
        let plan = plan::let_go(&pods, leave_pods, Timestamp::now());
        self.cluster.remove(&plan.actions).await?;
        Ok(Next::Later(plan.wake))
    }

    async fn observe(&mut self, object: &DynamicObject, app: &Application, mut pods: Pods) -> Result<Observed, Error> {
        let is_served = app.status.application_state.state.is_active() && app.status.firesteel.run.is_some();
        self.serve(is_served.then(|| app.master_key()), &pods);
        self.carry(Load::of(&app.status));
        let mut seen = Observed {
            fresh_id: new_submission_id(),
            written: self.written,
            max_tracked_executors: self.context.max_tracked_executors,
            ..Observed::default()
        };
        if let Some(session) = &mut self.session {
            if session.rules.initial_demand.is_none() {
                session.draw(&self.cluster, object, app, &self.context).await?;
            }
            seen.rules = session.rules.clone();
            session.created.forget_recorded(&app.status);
            seen.created = session.created.clone();
        }
        for (name, uid) in seen.created.expected_pods(&app.status) {
            if pods.get(name).is_none_or(|pod| uid.is_some_and(|uid| pod.uid != uid)) {
                pods.remove(name);
                pods.extend(self.cluster.pod(name).await?.map(|pod| (pod.name.clone(), Arc::new(pod))));
            }
        }
        seen.pods = pods.into_values().collect();
        if app.status.application_state.state.is_active() {
            self.cluster.explain_longest_wait(&mut seen.pods).await?;
        }
        // Last, so that it is no older than the pods: the counts are complete before a driver exits.
        if let Some(session) = &mut self.session {
            seen.view = session.view.borrow_and_update().clone();
            seen.sizes = session.sizes_for(&seen.view);
        }
        self.stake_claim(app, &mut seen);
        if let Some(session) = &mut self.session {
            let is_in_line = seen.claim.as_ref().is_some_and(|claim| claim.stage == Stage::Waiting);
            match (&seen.grant, &session.blueprint) {
                (Some(Grant::Wait { .. }) | None, _) if is_in_line => session.blueprint = None,
                (Some(Grant::Run { .. }), None | Some(Err(_))) => {
                    session.draw(&self.cluster, object, app, &self.context).await?;
                }
                _ => {}
            }
        }
        Ok(seen)
    }

    fn stake_claim(&mut self, app: &Application, seen: &mut Observed) {
        seen.claim = plan::claim(app, seen);
        match seen.claim.clone() {
            Some(claim) => {
                self.ticket.take_if(|ticket| ticket.has_ended());
                seen.grant = self.ticket.get_or_insert_with(|| self.context.admissions.ticket()).claim(claim);
            }
            None => self.end_claim(&seen.pods),
        }
        self.awaited = None;
    }

    fn end_claim(&mut self, pods: &[Arc<Pod>]) {
        let lingering = plan::lingering(pods);
        self.ticket.take_if(|_| lingering.is_empty());
        if let Some(ticket) = &mut self.ticket {
            ticket.end(lingering);
        }
    }

    /// Says whether the status was written. It is not if the application changed since it was read.
    async fn store(
        &mut self,
        object: &DynamicObject,
        old: &SparkApplicationStatus,
        new: &SparkApplicationStatus,
    ) -> Result<bool, Error> {
        let Some(stored) = self.cluster.write_status(object, new).await? else { return Ok(false) };
        // A definition from an older release drops only the newer fields, and so makes the write change nothing.
        if stored.data["status"]["firesteel"].is_null() || stored.resource_version() == object.resource_version() {
            return Err(Error::Pruned);
        }
        let now = Timestamp::now();
        self.written = Some(now);
        let age = object.meta().creation_timestamp.as_ref().map_or(0., |created| seconds_between(created.0, now));
        self.context.metrics.record(old, new, age);
        if old.application_state.state != new.application_state.state {
            tracing::info!(application = %self.cluster.key, "{:?}", new.application_state.state);
        }
        Ok(true)
    }

    /// Says whether it tried to create anything, which leaves news for the next plan.
    async fn act(&mut self, object: &DynamicObject, actions: &[Action]) -> Result<bool, Error> {
        self.cluster.remove(actions).await?;
        if actions.contains(&Action::Expire) {
            self.cluster.expire(object).await?;
        }
        let Some(Session { blueprint: Some(blueprint), created, .. }) = self.session.as_deref_mut() else {
            return Ok(false);
        };
        let mut tried = false;
        for action in actions {
            let outcome = match (action, &*blueprint) {
                (Action::Launch | Action::CreateExecutor(..), Err(obstacle)) => Err(obstacle.clone()),
                (Action::Launch, Ok(blueprint)) => {
                    answered(blueprint.launch(&self.cluster).await)?.map(|launched| created.driver = Some(launched))
                }
                (Action::CreateExecutor(executor, wanted, driver_uid), Ok(blueprint)) => {
                    let outcome = blueprint.create_executor(&self.cluster, executor, wanted, driver_uid).await;
                    answered(outcome)?.map(|pod| drop(created.executors.insert(executor.id, Pod::from(&pod))))
                }
                _ => continue,
            };
            tried = true;
            created.refusal = outcome.err().map(|obstacle| refusal(obstacle, created.refusal.as_ref()));
            if created.refusal.is_some() {
                break;
            }
        }
        Ok(tried)
    }

    /// Has the master serve this run, and the last one for as long as its driver may need it.
    fn serve(&mut self, key: Option<String>, pods: &Pods) {
        let ended = self.session.take_if(|session| Some(&session.key) != key.as_ref());
        let displaced = ended.and_then(|ended| self.ending.replace(ended.key));
        let is_done = |_: &mut String| !pods.values().any(|pod| plan::may_yet_run_tasks(pod, Timestamp::now()));
        for key in displaced.into_iter().chain(self.ending.take_if(is_done)) {
            self.context.master.close(&key);
        }
        if let (Some(key), None) = (key, &self.session) {
            let application = self.context.master.open(&key);
            let view = application.view();
            let (rules, sizes, created) = Default::default();
            self.session = Some(Box::new(Session { key, application, view, blueprint: None, rules, sizes, created }));
        }
    }

    fn carry(&mut self, load: Load) {
        self.context.metrics.shift(std::mem::replace(&mut self.load, load), load);
    }
}

impl Session {
    async fn draw(
        &mut self,
        cluster: &Cluster,
        object: &DynamicObject,
        app: &Application,
        context: &Context,
    ) -> Result<(), Error> {
        let drawn = answered(Blueprint::draw(cluster, object, &app.status.submission_id, context).await)?;
        if let Ok(blueprint) = &drawn {
            self.rules = blueprint.rules.clone();
        }
        self.blueprint = Some(drawn.map(Box::new));
        Ok(())
    }

    /// The size of each kind of executor that the driver wants, besides the one that was submitted.
    fn sizes_for(&mut self, view: &View) -> BTreeMap<String, Arc<Size>> {
        let wanted = view.demand.iter().flat_map(|demand| &demand.wanted);
        let sizes = wanted.filter(|wanted| wanted.profile != 0 || !wanted.settings.is_empty()).filter_map(|wanted| {
            let kind = plan::kind(wanted.profile, &wanted.shape());
            let render = || self.blueprint.as_ref()?.as_ref().ok()?.executor_size(wanted);
            Some((kind.clone(), self.sizes.get(&kind).cloned().or_else(render)?))
        });
        self.sizes = sizes.collect();
        self.sizes.clone()
    }
}

pub fn answered<T>(outcome: Result<T, Setback>) -> kube::Result<Result<T, Obstacle>> {
    match outcome {
        Ok(done) => Ok(Ok(done)),
        Err(Setback::Refused(obstacle)) => Ok(Err(obstacle)),
        Err(Setback::Unanswered(error)) => Err(error),
    }
}

pub fn until(moment: Timestamp) -> Duration {
    Timestamp::now().duration_until(moment).try_into().unwrap_or_default()
}

/// A random UUID.
fn new_submission_id() -> String {
    let mut bytes: [u8; 16] = rand::generate(&SystemRandom::new()).expect("the system has random numbers").expose();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")
}

fn refusal(Obstacle { message, outlook }: Obstacle, last: Option<&Refusal>) -> Refusal {
    let at = Timestamp::now();
    let since = last.filter(|last| last.outlook == Outlook::Uncertain).map_or(at, |last| last.since);
    Refusal { message, outlook, since, at }
}
