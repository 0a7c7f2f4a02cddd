//! Spark's scheduler settings, with Spark's defaults.

use std::{num::NonZeroU32, time::Duration};

use firesteel_conf::{ConfError, SparkConf};
use firesteel_protocol::{Inventory, Registration, Removal};

const MILLISECOND: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

/// Settings that tune a part of Spark that firesteel replaces, each with the reason that it does nothing.
const WITHOUT_EFFECT: &[(&str, &str)] = &[
    ("spark.locality.wait.legacyResetOnTaskLaunch", "the wait follows the rule of Spark 3.1 and later"),
    ("spark.locality.wait.rack", "pods have no racks"),
    ("spark.scheduler.dropTaskInfoAccumulablesOnTaskCompletion.enabled", "only map tasks' records are kept"),
    ("spark.scheduler.executorTaskExcludeOnFailureTime", "use the spark.excludeOnFailure settings"),
    ("spark.scheduler.revive.interval", "tasks are placed as soon as a core is free"),
    ("spark.scheduler.streaming.idAwareLogging.enabled", "the lines that it marks come from Spark's task scheduler"),
    (
        "spark.scheduler.streaming.idAwareLogging.queryIdLength",
        "the lines that it marks come from Spark's task scheduler",
    ),
    ("spark.standalone.submit.waitAppCompletion", "it is for Spark's standalone master"),
];

