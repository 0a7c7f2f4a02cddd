//! How many executors of each profile a context should have.
//!
//! The driver names the counts, unless it is elastic. Then each count goes straight to what the tasks could use,
//! once a backlog has lasted, and what the driver asks for holds only until its next set.

use std::{collections::BTreeMap, mem, time::Duration};

use firesteel_protocol::{Allocated, DriverNotice, ExecutorsWanted, Profile, TaskSet};

use super::{Scheduler, executor::slots_of, set::Manager};
use crate::{Time, settings::Elasticity};

/// How long a count outlasts its use, so that the gap between two stages cancels no pod.
const LINGER: Duration = Duration::from_secs(1);

/// A kind of executor, and how many of it to keep.
#[derive(Clone, Debug, PartialEq)]
pub struct Allotment {
    /// The driver's description, with the count that was decided.
    pub profile: Profile,
    /// How many of them a waiting stage cannot start without.
    pub needed: u32,
}

#[derive(Default)]
pub(super) struct Allocation {
    pub(super) kinds: BTreeMap<u32, Kind>,
    /// For each profile, the executors that have joined and are not leaving.
    pub(super) live: BTreeMap<u32, u32>,
    pub(super) slots_awaited: bool,
    changed: bool,
}

#[derive(Default)]
pub(super) struct Kind {
    /// Its count is the one last decided.
    pub(super) profile: Profile,
    /// The count before the cap on cores, and without idle executors.
    target: u32,
    /// What its tasks could use now.
    pub(super) useful: u32,
    pub(super) needed: u32,
    /// When the driver last named the target.
    pub(super) asked_at: Time,
    /// The target is the driver's, and stays until a set comes or an executor idles out.
    pinned: bool,
    /// Present while tasks wait.
    grow_at: Option<Time>,
    shrink_at: Option<Time>,
    /// The target that the driver has on record.
    told: Option<u32>,
}

/// What one profile's sets call for, in executors.
#[derive(Default)]
struct Load {
    busy: f64,
    unschedulable: f64,
    /// Pipelined sets run all at the same time.
    pipelined: f64,
    needed: u32,
    copies_wait: bool,
}

impl Allocation {
    pub(super) fn live(&self, profile: u32) -> u32 {
        self.live.get(&profile).copied().unwrap_or_default()
    }

    pub(super) fn next_deadline(&self) -> Option<Time> {
        let deadlines = |kind: &Kind| [kind.grow_at.filter(|_| kind.useful > kind.target), kind.shrink_at];
        self.kinds.values().flat_map(deadlines).flatten().min()
    }

    /// An idle executor has been released, and is not to be replaced.
    pub(super) fn shrank(&mut self, profile: u32) {
        let live = self.live(profile);
        let Some(kind) = self.kinds.get_mut(&profile) else { return };
        (kind.target, kind.pinned) = (kind.target.min(kind.useful), false);
        kind.profile.count = kind.profile.count.min(live);
        self.changed = true;
    }

    pub(super) fn set_submitted(&mut self, now: Time, profile: u32) {
        if let Some(kind) = self.kinds.get_mut(&profile).filter(|kind| kind.pinned) {
            (kind.pinned, kind.shrink_at) = (false, Some(now));
        }
    }
}

impl Scheduler {
    /// The executors to keep, if that has changed. Ask after [`Scheduler::advance`].
    pub fn poll_allotments(&mut self) -> Option<Vec<Allotment>> {
        let allot =
            |kind: &Kind| Allotment { profile: kind.profile.clone(), needed: kind.needed.min(kind.profile.count) };
        (self.caught_up && mem::take(&mut self.allocation.changed))
            .then(|| self.allocation.kinds.values().map(allot).collect())
    }

    pub(super) fn executors_wanted(&mut self, now: Time, wanted: ExecutorsWanted) {
        let Allocation { kinds, changed, .. } = &mut self.allocation;
        *changed = true;
        let rules = self.settings.elasticity;
        kinds.retain(|id, _| rules.is_some() || wanted.profiles.iter().any(|profile| profile.id == *id));
        for profile in wanted.profiles {
            // A gang's pods exist whatever the initial count is.
            let is_first = profile.id == 0 && !profile.allocated && !kinds.contains_key(&0);
            let kind = kinds.entry(profile.id).or_default();
            kind.target = rules
                .map_or(profile.count, |rules| rules.bound(profile.count.max(if is_first { rules.gang } else { 0 })));
            (kind.asked_at, kind.pinned, kind.told) = (now, rules.is_some(), None);
            kind.profile = Profile { count: kind.profile.count, ..profile };
        }
    }

    /// Why no executor could ever run the set, if so.
    pub(super) fn exceeds_cap(&self, set: &TaskSet) -> Option<String> {
        let (cap, cores) = (self.settings.max_cores?, self.allocation.kinds.get(&set.profile)?.profile.cores);
        (cores > cap).then(|| {
            format!(
                "spark.cores.max is {cap}, but one executor of resource profile {} has {cores} cores; \
                 raise the cap or use smaller executors",
                set.profile
            )
        })
    }

