//! The driver's record of its task sets, which makes the master's state safe to lose.

use std::collections::{BTreeMap, VecDeque};

use firesteel_protocol::*;

use crate::{Map, record::Record};

/// Task ids are leased in blocks, so that one that a lost master gave out is never given again.
const TASK_IDS_PER_LEASE: u64 = 1 << 20;
/// Executors hear that their outcomes have arrived only after this many bytes, so a small job costs no message.
const ACKNOWLEDGE_EVERY_BYTES: usize = 64 << 10;

/// Stands between a DAG scheduler and whichever master it follows.
///
/// Events go through [`Ledger::tell`] and wait here while there is no master. Notices go through
/// [`Ledger::hear`], which lets each attempt start and end once.
#[derive(Default)]
pub struct Ledger {
    generation: u64,
    connected: bool,
    contexts: u32,
    next_task_id: TaskId,
    counts: TaskCounts,
    /// The last Registration, ContextStopped or WentElsewhere.
    phase: Option<DriverEvent>,
    wanted: Option<BTreeMap<u32, Profile>>,
    slots_awaited: bool,
    executors: BTreeMap<ExecutorId, Executor>,
    sets: BTreeMap<SetId, Entry>,
    unacknowledged: Vec<ExecutorId>,
    unacknowledged_bytes: usize,
    outgoing: VecDeque<DriverEvent>,
}

struct Executor {
    joined: ExecutorJoined,
    leaving: Option<ExecutorLeaving>,
    retired: Option<Retire>,
    acknowledged: u64,
}

struct Entry {
    set: TaskSet,
    record: Record,
    /// Some master has had it.
    sent: bool,
    running: Map<TaskId, Attempt>,
    fetching: Map<TaskId, Attempt>,
    kill_all: Option<Kill>,
    kills: Map<TaskId, Kill>,
}

impl Ledger {
    /// Follows a newly connected master, and replays everything to it.
    pub fn follow(&mut self) {
        self.outgoing.clear();
        self.connected = true;
        self.generation += 1;
        self.send(DriverEvent::Follow(Follow { generation: self.generation, tasks: Some(self.counts) }));
        self.replay();
    }

    /// The connection has ended. Pass on nothing more that came through it.
    pub fn disconnect(&mut self) {
        self.connected = false;
        self.outgoing.clear();
    }

    /// Whether a context is open that cannot do without a master.
    pub fn needs_master(&self) -> bool {
        matches!(self.phase, Some(DriverEvent::Registration(_)))
    }

    /// The next event for the master.
    pub fn poll(&mut self) -> Option<DriverEvent> {
        self.outgoing.pop_front()
    }

