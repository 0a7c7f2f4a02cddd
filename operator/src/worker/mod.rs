//! One application's loop: it reconciles (`step`), waits for a turn if that needs one, and sleeps until there is news.

mod echoes;
mod reading;
mod session;
mod step;
mod writes;

use std::{future, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use echoes::Echoes;
use firesteel_master::Master;
use futures::FutureExt;
use jiff::Timestamp;
use kube::Client;
use reading::Reading;
use session::Session;
use tokio::{sync::watch, time};

use crate::{
    admissions::{Admissions, Awaited, Ticket},
    cluster::{Cluster, Leftovers, Obstacle, Setback},
    identity::{Members, Membership},
    journal::Journal,
    metrics::{Load, Metrics},
    render::Options,
    territory::Territory,
    turns::{Lane, Turn, Turns},
    watch::{Key, News},
};

/// A call that hangs must not keep a turn for ever.
pub const PATIENCE: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(30);
/// Enough for a driver and then a batch of executors. An application with more lets others have a turn.
const MOST_KEPT: u8 = 2;
/// A deadline can pass while a report waits for its turn, and call for something more urgent.
const REPORT_RECHECK: Duration = Duration::from_secs(10);

/// What all workers share.
pub struct Context {
    pub client: Client,
    pub territory: Territory,
    pub master: Master,
    pub admissions: Admissions,
    pub members: Members,
    pub journal: Journal,
    pub metrics: Metrics,
    pub options: Options,
    pub max_tracked_executors: usize,
    pub turns: Turns,
}

impl Context {
    /// Runs one reconcile of a parent, once its turn has come.
    pub async fn in_turn<T>(&self, reconcile: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let _turn = self.turns.take(Lane::Progress).await;
        guarded(reconcile).await
    }
}

async fn guarded<T, E: From<Error>>(reconcile: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let reconcile = AssertUnwindSafe(reconcile).catch_unwind();
    time::timeout(PATIENCE, reconcile).await.map_err(|_| Error::TimedOut)?.map_err(|_| Error::Panicked)?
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

/// When to reconcile again.
enum Next {
    Now,
    /// Now, and in the same turn: pods have been created, and are not let in until they are on record.
    Record,
    /// At a change, or at this time.
    Later(Option<Timestamp>),
    /// Neither the application nor any pod is left.
    Never,
}

/// Why a reconcile stopped short.
enum Halt {
    NeedsTurn(Lane),
    Failed(Box<Error>),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(Box::new(error.into()))
    }
}

pub struct Worker {
    context: Arc<Context>,
    cluster: Cluster,
    turn: Option<Turn>,
    reading: Option<Reading>,
    /// The next turn begins with a read.
    wants_fresh: bool,
    echoes: Echoes,
    membership: Membership,
    session: Option<Box<Session>>,
    /// What goes with the last driver that this process launched.
    leftovers: Option<Leftovers>,
    /// The master's key for a run that is over, while its driver winds down.
    ending: Option<String>,
    ticket: Option<Ticket>,
    /// Admission waits for the claim of an application that was there before this process.
    awaited: Option<Awaited>,
    load: Load,
    written: Option<Timestamp>,
}

impl Worker {
    pub fn new(context: Arc<Context>, key: Key, awaited: Option<Awaited>) -> Self {
        Self {
            cluster: Cluster { client: context.client.clone(), key },
            membership: context.members.membership(),
            context,
            turn: None,
            reading: None,
            wants_fresh: false,
            echoes: Echoes::default(),
            session: None,
            leftovers: None,
            ending: None,
            ticket: None,
            awaited,
            load: Load::default(),
            written: None,
        }
    }

    pub async fn run_until_nothing_is_left(&mut self, news: &mut watch::Receiver<News>) {
        let mut retry = FIRST_RETRY;
        let (mut in_line, mut turns_kept) = (None, 0);
        loop {
            let latest = news.borrow_and_update().clone();
            // Boxed, so that an application at rest costs little memory.
            let outcome = Box::pin(guarded(self.reconcile(latest))).await;
            turns_kept = if matches!(outcome, Ok(Next::Record)) && turns_kept < MOST_KEPT { turns_kept + 1 } else { 0 };
            self.turn.take_if(|_| turns_kept == 0);
            // News changes its place in line only if it changes the lane.
            in_line.take_if(|(lane, _)| !matches!(outcome, Err(Halt::NeedsTurn(wanted)) if wanted == *lane));
            self.awaited.take_if(|_| outcome.is_ok());
            let wait = match outcome {
                Ok(Next::Never) => return,
                Ok(Next::Now | Next::Record) => continue,
                Ok(Next::Later(wake)) => {
                    retry = FIRST_RETRY;
                    wake.into_iter().chain(self.echoes.next_lapse()).min().map_or(Duration::MAX, until)
                }
                Err(Halt::NeedsTurn(lane)) => {
                    if lane == Lane::Report {
                        self.rest();
                    }
                    let (_, turn) = in_line.get_or_insert_with(|| (lane, Box::pin(self.context.turns.take(lane))));
                    let wait = if lane == Lane::Report { REPORT_RECHECK } else { Duration::MAX };
                    self.turn = tokio::select! {
                        biased;
                        turn = turn => Some(turn),
                        () = self.wait_for_news(news, wait) => None,
                    };
                    in_line.take_if(|_| self.turn.is_some());
                    continue;
                }
                Err(Halt::Failed(error)) => {
                    tracing::warn!(application = %self.cluster.key, "trying again in {retry:?}: {error}");
                    self.context.metrics.errors.inc();
                    // A write that got no answer may have been made.
                    self.reading.iter_mut().for_each(Reading::disown);
                    let wait = retry;
                    retry = LAST_RETRY.min(retry * 2);
                    wait
                }
            };
            self.rest();
            self.wait_for_news(news, wait).await;
        }
    }

    /// Lets go of what is large, or holds only for the moment.
    fn rest(&mut self) {
        self.wants_fresh = false;
        self.reading.iter_mut().for_each(Reading::age);
        self.session.iter_mut().for_each(|session| session.rest());
    }

    async fn wait_for_news(&mut self, news: &mut watch::Receiver<News>, longest: Duration) {
        let view = async {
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
            _ = news.changed() => {}
            () = view => {}
            () = time::sleep(longest) => {}
        }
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