/// How one context wants its tasks scheduled.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) max_failures: u32,
    /// 0 means no limit.
    pub(crate) max_result_bytes: u64,
    pub(crate) process_wait: Duration,
    pub(crate) node_wait: Duration,
    /// How long an executor may go without a connection to the master.
    pub(crate) silence: Duration,
    pub(crate) starvation_warning: Duration,
    pub(crate) prefetch: bool,
    pub(crate) dynamic_allocation: bool,
    /// Present when dynamic allocation is the master's job. A driver may also do it by itself.
    pub(crate) elasticity: Option<Elasticity>,
    pub(crate) max_cores: Option<u32>,
    pub(crate) driver_decommissions: bool,
    pub(crate) speculation: Option<Speculation>,
    pub(crate) exclusion: Exclusion,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Elasticity {
    min: u32,
    max: u32,
    /// The executors that start with the driver, however few it asks for.
    pub(crate) gang: u32,
    pub(crate) ratio: f64,
    pub(crate) backlog_timeout: Duration,
    pub(crate) sustained_timeout: Duration,
    pub(crate) idle_timeout: Duration,
    pub(crate) cached_timeout: Duration,
    /// Absent when map output outlives its executor, or is moved away.
    pub(crate) shuffle_timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Speculation {
    pub(crate) interval: Duration,
    pub(crate) multiplier: f64,
    pub(crate) quantile: f64,
    pub(crate) min_runtime: Duration,
    pub(crate) duration_threshold: Option<Duration>,
    pub(crate) efficiency: bool,
    pub(crate) rate_multiplier: f64,
    pub(crate) long_run_factor: f64,
    /// How long a decommissioned executor has left.
    pub(crate) kill_interval: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Exclusion {
    pub(crate) for_stage: bool,
    pub(crate) for_application: bool,
    pub(crate) task_attempts_per_executor: u32,
    pub(crate) task_attempts_per_host: u32,
    pub(crate) stage_tasks_per_executor: u32,
    pub(crate) stage_executors_per_host: u32,
    pub(crate) tasks_per_executor: u32,
    pub(crate) executors_per_host: u32,
    pub(crate) on_fetch_failure: bool,
    /// With an external shuffle service, a failed fetch is the host's fault.
    pub(crate) hosts_serve_shuffle: bool,
    pub(crate) timeout: Duration,
    pub(crate) unschedulable_timeout: Duration,
    pub(crate) removal: Removal,
}

impl Settings {
    /// Reads the settings of a context that has registered.
    pub fn of(registration: &Registration) -> Result<Self, ConfError> {
        let conf = registration.settings.clone().into_iter().collect();
        Ok(Self {
            elasticity: registration.elastic.then(|| Elasticity::read(&conf)).transpose()?,
            max_cores: Some(registration.max_cores).filter(|cores| *cores > 0),
            driver_decommissions: registration.decommissions,
            ..Self::read(&conf, &registration.spark_version)?
        })
    }

    /// Reads the settings of a context of the given Spark version, whose driver counts its own executors.
    pub fn read(conf: &SparkConf, spark_version: &str) -> Result<Self, ConfError> {
        let wait = conf.duration("spark.locality.wait", MILLISECOND)?.unwrap_or(3 * SECOND);
        let speculates = conf.boolean("spark.speculation")?.unwrap_or(false);
        Ok(Self {
            max_failures: count(conf, "spark.task.maxFailures", 4)?,
            max_result_bytes: conf.bytes("spark.driver.maxResultSize", 1)?.unwrap_or(1 << 30),
            process_wait: conf.duration("spark.locality.wait.process", MILLISECOND)?.unwrap_or(wait),
            node_wait: conf.duration("spark.locality.wait.node", MILLISECOND)?.unwrap_or(wait),
            silence: conf.duration("spark.network.timeout", SECOND)?.unwrap_or(120 * SECOND),
            starvation_warning: conf
                .duration("spark.starvation.timeout", MILLISECOND)?
                .unwrap_or(15 * SECOND)
                .max(SECOND),
            prefetch: conf.boolean("spark.firesteel.prefetch")?.unwrap_or(true),
            dynamic_allocation: conf.boolean("spark.dynamicAllocation.enabled")?.unwrap_or(false),
            elasticity: None,
            max_cores: None,
            driver_decommissions: false,
            speculation: speculates.then(|| Speculation::read(conf, spark_version)).transpose()?,
            exclusion: Exclusion::read(conf)?,
        })
    }

    /// A line for the driver's log about each given setting that does nothing here.
    pub fn without_effect(conf: &SparkConf) -> impl Iterator<Item = String> {
        let given = WITHOUT_EFFECT.iter().filter(|(key, _)| conf.get(key).is_some());
        given.map(|(key, why)| format!("{key} has no effect under firesteel: {why}"))
    }
}

impl Elasticity {
    fn read(conf: &SparkConf) -> Result<Self, ConfError> {
        const NEVER: Duration = Duration::from_nanos(i64::MAX as u64);
        let key = |name: &str| format!("spark.dynamicAllocation.{name}");
        let seconds = |name| conf.duration(&key(name), SECOND);
        let ratio = conf.number(&key("executorAllocationRatio"))?.unwrap_or(1.0);
        if !(ratio > 0.0 && ratio <= 1.0) {
            return Err(ConfError::new(key("executorAllocationRatio"), ratio, "above 0 and at most 1"));
        }
        let backlog_timeout = seconds("schedulerBacklogTimeout")?.unwrap_or(SECOND);
        let tracks_shuffle = conf.boolean(&key("shuffleTracking.enabled"))?.unwrap_or(true)
            && conf.boolean("spark.shuffle.service.enabled")? != Some(true);
        let shuffle_timeout = conf.duration(&key("shuffleTracking.timeout"), MILLISECOND)?.unwrap_or(NEVER);
        Ok(Self {
            min: conf.number(&key("minExecutors"))?.unwrap_or(0),
            max: count(conf, &key("maxExecutors"), u32::MAX)?,
            gang: conf.number("spark.firesteel.gang.executors")?.unwrap_or(1),
            ratio,
            backlog_timeout,
            sustained_timeout: seconds("sustainedSchedulerBacklogTimeout")?.unwrap_or(backlog_timeout),
            idle_timeout: seconds("executorIdleTimeout")?.unwrap_or(60 * SECOND),
            cached_timeout: seconds("cachedExecutorIdleTimeout")?.unwrap_or(NEVER),
            shuffle_timeout: tracks_shuffle.then_some(shuffle_timeout),
        })
    }

    /// The nearest count that one profile may have.
    pub(crate) fn bound(&self, count: u32) -> u32 {
        count.max(self.min).min(self.max)
    }

    /// How long an executor that holds this may idle. There is no limit while a job needs its map output.
    pub(crate) fn patience(&self, held: &Inventory) -> Option<Duration> {
        let shuffle = self.shuffle_timeout.filter(|_| held.shuffle);
        let longest = shuffle.max(held.cached.then_some(self.cached_timeout)).unwrap_or_default();
        (shuffle.is_none() || !held.shuffle_in_use).then(|| longest.max(self.idle_timeout))
    }
}

impl Speculation {
    fn read(conf: &SparkConf, spark_version: &str) -> Result<Self, ConfError> {
        let (multiplier, quantile) = if spark_version.starts_with("3.") { (1.5, 0.75) } else { (3.0, 0.9) };
        let millis = |key| conf.duration(key, MILLISECOND);
        Ok(Self {
            interval: millis("spark.speculation.interval")?.unwrap_or(100 * MILLISECOND).max(MILLISECOND),
            multiplier: conf.number("spark.speculation.multiplier")?.unwrap_or(multiplier),
            quantile: conf.number("spark.speculation.quantile")?.unwrap_or(quantile),
            min_runtime: millis("spark.speculation.minTaskRuntime")?.unwrap_or(100 * MILLISECOND),
            duration_threshold: millis("spark.speculation.task.duration.threshold")?.filter(|limit| !limit.is_zero()),
            efficiency: conf.boolean("spark.speculation.efficiency.enabled")?.unwrap_or(true),
            rate_multiplier: conf.number("spark.speculation.efficiency.processRateMultiplier")?.unwrap_or(0.75),
            long_run_factor: conf.number("spark.speculation.efficiency.longRunTaskFactor")?.unwrap_or(2.0),
            kill_interval: conf.duration("spark.executor.decommission.killInterval", SECOND)?,
        })
    }
}

impl Exclusion {
    fn read(given: &SparkConf) -> Result<Self, ConfError> {
        // Spark still accepts the names that these settings had before 3.1.
        let renamed = given.iter().filter(|(key, _)| key.contains(".blacklist.")).map(|(key, value)| {
            (key.replace(".blacklist.", ".excludeOnFailure.").replace("Blacklisted", "Excluded"), value.to_owned())
        });
        let conf: SparkConf =
            renamed.chain(given.iter().map(|(key, value)| (key.to_owned(), value.to_owned()))).collect();
        let flag = |name: &str| conf.boolean(&format!("spark.excludeOnFailure.{name}"));
        let limit = |name: &str, default| count(&conf, &format!("spark.excludeOnFailure.{name}"), default);
        let enabled = flag("enabled")?.unwrap_or(false);
        Ok(Self {
            for_stage: flag("taskAndStage.enabled")?.unwrap_or(enabled),
            for_application: flag("application.enabled")?.unwrap_or(enabled),
            task_attempts_per_executor: limit("task.maxTaskAttemptsPerExecutor", 1)?,
            task_attempts_per_host: limit("task.maxTaskAttemptsPerNode", 2)?,
            stage_tasks_per_executor: limit("stage.maxFailedTasksPerExecutor", 2)?,
            stage_executors_per_host: limit("stage.maxFailedExecutorsPerNode", 2)?,
            tasks_per_executor: limit("application.maxFailedTasksPerExecutor", 2)?,
            executors_per_host: limit("application.maxFailedExecutorsPerNode", 2)?,
            on_fetch_failure: flag("application.fetchFailure.enabled")?.unwrap_or(false),
            hosts_serve_shuffle: conf.boolean("spark.shuffle.service.enabled")?.unwrap_or(false),
            timeout: conf.duration("spark.excludeOnFailure.timeout", MILLISECOND)?.unwrap_or(3600 * SECOND),
            unschedulable_timeout: conf
                .duration("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", SECOND)?
                .unwrap_or(120 * SECOND),
            removal: match (flag("killExcludedExecutors")?, flag("killExcludedExecutors.decommission")?) {
                (Some(true), Some(true)) => Removal::Decommission,
                (Some(true), _) => Removal::Kill,
                _ => Removal::None,
            },
        })
    }
}

fn count(conf: &SparkConf, key: &str, default: u32) -> Result<u32, ConfError> {
    Ok(conf.number::<NonZeroU32>(key)?.map_or(default, NonZeroU32::get))
}
