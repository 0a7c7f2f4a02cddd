//! What the benchmark can ask for.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use firesteel_crds::SparkApplication;
use futures::{StreamExt, TryStreamExt, stream};
use kube::{Resource, core::Request};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{
    Fleet,
    diary::{Diary, Milestone},
};

/// The applications that are being created at a time.
const PARALLEL_APPLIES: usize = 8;
/// Guards against a hang, not against slowness.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Creates an application for each name, from one manifest.
    Apply { names: Vec<String>, manifest: Value },
    /// Answers at once, and has the drivers end one after another, so many seconds apart.
    Dismiss { names: Vec<String>, interval: f64 },
    /// Waits until each application has reached the milestone, and answers with when they did, in seconds.
    Await { names: Vec<String>, milestone: Milestone },
    /// Lets pods connect to the master, or has those that are yet to connect wait.
    Network { open: bool },
}

impl Command {
    pub async fn run(self, fleet: &Fleet) -> Result<Value> {
        let diary_of = |name: &String| fleet.diaries.get(name).with_context(|| format!("{name} was never applied"));
        match self {
            Self::Apply { names, manifest } => {
                let applies = stream::iter(names).map(|name| apply(fleet, name, manifest.clone()));
                applies.buffer_unordered(PARALLEL_APPLIES).try_collect::<()>().await?;
            }
            Self::Dismiss { names, interval } => {
                let diaries = names.iter().map(diary_of).collect::<Result<_>>()?;
                tokio::spawn(dismiss(diaries, Duration::try_from_secs_f64(interval)?));
            }
            Self::Await { names, milestone } => {
                let mut times = Vec::new();
                for name in &names {
                    let time = timeout(PATIENCE, diary_of(name)?.time_of(milestone)).await;
                    let time = time.with_context(|| format!("{name} did not reach {milestone:?}"))?;
                    times.push(time.as_duration().as_secs_f64());
                }
                return Ok(json!(times));
            }
            Self::Network { open } => drop(fleet.network.is_open.send_replace(open)),
        }
        Ok(Value::Null)
    }
}

async fn apply(fleet: &Fleet, name: String, mut manifest: Value) -> Result<()> {
    let executors = u32::deserialize(&manifest["spec"]["executor"]["instances"])?;
    let diary = fleet.diaries.open(&name, executors);
    manifest["metadata"]["name"] = name.into();
    let client = &fleet.api.client;
    let applications = Request::new(SparkApplication::url_path(&(), Some(client.default_namespace())));
    let request = applications.create(&Default::default(), manifest.to_string().into())?;
    diary.note(Milestone::Applied);
    client.request_text(request).await?;
    Ok(())
}

async fn dismiss(diaries: Vec<Arc<Diary>>, interval: Duration) {
    let mut due = Instant::now();
    for diary in diaries {
        due += interval;
        sleep_until(due).await;
        diary.note(Milestone::Dismissed);
    }
}
