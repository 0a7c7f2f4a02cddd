//! The cores, memory and devices of Spark's container.

use firesteel_conf::{Role, SparkConf, parse_bytes};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::quantity::{self, MIB, Milli};
use super::{Draft, Error, Result, given};

pub(super) fn apply(pod: &mut Draft) -> Result<()> {
    let conf = sizes(pod);
    let (cores, memory) = (conf.cores(pod.role)?, conf.memory(pod.role, pod.run.language())?);
    if pod.role == Role::Executor {
        pod.env("SPARK_EXECUTOR_CORES", cores);
        pod.env("SPARK_EXECUTOR_MEMORY", format!("{}m", memory.heap));
    }
    let (cpu_request, cpu_limit) = cpu(pod, &conf, cores)?;
    let memory_request = Milli::from(memory.total()) * MIB;
    let memory_limit = memory_limit(pod, memory_request)?;
    let devices = devices(pod, &conf)?;

    let resources = pod.spark.resources.get_or_insert_default();
    let requests = resources.requests.get_or_insert_default();
    requests.extend([("cpu".to_owned(), cpu_request), ("memory".to_owned(), quantity::format(memory_request))]);
    let limits = resources.limits.get_or_insert_default();
    limits.extend(cpu_limit.map(|limit| ("cpu".to_owned(), limit)));
    limits.insert("memory".to_owned(), quantity::format(memory_limit));
    limits.extend(devices);
    Ok(())
}

/// The settings that size this pod. A resource profile brings its own cores and devices, so it starts without those
/// of the default one.
fn sizes(pod: &mut Draft) -> SparkConf {
    let mut conf = pod.conf().clone();
    let Some((_, wanted)) = &pod.executor else { return conf };
    if wanted.profile != 0 {
        pod.spark.resources = None;
        let dropped =
            ["spark.executor.resource.", "spark.kubernetes.executor.limit.", "spark.kubernetes.executor.request."];
        conf = conf.into_iter().filter(|(key, _)| !dropped.iter().any(|prefix| key.starts_with(prefix))).collect();
    }
    conf.extend(wanted.settings.clone());
    conf
}

fn cpu(pod: &Draft, conf: &SparkConf, cores: u32) -> Result<(Quantity, Option<Quantity>)> {
    let (request_key, limit_key) = (pod.key("request.cores"), pod.key("limit.cores"));
    let request = conf.get(&request_key).map_or(cores.to_string(), |request| request.trim().to_owned());
    let requested = quantity::check(&request_key, &request, "500m or 2")?;
    let limit = conf.get(&limit_key).map(str::trim);
    if let Some(limit) = limit
        && quantity::check(&limit_key, limit, "500m or 2")? < requested
    {
        let expected =
            format!("at least the CPU request of {request}; raise it, or lower {}", pod.field("coreRequest"));
        return Err(Error::must_be(limit_key, limit, &expected));
    }
    Ok((Quantity(request), limit.map(|limit| Quantity(limit.to_owned()))))
}

fn memory_limit(pod: &Draft, request: Milli) -> Result<Milli> {
    let Some(text) = given(&pod.fields.memory_limit) else { return Ok(request) };
    let field = pod.field("memoryLimit");
    let limit = match parse_bytes(text, 1) {
        Some(bytes) => Milli::from(bytes) * 1000,
        None => quantity::check(&field, text, "1536Mi or 4Gi")?,
    };
    let sized_by_driver = pod.executor.as_ref().is_some_and(|(_, wanted)| !wanted.settings.is_empty());
    if limit < request && !sized_by_driver {
        return Err(Error::must_be(field, text, &format!("at least {}Mi, the heap with its overhead", request / MIB)));
    }
    Ok(limit.max(request))
}

fn devices(pod: &mut Draft, conf: &SparkConf) -> Result<Vec<(String, Quantity)>> {
    let prefix = format!("spark.{}.resource.", pod.role);
    let mut devices = Vec::new();
    for name in conf.with_prefix(&prefix).filter_map(|(key, _)| key.strip_suffix(".amount")) {
        let (amount_key, vendor_key) = (format!("{prefix}{name}.amount"), format!("{prefix}{name}.vendor"));
        let Some(amount) = conf.number::<u32>(&amount_key)?.filter(|amount| *amount > 0) else { continue };
        let Some(vendor) = conf.get(&vendor_key) else {
            return Err(Error::new(amount_key, format!("needs {vendor_key} beside it, such as nvidia.com")));
        };
        devices.push((format!("{vendor}/{name}"), Quantity(amount.to_string())));
    }
    match &pod.fields.gpu {
        Some(gpu) if gpu.quantity > 0 && !gpu.name.is_empty() => {
            devices.push((gpu.name.clone(), Quantity(gpu.quantity.to_string())))
        }
        Some(gpu) if gpu.quantity != 0 => {
            pod.warnings.push(format!("{} has no effect without a name and a positive quantity", pod.field("gpu")));
        }
        _ => {}
    }
    Ok(devices)
}
