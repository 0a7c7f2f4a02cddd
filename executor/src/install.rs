//! The init container's job: putting this program and its plug-ins where the Spark container can see them.

use std::{env, fs, os::unix::fs::PermissionsExt, path::Path, time::Duration};

use anyhow::{Context, Result, bail};
use tokio::signal::unix::{SignalKind, signal};

/// The folder of compiled plug-ins, beside this program.
pub(crate) const PLUGINS: &str = "plugins";

pub(crate) fn into(folder: &Path) -> Result<()> {
    let copy = || -> std::io::Result<()> {
        let program = env::current_exe()?;
        let plugins = folder.join(PLUGINS);
        fs::create_dir_all(&plugins)?;
        // The Spark container may run as any other user.
        fs::set_permissions(&plugins, fs::Permissions::from_mode(0o755))?;
        fs::copy(&program, folder.join("firesteel-executor"))?;
        for jar in fs::read_dir(program.with_file_name(PLUGINS))? {
            let jar = jar?;
            fs::copy(jar.path(), plugins.join(jar.file_name()))?;
        }
        Ok(())
    };
    copy().with_context(|| format!("cannot copy firesteel into {}", folder.display()))
}

/// Holds the pod's other containers back until the operator has seen all of the gang bound to nodes.
pub(crate) async fn await_gang(state: &Path) -> Result<()> {
    // As a container's first process, this would otherwise ignore the signal, and hold its room for the whole grace.
    let mut terminate = signal(SignalKind::terminate())?;
    eprintln!("firesteel: waiting until the driver and its minimum of executors all have nodes");
    while fs::read(state).with_context(|| format!("cannot read {}", state.display()))? != b"formed" {
        tokio::select! {
            _ = terminate.recv() => bail!("the pod was stopped before its gang was formed"),
            () = tokio::time::sleep(Duration::from_millis(50)) => {}
        }
    }
    Ok(())
}
