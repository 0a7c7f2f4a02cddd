//! Sees to it that nothing a manifest asks for is dropped in silence.
//!
//! Spark's Kubernetes backend does not run, so each `spark.kubernetes.*` setting is acted on by firesteel, or tunes
//! machinery that firesteel has no need of and earns a warning, or sends the application to the fallback, or is refused.

use std::time::Duration;

use firesteel_conf::SparkConf;
use firesteel_crds::SparkApplicationSpec;

use super::fallback::SCHEDULER;
use super::names::Names;
use super::{Error, Result};

/// In these tables, keys follow `spark.kubernetes.`, `<role>` is either role, and a final dot starts a family.
const HONOURED: &[&str] = &[
    "<role>.annotation.",
    "<role>.label.",
    "<role>.limit.cores",
    "<role>.node.selector.",
    "<role>.podTemplateContainerName",
    "<role>.request.cores",
    "<role>.scheduler.name",
    "<role>.secretKeyRef.",
    "<role>.secrets.",
    "<role>.securityContext.allowPrivilegeEscalation",
    "<role>.volumes.",
    "allocation.maxPendingPods",
    "container.image.pullPolicy",
    "container.image.pullSecrets",
    "decommission.script",
    "driver.ownPersistentVolumeClaim",
    "driver.pod.name",
    "driver.reusePersistentVolumeClaim",
    "driver.service.annotation.",
    "driver.service.deleteOnTermination",
    "driver.service.ipFamilies",
    "driver.service.ipFamilyPolicy",
    "driver.service.label.",
    "driver.service.publishNotReadyAddresses",
    "driverEnv.",
    "executor.deleteOnTermination",
    "executor.disableConfigMap",
    "executor.podNamePrefix",
    "executor.terminationGracePeriodSeconds",
    "executor.useDriverPodIP",
    "hadoop.configMapName",
    "jars.avoidDownloadSchemes",
    "kerberos.krb5.configMapName",
    "kerberos.tokenSecret.itemKey",
    "kerberos.tokenSecret.name",
    "legacy.useReadWriteOnceAccessMode",
    "local.dirs.tmpfs",
    "memoryOverheadFactor",
    "node.selector.",
    "scheduler.name",
    "securityContext.allowPrivilegeEscalation",
    "setSubmitTimeInDriver",
];

/// Settings that tune Spark's own backend, and so act only on the fallback.
const TUNE_SPARKS_BACKEND: &[&str] = &[
    "allocation.batch.",
    "allocation.driver.readinessTimeout",
    "allocation.executor.timeout",
    "allocation.maxPendingPodsPerRp",
    "authenticate.driver.mounted.",
    "configMap.maxSize",
    "driver.connectionTimeout",
    "driver.requestTimeout",
    "driver.waitToReusePersistentVolumeClaim",
    "dynamicAllocation.deleteGracePeriod",
    "executor.apiPollingInterval",
    "executor.checkAllContainers",
    "executor.deletedExecutorsCacheTimeout",
    "executor.enableApiPolling",
    "executor.enableApiWatcher",
    "executor.enablePollingWithResourceVersion",
    "executor.eventProcessingInterval",
    "executor.missingPodDetectDelta",
    "executorSnapshotsSubscribersShutdownGracePeriod",
    "trust.certificates",
];

/// Settings that only Spark's own backend can honour, unless they switch their feature off.
const NEED_SPARKS_BACKEND: &[&str] = &[
    "allocation.maximum",
    "allocation.pods.allocator",
    "allocation.recoveryMode.enabled",
    "executor.decommissionLabel",
    "executor.decommissionLabelValue",
    "executor.minTasksPerExecutorBeforeRolling",
    "executor.pod.excludedFeatureSteps",
    "executor.pod.featureSteps",
    "executor.podDeletionCost",
    "executor.pvc.",
    "executor.resizeFactor",
    "executor.resizeInterval",
    "executor.resizeThreshold",
    "executor.rollInterval",
    "executor.rollPolicy",
];

