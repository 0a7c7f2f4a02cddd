//! How many executors an application wants, and the cores and memory that each process needs.

use std::fmt;
use std::num::NonZeroU32;

use crate::{ConfError, MIB, SparkConf};

/// The two kinds of process in an application. Displays as in Spark's keys and labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Runs the user's program.
    Driver,
    /// Runs tasks.
    Executor,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Driver => "driver",
            Self::Executor => "executor",
        })
    }
}

/// What the main file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Java, Scala, or anything else in a jar.
    Jvm,
    /// Python.
    Python,
    /// R.
    R,
}

impl Language {
    /// As in `spark-submit`, the file's name decides.
    pub fn of(main_file: &str) -> Self {
        match main_file.rsplit_once('.') {
            Some((_, "py")) => Self::Python,
            Some((_, "r" | "R")) => Self::R,
            _ => Self::Jvm,
        }
    }
}

/// The memory of one process, in MiB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// The JVM's heap.
    pub heap: u64,
    /// The rest of the JVM, and the processes beside it.
    pub overhead: u64,
    /// What Spark manages outside the heap.
    pub off_heap: u64,
    /// The allowance of Python workers.
    pub pyspark: u64,
}

impl Memory {
    /// What the container needs.
    pub fn total(self) -> u64 {
        self.heap + self.overhead + self.off_heap + self.pyspark
    }
}

impl SparkConf {
    /// The cores that Spark believes `role` to have. An executor's task slots follow from them.
    pub fn cores(&self, role: Role) -> Result<u32, ConfError> {
        Ok(self.number(&format!("spark.{role}.cores"))?.map_or(1, NonZeroU32::get))
    }

    /// The memory of `role`, summed as Spark's Kubernetes backend sums it.
    pub fn memory(&self, role: Role, language: Language) -> Result<Memory, ConfError> {
        let mib = |name: &str| Ok(self.bytes(&format!("spark.{role}.{name}"), MIB)?.map(|bytes| bytes / MIB));
        let heap = mib("memory")?.unwrap_or(1024);
        let overhead = match mib("memoryOverhead")? {
            Some(overhead) => overhead,
            None => {
                let own_factor = self.factor(&format!("spark.{role}.memoryOverheadFactor"))?;
                let share = own_factor.unwrap_or(self.overhead_factor(language)?) * heap as f64;
                u64::from(share as u32).max(mib("minMemoryOverhead")?.unwrap_or(384))
            }
        };
        let mut memory = Memory { heap, overhead, ..Memory::default() };
        if role == Role::Executor && self.boolean("spark.memory.offHeap.enabled")? == Some(true) {
            memory.off_heap = self.bytes("spark.memory.offHeap.size", 1)?.unwrap_or(0) / MIB;
        }
        if role == Role::Executor && language == Language::Python {
            memory.pyspark = mib("pyspark.memory")?.unwrap_or(0);
        }
        Ok(memory)
    }

    /// Overhead as a share of the heap, for a role that sets no share of its own.
    pub fn overhead_factor(&self, language: Language) -> Result<f64, ConfError> {
        let default = if language == Language::Jvm { 0.1 } else { 0.4 };
        Ok(self.factor("spark.kubernetes.memoryOverheadFactor")?.unwrap_or(default))
    }

