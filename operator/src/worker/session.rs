//! What is held in memory for a run under way. All of it can be rebuilt.

use std::{collections::BTreeMap, sync::Arc};

use firesteel_master::{View, Wanted};
use firesteel_scheduler::admission::Size;
use jiff::Timestamp;
use kube::api::DynamicObject;
use tokio::sync::watch;

use super::{Context, Error, answered, echoes::Echoes};
use crate::{
    blueprint::Blueprint,
    cluster::{Cluster, Leftovers, Obstacle},
    plan::{self, Action, Application, Created, Outlook, Refusal, Rules},
    pod::Pod,
};

pub struct Session {
    pub key: String,
    pub application: firesteel_master::Application,
    pub view: watch::Receiver<View>,
    pub rules: Rules,
    pub created: Created,
    /// The gang is bound, though the status may have yet to say so.
    pub is_placed: bool,
    /// Its driver is on record.
    pub is_launched: bool,
    /// Dropped at rest, as it is most of a run's memory, and drawn again to create a pod.
    blueprint: Option<Result<Box<Blueprint>, Obstacle>>,
    sizes: BTreeMap<String, Arc<Size>>,
}

impl Session {
    pub fn new(key: String, application: firesteel_master::Application) -> Self {
        let (view, (rules, created, sizes)) = (application.view(), Default::default());
        Self { key, application, view, rules, created, is_placed: false, is_launched: false, blueprint: None, sizes }
    }

    /// Whether it lacks its rules, or the size of a kind of executor.
    pub fn must_draw(&self, view: &View) -> bool {
        let is_unsized =
            || self.blueprint.is_none() && other_kinds(view).any(|(kind, _)| !self.sizes.contains_key(&kind));
        self.rules.initial_demand.is_none() || is_unsized()
    }

    pub fn is_drawn(&self) -> bool {
        self.blueprint.is_some()
    }

    pub async fn draw(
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

    pub fn rest(&mut self) {
        if self.created.executors.is_empty() {
            // An emptied map keeps its first node, which has room for eleven pods.
            self.created.executors = BTreeMap::new();
        }
        // A ConfigMap may have changed or gone by the time that an executor must be replaced.
        self.blueprint.take_if(|drawn| !(self.is_launched && drawn.as_ref().is_ok_and(|drawn| drawn.reads_config_map)));
    }

    /// The size of each kind of executor that the driver wants, besides the one that was submitted.
    pub fn sizes_for(&mut self, view: &View) -> BTreeMap<String, Arc<Size>> {
        let sizes = other_kinds(view).filter_map(|(kind, wanted)| {
            let render = || self.blueprint.as_ref()?.as_ref().ok()?.executor_size(wanted);
            Some((kind.clone(), self.sizes.get(&kind).cloned().or_else(render)?))
        });
        self.sizes = sizes.collect();
        self.sizes.clone()
    }

    /// Takes those of the actions that create a pod, up to the first refusal. Call [`Self::draw`] first.
    pub async fn create(
        &mut self,
        cluster: &Cluster,
        actions: &[Action],
        echoes: &mut Echoes,
        leftovers: &mut Option<Leftovers>,
    ) -> Result<(), Error> {
        let Self { blueprint: Some(blueprint), created, .. } = self else { return Ok(()) };
        for action in actions {
            let outcome = match (action, &*blueprint) {
                (Action::Launch | Action::CreateExecutor(..), Err(obstacle)) => Err(obstacle.clone()),
                (Action::Launch, Ok(blueprint)) => answered(blueprint.launch(cluster).await)?.map(|launch| {
                    echoes.add(launch.driver);
                    (created.driver, *leftovers) = (Some(launch.record), Some(launch.leftovers));
                }),
                (Action::CreateExecutor(executor, wanted, driver_uid), Ok(blueprint)) => {
                    answered(blueprint.create_executor(cluster, executor, wanted, driver_uid).await)?.map(|pod| {
                        let pod = Pod::from(&pod);
                        echoes.add(pod.clone());
                        created.executors.insert(executor.id, pod);
                    })
                }
                _ => continue,
            };
            created.refusal = outcome.err().map(|obstacle| refusal(obstacle, created.refusal.as_ref()));
            if created.refusal.is_some() {
                break;
            }
        }
        Ok(())
    }
}

fn other_kinds(view: &View) -> impl Iterator<Item = (String, &Wanted)> {
    let wanted = view.demand.iter().flat_map(|demand| &demand.wanted);
    let others = wanted.filter(|wanted| wanted.profile != 0 || !wanted.settings.is_empty());
    others.map(|wanted| (plan::kind(wanted.profile, &wanted.shape()), wanted))
}

fn refusal(Obstacle { message, outlook }: Obstacle, last: Option<&Refusal>) -> Refusal {
    let at = Timestamp::now();
    let since = last.filter(|last| last.outlook == Outlook::Uncertain).map_or(at, |last| last.since);
    Refusal { message, outlook, since, at }
}