/// Settings with nothing left to tune, under the reason why.
const MOOT: &[(&str, &[&str])] = &[
    (
        "no spark-submit talks to Kubernetes",
        &["appKillPodDeletionGracePeriod", "authenticate.", "context", "report.interval", "submission."],
    ),
    ("the operator fills it in", &["driver.resourceNamePrefix", "resource.type", "submitInDriver"]),
    ("the driver fetches its own files, so none is uploaded", &["file.upload.path"]),
    ("the operator reads no files; use spec.driver.template or spec.executor.template", &["<role>.podTemplateFile"]),
    ("the driver's exception is always in the application's status", &["driver.annotateExitException"]),
];

/// Settings that are refused, under the reason and the remedy.
const REFUSED: &[(&str, &[&str])] = &[
    ("cannot be set here; use spec.image, or a role's image", &["container.image", "<role>.container.image"]),
    ("cannot be set here; use a role's serviceAccount", &["authenticate.<role>.serviceAccountName"]),
    ("cannot be set here; use spec.driver.kubernetesMaster", &["driver.master"]),
    ("names a file of the submitter's; use spark.kubernetes.kerberos.krb5.configMapName", &["kerberos.krb5.path"]),
    ("is for spark-submit, which the operator does not run; use spec.batchScheduler", &["scheduler.volcano."]),
    (
        "is for spark-submit, which the operator does not run; shape the pod with spec.driver.template",
        &["driver.pod.excludedFeatureSteps", "driver.pod.featureSteps"],
    ),
];

/// firesteel's own settings, after `spark.firesteel.`.
const FIRESTEEL: &[&str] =
    &["gang.executors", "gang.timeout", "master.timeout", "prefetch", "reclaimTimeout", "scheduler", "startTimeout"];