    /// Records an event from the DAG scheduler's side, and passes it on.
    pub fn tell(&mut self, mut event: DriverEvent) {
        match &mut event {
            DriverEvent::Registration(registration) => {
                self.contexts += 1;
                registration.context = self.contexts;
                return self.enter(event);
            }
            DriverEvent::ContextStopped(_) | DriverEvent::WentElsewhere(_) => return self.enter(event),
            DriverEvent::ExecutorsWanted(wanted) => {
                let elastic = matches!(self.phase, Some(DriverEvent::Registration(Registration { elastic: true, .. })));
                let profiles = self.wanted.get_or_insert_default();
                profiles.retain(|_, _| elastic);
                for profile in &wanted.profiles {
                    let allocated = profiles.get(&profile.id).is_some_and(|earlier| earlier.allocated);
                    profiles.insert(profile.id, Profile { allocated, ..profile.clone() });
                }
            }
            DriverEvent::SlotsAwaited(slots) => self.slots_awaited = slots.awaited,
            DriverEvent::ExecutorJoined(joined) => {
                let executor = Executor { joined: joined.clone(), leaving: None, retired: None, acknowledged: 0 };
                self.executors.insert(joined.executor, executor);
            }
            DriverEvent::ExecutorLeaving(leaving) => {
                self.executors.entry(leaving.executor).and_modify(|executor| executor.leaving = Some(*leaving));
            }
            DriverEvent::ExecutorLost(lost) => drop(self.executors.remove(&lost.executor)),
            DriverEvent::TaskSet(set) => self.open(set),
            DriverEvent::Halt(halt) => {
                let Some(entry) = self.sets.get_mut(&halt.set) else { return };
                entry.record.zombie = true;
                entry.kill_all = halt.kill.clone().or(entry.kill_all.take());
            }
            DriverEvent::Kill(kill) => {
                let Some(entry) = self.sets.values_mut().find(|entry| entry.running.contains_key(&kill.task_id)) else {
                    return;
                };
                entry.kills.insert(kill.task_id, kill.clone());
            }
            DriverEvent::PartitionDone(done) => {
                let Some(entry) = self.sets.get_mut(&done.set).filter(|entry| entry.record.has(done.index)) else {
                    return;
                };
                entry.record.finish(done.index, 0);
            }
            DriverEvent::Fetched(fetched) => {
                let Some(entry) = self.sets.get_mut(&fetched.set) else { return };
                if let Some(attempt) = entry.fetching.remove(&fetched.task_id).filter(|_| fetched.lost) {
                    entry.record.result_lost(attempt.index);
                    self.counts.result_lost();
                }
            }
            _ => {}
        }
        self.send(event);
    }

    /// Records a notice from the master, and says whether the DAG scheduler's side should see it.
    pub fn hear(&mut self, notice: &DriverNotice) -> bool {
        match notice {
            DriverNotice::Started(Started { attempt: Some(attempt), .. }) => {
                self.entry_of(attempt).is_some_and(|entry| {
                    entry.record.saw(attempt);
                    entry.running.insert(attempt.task_id, attempt.clone()).is_none()
                })
            }
            DriverNotice::Ended(ended) => self.ended(ended),
            DriverNotice::Resubmitted(Resubmitted { set, index }) => {
                let entry = self.sets.get_mut(set).filter(|entry| entry.record.has(*index));
                entry.map(|entry| entry.record.undo(*index)).is_some()
            }
            DriverNotice::Aborted(aborted) => {
                self.sets.get_mut(&aborted.set).map(|entry| entry.record.zombie = true).is_some()
            }
            DriverNotice::SetEnded(ended) => self.sets.remove(&ended.set).is_some(),
            DriverNotice::Allocated(Allocated { profile, count }) => {
                let profile = self.wanted.as_mut().and_then(|profiles| profiles.get_mut(profile));
                profile.map(|profile| (profile.count, profile.allocated) = (*count, true)).is_some()
            }
            DriverNotice::Retire(retire) => {
                let executor = self.executors.get_mut(&retire.executor);
                executor.is_some_and(|executor| executor.retired.replace(*retire).is_none())
            }
            DriverNotice::TaskIdsLow(_) => {
                self.lease_task_ids();
                false
            }
            _ => true,
        }
    }

    fn ended(&mut self, ended: &Ended) -> bool {
        let Some(attempt) = &ended.attempt else { return false };
        if let Some(executor) = self.executors.get_mut(&attempt.executor).filter(|_| ended.sequence > 0) {
            if ended.sequence <= executor.joined.sequence {
                return false;
            }
            if executor.acknowledged == executor.joined.sequence {
                self.unacknowledged.push(attempt.executor);
            }
            executor.joined.sequence = ended.sequence;
            self.unacknowledged_bytes += size_of::<Ended>() + ended.outcome.as_ref().map_or(0, |o| o.payload.len());
            if self.unacknowledged_bytes >= ACKNOWLEDGE_EVERY_BYTES {
                self.acknowledge();
            }
        }
        let Some(entry) = self.entry_of(attempt) else { return false };
        entry.running.remove(&attempt.task_id);
        entry.kills.remove(&attempt.task_id);
        entry.record.ended(attempt, ended);
        if ended.verdict() == Verdict::Stored {
            entry.fetching.insert(attempt.task_id, attempt.clone());
        }
        self.counts.add(ended.verdict());
        true
    }

