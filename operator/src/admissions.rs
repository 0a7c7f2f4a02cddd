//! The one [`Admission`] that all workers share. A claim is answered at once, and later grants wake its worker.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use firesteel_crds::{QueueStatus, SparkQueue};
use firesteel_scheduler::admission::{Admission, Claim, Grant, Id, Resources, Stage};
use kube::{Api, Client, api::Patch};
use serde_json::json;
use tokio::{
    sync::watch,
    time::{self, Instant},
};

use crate::{cluster::unless_overtaken, render::quantity, size::Defaults};

const TICK: Duration = Duration::from_millis(500);
const QUEUE_STATUS_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Admissions(Arc<Mutex<Desk>>);

pub struct Desk {
    pub admission: Admission,
    /// By namespace.
    pub defaults: HashMap<String, Defaults>,
    /// By class.
    pub priorities: BTreeMap<String, i32>,
    /// As they are stored.
    pub queue_statuses: BTreeMap<String, Option<QueueStatus>>,
    grants: HashMap<Id, watch::Sender<Option<Grant>>>,
    last_id: Id,
    /// How many have yet to say what was there before this process started.
    awaited: usize,
    origin: Instant,
}

/// While one exists, nothing is decided.
pub struct Awaited(Admissions);

/// One submission's place in the books, which it gives up when dropped.
pub struct Ticket {
    admissions: Admissions,
    id: Id,
    claim: Claim,
    grant: watch::Receiver<Option<Grant>>,
}

impl Admissions {
    pub fn new(hold: Duration) -> Self {
        Self(Arc::new(Mutex::new(Desk {
            admission: Admission::new(hold),
            defaults: HashMap::new(),
            priorities: BTreeMap::new(),
            queue_statuses: BTreeMap::new(),
            grants: HashMap::new(),
            last_id: 0,
            awaited: 0,
            origin: Instant::now(),
        })))
    }

    /// Until all that is in use is known, room would be given out twice.
    pub fn wait_for_caller(&self) -> Awaited {
        self.desk().awaited += 1;
        Awaited(self.clone())
    }

    pub fn ticket(&self) -> Ticket {
        let (mut desk, (sender, grant)) = (self.desk(), watch::channel(None));
        desk.last_id += 1;
        let id = desk.last_id;
        desk.grants.insert(id, sender);
        Ticket { admissions: self.clone(), id, claim: Claim::default(), grant }
    }

    pub fn defaults(&self, namespace: &str) -> Defaults {
        self.desk().defaults.get(namespace).cloned().unwrap_or_default()
    }

    pub fn priority(&self, class: &str) -> Option<i32> {
        self.desk().priorities.get(class).copied()
    }

    /// Makes a change, and decides in the light of it.
    pub fn revise(&self, change: impl FnOnce(&mut Desk)) {
        let mut desk = self.desk();
        change(&mut desk);
        if desk.awaited == 0 {
            let now = desk.origin.elapsed();
            for (id, grant) in desk.admission.advance(now) {
                desk.grants[&id].send_replace(Some(grant));
            }
        }
    }

    pub async fn keep_time(&self) {
        loop {
            time::sleep(TICK).await;
            self.revise(|_| {});
        }
    }

    pub async fn report_queues(&self, client: &Client) {
        let queues = Api::<SparkQueue>::all(client.clone());
        loop {
            time::sleep(QUEUE_STATUS_INTERVAL).await;
            let stale = self.desk().stale_queue_statuses();
            for (name, status) in stale {
                let patch = json!([{"op": "add", "path": "/status", "value": status}]);
                let patch = Patch::<()>::Json(serde_json::from_value(patch).expect("it is a JSON patch"));
                if let Err(error) = unless_overtaken(queues.patch_status(&name, &Default::default(), &patch).await) {
                    tracing::warn!("cannot write the status of queue {name}: {error}");
                }
            }
        }
    }

    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Desk {
    fn stale_queue_statuses(&self) -> Vec<(String, QueueStatus)> {
        let stale = self.queue_statuses.iter().filter(|_| self.awaited == 0).filter_map(|(name, stored)| {
            let usage = self.admission.usage(name);
            let used = usage.used.iter().map(|(name, amount)| (name.to_owned(), quantity::format(amount))).collect();
            let status = QueueStatus { used, running: usage.running as i32, waiting: usage.waiting as i32 };
            (stored.as_ref() != Some(&status)).then(|| (name.clone(), status))
        });
        stale.collect()
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.revise(|desk| desk.awaited -= 1);
    }
}

impl Ticket {
    /// Gives none until there is an answer.
    pub fn claim(&mut self, claim: Claim) -> Option<Grant> {
        if claim != self.claim {
            self.claim = claim.clone();
            self.admissions.revise(|desk| _ = desk.admission.claim(desk.origin.elapsed(), self.id, claim));
        }
        self.grant.borrow_and_update().clone()
    }

    /// Leaves the pods of a run that is over charged to its queue.
    pub fn end(&mut self, stopping: Resources) {
        self.claim(Claim {
            stage: Stage::Ended,
            pods: Vec::new(),
            other: stopping,
            obstacle: None,
            ..self.claim.clone()
        });
    }

    pub fn has_ended(&self) -> bool {
        self.claim.stage == Stage::Ended
    }

    pub async fn changed(&mut self) {
        self.grant.changed().await.expect("the sender lasts as long as the ticket");
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.admissions.revise(|desk| {
            desk.admission.forget(self.id);
            desk.grants.remove(&self.id);
        });
    }
}
