//! What runs in pods: the agent's own client, ledger and queue, with nothing where the JVM would be.
//!
//! A driver registers, runs one job of an empty task for each executor, and stays until it is dismissed.

use std::{collections::BTreeSet, fs, iter, path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use firesteel_protocol::{
    client::{Masters, News, Role, Uplink},
    *,
};
use firesteel_scheduler::{Ledger, Queue};
use tempfile::TempDir;
use tokio::{
    sync::{Semaphore, watch},
    time::{Instant, sleep_until},
};

use crate::{
    diary::{Diary, Milestone},
    kubelet::Tenant,
};

/// The pods that make their first connection at a time.
const HANDSHAKES: usize = 64;
const PATIENCE: Duration = Duration::from_secs(120);
const CORES: u32 = 1;

/// The way from pods to the master.
pub struct Network {
    /// While it is false, programs wait before they connect.
    pub is_open: watch::Sender<bool>,
    master: String,
    ca_file: PathBuf,
    tokens: TempDir,
    handshakes: Semaphore,
}

impl Network {
    pub fn new(master: String, ca_file: PathBuf) -> Result<Self> {
        let (is_open, handshakes) = (watch::Sender::new(true), Semaphore::new(HANDSHAKES));
        Ok(Self { is_open, master, ca_file, tokens: TempDir::new()?, handshakes })
    }

    async fn connect<R: Role>(&self, pod: &Tenant, token: String) -> Result<Uplink<R>> {
        let token_file = self.tokens.path().join(&pod.id.uid);
        fs::write(&token_file, token)?;
        self.is_open.subscribe().wait_for(|is_open| *is_open).await?;
        let _turn = self.handshakes.acquire().await?;
        let (addresses, ca_file) = (vec![self.master.clone()], self.ca_file.clone());
        let mut uplink = Uplink::new(Masters { addresses, ca_file, token_file, patience: PATIENCE });
        if let News::GaveUp(error) = uplink.news().await {
            bail!("{}: {error}", pod.id.name);
        }
        Ok(uplink)
    }
}

/// Returns when the program would exit with 0.
pub async fn run(network: &Network, pod: &Tenant, token: String) -> Result<()> {
    match pod.executor {
        None => drive(network.connect(pod, token).await?, &pod.diary).await,
        Some(id) => execute(network.connect(pod, token).await?, id, &pod.diary).await,
    }
}

async fn drive(mut uplink: Uplink<DriverEvent>, diary: &Diary) -> Result<()> {
    let mut ledger = Ledger::default();
    ledger.tell(DriverEvent::Registration(registration()));
    let profiles = vec![Profile { count: diary.executors, cores: CORES, heap_mib: 1024, ..Profile::default() }];
    ledger.tell(DriverEvent::ExecutorsWanted(ExecutorsWanted { profiles }));
    ledger.follow();

    let (mut started, mut joined) = (diary.started.subscribe(), BTreeSet::new());
    loop {
        for &executor in started.borrow_and_update().iter() {
            if joined.insert(executor) {
                let host = format!("host-{executor}");
                ledger.tell(DriverEvent::ExecutorJoined(ExecutorJoined { executor, host, cores: CORES, ..default() }));
                if joined.len() == diary.executors as usize {
                    ledger.tell(DriverEvent::TaskSet(job(diary.executors)));
                }
            }
        }
        uplink.send(iter::from_fn(|| ledger.poll()));
        tokio::select! {
            news = uplink.news() => match news {
                News::Connected => ledger.follow(),
                News::Received(notices) => notices.into_iter().try_for_each(|notice| hear(&mut ledger, notice, diary))?,
                News::Disconnected => ledger.disconnect(),
                News::GaveUp(error) => return Err(error.into()),
            },
            _ = started.changed() => {}
            _ = diary.time_of(Milestone::Dismissed) => break,
        }
    }
    ledger.tell(DriverEvent::ContextStopped(ContextStopped {}));
    uplink.send(iter::from_fn(|| ledger.poll()));
    uplink.close().await;
    Ok(())
}

fn hear(ledger: &mut Ledger, notice: DriverNotice, diary: &Diary) -> Result<()> {
    if !ledger.hear(&notice) {
        return Ok(());
    }
    match notice {
        DriverNotice::Pull(Pull { set, indexes }) => {
            ledger.tell(DriverEvent::Bodies(Bodies { set, bodies: vec![default(); indexes.len()], indexes }));
        }
        DriverNotice::SetEnded(_) => diary.note(Milestone::JobDone),
        DriverNotice::Refused(_) | DriverNotice::Aborted(_) | DriverNotice::ExecutorExited(_) => {
            bail!("a driver was told {notice:?}")
        }
        _ => {}
    }
    Ok(())
}

/// About as large as a real driver's, whose JVM options are most of it.
fn registration() -> Registration {
    let java_options = (0..24).map(|n| format!("--add-opens=java.base/package{n}=ALL-UNNAMED")).collect();
    Registration {
        name: "simulated".to_owned(),
        ui_address: "http://127.0.0.1:4040".to_owned(),
        spark_version: "4.3.0".to_owned(),
        recipe: Some(Recipe { java_options, ..default() }),
        ..default()
    }
}

fn job(size: u32) -> TaskSet {
    TaskSet { id: 1, size, cpus: WHOLE, ..default() }
}

async fn execute(mut uplink: Uplink<ExecutorEvent>, id: ExecutorId, diary: &Diary) -> Result<()> {
    let (origin, mut context, mut queue) = (Instant::now(), 0, Queue::new(CORES));
    let mut news = Some(News::Connected);
    loop {
        match news {
            Some(News::Connected) => {
                let hello = Hello { context, generation: queue.generation(), ..default() };
                uplink.send(iter::once(ExecutorEvent::Hello(hello)));
            }
            Some(News::Received(orders)) => {
                for order in orders {
                    match order {
                        ExecutorOrder::Start(start) => {
                            context = start.context;
                            diary.started.send_if_modified(|started| started.insert(id));
                        }
                        ExecutorOrder::Stop(_) => {
                            uplink.close().await;
                            return Ok(());
                        }
                        order => anyhow::ensure!(queue.obey(origin.elapsed(), order), "the master was deposed"),
                    }
                }
            }
            Some(News::Disconnected) => queue.disconnect(),
            Some(News::GaveUp(error)) => return Err(error.into()),
            None => {}
        }
        while let Some(order) = queue.poll_runner() {
            if let ExecutorOrder::Launch(Launch { attempt: Some(Attempt { task_id, .. }), .. }) = order {
                let outcome = Some(Outcome { verdict: Verdict::Succeeded.into(), ..default() });
                queue.finished(origin.elapsed(), Finished { task_id, outcome });
            }
        }
        uplink.send(iter::from_fn(|| queue.poll_master(origin.elapsed())));
        let deadline = queue.next_deadline();
        news = tokio::select! {
            news = uplink.news() => Some(news),
            () = sleep_until(origin + deadline.unwrap_or_default()), if deadline.is_some() => None,
        };
    }
}

fn default<T: Default>() -> T {
    T::default()
}
