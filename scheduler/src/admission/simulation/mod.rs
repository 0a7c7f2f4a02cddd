//! A seeded simulation of admission, the operator and Kubernetes, on virtual time.
//!
//! Every test runs in a [`World`], which checks at each step what must always hold (`checks`). What must happen in the
//! end has a random workload for each promise (`turmoil`, `fairness`), and particular cases have `scenarios`.
//!
//! `SEED=17 cargo test -p firesteel-scheduler NAME_OF_TEST` replays one seed and prints its claims and grants.
//! `SEEDS=1000` runs more than the usual few.

mod checks;
mod cluster;
mod fairness;
mod operator;
mod scenarios;
mod turmoil;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, mem, panic,
};

use checks::Witness;
use cluster::{Cluster, Node, Shape};
use fastrand::Rng;
use operator::{App, Job};

use super::{Admission, Claim, Grant, Id, Queue, Quota, Resources, Stage};
use crate::Time;

const HOLD: Time = seconds(60);
const TICK: Time = Time::from_millis(500);
/// The longest that a message takes.
const LAG: Time = seconds(2);
const NAMESPACES: [&str; 3] = ["a", "b", "c"];

const fn seconds(count: u64) -> Time {
    Time::from_secs(count)
}

const fn minutes(count: u64) -> Time {
    Time::from_mins(count)
}

fn up_to(rng: &mut Rng, most: Time) -> Time {
    Time::from_millis(rng.u64(..=most.as_millis() as u64))
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().unwrap())
}

/// Runs a test in the world of each seed.
fn for_seeds(usual: u64, test: fn(&mut World)) {
    let seeds = setting("SEED").map_or(0..setting("SEEDS").unwrap_or(usual), |seed| seed..seed + 1);
    let fails = |&seed: &u64| {
        panic::catch_unwind(|| test(&mut World::new(seed))).inspect_err(|_| println!("in seed {seed}")).is_err()
    };
    let failed: Vec<_> = seeds.filter(fails).collect();
    assert!(failed.is_empty(), "seeds {failed:?} fail; replay one with SEED={}", failed[0]);
}

fn open_queue(weight: u32) -> Queue {
    let (guaranteed, max) = (Resources::default(), Resources::default());
    Queue { namespaces: vec!["*".into()], weight, guaranteed, max, max_applications: None }
}

enum Message {
    Claim(Id, Claim),
    Forget(Id),
    Grant(Id, Grant),
    Quota(&'static str, Option<Quota>),
}

/// Messages on one channel keep their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Channel {
    From(Id),
    To(Id),
    Quotas,
}