    fn factor(&self, key: &str) -> Result<Option<f64>, ConfError> {
        let parse = |text: &str| text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 0.0);
        self.parsed(key, "a share of the heap, such as 0.2", parse)
    }

    /// Whether the driver asks for executors as its backlog changes.
    pub fn dynamic_allocation(&self) -> Result<bool, ConfError> {
        Ok(self.boolean("spark.dynamicAllocation.enabled")?.unwrap_or(false))
    }

    /// How many executors start with the driver.
    pub fn initial_executors(&self) -> Result<u32, ConfError> {
        Ok(self.executors_asked_for()?.min(self.executors_within_cap()?))
    }

    /// How many executors of the default size `spark.cores.max` allows: at least one, and `u32::MAX` if it is unset.
    pub fn executors_within_cap(&self) -> Result<u32, ConfError> {
        let Some(cap) = self.number::<u32>(MAX_CORES)? else { return Ok(u32::MAX) };
        let cores = self.cores(Role::Executor)?;
        if cap < cores {
            return Err(ConfError::new(MAX_CORES, cap, &format!("at least {cores}, the cores of one executor")));
        }
        Ok(cap / cores)
    }

    fn executors_asked_for(&self) -> Result<u32, ConfError> {
        let instances = self.number("spark.executor.instances")?;
        if !self.dynamic_allocation()? {
            return Ok(instances.unwrap_or(2));
        }
        let least = self.number("spark.dynamicAllocation.minExecutors")?;
        let initial = least.max(self.number("spark.dynamicAllocation.initialExecutors")?).max(instances).unwrap_or(0);
        let most = self.max_executors()?;
        if most < initial {
            let expected = format!("at least {initial}, the largest of minExecutors, initialExecutors and instances");
            return Err(ConfError::new(MAX_EXECUTORS, most, &expected));
        }
        Ok(initial)
    }

    /// How many executors may fail before the application does.
    pub fn max_executor_failures(&self) -> Result<u32, ConfError> {
        let executors = if self.dynamic_allocation()? {
            self.max_executors()?
        } else {
            self.number("spark.executor.instances")?.unwrap_or(0)
        };
        Ok(self.number("spark.executor.maxNumFailures")?.unwrap_or(executors.saturating_mul(2).max(3)))
    }

    fn max_executors(&self) -> Result<u32, ConfError> {
        Ok(self.number(MAX_EXECUTORS)?.unwrap_or(u32::MAX))
    }
}

const MAX_CORES: &str = "spark.cores.max";
const MAX_EXECUTORS: &str = "spark.dynamicAllocation.maxExecutors";

#[cfg(test)]
mod tests {
    use super::*;

    fn conf(settings: &str) -> SparkConf {
        let lines: Vec<_> = settings.split_whitespace().map(|setting| format!("spark.{setting}")).collect();
        SparkConf::from_properties(&lines.join("\n")).unwrap()
    }

    #[test]
    fn memory_is_summed_as_spark_sums_it() {
        let extras = "executor.pyspark.memory=512 memory.offHeap.enabled=true memory.offHeap.size=1g";
        for (settings, main_file, driver, executor) in [
            ("", "a.jar", 1408, 1408),
            ("executor.memory=8g", "a.jar", 1408, 9011),
            ("executor.memory=512m", "a.py", 1433, 896),
            ("driver.memoryOverhead=100", "a.R", 1124, 1433),
            ("kubernetes.memoryOverheadFactor=1 executor.memoryOverheadFactor=0.5", "a.py", 2048, 1536),
            ("executor.minMemoryOverhead=128m", "a.jar", 1408, 1152),
            (extras, "a.py", 1433, 2969),
            (extras, "a.jar", 1408, 2432),
        ] {
            let total = |role| conf(settings).memory(role, Language::of(main_file)).unwrap().total();
            assert_eq!((total(Role::Driver), total(Role::Executor)), (driver, executor), "{settings} {main_file}");
        }
    }

    #[test]
    fn executor_counts_follow_dynamic_allocation() {
        let dynamic = "dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=8";
        for (settings, initial, failures) in [
            (String::new(), 2, 3),
            ("executor.instances=5 dynamicAllocation.minExecutors=7".to_owned(), 5, 10),
            (dynamic.to_owned(), 0, 16),
            (format!("{dynamic} executor.instances=2 dynamicAllocation.minExecutors=3"), 3, 16),
            ("executor.maxNumFailures=1".to_owned(), 2, 1),
        ] {
            let conf = conf(&settings);
            assert_eq!((conf.initial_executors(), conf.max_executor_failures()), (Ok(initial), Ok(failures)));
        }
        assert_eq!(
            conf(&format!("{dynamic} executor.instances=9")).initial_executors().unwrap_err().key,
            MAX_EXECUTORS
        );
    }

    #[test]
    fn a_cap_on_cores_limits_the_first_executors_and_must_fit_one() {
        let initial = |settings| conf(&format!("executor.cores=2 executor.instances=3 {settings}")).initial_executors();
        assert_eq!((initial("cores.max=5"), initial("cores.max=100")), (Ok(2), Ok(3)));
        assert_eq!(initial("cores.max=2 dynamicAllocation.enabled=true"), Ok(1));
        assert_eq!(
            initial("cores.max=1").unwrap_err().to_string(),
            r#"spark.cores.max is "1", but must be at least 2, the cores of one executor"#
        );
    }

    #[test]
    fn a_process_has_at_least_one_core() {
        assert_eq!(conf("").cores(Role::Driver), Ok(1));
        assert!(conf("executor.cores=0").cores(Role::Executor).is_err());
    }
}
