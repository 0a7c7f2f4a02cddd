//! Executors that the driver sizes. `firesteel render` cannot show those; tests/render covers the rest through it.

use serde_json::{Value, json};

use super::*;

fn submission(id: &str) -> Submission {
    let spark = json!({"resources": {"limits": {"ephemeral-storage": "1Gi"}}});
    let app = firesteel_crds::decode(json!({
        "metadata": {"name": "app", "uid": "app-uid"},
        "spec": {
            "type": "Scala", "sparkVersion": "4.3.0", "image": "spark", "mainApplicationFile": "a.jar", "driver": {},
            "sparkConf": {"spark.executor.resource.fpga.amount": "1", "spark.executor.resource.fpga.vendor": "acme.io"},
            "executor": {
                "coreRequest": "500m", "coreLimit": "2", "memoryLimit": "2Gi",
                "template": {"spec": {"containers": [spark]}},
            },
        },
    }));
    Submission::new(&app.unwrap(), id, &Options::default(), None).unwrap()
}

fn executor(profile: u32, settings: &[(&str, &str)]) -> Result<Value> {
    let settings = settings.iter().map(|(key, value)| (format!("spark.executor.{key}"), (*value).to_owned())).collect();
    Ok(json!(submission("1").executor(7, &Wanted { profile, count: 1, needed: 0, settings }, "driver-uid")?.pod))
}

#[test]
fn sizes_set_in_code_are_laid_over_the_manifests() {
    let pod = executor(0, &[("memory", "4g")]).unwrap();
    let limits = json!({"cpu": "2", "memory": "4505Mi", "ephemeral-storage": "1Gi", "acme.io/fpga": "1"});
    let expected = json!({"requests": {"cpu": "500m", "memory": "4505Mi"}, "limits": limits});
    assert_eq!(pod["spec"]["containers"][0]["resources"], expected);
    assert_ne!(pod["metadata"]["labels"][labels::SHAPE], "");
}

#[test]
fn a_resource_profile_brings_its_own_cores_and_devices() {
    let pod =
        executor(1, &[("cores", "4"), ("resource.gpu.amount", "2"), ("resource.gpu.vendor", "nvidia.com")]).unwrap();
    let limits = json!({"memory": "2048Mi", "nvidia.com/gpu": "2"});
    let expected = json!({"requests": {"cpu": "4", "memory": "1408Mi"}, "limits": limits});
    assert_eq!(pod["spec"]["containers"][0]["resources"], expected);
    assert_eq!(pod["metadata"]["labels"][labels::PROFILE_ID], "1");
}

#[test]
fn a_bad_size_from_the_driver_is_not_blamed_on_the_manifest() {
    assert_eq!(executor(0, &[("memory", "lots")]).unwrap_err().field, "spark.executor.memory");
}

#[test]
fn the_driver_controls_its_executors_and_the_application_its_driver() {
    let owners = |pod: &Value| {
        let owners = pod["metadata"]["ownerReferences"].as_array().unwrap().iter();
        Value::from_iter(owners.map(|owner| json!([owner["uid"], owner["controller"]])))
    };
    assert_eq!(owners(&json!(submission("1").driver_pod())), json!([["app-uid", true]]));
    assert_eq!(owners(&executor(0, &[]).unwrap()), json!([["driver-uid", true], ["app-uid", null]]));
}

#[test]
fn two_submissions_share_only_the_names_that_clients_rely_on() {
    let names = |id| {
        let submission = submission(id);
        let pods = [submission.driver_pod().clone(), submission.executor(1, &Wanted::default(), "").unwrap().pod];
        let companions = submission.companions("").into_iter().map(|companion| companion.metadata);
        pods.into_iter().map(|pod| pod.metadata).chain(companions).map(|metadata| metadata.name.unwrap())
    };
    let shared: Vec<_> = names("1").filter(|name| names("2").any(|other| other == *name)).collect();
    assert_eq!(shared, ["app-driver", "app-ui-svc"]);
}
