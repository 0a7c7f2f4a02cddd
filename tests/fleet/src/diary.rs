//! When each application reached each point in its life.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use firesteel_protocol::ExecutorId;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Milestone {
    /// The request to create it is about to be sent.
    Applied,
    /// Its status shows a place in a queue.
    Queued,
    /// The watch has shown its driver and all its executors.
    PodsExist,
    /// Its status shows them all as running.
    Running,
    /// They are all connected to the master, and the driver's job has run.
    JobDone,
    /// Its driver has been asked to end.
    Dismissed,
    /// The driver's kubelet is about to report its exit.
    DriverEnded,
    /// Its status says COMPLETED.
    Completed,
    /// Its executors' pods are gone.
    Cleared,
}

/// One application.
#[derive(Default)]
pub struct Diary {
    pub executors: u32,
    /// Those that have started. The driver would learn this over Spark's own RPC.
    pub started: watch::Sender<BTreeSet<ExecutorId>>,
    pods: AtomicU32,
    reached: watch::Sender<BTreeMap<Milestone, Timestamp>>,
}

impl Diary {
    /// Only the first time counts.
    pub fn note(&self, milestone: Milestone) {
        self.reached.send_if_modified(|reached| {
            let is_new = !reached.contains_key(&milestone);
            reached.entry(milestone).or_insert_with(Timestamp::now);
            is_new
        });
    }

    /// Waits for a milestone, and gives its time.
    pub async fn time_of(&self, milestone: Milestone) -> Timestamp {
        let mut reached = self.reached.subscribe();
        let reached = reached.wait_for(|reached| reached.contains_key(&milestone)).await;
        reached.expect("the diary holds the sender")[&milestone]
    }

    pub fn pod_appeared(&self) {
        if self.pods.fetch_add(1, Relaxed) == self.executors {
            self.note(Milestone::PodsExist);
        }
    }

    pub fn pod_vanished(&self) {
        // The driver's pod stays, for its log.
        if self.pods.fetch_sub(1, Relaxed) == 2 {
            self.note(Milestone::Cleared);
        }
    }
}

/// Every application that was applied, by name.
#[derive(Default)]
pub struct Diaries(Mutex<HashMap<String, Arc<Diary>>>);

impl Diaries {
    pub fn open(&self, name: &str, executors: u32) -> Arc<Diary> {
        let diary = Arc::new(Diary { executors, ..Diary::default() });
        self.0.lock().unwrap().insert(name.to_owned(), diary.clone());
        diary
    }

    pub fn get(&self, name: &str) -> Option<Arc<Diary>> {
        self.0.lock().unwrap().get(name).cloned()
    }
}