struct World {
    rng: Rng,
    traced: bool,
    now: Time,
    admission: Admission,
    witness: Witness,
    cluster: Cluster,
    queues: BTreeMap<String, Queue>,
    apps: BTreeMap<Id, App>,
    /// Those that have not been forgotten.
    live: BTreeSet<Id>,
    /// The longest that a message takes in this world.
    lag: Time,
    mail: BTreeMap<(Time, u64), Message>,
    last_due: BTreeMap<Channel, Time>,
    sent: u64,
    grants: usize,
    quotas_sent: BTreeMap<&'static str, Quota>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            lag: up_to(&mut rng, LAG),
            rng,
            traced: setting("SEED").is_some(),
            now: Time::ZERO,
            admission: Admission::new(HOLD),
            witness: Witness::default(),
            cluster: Cluster::default(),
            queues: BTreeMap::new(),
            apps: BTreeMap::new(),
            live: BTreeSet::new(),
            mail: BTreeMap::new(),
            last_due: BTreeMap::new(),
            sent: 0,
            grants: 0,
            quotas_sent: BTreeMap::new(),
        }
    }

    fn trace(&self, text: impl FnOnce() -> String) {
        if self.traced {
            println!("{:7.1} {}", self.now.as_secs_f64(), text());
        }
    }

    fn add_nodes(&mut self, count: u32, shape: Shape) {
        self.trace(|| format!("{count} nodes of {shape:?}"));
        (0..count).for_each(|_| self.cluster.add_node(Node { shape, pool: 0 }));
    }

    fn set_queue(&mut self, name: &str, queue: Option<Queue>) {
        self.trace(|| format!("queue {name}: {queue:?}"));
        self.queues.remove(name);
        self.queues.extend(queue.map(|queue| (name.to_owned(), queue)));
        self.admission.set_queues(self.queues.clone());
        self.witness.queues_changed = self.now;
    }

    fn submit(&mut self, job: Job) -> Id {
        let id = self.apps.len() as Id + 1;
        self.trace(|| format!("{id} is {job:?}"));
        self.apps.insert(id, App::new(id, job, self.now));
        self.live.insert(id);
        self.cluster.changed.insert(id);
        id
    }

    fn set_demand(&mut self, id: Id, kind: usize, needed: u32, wanted: u32) {
        let demand = &mut self.apps.get_mut(&id).unwrap().job.kinds[kind];
        (demand.needed, demand.wanted) = (needed, wanted);
        self.cluster.changed.insert(id);
    }

    fn live(&self) -> impl Iterator<Item = &App> {
        self.live.iter().map(|id| &self.apps[id])
    }

    fn has_started(&self, id: Id) -> bool {
        self.apps[&id].started.is_some()
    }

    /// Replaces the operator. Only pods and statuses survive.
    fn restart(&mut self) {
        self.trace(|| "restart".into());
        self.mail.clear();
        self.quotas_sent.clear();
        (self.admission, self.witness) = (Admission::new(HOLD), Witness::since(self.now));
        self.admission.set_queues(self.queues.clone());
        for namespace in NAMESPACES {
            self.receive(Message::Quota(namespace, self.cluster.report_quota(namespace)));
            self.quotas_sent.extend(self.cluster.report_quota(namespace).map(|quota| (namespace, quota)));
        }
        for id in self.live.clone() {
            self.apps.get_mut(&id).unwrap().grant = None;
            self.receive(Message::Claim(id, self.apps[&id].claim(&self.cluster)));
        }
    }

    fn run(&mut self, time: Time) {
        self.run_until(time, |_| false);
    }

    /// Asks `is_done` before each step, and says whether it ever agreed.
    fn run_until(&mut self, limit: Time, mut is_done: impl FnMut(&mut Self) -> bool) -> bool {
        let end = self.now + limit;
        while self.now < end {
            if is_done(self) {
                return true;
            }
            self.step();
        }
        false
    }

    fn step(&mut self) {
        if self.now.is_zero() {
            self.restart();
        }
        self.now += TICK;
        self.cluster.step(self.now, &mut self.rng);
        self.admission.set_nodes(self.cluster.report_nodes());
        for &id in &self.live {
            let app = self.apps.get_mut(&id).unwrap();
            if app.work(self.now, TICK) || app.refused {
                self.cluster.changed.insert(id);
            }
        }
        while let Some(message) = self.mail.first_entry().filter(|entry| entry.key().0 <= self.now) {
            let message = message.remove();
            if self.receive(message) {
                self.advance();
            }
        }
        self.advance();
        mem::take(&mut self.cluster.changed).into_iter().for_each(|id| self.reconcile(id));
        self.report_quotas();
        self.check();
    }

    fn send(&mut self, channel: Channel, message: Message) {
        let due = self.last_due.entry(channel).or_default();
        *due = (self.now + up_to(&mut self.rng, self.lag)).max(*due);
        self.sent += 1;
        self.mail.insert((*due, self.sent), message);
    }

    /// Says whether it was a claim, and news.
    fn receive(&mut self, message: Message) -> bool {
        match message {
            Message::Claim(id, claim) => {
                let is_news = self.admission.claim(self.now, id, claim.clone());
                if is_news {
                    self.trace(|| format!("{id} claims {}", describe(&claim)));
                    self.witness.claim(id, claim);
                }
                return is_news;
            }
            Message::Forget(id) => {
                self.admission.forget(id);
                self.witness.forget(id);
            }
            Message::Grant(id, grant) => {
                self.apps.get_mut(&id).unwrap().grant = Some(grant);
                self.reconcile(id);
            }
            Message::Quota(namespace, quota) => {
                self.witness.quota(namespace, quota.clone());
                self.admission.set_quotas(namespace, quota.into_iter().collect());
            }
        }
        false
    }

    fn advance(&mut self) {
        let grants = self.admission.advance(self.now);
        grants.iter().for_each(|(id, grant)| self.trace(|| format!("{id}   gets {grant:?}")));
        self.witness.grants(&grants, &self.queues);
        self.grants += grants.len();
        grants.into_iter().for_each(|(id, grant)| self.send(Channel::To(id), Message::Grant(id, grant)));
    }

    fn reconcile(&mut self, id: Id) {
        let Some(app) = self.apps.get_mut(&id).filter(|_| self.live.contains(&id)) else { return };
        app.reconcile(&mut self.cluster, self.now, &mut self.rng);
        let claim = app.claim(&self.cluster);
        let is_gone = claim.stage == Stage::Ended && self.cluster.pods_of(id).next().is_none();
        self.send(Channel::From(id), Message::Claim(id, claim));
        if is_gone {
            self.live.remove(&id);
            self.send(Channel::From(id), Message::Forget(id));
        }
    }

    fn report_quotas(&mut self) {
        for namespace in NAMESPACES {
            let quota = self.cluster.report_quota(namespace);
            if self.quotas_sent.get(namespace) != quota.as_ref() {
                self.quotas_sent.remove(namespace);
                self.quotas_sent.extend(quota.clone().map(|quota| (namespace, quota)));
                self.send(Channel::Quotas, Message::Quota(namespace, quota));
            }
        }
    }
}

fn describe(claim: &Claim) -> String {
    let kinds = claim.pods.iter().map(|p| {
        format!("{} {}..{}: {} of {} bound, {} leaving; ", p.kind, p.needed, p.wanted, p.bound, p.created, p.leaving)
    });
    format!("{:?}; {}other {}; {:?}", claim.stage, kinds.collect::<String>(), claim.other, claim.obstacle)
}
