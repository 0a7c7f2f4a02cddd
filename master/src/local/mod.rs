//! The launcher behind `firesteel run`: the same master, on loopback, with processes for pods.

mod executors;
mod processes;

use std::{ffi::OsString, io, sync::Arc};

use executors::Executors;
use firesteel_conf::{ConfError, SparkConf};
use processes::Processes;
use rustix::process::Signal;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::{Master, Role, ServeError, TaskCounts, tls};

/// The one application's key.
const APPLICATION: &str = "local";

/// What to run.
pub struct Job {
    /// The program, and its first arguments, that runs `driver …` or `executor`.
    pub agent: Vec<OsString>,
    /// Everything that was submitted.
    pub conf: SparkConf,
    /// What follows the settings on spark-submit's command line.
    pub arguments: Vec<String>,
    /// More variables for the driver.
    pub driver_environment: Vec<(String, String)>,
    /// More variables for each executor.
    pub executor_environment: Vec<(String, String)>,
}

/// How a job ended.
pub struct Finish {
    /// The driver's exit code.
    pub code: u8,
    /// What the master placed.
    pub tasks: TaskCounts,
}

/// Why a job could not run to its own end.
#[derive(Debug, thiserror::Error)]
pub enum LocalError {
    /// A setting is malformed.
    #[error(transparent)]
    Setting(#[from] ConfError),
    /// The machine refused a file, a socket or a process.
    #[error("cannot set up the run")]
    Machine(#[from] io::Error),
    /// The master failed.
    #[error(transparent)]
    Serve(#[from] ServeError),
    /// Executors keep failing.
    #[error(
        "{count} executors have failed, the last with exit code {code}, and their logs are above; \
         spark.executor.maxNumFailures sets the limit"
    )]
    ExecutorsFail {
        /// How many.
        count: u32,
        /// The last one's exit code.
        code: u8,
    },
}

/// Runs a job to its end, and leaves no process behind. Call it from the main thread: the processes end with it.
pub async fn run(job: Job) -> Result<Finish, LocalError> {
    let mut signals =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::user_defined1()]
            .map(signal);
    let [Ok(interrupt), Ok(terminate), Ok(hang_up), Ok(reclaim)] = &mut signals else {
        return Err(io::Error::last_os_error().into());
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let authority = tls::Authority::generate().map_err(ServeError::from)?;
    let processes = Arc::new(Processes::new(job, listener.local_addr()?, &authority)?);
    let master = Master::default();
    let application = master.open(APPLICATION);
    let mut view = application.view();
    let mut executors = Executors::new(processes.clone(), application)?;
    let mut serving = std::pin::pin!(master.serve(listener, &authority, processes.clone()));

    let mut driver = processes.start(Role::Driver, &[])?;
    let mut failure = None;
    let mut interrupted = false;
    let code = loop {
        let stop = tokio::select! {
            code = driver.exit() => break code,
            Err(error) = &mut serving => return Err(error.into()),
            // An agent starts in milliseconds, so nothing is gained by starting one before the driver asks.
            _ = view.changed() => executors.meet(&view.borrow_and_update()).err(),
            limit = executors.next_exit() => limit.and_then(|()| executors.meet(&view.borrow())).err(),
            _ = interrupt.recv() => {
                // The second Ctrl-C does not wait for Spark's shutdown hooks.
                driver.signal(if std::mem::replace(&mut interrupted, true) { Signal::KILL } else { Signal::INT });
                continue;
            }
            _ = reclaim.recv() => {
                executors.reclaim_newest();
                continue;
            }
            _ = terminate.recv() => {
                driver.signal(Signal::TERM);
                continue;
            }
            _ = hang_up.recv() => {
                driver.signal(Signal::HUP);
                continue;
            }
        };
        if let Some(error) = stop.filter(|_| failure.is_none()) {
            failure = Some(error);
            executors.stop_replacing();
            driver.signal(Signal::TERM);
        }
    };
    executors.stop_all().await;
    let tasks = view.borrow().tasks;
    failure.map_or(Ok(Finish { code, tasks }), Err)
}
