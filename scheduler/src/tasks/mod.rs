//! The master's task scheduler for one context: what Spark's `TaskSchedulerImpl` and `TaskSetManager` decide.
//!
//! Events only change state. [`Scheduler::advance`] then fires timers and places tasks, once for a whole batch.
//! The work for an event is in proportion to what it touches, never to the size of a set.

mod allocation;
mod attempts;
mod bodies;
mod exclusion;
mod executor;
mod locality;
mod membership;
mod order;
mod outcomes;
mod placement;
mod prefetch;
mod release;
mod set;
mod speculation;
#[cfg(test)]
mod tests;
mod unschedulable;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ops::Range,
};

use allocation::Allocation;
pub use allocation::Allotment;
use attempts::Live;
use exclusion::Health;
use executor::Executor;
use firesteel_protocol::*;
use release::Releases;
use set::Manager;

use crate::{Map, Settings, Time};

/// The most tasks in one set.
const MAX_TASKS_PER_SET: u32 = 50_000_000;

/// What the scheduler wants done.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Tell the driver.
    Notify(DriverNotice),
    /// Tell an executor.
    Order(ExecutorId, ExecutorOrder),
    /// Make sure that an executor ends.
    Dismiss {
        /// Which one.
        executor: ExecutorId,
        /// For its log.
        reason: String,
        /// Its end is not a failure.
        on_purpose: bool,
    },
}

/// Places one context's tasks on its executors.
pub struct Scheduler {
    settings: Settings,
    sets: BTreeMap<SetId, Manager>,
    executors: Map<ExecutorId, Executor>,
    executors_on_host: Map<String, u32>,
    attempts: Map<TaskId, Live>,
    task_ids: Range<TaskId>,
    task_ids_requested: bool,
    /// Every executor, turned at each full offer so that small jobs spread out.
    ring: VecDeque<ExecutorId>,
    /// Executors that have gained room since the last round.
    freed: Vec<ExecutorId>,
    /// Executors that may have a launch ready to send.
    sendable: Vec<ExecutorId>,
    /// Something has changed that may let any executor take a task.
    offer_all: bool,
    /// Executors that may hold attempts from an earlier master, and have not yet said.
    unheard: BTreeSet<ExecutorId>,
    caught_up: bool,
    /// When each executor that is out of touch is given up.
    overdue: BTreeSet<(Time, ExecutorId)>,
    /// Executors that may have tasks queued, all of them from the set `prefetching`.
    backlogged: BTreeSet<ExecutorId>,
    prefetching: SetId,
    health: Health,
    allocation: Allocation,
    releases: Releases,
    next_speculation: Time,
    starved_warning_at: Option<Time>,
    commands: Commands,
}

#[derive(Default)]
struct Commands(VecDeque<Command>);

impl Commands {
    fn notify(&mut self, notice: DriverNotice) {
        self.0.push_back(Command::Notify(notice));
    }

    fn order(&mut self, executor: ExecutorId, order: ExecutorOrder) {
        self.0.push_back(Command::Order(executor, order));
    }
}

