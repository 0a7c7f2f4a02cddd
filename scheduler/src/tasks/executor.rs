//! One executor, and what it has room for.

use std::collections::VecDeque;

use firesteel_protocol::{ExecutorId, ExecutorJoined, Profile, Resource, SetId, TaskId, TaskSet, WHOLE};

use crate::Time;

pub(super) struct Executor {
    pub(super) id: ExecutorId,
    pub(super) host: String,
    pub(super) profile: u32,
    pub(super) cpus: u64,
    /// What its attempts take, the queued ones included.
    pub(super) assigned_cpus: u64,
    /// Each device, with the amount of it that is free.
    devices: Vec<Resource>,
    /// In the order of their launch.
    pub(super) attempts: VecDeque<TaskId>,
    /// Those still to be sent, in the same order. Some may have been withdrawn.
    pub(super) unsent: VecDeque<TaskId>,
    /// Ended sets whose shared bytes it has. It is told with its next launch, which spares waking it.
    pub(super) stale_sets: Vec<SetId>,
    /// Its last outcome that has been passed on.
    pub(super) sequence: u64,
    pub(super) connected: bool,
    pub(super) leaving_since: Option<Time>,
    /// It is leaving because the master said so.
    pub(super) released: bool,
    /// When it joined, or last ended an attempt.
    pub(super) last_active: Time,
    /// The driver has lost touch with it.
    pub(super) unreachable: bool,
    pub(super) overdue_at: Option<Time>,
    /// A recall is unanswered.
    pub(super) recalling: bool,
    /// It is listed in `Scheduler::freed`.
    pub(super) freed: bool,
}

impl Executor {
    pub(super) fn new(now: Time, joined: ExecutorJoined) -> Self {
        Self {
            id: joined.executor,
            host: joined.host,
            profile: joined.profile,
            cpus: u64::from(joined.cores) * WHOLE,
            assigned_cpus: 0,
            devices: joined.resources,
            attempts: VecDeque::new(),
            unsent: VecDeque::new(),
            stale_sets: Vec::new(),
            sequence: joined.sequence,
            connected: false,
            leaving_since: None,
            released: false,
            last_active: now,
            unreachable: false,
            overdue_at: None,
            recalling: false,
            freed: false,
        }
    }

    pub(super) fn is_usable(&self) -> bool {
        self.connected && self.leaving_since.is_none()
    }

    pub(super) fn is_backlogged(&self) -> bool {
        self.assigned_cpus > self.cpus
    }

    /// Whether one of the set's tasks could start here at once.
    pub(super) fn has_room_for(&self, set: &TaskSet) -> bool {
        self.is_usable()
            && self.profile == set.profile
            && self.assigned_cpus + set.cpus <= self.cpus
            && set.resources.iter().all(|need| self.room_for(need) > 0)
    }

    /// How many of the set's tasks could start here at once.
    pub(super) fn free_slots(&self, set: &TaskSet) -> u64 {
        let by_cores = self.cpus.saturating_sub(self.assigned_cpus) / set.cpus;
        let slots = set.resources.iter().map(|need| self.room_for(need)).fold(by_cores, u64::min);
        if self.has_room_for(set) { slots } else { 0 }
    }

    /// A need below one is met by part of one device, and a larger one by whole devices.
    fn room_for(&self, need: &Resource) -> u64 {
        let (count, each) = portions(need);
        let devices = self.devices.iter().filter(|device| device.name == need.name);
        devices.map(|device| device.amount / each).sum::<u64>() / count
    }

    /// Picks the devices for one of the set's tasks.
    pub(super) fn choose_devices(&self, set: &TaskSet) -> Vec<Resource> {
        let choose = |need| {
            let (count, amount) = portions(need);
            let fitting = self.devices.iter().filter(move |device| device.name == need.name && device.amount >= amount);
            fitting.take(count as usize).map(move |device| Resource { amount, ..device.clone() })
        };
        set.resources.iter().flat_map(choose).collect()
    }

    pub(super) fn assign(&mut self, task_id: TaskId, cpus: u64, devices: &[Resource]) {
        self.attempts.push_back(task_id);
        self.assigned_cpus += cpus;
        self.adjust(devices, u64::saturating_sub);
    }

    pub(super) fn release(&mut self, task_id: TaskId, cpus: u64, devices: &[Resource]) {
        if let Some(at) = self.attempts.iter().position(|id| *id == task_id) {
            self.attempts.remove(at);
            self.assigned_cpus -= cpus;
            self.adjust(devices, u64::saturating_add);
        }
    }

    fn adjust(&mut self, parts: &[Resource], change: fn(u64, u64) -> u64) {
        for part in parts {
            for device in self.devices.iter_mut().filter(|d| d.name == part.name && d.address == part.address) {
                device.amount = change(device.amount, part.amount);
            }
        }
    }
}

/// How many of the set's tasks an executor of the profile would run at once.
pub(super) fn slots_of(profile: &Profile, set: &TaskSet) -> u64 {
    let by_devices = set.resources.iter().filter_map(|need| {
        let (count, each) = portions(need);
        let devices = profile.resources.iter().find(|devices| devices.name == need.name)?;
        Some(devices.amount / WHOLE * (WHOLE / each) / count)
    });
    by_devices.fold(u64::from(profile.cores) * WHOLE / set.cpus, u64::min).max(1)
}

/// How many devices a need takes, and how much of each.
fn portions(need: &Resource) -> (u64, u64) {
    (need.amount.div_ceil(WHOLE).max(1), need.amount.clamp(1, WHOLE))
}
