"""Defaults, precedence, and what firesteel adds to a pod."""

import pytest

from tests.render.rendering import K8S, application, by_name, render, run


def test_the_least_manifest_gets_kubeflows_names_and_defaults():
    rendering = render(mainClass="Main", arguments=["a b", "--flag"])
    driver, executor = rendering.driver, rendering.executor
    assert rendering.warnings == ""
    assert len(rendering.all("Pod")) == 2
    assert driver.metadata["name"] == "app-driver"
    assert executor.metadata["name"].endswith("-exec-1")
    assert driver.spark["args"] == [
        "/opt/firesteel/firesteel-executor",
        "driver",
        *("--properties-file", "/opt/spark/conf/spark.properties", "--class", "Main"),
        *("local:///app.jar", "a b", "--flag"),
    ]
    for role, pod in [("driver", driver), ("executor", executor)]:
        assert pod.spark["name"] == f"spark-kubernetes-{role}"
        assert "command" not in pod.spark
        assert pod.spark["resources"] == {
            "requests": {"cpu": "1", "memory": "1408Mi"},
            "limits": {"memory": "1408Mi"},
        }
        assert pod.metadata["labels"]["spark-app-selector"] == rendering.conf["spark.app.id"]
    service = rendering.one("Service", "-driver-svc")
    assert rendering.conf["spark.driver.host"] == service["metadata"]["name"] + ".default.svc"
    assert service["spec"]["selector"].items() <= driver.metadata["labels"].items()
    assert rendering.conf["spark.authenticate"] == "true"


def test_equal_input_gives_equal_bytes():
    manifest = application(sparkConf={f"spark.key{n}": "v" for n in range(50)})
    assert run(manifest).stdout == run(manifest).stdout != b""


def test_a_field_beats_its_setting_and_the_loser_is_named():
    conf = {"spark.driver.extraJavaOptions": "-Dlost", "spark.executor.memory": "2g"}
    rendering = render(sparkConf=conf, driver={"javaOptions": "-Dwon"})
    assert rendering.conf["spark.driver.extraJavaOptions"] == "-Dwon"
    assert rendering.executor.env["SPARK_EXECUTOR_MEMORY"] == "2048m"
    assert (
        "spec.sparkConf[spark.driver.extraJavaOptions] has no effect: "
        "spec.driver.javaOptions replaces it" in rendering.warnings
    )


def test_the_pull_policy_and_overhead_factor_yield_to_their_settings():
    conf = {K8S + "container.image.pullPolicy": "Never", K8S + "memoryOverheadFactor": "1"}
    spark = render(sparkConf=conf, imagePullPolicy="Always", memoryOverheadFactor="2").driver.spark
    assert (spark["imagePullPolicy"], spark["resources"]["limits"]["memory"]) == ("Never", "2048Mi")


def test_spark_defaults_are_the_weakest_layer(tmp_path):
    defaults = tmp_path / "spark-defaults.conf"
    defaults.write_text("spark.ui.port 4041\nspark.driver.memory 2g\nspark.a 1\nspark.master yarn")
    rendering = render(f"--spark-defaults={defaults}", sparkConf={"spark.a": "2"})
    assert rendering.one("Service", "app-ui-svc")["spec"]["ports"][0]["targetPort"] == 4041
    assert (rendering.conf["spark.driver.memory"], rendering.conf["spark.a"]) == ("2g", "2")
    assert rendering.conf["spark.master"].startswith("k8s://")
    assert "spark.master in spark-defaults.conf is left out" in rendering.warnings


def test_a_value_cannot_add_a_setting():
    conf = render(sparkConf={"spark.a": "x\nspark.authenticate=false"}).conf
    assert (conf["spark.a"], conf["spark.authenticate"]) == (r"x\nspark.authenticate=false", "true")


@pytest.mark.parametrize("memory", ["2Gi", "2GB", "2048"])
def test_a_heap_is_respelt_for_the_jvm(memory):
    assert render(driver={"memory": memory}).conf["spark.driver.memory"] == "2048m"


def test_empty_strings_from_go_clients_are_unset_fields():
    blank = dict.fromkeys(["memory", "schedulerName", "coreLimit", "image", "serviceAccount"], "")
    assert render(driver=blank, executor=blank, mainClass="").objects == render().objects


def test_dynamic_allocation_by_setting_alone_starts_only_its_gang():
    assert len(render(sparkConf={"spark.dynamicAllocation.enabled": "true"}).all("Pod")) == 2


def test_labels_are_layered_beneath_the_operators():
    rendering = render(
        metadata={"labels": {"a": "object", "b": "object", "kueue.x-k8s.io/queue-name": "q"}},
        sparkConf={K8S + "driver.label.a": "conf", K8S + "driver.label.c": "conf"},
        driver={"labels": {"b": "role", "spark-role": "executor"}},
    )
    labels = rendering.driver.metadata["labels"]
    assert [labels[key] for key in ["a", "b", "c", "spark-role"]] == [
        *("object", "role", "conf", "driver")
    ]
    assert "kueue.x-k8s.io/queue-name" not in labels
    assert "label spark-role has no effect" in rendering.warnings