impl Scheduler {
    /// A scheduler that awaits a [`Ledger`](crate::Ledger)'s replay.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            sets: BTreeMap::new(),
            executors: Map::default(),
            executors_on_host: Map::default(),
            attempts: Map::default(),
            task_ids: 0..0,
            task_ids_requested: false,
            ring: VecDeque::new(),
            freed: Vec::new(),
            sendable: Vec::new(),
            offer_all: false,
            unheard: BTreeSet::new(),
            caught_up: false,
            overdue: BTreeSet::new(),
            backlogged: BTreeSet::new(),
            prefetching: 0,
            health: Health::default(),
            allocation: Allocation::default(),
            releases: Releases::default(),
            next_speculation: Time::ZERO,
            starved_warning_at: None,
            commands: Commands::default(),
        }
    }

    /// Takes an event from the driver.
    pub fn handle_driver(&mut self, now: Time, event: DriverEvent) {
        match event {
            DriverEvent::CaughtUp(_) => self.caught_up = true,
            DriverEvent::TaskIds(TaskIds { first, end }) => {
                self.task_ids = if first == self.task_ids.end { self.task_ids.start..end } else { first..end };
                (self.task_ids_requested, self.offer_all) = (false, true);
            }
            DriverEvent::ExecutorJoined(joined) => self.executor_joined(now, joined),
            DriverEvent::ExecutorLeaving(leaving) => self.executor_leaving(now, leaving),
            DriverEvent::ExecutorLost(lost) => self.executor_lost(now, lost),
            DriverEvent::TaskSet(set) => self.submit(now, set),
            DriverEvent::Bodies(bodies) => self.bodies_arrived(bodies),
            DriverEvent::Halt(halt) => self.halt(halt.set, halt.kill),
            DriverEvent::Kill(kill) => self.kill(kill),
            DriverEvent::PartitionDone(done) => {
                if let Some(set) = self.sets.get_mut(&done.set).filter(|set| set.record.has(done.index)) {
                    set.record.finish(done.index, 0);
                    set.settle(done.index);
                }
            }
            DriverEvent::Fetched(fetched) => self.fetched(fetched),
            DriverEvent::Throughput(throughput) => self.throughput(throughput),
            DriverEvent::Acknowledged(ack) => self.commands.order(ack.executor, ExecutorOrder::Acknowledged(ack)),
            DriverEvent::ExecutorsWanted(wanted) => self.executors_wanted(now, wanted),
            DriverEvent::SlotsAwaited(slots) => self.allocation.slots_awaited = slots.awaited,
            DriverEvent::Survey(survey) => self.surveyed(now, survey),
            DriverEvent::Retire(retire) => self.release(now, retire),
            // These are about the connection and the context, which are the caller's business.
            DriverEvent::Follow(_)
            | DriverEvent::Registration(_)
            | DriverEvent::ContextStopped(_)
            | DriverEvent::WentElsewhere(_) => {}
        }
    }

    /// Takes an event from an executor. Its first must be the holdings that answer a welcome.
    pub fn handle_executor(&mut self, now: Time, id: ExecutorId, event: ExecutorEvent) {
        let Some(executor) = self.executors.get(&id) else { return };
        match event {
            ExecutorEvent::Holdings(holdings) => self.reconcile(now, id, holdings),
            _ if !executor.connected => {}
            ExecutorEvent::Started(started) => self.started(now, id, started),
            ExecutorEvent::Ended(ended) => self.reported(now, id, ended),
            ExecutorEvent::Returned(returned) => self.returned(id, returned),
            ExecutorEvent::Hello(_) => {}
        }
    }

    /// Whether the driver counts this executor as its own.
    pub fn knows(&self, executor: ExecutorId) -> bool {
        self.executors.contains_key(&executor)
    }

    /// Fires the timers that are due and places tasks. Call it after each batch of events, and at each deadline.
    pub fn advance(&mut self, now: Time) {
        if !self.caught_up {
            return;
        }
        self.give_up_on_overdue(now);
        self.lift_expired_bars(now);
        self.speculate(now);
        self.place(now);
        // Taking a task back makes it wait again.
        while self.offer_all {
            self.place(now);
        }
        self.send_launches();
        self.pull_bodies();
        self.end_drained_sets(now);
        self.allocate(now);
        self.make_room(now);
        self.survey(now);
        self.dismiss_drained();
        self.warn_if_starved(now);
    }

    /// When [`Scheduler::advance`] next has something to do, if no event comes first.
    pub fn next_deadline(&self) -> Option<Time> {
        let speculation =
            self.settings.speculation.filter(|_| !self.attempts.is_empty()).map(|_| self.next_speculation);
        let own =
            [self.overdue.first().map(|(at, _)| *at), self.health.next_expiry(), speculation, self.starved_warning_at];
        let placeable = self.sets.values().filter(|set| self.may_launch(set));
        let of_sets = placeable.flat_map(|set| [set.delay.deadline(&self.settings), set.abort_at]);
        let of_executors = [self.allocation.next_deadline(), self.next_survey()];
        own.into_iter().chain(of_executors).chain(of_sets).flatten().min().filter(|_| self.caught_up)
    }

    /// The next command.
    pub fn poll_command(&mut self) -> Option<Command> {
        self.commands.0.pop_front()
    }

    fn submit(&mut self, now: Time, mut set: TaskSet) {
        let id = set.id;
        let too_large = (set.size > MAX_TASKS_PER_SET).then(|| {
            format!("A stage may have {MAX_TASKS_PER_SET} tasks, but this one has {}; use fewer partitions", set.size)
        });
        if let Some(message) = too_large.or_else(|| self.exceeds_cap(&set)) {
            self.commands.notify(DriverNotice::Aborted(Aborted { set: id, message }));
            return self.commands.notify(DriverNotice::SetEnded(SetEnded { set: id }));
        }
        let running = set.progress.as_mut().map(|progress| std::mem::take(&mut progress.running));
        self.allocation.set_submitted(now, set.profile);
        self.sets.insert(id, Manager::new(now, set));
        self.offer_all = true;
        for attempt in running.into_iter().flatten() {
            self.inherit(now, attempt);
        }
    }

    /// A resumed set holds back until every executor has said what it has, or an attempt could be repeated.
    fn may_launch(&self, set: &Manager) -> bool {
        set.has_waiting() && (self.unheard.is_empty() || !set.resumed)
    }

    /// A set ends when it will launch nothing more and the driver has every attempt's end.
    fn end_drained_sets(&mut self, now: Time) {
        let heard_all = self.unheard.is_empty();
        let drained = self.sets.extract_if(.., |_, set| set.is_drained() && (heard_all || !set.resumed));
        for (id, set) in drained.collect::<Vec<_>>() {
            for &executor in &set.shared_with {
                self.executors.entry(executor).and_modify(|executor| executor.stale_sets.push(id));
            }
            if set.record.unfinished == 0 {
                self.blame_for_application(now, &set.blame);
            }
            self.commands.notify(DriverNotice::SetEnded(SetEnded { set: id }));
        }
    }

    fn warn_if_starved(&mut self, now: Time) {
        if !self.executors.is_empty() || !self.sets.values().any(Manager::has_waiting) {
            self.starved_warning_at = None;
        } else if self.starved_warning_at.is_none_or(|at| at <= now) {
            if self.starved_warning_at.is_some() {
                let message =
                    "Tasks are waiting, but no executor is running; check that its pods can be placed and start";
                self.commands.notify(DriverNotice::Warning(Warning { message: message.to_owned() }));
            }
            self.starved_warning_at = Some(now + self.settings.starvation_warning);
        }
    }
}
