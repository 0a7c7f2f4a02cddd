//! Bounds the calls to the API server, and says who goes first when it cannot keep up.
//!
//! ```text
//!  Report ─► line ─┐
//!                  ├─► line ─┐
//!      Submission ─┘         ├─► line ─► a turn          Ending ─► line ─► a turn
//!                  Progress ─┘
//! ```
//!
//! Each line is first come, first served, and only a few may be past it at a time. So a thousand submissions are only
//! a few to a run that is under way, no lane starves, and a lane that is alone has every turn.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// What a turn is wanted for, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// To record that a run is over, which whatever comes after it is waiting for.
    Ending,
    /// To create, let go or delete the pods of a run.
    Progress,
    /// To take up an application.
    Submission,
    /// To write what nothing but a reader waits for. One that waits longer has more to say in the same call.
    Report,
}

#[derive(Clone)]
pub struct Turns {
    endings: Arc<Semaphore>,
    /// From the last line to the first.
    others: [Arc<Semaphore>; 3],
}

/// Ends when it is dropped.
pub struct Turn {
    _places: Vec<OwnedSemaphorePermit>,
}

impl Turns {
    pub fn new(count: usize) -> Self {
        let line = || Arc::new(Semaphore::new(count));
        Self { endings: line(), others: [line(), line(), line()] }
    }

    pub fn take(&self, lane: Lane) -> impl Future<Output = Turn> + use<> {
        let lines = match lane {
            Lane::Ending => vec![self.endings.clone()],
            Lane::Progress => self.others[..1].to_vec(),
            Lane::Submission => self.others[..2].to_vec(),
            Lane::Report => self.others.to_vec(),
        };
        async move {
            let mut places = Vec::new();
            for line in lines.into_iter().rev() {
                places.push(line.acquire_owned().await.expect("no line is ever closed"));
            }
            Turn { _places: places }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt, poll, stream::FuturesUnordered};

    use super::{Lane::*, *};

    #[tokio::test]
    async fn urgent_lanes_pass_a_long_line_and_the_others_still_move() {
        let turns = Turns::new(1);
        let first = turns.take(Progress).await;
        let mut waiting = FuturesUnordered::new();
        for lane in [Report, Report, Submission, Submission, Submission, Progress] {
            waiting.push(turns.take(lane).map(move |_| lane));
            assert!(poll!(waiting.next()).is_pending());
        }
        assert!(turns.take(Ending).now_or_never().is_some());
        drop(first);
        assert_eq!(waiting.collect::<Vec<_>>().await, [Report, Progress, Submission, Submission, Submission, Report]);
    }
}