def test_a_template_lies_beneath_settings_and_fields():
    spark = {"name": "spark-kubernetes-executor", "resources": {"limits": {"cpu": 1.5}}}
    spec = {
        "containers": [{"name": "mesh", "image": "proxy"}, spark],
        "nodeSelector": {"a": "template", "b": "template"},
        "serviceAccountName": "from-template",
        "schedulingGates": [{"name": "kueue.x-k8s.io/topology"}],
        "colour": "red",
    }
    rendering = render(
        executor={"template": {"spec": spec}, "nodeSelector": {"b": "x"}, "serviceAccount": "x"}
    )
    pod = rendering.executor
    assert pod.spark["resources"]["limits"] == {"cpu": "1.5", "memory": "1408Mi"}
    assert pod.spec["nodeSelector"] == {"a": "template", "b": "x"}
    assert pod.spec["serviceAccountName"] == "from-template"
    assert pod.spec["schedulingGates"] == spec["schedulingGates"]
    assert by_name(pod.spec["initContainers"])["mesh"]["restartPolicy"] == "Always"
    assert "spec.executor.template.spec.colour is not a known field" in rendering.warnings


def test_sidecars_end_with_spark_except_airflows():
    def container(name):
        return {"name": name, "image": "x", "volumeMounts": [{"name": name, "mountPath": "/x"}]}

    names = ["setup", "logs", "airflow-xcom-sidecar"]
    pod = render(
        volumes=[{"name": name, "emptyDir": {}} for name in [*names, "unused"]],
        driver={
            "initContainers": [container("setup")],
            "sidecars": [container(name) for name in names[1:]],
        },
    ).driver
    assert [(c["name"], c.get("restartPolicy")) for c in pod.spec["initContainers"]] == [
        *(("firesteel", None), ("setup", None), ("logs", "Always"))
    ]
    assert list(by_name(pod.spec["containers"])) == ["spark-kubernetes-driver", names[2]]
    assert set(names) == pod.volumes.keys() & {*names, "unused"}


def test_the_installer_asks_for_sparks_resources_but_no_device():
    pod = render(driver={"coreLimit": "2", "gpu": {"name": "nvidia.com/gpu", "quantity": 1}}).driver
    assert pod.spark["resources"]["limits"].pop("nvidia.com/gpu") == "1"
    assert pod.spec["initContainers"][0]["resources"] == pod.spark["resources"]


def test_the_installer_does_not_follow_spark_to_root():
    installer = render(driver={"podSecurityContext": {"runAsUser": 0}}).driver.spec[
        "initContainers"
    ]
    assert installer[0]["securityContext"]["runAsUser"] == 65532


def test_a_local_claim_from_the_fields_is_made_on_demand():
    options = K8S + "executor.volumes.persistentVolumeClaim.spark-local-dir-1.options."
    rendering = render(
        sparkConf={options + "sizeLimit": "5Gi"},
        volumes=[{"name": "spark-local-dir-1", "persistentVolumeClaim": {"claimName": "OnDemand"}}],
        executor={
            "instances": 2,
            "volumeMounts": [{"name": "spark-local-dir-1", "mountPath": "/data"}],
        },
    )
    pods = [pod["metadata"]["name"] for pod in rendering.all("Pod")[1:]]
    claims = [claim["metadata"]["name"] for claim in rendering.all("PersistentVolumeClaim")]
    assert claims == [f"{pod}-pvc-0" for pod in pods]
    volume = rendering.executor.volumes["spark-local-dir-1"]
    assert volume["persistentVolumeClaim"]["claimName"] == claims[0]
    assert rendering.executor.env["SPARK_LOCAL_DIRS"] == "/data"


def test_packages_are_left_to_the_driver_with_a_writable_cache():
    rendering = render(deps={"packages": ["a:b:1", "c:d:2"]}, mainApplicationFile="s3a://b/x.py")
    assert rendering.conf["spark.jars.packages"] == "a:b:1,c:d:2"
    assert rendering.driver.spark["args"][-1] == "s3a://b/x.py"
    mount = rendering.driver.mounts[rendering.conf["spark.jars.ivy"].removesuffix("/ivy")]
    assert "emptyDir" in rendering.driver.volumes[mount["name"]]
    assert not mount.get("readOnly")


@pytest.mark.parametrize(
    ("main_file", "jars"),
    [
        ("local:///app.jar", "s3a://b/lib.jar,local:///app.jar"),
        ("s3a://b/lib.jar", "s3a://b/lib.jar"),
        ("local:///app.py", "s3a://b/lib.jar"),
        ("spark-internal", "s3a://b/lib.jar"),
    ],
)
def test_a_main_jar_is_listed_once_for_executors(main_file, jars):
    rendering = render(mainApplicationFile=main_file, deps={"jars": ["s3a://b/lib.jar"]})
    for file in "spark.properties", "fallback.properties":
        assert rendering.properties(file)["spark.jars"] == jars
