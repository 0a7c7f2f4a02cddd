//! An elastic context of two profiles, with a launcher that obeys the master, answers that come late,
//! executors that are reclaimed, and masters that crash. Releases are judged by what the executors really hold.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use fastrand::Rng;
use firesteel_protocol::*;

use crate::{Allotment, Command, Ledger, Scheduler, Settings, Time};

const TICK: Duration = Duration::from_millis(250);
const IDLE_TIMEOUT: Duration = Duration::from_secs(2);
/// Sets, crashes and reclaims stop here, and all data is dropped.
const CALM: Time = Duration::from_secs(60);
const END: Time = Duration::from_secs(400);
const CORES: [u32; 2] = [2, 3];

#[derive(Default)]
struct Pod {
    profile: u32,
    joined: bool,
    retired: bool,
    running: Vec<Attempt>,
    sequence: u64,
    idle_since: Time,
    cached: bool,
}

struct World {
    rng: Rng,
    now: Time,
    registration: Registration,
    bounds: (u32, u32),
    ledger: Ledger,
    scheduler: Scheduler,
    allotments: Vec<Allotment>,
    pods: BTreeMap<ExecutorId, Pod>,
    last_id: u32,
    open_sets: u32,
    answers: VecDeque<Survey>,
    idle_releases: u32,
    preempted_tasks: u32,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let bounds = (rng.u32(0..2), rng.u32(2..9));
        let settings = [("minExecutors", bounds.0), ("maxExecutors", bounds.1), ("executorIdleTimeout", 2)];
        let settings = settings.map(|(name, value)| (format!("spark.dynamicAllocation.{name}"), value.to_string()));
        let max_cores = if rng.bool() { 0 } else { rng.u32(3..12) };
        let registration = Registration { elastic: true, max_cores, settings: settings.into(), ..Default::default() };
        let mut ledger = Ledger::default();
        ledger.tell(DriverEvent::Registration(registration.clone()));
        for (id, cores) in (0..).zip(CORES) {
            let profiles = vec![Profile { id, cores, ..Profile::default() }];
            ledger.tell(DriverEvent::ExecutorsWanted(ExecutorsWanted { profiles }));
        }
        ledger.follow();
        Self {
            scheduler: Scheduler::new(Settings::of(&registration).unwrap()),
            rng,
            now: Time::ZERO,
            registration,
            bounds,
            ledger,
            allotments: Vec::new(),
            pods: BTreeMap::new(),
            last_id: 0,
            open_sets: 0,
            answers: VecDeque::new(),
            idle_releases: 0,
            preempted_tasks: 0,
        }
    }

    fn run(&mut self) {
        while self.now < END {
            self.now += TICK;
            if self.now < CALM {
                self.disturb();
            }
            self.work();
            self.settle();
            self.launch();
            self.settle();
            self.check_counts();
        }
        assert_eq!(self.open_sets, 0, "a set never ended");
        assert!(self.allotments.iter().all(|kind| kind.profile.count <= self.bounds.0), "idle executors stayed");
    }

    fn disturb(&mut self) {
        let joined = self.pods.iter().filter(|(_, pod)| pod.joined).map(|(id, _)| *id).collect::<Vec<_>>();
        match (self.rng.u8(0..60), self.rng.choice(&joined).copied()) {
            (0..3, _) => {
                (self.last_id, self.open_sets) = (self.last_id + 1, self.open_sets + 1);
                let (id, size, profile) = (self.last_id, self.rng.u32(1..20), self.rng.u32(0..2));
                let set = TaskSet { id: id.into(), stage: id, size, profile, cpus: WHOLE, ..TaskSet::default() };
                self.ledger.tell(DriverEvent::TaskSet(set));
            }
            (3, _) => self.crash(&joined),
            (4, Some(id)) => self.scheduler.reclaim(self.now, id),
            (5..20, Some(id)) if self.pods[&id].retired => self.delete(id),
            (5..8, Some(id)) => self.pods.get_mut(&id).unwrap().cached = false,
            _ => {}
        }
    }

    fn crash(&mut self, joined: &[ExecutorId]) {
        self.scheduler = Scheduler::new(Settings::of(&self.registration).unwrap());
        self.ledger.follow();
        let before = self.allotments.clone();
        self.settle();
        for (before, after) in before.iter().zip(&self.allotments).filter(|_| self.registration.max_cores == 0) {
            assert!(before.needed == 0 || after.profile.count > 0, "a replay left waiting tasks without an executor");
        }
        joined.iter().for_each(|id| self.report_holdings(*id));
    }

    fn report_holdings(&mut self, id: ExecutorId) {
        let started = |attempt: &Attempt| Started { attempt: Some(attempt.clone()), elapsed_micros: 0 };
        let running = self.pods.get(&id).iter().flat_map(|pod| &pod.running).map(started).collect();
        self.scheduler.handle_executor(self.now, id, ExecutorEvent::Holdings(Holdings { running, ended: Vec::new() }));
    }

    fn work(&mut self) {
        for (id, pod) in &mut self.pods {
            for attempt in pod.running.extract_if(.., |_| self.rng.u8(0..4) == 0).collect::<Vec<_>>() {
                (pod.sequence, pod.idle_since) = (pod.sequence + 1, self.now);
                pod.cached |= self.rng.u8(0..5) == 0;
                let outcome = Some(Outcome { verdict: Verdict::Succeeded.into(), ..Outcome::default() });
                let (attempt, sequence) = (Some(attempt), pod.sequence);
                let ended = Ended { attempt, outcome, sequence, elapsed_micros: 1_000_000, age_micros: 0 };
                self.scheduler.handle_executor(self.now, *id, ExecutorEvent::Ended(ended));
            }
            pod.cached &= self.now < CALM;
        }
        while let Some(answer) = self.answers.pop_front_if(|_| self.rng.u8(0..3) == 0) {
            self.ledger.tell(DriverEvent::Survey(answer));
        }
    }

    /// Pods take a while to join, and until then may be cancelled.
    fn launch(&mut self) {
        for Allotment { profile, .. } in self.allotments.clone() {
            let counted = |pod: &&Pod| pod.profile == profile.id && !pod.retired;
            let mut have = self.pods.values().filter(counted).count() as u32;
            self.pods.retain(|_, pod| {
                let cancelled = have > profile.count && pod.profile == profile.id && !pod.joined;
                have -= u32::from(cancelled);
                !cancelled
            });
            for _ in have..profile.count {
                self.last_id += 1;
                self.pods.insert(self.last_id, Pod { profile: profile.id, ..Pod::default() });
            }
        }
        for id in self.pods.keys().copied().collect::<Vec<_>>() {
            let Some(pod) = self.pods.get_mut(&id).filter(|pod| !pod.joined && self.rng.u8(0..5) == 0) else {
                continue;
            };
            (pod.joined, pod.idle_since) = (true, self.now);
            let (profile, cores) = (pod.profile, CORES[pod.profile as usize]);
            let joined = ExecutorJoined { executor: id, profile, cores, ..ExecutorJoined::default() };
            self.ledger.tell(DriverEvent::ExecutorJoined(joined));
            self.relay();
            self.report_holdings(id);
        }
    }

    fn delete(&mut self, executor: ExecutorId) {
        if self.pods.remove(&executor).is_some() {
            self.ledger.tell(DriverEvent::ExecutorLost(ExecutorLost { executor, ..ExecutorLost::default() }));
            self.relay();
        }
    }

    fn relay(&mut self) {
        while let Some(event) = self.ledger.poll() {
            self.scheduler.handle_driver(self.now, event);
        }
    }

    fn settle(&mut self) {
        loop {
            self.relay();
            self.scheduler.advance(self.now);
            assert!(self.scheduler.next_deadline().is_none_or(|at| at > self.now), "a timer would spin");
            if let Some(allotments) = self.scheduler.poll_allotments() {
                self.allotments = allotments;
            }
            let commands: Vec<_> = std::iter::from_fn(|| self.scheduler.poll_command()).collect();
            if commands.is_empty() {
                return;
            }
            commands.into_iter().for_each(|command| self.obey(command));
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Notify(notice) if self.ledger.hear(&notice) => self.notice(notice),
            Command::Order(id, ExecutorOrder::Launch(launch)) => {
                let pod = self.pods.get_mut(&id).unwrap();
                assert!(!pod.retired, "a retired executor was given a task");
                pod.running.extend(launch.attempt);
            }
            Command::Dismiss { executor, on_purpose, .. } => {
                assert!(on_purpose && self.pods.get(&executor).is_none_or(|pod| pod.retired && pod.running.is_empty()));
                self.delete(executor);
            }
            _ => {}
        }
    }

    fn notice(&mut self, notice: DriverNotice) {
        match notice {
            DriverNotice::Pull(Pull { set, indexes }) => {
                self.ledger.tell(DriverEvent::Bodies(Bodies {
                    set,
                    bodies: vec!["task".into(); indexes.len()],
                    indexes,
                }));
            }
            DriverNotice::Survey(mut survey) => {
                for held in &mut survey.executors {
                    held.cached = self.pods.get(&held.executor).is_some_and(|pod| pod.cached);
                }
                self.answers.push_back(survey);
            }
            DriverNotice::Retire(Retire { executor, idle }) => {
                let pod = self.pods.get_mut(&executor).unwrap();
                pod.retired = true;
                assert!(!idle || pod.running.is_empty(), "a busy executor was released");
                if idle && self.registration.max_cores == 0 {
                    assert!(!pod.cached && pod.idle_since + IDLE_TIMEOUT <= self.now, "an executor went too soon");
                    self.idle_releases += 1;
                }
            }
            DriverNotice::Ended(ended) if !ended.verdict().is_success() => {
                assert_eq!(ended.verdict(), Verdict::Killed, "a preempted task counted as failed");
                self.preempted_tasks += 1;
            }
            DriverNotice::Aborted(aborted) => panic!("{}", aborted.message),
            DriverNotice::SetEnded(_) => self.open_sets -= 1,
            _ => {}
        }
    }

    fn check_counts(&self) {
        let cap = self.registration.max_cores;
        let least = if cap == 0 { self.bounds.0 } else { 0 };
        assert!(
            self.allotments.iter().all(|kind| (least.max(kind.needed)..=self.bounds.1).contains(&kind.profile.count))
        );
        let cores = self.allotments.iter().map(|kind| kind.profile.count * kind.profile.cores);
        assert!(cap == 0 || cores.sum::<u32>() <= cap, "the cap on cores is exceeded");
    }
}

#[test]
fn executors_follow_the_work_within_their_limits_and_none_is_wrongly_released() {
    let (mut idle_releases, mut preempted_tasks) = (0, 0);
    for seed in 0..100 {
        let mut world = World::new(seed);
        let run = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.run()));
        assert!(run.is_ok(), "seed {seed} fails at {:?}", world.now);
        idle_releases += world.idle_releases;
        preempted_tasks += world.preempted_tasks;
    }
    assert!(idle_releases > 100 && preempted_tasks > 3, "it has gone soft: {idle_releases}, {preempted_tasks}");
}
