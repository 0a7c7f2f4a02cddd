//! Stores ordinary events when the API server has time for them. An application has about ten.

use std::sync::Arc;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::Client;
use tokio::{sync::mpsc, time::timeout};

use crate::{
    cluster::store_event,
    plan::Event,
    turns::{Lane, Turns},
    worker::PATIENCE,
};

/// About 10 MiB of them.
const MOST_WAITING: usize = 50_000;
const PARALLEL_CALLS: usize = 8;

pub struct Journal(mpsc::Sender<(Arc<ObjectReference>, Event, Timestamp)>);

impl Journal {
    /// The future does the storing.
    pub fn new(client: Client, turns: Turns) -> (Self, impl Future<Output = ()>) {
        let (sender, mut waiting) = mpsc::channel::<(Arc<_>, _, _)>(MOST_WAITING);
        let storing = stream::poll_fn(move |task| waiting.poll_recv(task)).for_each_concurrent(
            PARALLEL_CALLS,
            move |(regarding, event, time)| {
                let (client, turn) = (client.clone(), turns.take(Lane::Report));
                async move {
                    let _turn = turn.await;
                    _ = timeout(PATIENCE, store_event(&client, &regarding, &event, time)).await;
                }
            },
        );
        (Self(sender), storing)
    }

    /// The event keeps this time, however late it is stored.
    pub fn note(&self, regarding: &Arc<ObjectReference>, event: Event) {
        if let Err(refused) = self.0.try_send((regarding.clone(), event, Timestamp::now())) {
            tracing::warn!(
                "too many events are waiting, so this one is not stored: {}",
                refused.into_inner().1.message
            );
        }
    }
}
