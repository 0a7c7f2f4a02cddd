//! A seeded simulation of a ledger, a scheduler and their executors' queues, on virtual time.
//!
//! Executors die, hang, and answer late or twice; connections break; the master crashes. The invariants are
//! checked against what the simulated runners really did, never against the scheduler's own beliefs.
//!
//! `SEED=17 cargo test -p firesteel-scheduler simulation` replays one seed and prints its messages.
//! `SEEDS=10000` runs more than the usual few.

mod driver;
mod elastic;
mod worker;

use std::{collections::BTreeMap, env, time::Duration};

use driver::Driver;
use fastrand::Rng;
use firesteel_conf::SparkConf;
use firesteel_protocol::*;
use worker::Worker;

use crate::{Command, Ledger, Scheduler, Settings, Time};

const FAULTS_END: Time = Duration::from_secs(20);
const GIVE_UP: Time = Duration::from_secs(3600);
/// Names the driver's connection among the executors'.
const DRIVER: ExecutorId = 0;

#[derive(Debug)]
enum Happening {
    /// A message, lost if its connection has since been replaced.
    Message {
        link: ExecutorId,
        epoch: u32,
        message: Message,
    },
    Connect(ExecutorId),
    /// The DAG scheduler's side says something.
    Tell(DriverEvent),
    Submit,
    Join,
    Finish(ExecutorId, TaskId),
    Fault,
}

#[derive(Clone, Debug)]
enum Message {
    FromDriver(DriverEvent),
    ToDriver(DriverNotice),
    FromExecutor(ExecutorEvent),
    ToExecutor(ExecutorOrder),
}

#[derive(Default)]
struct Link {
    up: bool,
    epoch: u32,
    /// Messages arrive in order.
    busy_until: Time,
    in_flight: usize,
}

struct World {
    rng: Rng,
    now: Time,
    agenda: BTreeMap<(Time, u64), Happening>,
    scheduled: u64,
    links: BTreeMap<ExecutorId, Link>,
    settings: Settings,
    scheduler: Option<Scheduler>,
    generation: u64,
    ledger: Ledger,
    driver: Driver,
    workers: BTreeMap<ExecutorId, Worker>,
    trace: bool,
    seen: Coverage,
}

/// How often the interesting things happened, so that the test fails if it stops exercising them.
#[derive(Debug, Default)]
struct Coverage {
    crashes_with_work_running: u32,
    deaths_with_work_running: u32,
    recalls: u32,
    copies: u32,
    resubmissions: u32,
    aborts: u32,
    idle_checks: u32,
}

