//! One pod's life on a node: it is bound, started, reported on and removed.

use std::sync::Arc;

use anyhow::Result;
use firesteel_protocol::ExecutorId;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{
    Fleet,
    api::PodId,
    diary::{Diary, Milestone},
    programs,
};

/// The exit code after SIGTERM.
const TERMINATED: i32 = 143;

/// What the API server says of a pod. The sender is dropped when the pod is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Gated,
    Wanted,
    Deleted,
}

pub struct Tenant {
    pub id: PodId,
    /// `None` for a driver.
    pub executor: Option<ExecutorId>,
    pub account: String,
    pub container: String,
    pub diary: Arc<Diary>,
}

pub async fn host(fleet: Arc<Fleet>, pod: Tenant, mut news: watch::Receiver<Standing>) -> Result<()> {
    let standing = news.wait_for(|standing| *standing != Standing::Gated).await.map(|standing| *standing);
    if !matches!(standing, Ok(Standing::Wanted)) {
        return Ok(());
    }
    let Some(token) = pod.start(&fleet).await? else { return Ok(()) };
    let code = tokio::select! {
        ended = programs::run(&fleet.network, &pod, token) => ended.map(|()| 0)?,
        _ = deleted(&mut news) => TERMINATED,
    };
    pod.report_exit(&fleet, code).await?;
    if deleted(&mut news).await {
        let _turn = fleet.nodes.exits.acquire().await?;
        fleet.api.remove(&pod.id).await?;
    }
    Ok(())
}

/// Waits for the pod to be deleted, and says whether it is still there.
async fn deleted(news: &mut watch::Receiver<Standing>) -> bool {
    let is_deleted = news.wait_for(|standing| *standing == Standing::Deleted).await.is_ok();
    is_deleted && news.has_changed().is_ok()
}

impl Tenant {
    /// Gives the pod's token, unless the pod has gone.
    async fn start(&self, fleet: &Fleet) -> Result<Option<String>> {
        fleet.nodes.bind(&fleet.api, &self.id).await?;
        let _turn = fleet.nodes.starts.acquire().await?;
        let token = fleet.api.token(&self.id, &self.account).await?;
        let mut status = self.status("Running", json!({"running": {"startedAt": now()}}));
        status["startTime"] = json!(now());
        fleet.api.report(&self.id, status).await?;
        Ok(token)
    }

    async fn report_exit(&self, fleet: &Fleet, code: i32) -> Result<()> {
        let _turn = fleet.nodes.exits.acquire().await?;
        if self.executor.is_none() {
            self.diary.note(Milestone::DriverEnded);
        }
        let (phase, reason) = if code == 0 { ("Succeeded", "Completed") } else { ("Failed", "Error") };
        let exit = json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": now()}});
        fleet.api.report(&self.id, self.status(phase, exit)).await
    }

    fn status(&self, phase: &str, state: Value) -> Value {
        json!({"phase": phase, "containerStatuses": [{"name": self.container, "state": state}]})
    }
}

fn now() -> Time {
    Time(Timestamp::now())
}
