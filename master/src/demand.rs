//! Which executors an application should have, and how a launcher gets there.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_protocol::{ExecutorId, Profile};
use ring::digest::{SHA256, digest};

/// The executors that an application should have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// One entry for each resource profile.
    pub wanted: Vec<Wanted>,
    /// Executors to remove. Their end is not a failure. Each stays listed until its exit is reported.
    pub released: BTreeSet<ExecutorId>,
    /// Executors that the driver may be using. Only it decides which of those can go.
    pub in_use: BTreeSet<ExecutorId>,
    /// Those in use that are finishing their tasks or moving their blocks. They count towards nothing that is wanted.
    pub leaving: BTreeSet<ExecutorId>,
}

/// A kind of executor, and how many of it to keep.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// The resource profile; 0 is the default.
    pub profile: u32,
    /// How many.
    pub count: u32,
    /// How many of those a waiting stage cannot start without, running ones included; 0 if none waits.
    pub needed: u32,
    /// Sizes to lay over the submitted settings: those that the program set in code, or a profile's.
    /// A driver can change nothing else about a pod.
    pub settings: BTreeMap<String, String>,
}

/// An executor that has been started, and has neither ended nor been told to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Existing {
    /// Its id.
    pub id: ExecutorId,
    /// Its resource profile.
    pub profile: u32,
    /// The [`Wanted::shape`] that it was made for.
    pub shape: String,
}

/// The steps from what exists to what is wanted.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Executors to start; `count` is how many are missing.
    pub create: Vec<Wanted>,
    /// Executors to remove. Their end is not a failure.
    pub remove: Vec<ExecutorId>,
}

impl Demand {
    /// What to start together with a driver.
    pub fn initial(count: u32) -> Self {
        Self { wanted: vec![Wanted { count, ..Wanted::default() }], ..Self::default() }
    }

    /// Compares the demand with what exists.
    pub fn plan(&self, existing: &[Existing]) -> Changes {
        let mut changes = Changes::default();
        let mut missing: Vec<_> = self.wanted.iter().map(|wanted| (wanted.shape(), wanted.clone())).collect();
        let mut by_worth: Vec<_> = existing.iter().collect();
        by_worth.sort_by_key(|executor| (!self.in_use.contains(&executor.id), executor.id));
        for executor in by_worth {
            let kind =
                missing.iter_mut().find(|(shape, kind)| kind.profile == executor.profile && *shape == executor.shape);
            match kind {
                _ if self.released.contains(&executor.id) => changes.remove.push(executor.id),
                _ if self.leaving.contains(&executor.id) => {}
                Some((_, kind)) if kind.count > 0 => kind.count -= 1,
                _ if self.in_use.contains(&executor.id) => {}
                _ => changes.remove.push(executor.id),
            }
        }
        changes.create = missing.into_iter().map(|(_, kind)| kind).filter(|kind| kind.count > 0).collect();
        changes
    }
}

impl Wanted {
    /// Names the settings in a form fit for a label; empty when there are none.
    pub fn shape(&self) -> String {
        if self.settings.is_empty() {
            return String::new();
        }
        let text: String = self.settings.iter().map(|(key, value)| format!("{key}\0{value}\0")).collect();
        hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..8])
    }
}

impl From<&Profile> for Wanted {
    fn from(profile: &Profile) -> Self {
        let settings = profile.settings.iter().filter(|(key, _)| is_size(key));
        Self {
            profile: profile.id,
            count: profile.count,
            needed: 0,
            settings: settings.map(|(key, value)| (key.clone(), value.clone())).collect(),
        }
    }
}

fn is_size(key: &str) -> bool {
    const SIZES: &[&str] = &[
        "spark.executor.cores",
        "spark.executor.memory",
        "spark.executor.memoryOverhead",
        "spark.executor.memoryOverheadFactor",
        "spark.executor.minMemoryOverhead",
        "spark.executor.pyspark.memory",
        "spark.kubernetes.executor.limit.cores",
        "spark.kubernetes.executor.request.cores",
        "spark.memory.offHeap.enabled",
        "spark.memory.offHeap.size",
    ];
    SIZES.contains(&key) || key.starts_with("spark.executor.resource.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_can_change_sizes_and_nothing_else() {
        let settings = [("spark.executor.memory", "2g"), ("spark.kubernetes.executor.secrets.admin", "/mnt")];
        let profile = Profile { settings: settings.map(|(k, v)| (k.into(), v.into())).into(), ..Profile::default() };
        assert_eq!(Wanted::from(&profile).settings.into_keys().collect::<Vec<_>>(), ["spark.executor.memory"]);
    }

    #[test]
    fn one_plan_meets_any_demand_and_spares_executors_in_use() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let kind = |profile, rng: &mut fastrand::Rng| Wanted {
                profile,
                count: rng.u32(0..4),
                needed: 0,
                settings: rng.bool().then(|| ("spark.executor.cores".into(), "2".into())).into_iter().collect(),
            };
            let make = |id, kind: &Wanted| Existing { id, profile: kind.profile, shape: kind.shape() };
            let mut existing: Vec<_> = (1..rng.u32(1..9)).map(|id| make(id, &kind(rng.u32(0..3), &mut rng))).collect();
            let demand = Demand {
                wanted: vec![kind(0, &mut rng), kind(1, &mut rng)],
                released: (1..9).filter(|_| rng.u8(0..5) == 0).collect(),
                in_use: (1..9).filter(|_| rng.bool()).collect(),
                leaving: (1..9).filter(|_| rng.u8(0..5) == 0).collect(),
            };

            let changes = demand.plan(&existing);
            assert!(changes.remove.iter().all(|id| demand.released.contains(id) || !demand.in_use.contains(id)));
            existing.retain(|executor| !changes.remove.contains(&executor.id));
            let created = changes.create.iter().flat_map(|kind| (0..kind.count).map(move |_| kind));
            existing.extend((100..).zip(created).map(|(id, kind)| make(id, kind)));

            assert_eq!(demand.plan(&existing), Changes::default(), "seed {seed}");
            assert!(existing.iter().all(|executor| !demand.released.contains(&executor.id)), "seed {seed}");
            existing.retain(|executor| !demand.leaving.contains(&executor.id));
            for kind in &demand.wanted {
                let have = existing.iter().filter(|e| e.profile == kind.profile && e.shape == kind.shape()).count();
                assert!(have >= kind.count as usize, "seed {seed}");
            }
        }
    }
}
