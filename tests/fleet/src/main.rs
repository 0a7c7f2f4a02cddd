//! A cluster with no containers, for the benchmark in `tests/bench`.
//!
//! The API server and the operator are real. This program is the rest: the user who applies applications, the
//! scheduler that binds their pods, the kubelets, and each driver and executor, with its own token and its own TLS
//! connection to the master. It takes one command a line on stdin, as JSON, and answers each on stdout.

mod api;
mod diary;
mod kubelet;
mod nodes;
mod programs;
mod user;
mod watches;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use clap::Parser;
use kube::Client;
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

use crate::{api::ApiServer, diary::Diaries, nodes::Nodes, programs::Network, user::Command};

/// Simulates nodes and pods on the API server that KUBECONFIG names
#[derive(Parser)]
struct Options {
    /// How many nodes to register
    #[arg(long)]
    nodes: usize,
    /// Where the master listens
    #[arg(long, value_name = "HOST:PORT")]
    master: String,
    /// The authority that signed the master's certificate
    #[arg(long)]
    ca_file: PathBuf,
}

/// What every part of the simulation shares.
struct Fleet {
    api: ApiServer,
    nodes: Nodes,
    network: Network,
    diaries: Diaries,
}

// One thread, as the cores are shared with what is being measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let api = ApiServer::new(Client::try_default().await?);
    let nodes = Nodes::register(&api, options.nodes).await?;
    let network = Network::new(options.master, options.ca_file)?;
    let fleet = Arc::new(Fleet { api, nodes, network, diaries: Diaries::default() });
    tokio::select! {
        ended = watches::pods(&fleet) => ended,
        ended = watches::applications(&fleet) => ended,
        ended = obey(&fleet) => ended,
    }
}

async fn obey(fleet: &Fleet) -> Result<()> {
    let mut lines = BufReader::new(stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        println!("{}", serde_json::from_str::<Command>(&line)?.run(fleet).await?);
    }
    Ok(())
}
