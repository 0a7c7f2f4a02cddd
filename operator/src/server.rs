//! Starts the controller, the master and the health endpoints.

use std::{io, net::SocketAddr, num::NonZeroU16, panic, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, routing::get};
use firesteel_master::{Master, ServeError};
use futures::FutureExt;
use kube::Client;
use tokio::{net::TcpListener, sync::oneshot, task::JoinSet};

use crate::{
    admissions::Admissions,
    authority::{self, AuthorityError},
    definitions::{self, DefinitionError},
    identity::{Members, PodAuthenticator},
    journal::Journal,
    metrics::Metrics,
    parent,
    render::{self, Policy},
    survey::survey,
    territory::{Borders, Territory},
    turns::Turns,
    watch::Watcher,
    worker::Context,
};

/// How the operator is set up. Outside a cluster, KUBECONFIG names the cluster and the operator's own namespace.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// The image that brings the agent into application pods
    #[arg(long, default_value = concat!("firesteel:", env!("CARGO_PKG_VERSION")))]
    image: String,
    /// That image's pull policy
    #[arg(long, value_name = "POLICY", default_value = "IfNotPresent")]
    #[arg(value_parser = ["Always", "IfNotPresent", "Never"])]
    image_pull_policy: String,
    /// Where the master listens: the first of these that works. Port 0 is any free one
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',', default_value = "127.0.0.1:0")]
    listen: Vec<SocketAddr>,
    /// Where pods reach the master [default: where it listens]
    #[arg(long, value_name = "HOST:PORT")]
    advertise: Option<String>,
    /// Where /metrics, /healthz and /readyz are served
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',', default_value = "127.0.0.1:0")]
    metrics_listen: Vec<SocketAddr>,
    /// Goes before the name of each metric
    #[arg(long, value_name = "PREFIX", default_value = "")]
    metrics_prefix: String,
    /// The Secret that keeps the certificate authority. It is made if it is missing
    #[arg(long, value_name = "NAME", default_value = "firesteel-ca")]
    ca_secret: String,
    /// How many applications are reconciled at once
    #[arg(long, value_name = "N", default_value = "10")]
    workers: NonZeroU16,
    /// How long an application that finds no room may at first hold up those behind it
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    gang_hold: NonZeroU16,
    /// The size to which status.executorState is trimmed
    #[arg(long, value_name = "N", default_value_t = 1000)]
    max_tracked_executors: usize,
    /// Whether to bring the SparkApplication definition up to this release
    #[arg(long, value_name = "BOOL", default_value_t = false, action = clap::ArgAction::Set)]
    upgrade_definitions: bool,
    #[command(flatten)]
    borders: Borders,
    #[command(flatten)]
    policy: Policy,
}

/// Why the operator cannot serve.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it all")]
pub enum StartError {
    #[error("found no cluster; run in a pod, or set KUBECONFIG")]
    NoCluster(#[source] kube::Error),
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    #[error(transparent)]
    Authority(#[from] AuthorityError),
    #[error("cannot listen on {0:?}")]
    Listen(Vec<SocketAddr>, #[source] io::Error),
    #[error("the prefix for metrics is unusable")]
    Metrics(#[from] prometheus::Error),
    #[error(transparent)]
    Master(#[from] ServeError),
}

/// Serves for as long as the future is polled. Dropping it at any moment is safe, and leaves applications running.
pub async fn serve(options: Options) -> Result<(), StartError> {
    let client = Client::try_default().await.map_err(StartError::NoCluster)?;
    if options.upgrade_definitions {
        definitions::upgrade(&client).await?;
    }
    definitions::check(&client).await?;
    let authority = authority::load_or_create(&client, &options.ca_secret).await?;
    let (master_listener, master_address) = listen(&options.listen).await?;
    let (metrics_listener, metrics_address) = listen(&options.metrics_listen).await?;
    tracing::info!("the master is at {master_address}, and metrics at http://{metrics_address}/metrics");

    let (territory, surveying) = Territory::new(client.clone(), options.borders.clone());
    let admissions = Admissions::new(Duration::from_secs(options.gang_hold.get().into()));
    let scopes = options.borders.scopes();
    let (turns, members) = (Turns::new(options.workers.get().into()), Members::default());
    let (journal, storing_events) = Journal::new(client.clone(), turns.clone());
    let context = Arc::new(Context {
        admissions: admissions.clone(),
        territory,
        client: client.clone(),
        master: Master::default(),
        metrics: Metrics::new(&options.metrics_prefix)?,
        options: render::Options {
            image: options.image,
            image_pull_policy: options.image_pull_policy,
            masters: vec![options.advertise.unwrap_or(master_address.to_string())],
            ca_bundle: authority.certificate.clone(),
            policy: options.policy,
        },
        max_tracked_executors: options.max_tracked_executors,
        members: members.clone(),
        journal,
        turns,
    });
    let authenticator =
        Arc::new(PodAuthenticator { client: client.clone(), members, namespaces: options.borders.watched().to_vec() });
    let watcher = Watcher::new(context.clone(), options.borders.scopes());
    // Each is a task, so that news for one does not poll all the others. They end when the set is dropped.
    let mut parts = JoinSet::new();
    parts.spawn(storing_events.map(Ok));
    parts.spawn(surveying.map(Ok));
    parts.spawn(parent::run(context.clone(), scopes.clone()).map(Ok));
    let (listed, surveyed) = oneshot::channel();
    parts.spawn(async move {
        let (surveyed, surveying_room) = survey(&admissions, &client, &scopes);
        let surveyed = surveyed.map(|()| _ = listed.send(()));
        tokio::join!(surveyed, surveying_room, admissions.keep_time(), admissions.report_queues(&client));
        Ok(())
    });
    let pages = axum::serve(metrics_listener, endpoints(context.clone(), watcher.clone()));
    parts.spawn(async { pages.await.map_err(|error| StartError::Listen(options.metrics_listen, error)) });
    parts.spawn(async move {
        // A claim is sized and ordered by what the survey finds.
        _ = surveyed.await;
        watcher.run().await;
        Ok(())
    });
    let master = context.master.clone();
    parts.spawn(async move { Ok(master.serve(master_listener, &authority, authenticator).await?) });
    let first_to_end = parts.join_next().await.expect("the set is not empty");
    first_to_end.unwrap_or_else(|failed| panic::resume_unwind(failed.into_panic()))
}

fn endpoints(context: Arc<Context>, watcher: Arc<Watcher>) -> Router {
    let readiness = async move || match watcher.has_listed() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the cluster has yet to be listed; the log says what fails\n"),
    };
    Router::new()
        .route("/healthz", get("alive\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(async move || context.metrics.page()))
}

async fn listen(addresses: &[SocketAddr]) -> Result<(TcpListener, SocketAddr), StartError> {
    let listener = TcpListener::bind(addresses).await;
    let bound = listener.and_then(|listener| listener.local_addr().map(|address| (listener, address)));
    bound.map_err(|error| StartError::Listen(addresses.to_vec(), error))
}