impl World {
    fn new(seed: u64, trace: bool, seen: Coverage) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut conf = SparkConf::default();
        conf.set("spark.locality.wait", if rng.bool() { "0" } else { "200ms" });
        conf.set("spark.speculation", rng.u8(0..3) == 0);
        conf.set("spark.excludeOnFailure.enabled", rng.u8(0..4) == 0);
        conf.set("spark.excludeOnFailure.timeout", "5s");
        let mut world = Self {
            driver: Driver::new(&mut rng),
            rng,
            now: Time::ZERO,
            agenda: BTreeMap::new(),
            scheduled: 0,
            links: BTreeMap::new(),
            settings: Settings::read(&conf, "3.5.10").unwrap(),
            scheduler: None,
            generation: 0,
            ledger: Ledger::default(),
            workers: BTreeMap::new(),
            trace,
            seen,
        };
        world.ledger.tell(DriverEvent::Registration(Registration::default()));
        world.after(0, Happening::Connect(DRIVER));
        for _ in 0..world.rng.u32(1..6) {
            world.within(500, Happening::Join);
        }
        for _ in 0..world.driver.jobs_left {
            world.within(8000, Happening::Submit);
        }
        for _ in 0..world.rng.u32(0..25) {
            world.within(FAULTS_END.as_millis() as u64 / 2, Happening::Fault);
        }
        world
    }

    fn after(&mut self, micros: u64, happening: Happening) {
        self.scheduled += 1;
        self.agenda.insert((self.now + Duration::from_micros(micros), self.scheduled), happening);
    }

    fn within(&mut self, millis: u64, happening: Happening) {
        let micros = self.rng.u64(0..millis * 1000);
        self.after(micros, happening);
    }

    fn send(&mut self, id: ExecutorId, message: Message) {
        let delay = Duration::from_micros(if self.rng.u32(0..300) == 0 { 150_000 } else { self.rng.u64(50..600) });
        let Some(link) = self.links.get_mut(&id).filter(|link| link.up) else { return };
        link.busy_until = link.busy_until.max(self.now + delay);
        link.in_flight += 1;
        let (micros, epoch) = ((link.busy_until - self.now).as_micros() as u64, link.epoch);
        self.after(micros, Happening::Message { link: id, epoch, message });
    }

    fn run(mut self) -> Coverage {
        while !self.driver.is_finished() {
            let queues = self.workers.values().filter_map(Worker::next_deadline);
            let timers = queues.chain(self.scheduler.as_ref().and_then(Scheduler::next_deadline)).min();
            let next = self.agenda.first_key_value().map(|((at, _), _)| *at);
            let at = timers.into_iter().chain(next).min().expect("work is left, but nothing will ever happen");
            assert!(at < GIVE_UP, "the sets never end");
            self.now = self.now.max(at);
            if next == Some(at) {
                let (_, happening) = self.agenda.pop_first().unwrap();
                if self.trace {
                    println!("{:>12?} {happening:?}", self.now);
                }
                self.happen(happening);
            }
            self.settle();
        }
        self.check_every_run_was_reported();
        self.seen
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::Message { link: id, epoch, message } => {
                if let Some(link) = self.links.get_mut(&id).filter(|link| link.epoch == epoch) {
                    link.in_flight -= 1;
                    self.deliver(id, message);
                }
            }
            Happening::Connect(DRIVER) => {
                self.links.entry(DRIVER).or_default().up = true;
                self.ledger.follow();
            }
            Happening::Connect(id) if self.workers[&id].dead || self.links.get(&id).is_some_and(|link| link.up) => {}
            Happening::Connect(id) if self.scheduler.as_ref().is_some_and(|s| self.driver.caught_up && s.knows(id)) => {
                self.links.entry(id).or_default().up = true;
                self.send(id, Message::ToExecutor(ExecutorOrder::Welcome(Welcome { generation: self.generation })));
            }
            Happening::Connect(id) => self.within(300, Happening::Connect(id)),
            Happening::Tell(event) => self.tell(event),
            Happening::Submit => self.submit_job(),
            Happening::Join => self.join(),
            Happening::Finish(id, task_id) => self.finish(id, task_id),
            Happening::Fault => self.fault(),
        }
    }

    fn deliver(&mut self, id: ExecutorId, message: Message) {
        let now = self.now;
        match message {
            Message::FromDriver(DriverEvent::Follow(follow)) => {
                (self.scheduler, self.generation) = (Some(Scheduler::new(self.settings.clone())), follow.generation);
            }
            Message::FromDriver(event) => {
                self.driver.caught_up |= matches!(event, DriverEvent::CaughtUp(_));
                self.scheduler.as_mut().unwrap().handle_driver(now, event);
            }
            Message::FromExecutor(event) => self.scheduler.as_mut().unwrap().handle_executor(now, id, event),
            Message::ToDriver(notice) => {
                if self.ledger.hear(&notice) {
                    self.notice(notice);
                }
            }
            Message::ToExecutor(order) => {
                self.seen.recalls += u32::from(matches!(order, ExecutorOrder::Recall(_)));
                assert!(self.workers.get_mut(&id).unwrap().queue.obey(now, order));
            }
        }
    }

    /// Lets every machine say what it has to say.
    fn settle(&mut self) {
        while let Some(event) = self.ledger.poll() {
            self.send(DRIVER, Message::FromDriver(event));
        }
        if let Some(scheduler) = &mut self.scheduler {
            scheduler.advance(self.now);
            assert!(scheduler.next_deadline().is_none_or(|deadline| deadline > self.now), "a timer would spin");
        }
        while let Some(command) = self.scheduler.as_mut().and_then(Scheduler::poll_command) {
            match command {
                Command::Notify(notice) => self.send(DRIVER, Message::ToDriver(notice)),
                Command::Order(id, order) => self.send(id, Message::ToExecutor(order)),
                Command::Dismiss { executor, .. } => self.bury(executor),
            }
        }
        for id in self.workers.keys().copied().collect::<Vec<_>>() {
            self.work(id);
        }
        self.check_no_core_idles();
    }

    fn cut(&mut self, id: ExecutorId) {
        let link = self.links.entry(id).or_default();
        if link.up {
            *link = Link { epoch: link.epoch + 1, ..Link::default() };
            if let Some(worker) = self.workers.get_mut(&id) {
                worker.queue.disconnect();
                self.scheduler.iter_mut().for_each(|scheduler| scheduler.executor_disconnected(self.now, id));
            }
            self.within(600, Happening::Connect(id));
        }
    }

    fn fault(&mut self) {
        let alive: Vec<_> = self.workers.iter().filter(|(_, worker)| worker.is_healthy()).map(|(id, _)| *id).collect();
        let Some(id) = self.rng.choice(alive) else { return };
        let busy = !self.workers[&id].running.is_empty();
        match self.rng.u8(0..7) {
            0 | 1 => {
                self.seen.crashes_with_work_running += u32::from(busy);
                (self.scheduler, self.driver.caught_up) = (None, false);
                self.ledger.disconnect();
                self.links.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.cut(id));
            }
            2 => self.cut(id),
            3 => {
                self.seen.deaths_with_work_running += u32::from(busy);
                self.bury(id);
                self.tell(DriverEvent::ExecutorLeaving(ExecutorLeaving {
                    executor: id,
                    unreachable: true,
                    released: false,
                }));
                self.lose(id, 1000);
            }
            4 => {
                self.workers.get_mut(&id).unwrap().hung = true;
                self.lose(id, 5000);
            }
            5 => {
                self.workers.get_mut(&id).unwrap().leaving = true;
                self.tell(DriverEvent::ExecutorLeaving(ExecutorLeaving { executor: id, ..ExecutorLeaving::default() }));
                self.lose(id, 3000);
            }
            _ => self.cancel_something(),
        }
    }
}

#[test]
fn every_seed_keeps_the_invariants() {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    if let Some(seed) = number("SEED") {
        World::new(seed, true, Coverage::default()).run();
        return;
    }
    let mut seen = Coverage::default();
    for seed in 0..number("SEEDS").unwrap_or(300) {
        let run = std::panic::catch_unwind(|| World::new(seed, false, seen).run());
        seen = run.unwrap_or_else(|_| panic!("seed {seed} fails; replay it with SEED={seed}"));
    }
    let Coverage {
        crashes_with_work_running,
        deaths_with_work_running,
        recalls,
        copies,
        resubmissions,
        aborts,
        idle_checks,
    } = seen;
    let counts =
        [crashes_with_work_running, deaths_with_work_running, recalls, copies, resubmissions, aborts, idle_checks];
    assert!(counts.iter().all(|count| *count >= 10), "the simulation has gone soft: {seen:?}");
}