enum Verdict {
    Honoured,
    TunesSparksBackend,
    NeedsSparksBackend,
    Moot(&'static str),
    Refused(String),
}

/// Whether only the fallback can honour this setting.
pub(super) fn needs_sparks_backend(key: &str, value: &str, names: &Names) -> bool {
    matches!(judge(key, value, names), Verdict::NeedsSparksBackend)
}

/// Refuses what cannot be honoured, and returns warnings for what has no effect.
///
/// A `spark-defaults.conf` is often shared with other ways of running Spark, so there a refused setting is only left
/// out, with a warning.
pub(super) fn vet(
    spec: &SparkApplicationSpec,
    names: &Names,
    defaults: &mut SparkConf,
    falls_back: bool,
) -> Result<Vec<String>> {
    if spec.python_version.as_deref() == Some("2") {
        return Err(Error::must_be("spec.pythonVersion", "2", "3: Spark has dropped Python 2"));
    }
    let mut warnings = idle_fields(spec);
    let own = spec.spark_conf.clone().into_iter().map(|setting| (setting, false));
    for ((key, value), is_default) in own.chain(defaults.clone().into_iter().map(|setting| (setting, true))) {
        let field =
            || if is_default { format!("{key} in spark-defaults.conf") } else { format!("spec.sparkConf[{key}]") };
        let problem = match judge(&key, &value, names) {
            Verdict::Honoured => continue,
            Verdict::TunesSparksBackend | Verdict::NeedsSparksBackend if falls_back => continue,
            Verdict::TunesSparksBackend => {
                warnings.push(format!("{} has no effect: the operator manages executors, not the driver", field()));
                continue;
            }
            Verdict::Moot(reason) => {
                warnings.push(format!("{} has no effect: {reason}", field()));
                continue;
            }
            Verdict::NeedsSparksBackend => format!("needs Spark's own scheduler; remove it, or {SCHEDULER}"),
            Verdict::Refused(problem) => problem,
        };
        if !is_default {
            return Err(Error::new(field(), problem));
        }
        warnings.push(format!("{} is left out: it {problem}", field()));
        defaults.remove(&key);
    }
    Ok(warnings)
}

fn idle_fields(spec: &SparkApplicationSpec) -> Vec<String> {
    let idle = [
        (spec.failure_retries.is_some(), "spec.failureRetries has no effect: use spec.restartPolicy.onFailureRetries"),
        (
            spec.retry_interval.is_some(),
            "spec.retryInterval has no effect: use spec.restartPolicy.onFailureRetryInterval",
        ),
    ];
    idle.into_iter().filter(|(is_set, _)| *is_set).map(|(_, warning)| warning.to_owned()).collect()
}

fn judge(key: &str, value: &str, names: &Names) -> Verdict {
    let refused = |problem: &str| Verdict::Refused(problem.to_owned());
    let only = |allowed: &str, otherwise: &str| match value == allowed {
        true => Verdict::Honoured,
        false => Verdict::Refused(format!("is {value:?}, but must be {allowed}: {otherwise}")),
    };
    match key {
        "spark.master" | "spark.driver.host" | "spark.driver.bindAddress" => {
            refused("is set by the operator; remove it")
        }
        "spark.app.id" => Verdict::Moot("each run gets an id of its own"),
        "spark.app.name" if value != names.app => {
            Verdict::Moot("the name is the object's, unless the program sets one")
        }
        "spark.submit.deployMode" if value != "cluster" => Verdict::Moot("the driver always runs in a pod of its own"),
        "spark.shuffle.manager" if value.contains(".celeborn.") => Verdict::NeedsSparksBackend,
        "spark.kubernetes.namespace" => only(&names.namespace, "pods run in their application's namespace"),
        "spark.kubernetes.pyspark.pythonVersion" => only("3", "Spark has dropped Python 2"),
        SCHEDULER if !["firesteel", "spark"].contains(&value) => {
            Verdict::Refused(format!("is {value:?}, but must be firesteel or spark"))
        }
        _ => match (key.strip_prefix("spark.kubernetes."), key.strip_prefix("spark.firesteel.")) {
            (Some(key), _) => judge_kubernetes(key, value),
            (_, Some(key)) if !FIRESTEEL.contains(&key) => {
                Verdict::Refused(format!("is not one of firesteel's settings, which are {}", FIRESTEEL.join(", ")))
            }
            _ => Verdict::Honoured,
        },
    }
}

fn judge_kubernetes(key: &str, value: &str) -> Verdict {
    let for_either_role = key.replacen("driver.", "<role>.", 1).replacen("executor.", "<role>.", 1);
    let is_in = |patterns: &[&str]| {
        let fits =
            |pattern: &&str, key: &str| if pattern.ends_with('.') { key.starts_with(pattern) } else { key == *pattern };
        patterns.iter().any(|pattern| fits(pattern, key) || fits(pattern, &for_either_role))
    };
    let reason_in = |table: &[(&'static str, &[&str])]| table.iter().find(|(_, keys)| is_in(keys)).map(|row| row.0);
    if is_in(HONOURED) {
        Verdict::Honoured
    } else if let Some(problem) = reason_in(REFUSED) {
        Verdict::Refused(problem.to_owned())
    } else if key.contains("oauthToken") {
        Verdict::Refused("gives Spark a token for Kubernetes, which it does not need; remove it".to_owned())
    } else if is_in(NEED_SPARKS_BACKEND) {
        let is_off = ["", "0", "0s", "direct", "false"].contains(&value);
        if is_off { Verdict::Honoured } else { Verdict::NeedsSparksBackend }
    } else if is_in(TUNE_SPARKS_BACKEND) {
        Verdict::TunesSparksBackend
    } else if let Some(reason) = reason_in(MOOT) {
        Verdict::Moot(reason)
    } else {
        Verdict::Refused("is not a setting that Spark or firesteel knows; correct or remove it".to_owned())
    }
}

/// Checks the settings that are read only once the application runs.
pub(super) fn check_values(conf: &SparkConf) -> Result<()> {
    for name in ["gang.timeout", "master.timeout", "reclaimTimeout", "startTimeout"] {
        conf.duration(&format!("spark.firesteel.{name}"), Duration::from_secs(1))?;
    }
    conf.number::<std::num::NonZeroU32>("spark.kubernetes.allocation.maxPendingPods")?;
    for key in [
        "spark.firesteel.prefetch",
        "spark.authenticate",
        "spark.kubernetes.driver.ownPersistentVolumeClaim",
        "spark.kubernetes.driver.reusePersistentVolumeClaim",
        "spark.kubernetes.driver.service.deleteOnTermination",
        "spark.kubernetes.executor.deleteOnTermination",
    ] {
        conf.boolean(key)?;
    }
    Ok(())
}
