//! What runs in a driver or executor pod, beside Spark. It talks to the master, and starts and supervises the JVM.
//!
//! ```text
//!   master ◄── gRPC over TLS ──► this process (ledger or queue) ◄── two named pipes ──► JVM with the plug-in
//! ```
//!
//! The plug-in, in `spark/`, only turns Spark's objects into the contract's messages and back.

mod cause;
mod driver;
mod executor;
mod host;
mod install;

mod pipe;
pub mod spark;
mod submit;
mod supervisor;
mod user;

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::Result;
use host::Host;
use spark::Spark;
pub use submit::check_main_file;

/// Kubernetes copies this file into the pod's status, where the operator reads why the container failed.
const TERMINATION_LOG: &str = "/dev/termination-log";

/// What to do.
#[derive(clap::Subcommand)]
pub enum Task {
    /// Run a Spark driver, given spark-submit's arguments
    #[command(disable_help_flag = true)]
    Driver {
        /// As for spark-submit
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run a Spark executor, once its driver has registered
    Executor,
    /// Copy this program and its plug-ins into a folder
    Install {
        /// Where to
        folder: PathBuf,
        /// Then wait until this file says that the pod's gang is formed
        #[arg(long, value_name = "FILE")]
        wait_for: Option<PathBuf>,
    },
    /// Compile the plug-in for the Spark in SPARK_HOME
    BuildPlugin {
        /// Fail on the Scala compiler's lint warnings
        #[arg(long)]
        lint: bool,
        /// Where to put the jar
        folder: PathBuf,
    },
}

/// Where the process runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    /// In a Spark container, in place of what the image's entrypoint would have run.
    Pod,
    /// As a child of `firesteel run`.
    Local,
}

/// How a driver or executor ended.
struct Ending {
    code: u8,
    /// For the pod's status. The log has already shown it.
    cause: Option<String>,
}

impl Task {
    /// Does it, and reports a failure where the site's users will look. Call this before any thread starts.
    pub fn run(self, site: Site) -> ExitCode {
        log_to_stderr();
        let ending = self.attempt(site).unwrap_or_else(|error| {
            eprintln!("firesteel: {error:#}");
            Ending { code: 1, cause: Some(format!("{error:#}")) }
        });
        if let Some(cause) = ending.cause.filter(|_| site == Site::Pod && ending.code != 0) {
            // Outside Kubernetes there is no such file, and the log has said it all.
            let _ = fs::exists(TERMINATION_LOG).map(|exists| exists.then(|| fs::write(TERMINATION_LOG, cause)));
        }
        ExitCode::from(ending.code)
    }

    fn attempt(self, site: Site) -> Result<Ending> {
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
        match self {
            Task::Driver { arguments } => runtime()?.block_on(driver::run(Host::prepare(site)?, arguments)),
            Task::Executor => runtime()?.block_on(executor::run(Host::prepare(site)?)),
            Task::Install { folder, wait_for } => {
                install::into(&folder)?;
                wait_for.map(|state| runtime()?.block_on(install::await_gang(&state))).transpose()?;
                Ok(Ending { code: 0, cause: None })
            }
            Task::BuildPlugin { lint, folder } => {
                Spark::find()?.build_plugin(&folder, lint).map(|()| Ending { code: 0, cause: None })
            }
        }
    }
}

/// Sends this process's log to stderr, among Spark's, with each line marked as ours.
fn log_to_stderr() {
    let line = tracing_subscriber::fmt::format::debug_fn(|writer, _, message| write!(writer, "firesteel: {message:?}"));
    let bare = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    bare.fmt_fields(line).with_writer(std::io::stderr).init();
}

/// Keeps a statically linked program from loading name-service modules, which are built for the
/// image's C library and crash this one. Call it before any thread starts.
pub fn pin_name_lookup() {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
        }
        // SAFETY: both arguments are C strings that live for ever, and no other thread is looking anything up.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}