    pub(super) fn allocate(&mut self, now: Time) {
        let Allocation { kinds, live, slots_awaited, changed } = &mut self.allocation;
        for (id, kind) in kinds.iter_mut() {
            let load = Load::of(&kind.profile, self.sets.values().filter(|set| set.spec.profile == *id));
            if let Some(rules) = &self.settings.elasticity {
                kind.follow(now, rules, &load, live.get(id).copied().unwrap_or_default());
                if kind.told.replace(kind.target) != Some(kind.target) {
                    self.commands.notify(DriverNotice::Allocated(Allocated { profile: *id, count: kind.target }));
                }
            }
            let needed = if *slots_awaited { kind.target } else { load.needed.min(kind.target) };
            *changed |= mem::replace(&mut kind.needed, needed) != needed;
        }
        let counts = self.counts();
        for (kind, count) in self.allocation.kinds.values_mut().zip(counts) {
            self.allocation.changed |= mem::replace(&mut kind.profile.count, count) != count;
        }
    }

    /// Each profile's count. Cores under the cap stay with those that have them; the rest go to needs, then to wishes.
    fn counts(&self) -> Vec<u32> {
        let kinds = || self.allocation.kinds.values();
        let live = |kind: &Kind| self.allocation.live(kind.profile.id);
        let wish = |kind: &Kind| kind.target.max(self.settings.elasticity.map_or(0, |_| live(kind)));
        let Some(cap) = self.settings.max_cores else { return kinds().map(wish).collect() };

        let cores = |kind: &Kind| kind.profile.cores.max(1);
        let mut counts: Vec<_> = kinds().map(|kind| wish(kind).min(kind.profile.count.max(live(kind)))).collect();
        let taken = kinds().zip(&counts).map(|(kind, count)| live(kind).max(*count).saturating_mul(cores(kind)));
        let mut left = taken.fold(cap, u32::saturating_sub);
        let mut raise = |counts: &mut [u32], goal: &dyn Fn(&Kind) -> u32| {
            for (kind, count) in kinds().zip(counts) {
                let more = goal(kind).saturating_sub(*count).min(left / cores(kind));
                *count += more;
                left -= more * cores(kind);
            }
        };
        raise(&mut counts, &|kind| kind.needed);
        // Cores that come free are saved up for a profile that has none.
        if kinds().zip(&counts).all(|(kind, count)| kind.needed == 0 || *count > 0) {
            raise(&mut counts, &wish);
        }
        counts
    }
}

impl Kind {
    fn follow(&mut self, now: Time, rules: &Elasticity, load: &Load, live: u32) {
        let mut useful = whole(load.busy * rules.ratio).max(load.needed);
        if load.copies_wait {
            // A copy never runs beside its original.
            useful = useful.max(2);
        }
        if load.unschedulable > 0.0 {
            useful = useful.max(live + whole(load.unschedulable * rules.ratio));
        }
        self.useful = rules.bound(useful);

        // No wait could show that these are not called for: they are at work, or nothing starts without them.
        self.target = self.target.max(self.useful.min(live.max(load.needed)));
        self.grow_at = (load.needed > 0).then(|| self.grow_at.unwrap_or(now + rules.backlog_timeout));
        if self.useful > self.target && self.grow_at.is_some_and(|at| at <= now) {
            (self.target, self.grow_at) = (self.useful, Some(now + rules.sustained_timeout));
        }
        self.shrink_at = (self.useful < self.target && !self.pinned).then(|| self.shrink_at.unwrap_or(now + LINGER));
        if self.shrink_at.take_if(|at| *at <= now).is_some() {
            self.target = self.useful;
        }
    }
}

impl Load {
    fn of<'a>(profile: &Profile, sets: impl Iterator<Item = &'a Manager>) -> Self {
        let mut load = Self::default();
        let mut pipeline_waits = false;
        for set in sets {
            let slots = slots_of(profile, &set.spec) as f64;
            let running = set.live.len() as f64 / slots;
            if set.spec.pipelined {
                load.pipelined += f64::from(set.record.unfinished) / slots;
            }
            load.busy += running;
            if !set.has_waiting() {
                continue;
            }
            load.busy += (f64::from(set.waiting) + set.pace.stragglers.len() as f64) / slots;
            load.unschedulable += f64::from(set.abort_at.is_some()) / slots;
            load.copies_wait |= !set.pace.stragglers.is_empty();
            load.needed = load.needed.max(if set.spec.barrier { whole(f64::from(set.spec.size) / slots) } else { 1 });
            pipeline_waits |= set.spec.pipelined;
        }
        if pipeline_waits {
            load.needed = load.needed.max(whole(load.pipelined));
        }
        load
    }
}

/// Rounds up, but not for the error in a sum of fractions.
fn whole(executors: f64) -> u32 {
    (executors * (1.0 - 1e-12)).ceil() as u32
}
