//! Spark's rules, one at a time, on a scheduler driven by hand. Races are the simulation's job.

mod allocation;
mod failures;
mod placement;
mod release;

use std::time::Duration;

use firesteel_protocol::*;

use super::{Allotment, Command, Scheduler};
use crate::{Settings, Time};

struct Bench {
    scheduler: Scheduler,
    now: Time,
    sequence: u64,
    /// Launched, and neither ended nor returned.
    live: Vec<Attempt>,
    notices: Vec<DriverNotice>,
    orders: Vec<(ExecutorId, ExecutorOrder)>,
    allotments: Vec<Allotment>,
    dismissed: Vec<ExecutorId>,
}

/// A set of one-core tasks, whose stage and priority are its id.
fn set(id: SetId, size: u32) -> TaskSet {
    TaskSet { id, stage: id as u32, priority: id as i64, size, cpus: WHOLE, ..TaskSet::default() }
}

impl Bench {
    /// Executors are numbered from 1, and each is given as its host and its cores.
    fn new(settings: &[(&str, &str)], executors: &[(&str, u32)]) -> Self {
        let settings = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        Self::registered(
            Registration { settings, spark_version: "3.5.10".into(), ..Registration::default() },
            executors,
        )
    }

    /// An elastic context of two-core executors, with settings as `name=value` under `spark.dynamicAllocation`.
    fn elastic(settings: &str, executors: usize) -> Self {
        let mut bench = Self::registered(elastic(settings), &vec![("host", 2); executors]);
        bench.want(Profile { cores: 2, ..Profile::default() });
        bench
    }

    fn registered(registration: Registration, executors: &[(&str, u32)]) -> Self {
        let mut bench = Self {
            scheduler: Scheduler::new(Settings::of(&registration).unwrap()),
            now: Time::ZERO,
            sequence: 0,
            live: vec![],
            notices: vec![],
            orders: vec![],
            allotments: vec![],
            dismissed: vec![],
        };
        bench.tell(DriverEvent::CaughtUp(CaughtUp {}));
        bench.tell(DriverEvent::TaskIds(TaskIds { first: 0, end: 1 << 30 }));
        for (executor, &(host, cores)) in (1..).zip(executors) {
            bench.join(ExecutorJoined { executor, host: host.into(), cores, ..ExecutorJoined::default() });
        }
        bench
    }

    fn join(&mut self, joined: ExecutorJoined) {
        let executor = joined.executor;
        self.tell(DriverEvent::ExecutorJoined(joined));
        self.report(executor, ExecutorEvent::Holdings(Holdings::default()));
    }

    fn want(&mut self, profile: Profile) {
        self.tell(DriverEvent::ExecutorsWanted(ExecutorsWanted { profiles: vec![profile] }));
    }

    /// Each profile's count.
    fn counts(&self) -> Vec<u32> {
        self.allotments.iter().map(|kind| kind.profile.count).collect()
    }

    fn submit(&mut self, set: TaskSet) {
        self.tell(DriverEvent::TaskSet(set));
    }

    fn tell(&mut self, event: DriverEvent) {
        self.scheduler.handle_driver(self.now, event);
        self.wait(0);
    }

    fn report(&mut self, executor: ExecutorId, event: ExecutorEvent) {
        self.scheduler.handle_executor(self.now, executor, event);
        self.wait(0);
    }

    fn wait(&mut self, millis: u64) {
        self.now += Duration::from_millis(millis);
        self.scheduler.advance(self.now);
        if let Some(allotments) = self.scheduler.poll_allotments() {
            self.allotments = allotments;
        }
        while let Some(command) = self.scheduler.poll_command() {
            match command {
                Command::Notify(DriverNotice::Pull(Pull { set, indexes })) => {
                    self.tell(DriverEvent::Bodies(Bodies { set, bodies: vec!["task".into(); indexes.len()], indexes }));
                }
                Command::Notify(notice) => self.notices.push(notice),
                Command::Order(_, ExecutorOrder::Launch(launch)) => self.live.extend(launch.attempt),
                Command::Order(executor, order) => self.orders.push((executor, order)),
                Command::Dismiss { executor, .. } => self.dismissed.push(executor),
            }
        }
    }

    fn start_all(&mut self) {
        for attempt in self.live.clone() {
            self.report(
                attempt.executor,
                ExecutorEvent::Started(Started { attempt: Some(attempt), elapsed_micros: 0 }),
            );
        }
    }

    /// Ends the oldest live attempt, which took a second.
    fn end(&mut self, verdict: Verdict) {
        self.end_at(0, Outcome { verdict: verdict.into(), message: "boom".into(), ..Outcome::default() }, 1_000_000);
    }

    fn end_at(&mut self, position: usize, outcome: Outcome, elapsed_micros: u64) {
        let attempt = self.live.remove(position);
        self.sequence += 1;
        let (executor, sequence) = (attempt.executor, self.sequence);
        let ended = Ended { attempt: Some(attempt), outcome: Some(outcome), elapsed_micros, sequence, age_micros: 0 };
        self.report(executor, ExecutorEvent::Ended(ended));
    }

    fn lose(&mut self, executor: ExecutorId, caused_by_application: bool) {
        self.live.retain(|attempt| attempt.executor != executor);
        let lost = ExecutorLost { executor, caused_by_application, outputs_lost: true, ..ExecutorLost::default() };
        self.tell(DriverEvent::ExecutorLost(lost));
    }

    fn running(&self, set: SetId) -> usize {
        self.live.iter().filter(|attempt| attempt.set == set).count()
    }

    fn abort_message(&self) -> Option<&str> {
        self.notices
            .iter()
            .find_map(|notice| if let DriverNotice::Aborted(abort) = notice { Some(&*abort.message) } else { None })
    }

    fn has_ended(&self, set: SetId) -> bool {
        self.notices.contains(&DriverNotice::SetEnded(SetEnded { set }))
    }
}

fn elastic(settings: &str) -> Registration {
    let settings = settings.split_whitespace().map(|setting| setting.split_once('=').unwrap());
    let settings = settings.chain([("enabled", "true")]);
    let settings = settings.map(|(name, value)| (format!("spark.dynamicAllocation.{name}"), value.to_owned()));
    Registration { elastic: true, settings: settings.collect(), ..Registration::default() }
}

fn success() -> Outcome {
    Outcome { verdict: Verdict::Succeeded.into(), ..Outcome::default() }
}