    fn entry_of(&mut self, attempt: &Attempt) -> Option<&mut Entry> {
        self.sets.get_mut(&attempt.set).filter(|entry| entry.record.has(attempt.index))
    }

    fn acknowledge(&mut self) {
        self.unacknowledged_bytes = 0;
        while let Some(id) = self.unacknowledged.pop() {
            let Some(executor) = self.executors.get_mut(&id) else { continue };
            let sequence = executor.joined.sequence;
            executor.acknowledged = sequence;
            self.send(DriverEvent::Acknowledged(Acknowledged { executor: id, sequence }));
        }
    }

    fn open(&mut self, set: &TaskSet) {
        // A stage has one live attempt: the newest.
        let superseded = self.sets.values().filter(|entry| entry.set.stage == set.stage && !entry.record.zombie);
        for set in superseded.map(|entry| entry.set.id).collect::<Vec<_>>() {
            self.tell(DriverEvent::Halt(Halt { set, kill: None }));
        }
        let entry = Entry {
            set: set.clone(),
            record: Record::new(set),
            sent: self.connected,
            running: Map::default(),
            fetching: Map::default(),
            kill_all: None,
            kills: Map::default(),
        };
        self.sets.insert(set.id, entry);
    }

    fn enter(&mut self, phase: DriverEvent) {
        self.phase = Some(phase);
        (self.wanted, self.slots_awaited) = (None, false);
        self.executors.clear();
        self.sets.clear();
        self.replay();
    }

    fn replay(&mut self) {
        let Some(phase) = self.phase.clone().filter(|_| self.connected) else { return };
        let registered = matches!(phase, DriverEvent::Registration(_));
        self.outgoing.push_back(phase);
        if !registered {
            return;
        }
        self.lease_task_ids();
        if let Some(profiles) = &self.wanted {
            let wanted = ExecutorsWanted { profiles: profiles.values().cloned().collect() };
            self.outgoing.push_back(DriverEvent::ExecutorsWanted(wanted));
        }
        self.outgoing.extend(self.slots_awaited.then_some(DriverEvent::SlotsAwaited(SlotsAwaited { awaited: true })));
        for executor in self.executors.values() {
            self.outgoing.push_back(DriverEvent::ExecutorJoined(executor.joined.clone()));
            self.outgoing.extend(executor.leaving.map(DriverEvent::ExecutorLeaving));
            self.outgoing.extend(executor.retired.map(DriverEvent::Retire));
        }
        for entry in self.sets.values_mut() {
            let progress =
                (entry.sent || entry.record.zombie || entry.record.unfinished < entry.set.size).then(|| Progress {
                    running: entry.running.values().cloned().collect(),
                    fetching: entry.fetching.values().cloned().collect(),
                    ..entry.record.progress()
                });
            entry.sent = true;
            self.outgoing.push_back(DriverEvent::TaskSet(TaskSet { progress, ..entry.set.clone() }));
            let halt = entry.kill_all.clone().map(|kill| Halt { set: entry.set.id, kill: Some(kill) });
            self.outgoing.extend(halt.map(DriverEvent::Halt));
            self.outgoing.extend(entry.kills.values().cloned().map(DriverEvent::Kill));
        }
        self.outgoing.push_back(DriverEvent::CaughtUp(CaughtUp {}));
    }

    fn lease_task_ids(&mut self) {
        let first = self.next_task_id;
        self.next_task_id += TASK_IDS_PER_LEASE;
        self.send(DriverEvent::TaskIds(TaskIds { first, end: self.next_task_id }));
    }

    fn send(&mut self, event: DriverEvent) {
        if self.connected {
            self.outgoing.push_back(event);
        }
    }
}
