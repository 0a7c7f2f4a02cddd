//! Stores ordinary events when the API server has time for them. An application has about ten.

use std::sync::Arc;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::Client;
use tokio::{sync::mpsc, time::timeout};

use crate::{
    cluster::{MAX_NOTE_BYTES, store_event},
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

    /// The events keep this time, however late they are stored.
    pub fn note(&self, regarding: &Arc<ObjectReference>, events: Vec<Event>) {
        for event in merged(events) {
            if let Err(refused) = self.0.try_send((regarding.clone(), event, Timestamp::now())) {
                tracing::warn!(
                    "too many events are waiting, so this one is not stored: {}",
                    refused.into_inner().1.message
                );
            }
        }
    }
}

/// Executors mostly start and end together, and one event can tell of many.
fn merged(mut events: Vec<Event>) -> Vec<Event> {
    const SEPARATOR: &str = "; ";
    events.dedup_by(|next, kept| {
        let fits = kept.message.len() + SEPARATOR.len() + next.message.len() <= MAX_NOTE_BYTES;
        let joins = fits && next.reason == kept.reason;
        if joins {
            kept.message.extend([SEPARATOR, &next.message]);
        }
        joins
    });
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_with_one_reason_are_merged_as_far_as_an_event_can_hold_them() {
        let long = "x".repeat(MAX_NOTE_BYTES - 4);
        let events = [("A", "1"), ("A", "2"), ("A", &long), ("B", "3")];
        let events = events.map(|(reason, message)| Event { warning: false, reason, message: message.to_owned() });
        let messages: Vec<_> = merged(events.into()).into_iter().map(|event| event.message).collect();
        assert_eq!(messages, ["1; 2", &long, "3"]);
    }
}
