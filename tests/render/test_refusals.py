"""What cannot be honoured is named, with its remedy."""

import re
import zipfile

import pytest

from tests.render.rendering import K8S, application, refusal, render, run
from tools import fetch

CLAIM = K8S + "executor.volumes.persistentVolumeClaim.data."


def conf(key, value="x"):
    return {"sparkConf": {key: value}}


def ingress(url):
    entry = {"servicePort": 80, "servicePortName": "http", "ingressURLFormat": url}
    return {"driverIngressOptions": [entry]}


def mounting(name, path="/x"):
    return {"volumeMounts": [{"name": name, "mountPath": path}]}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "1st"}, 'metadata.name is "1st", but must be up to 63 lower-case letters'),
        ({"type": "Go"}, 'spec.type is "Go", but must be one of Java, Python, Scala, R'),
        ({"mode": "client"}, 'spec.mode is "client", but must be cluster'),
        ({"image": None}, "spec.image is missing"),
        ({"mainApplicationFile": "--help"}, 'spec.mainApplicationFile is "--help"'),
        ({"imagePullPolicy": "always"}, 'spec.imagePullPolicy is "always", but must be Always'),
        ({"memoryOverheadFactor": "10%"}, 'spec.memoryOverheadFactor is "10%"'),
        ({"driver": {"memory": "1.5g"}}, 'spec.driver.memory is "1.5g", but must be a whole'),
        ({"executor": {"memory": "256m"}}, 'memory is "256m", but must be at least 450m'),
        ({"driver": {"memoryLimit": "1g"}}, 'memoryLimit is "1g", but must be at least 1408Mi'),
        ({"executor": {"coreLimit": "500m"}}, 'spec.executor.coreLimit is "500m", but must be at'),
        ({"driver": {"coreRequest": "half"}}, 'spec.driver.coreRequest is "half"'),
        ({"driver": {"podName": "A"}}, 'spec.driver.podName is "A"'),
        ({"driver": {"labels": {"a": "b c"}}}, 'the driver\'s label a is "b c"'),
        ({"driver": {"template": {"spec": {"volumes": {}}}}}, "template.spec.volumes is a map"),
        ({"driver": {"sidecars": [{"name": "firesteel"}]}}, 'two containers named "firesteel"'),
        ({"driver": {"sidecars": [{"name": "s", **mounting("v")}]}}, 's cannot mount "v"'),
        ({"executor": mounting("spark-local-dir-1")}, "add it to spec.volumes"),
        (
            {"volumes": [{"name": "v"}], "driver": mounting("v", "/opt/spark/conf")},
            "would mount both v and spark-conf-volume-driver at /opt/spark/conf",
        ),
        (
            {"dynamicAllocation": {"enabled": True, "minExecutors": 3, "maxExecutors": 2}},
            'spec.dynamicAllocation.maxExecutors is "2", but must be at least 3',
        ),
        ({"sparkUIOptions": {"serviceType": "LoadBalancer"}}, "--allowed-service-types"),
        (ingress("bank.example.com"), "claims the host bank.example.com"),
        (ingress("a.example.com/;{}"), "must be a host and a plain path"),
        (conf("spark.executor.cores", 2), "spark.executor.cores is 2, but must be a string"),
        (conf("spark.executor.cores", "0"), 'spec.sparkConf[spark.executor.cores] is "0"'),
        (conf("spark.executor.resource.gpu.amount", "1"), "needs spark.executor.resource.gpu.ven"),
        (conf("spark.master"), "spec.sparkConf[spark.master] is set by the operator"),
        (conf("spark.firesteel.startTimeout"), "such as 30s"),
        (conf("spark.firesteel.scheduler"), "must be firesteel or spark"),
        (conf("spark.firesteel.prefetch"), "must be true or false"),
        (conf("spark.firesteel.colour"), "is not one of firesteel's settings"),
        (conf(K8S + "container.image"), "use spec.image"),
        (conf(K8S + "authenticate.driver.serviceAccountName"), "use a role's serviceAccount"),
        (conf(K8S + "namespace"), 'is "x", but must be default'),
        (conf(K8S + "driver.pod.featureSteps"), "shape the pod with spec.driver.template"),
        (conf(K8S + "executor.request.memory"), "is not a setting that Spark or firesteel knows"),
        (conf(K8S + "driver.volumes.csi.a.mount.path"), 'has the volume type "csi"'),
        (conf(CLAIM + "options.claimName", "OnDemand"), "options.sizeLimit] is missing"),
    ],
)
def test_a_mistake_is_one_line_in_the_manifests_words(spec, message):
    (line,) = refusal(application(**spec)).splitlines()
    assert message in line


def test_an_ingress_host_is_allowed_by_namespace():
    allowance = "--allowed-ingress-hosts=*.{{$appNamespace}}.example.com"
    manifest = application(**ingress("{{$appName}}.red.example.com"))
    assert run(manifest, allowance, "--namespace=red").returncode == 0
    assert "claims the host" in refusal(manifest, allowance, "--namespace=blue")


@pytest.mark.parametrize(
    ("spec", "warning"),
    [
        (conf(K8S + "allocation.batch.size", "9"), "allocation.batch.size] has no effect"),
        (conf(K8S + "driver.podTemplateFile"), "use spec.driver.template"),
        ({"failureRetries": 3}, "spec.failureRetries has no effect"),
        ({"batchSchedulerOptions": {"resources": {"cpu": "1"}}}, "resources has no effect"),
        ({"driver": mounting("v")}, 'spec.driver.volumeMounts cannot mount "v"'),
    ],
)
def test_what_is_harmless_and_idle_earns_a_warning(spec, warning):
    assert warning in render(**spec).warnings


def test_every_kubernetes_setting_in_sparks_jars_is_known(tmp_path):
    keys = set()
    for version in fetch.SPARK_VERSIONS[0], fetch.NEWEST_SPARK:
        (jar,) = (fetch.spark_home(version) / "jars").glob("spark-kubernetes_*.jar")
        config = zipfile.ZipFile(jar).read("org/apache/spark/deploy/k8s/Config$.class")
        keys |= {
            key.decode() for key in re.findall(rb"spark\.kubernetes\.[\w.]*\w(?![\w.])", config)
        }
    keys.discard(K8S + "authenticate")  # a prefix
    assert len(keys) > 80
    # In this file an unknown key is only a warning, so one run judges them all.
    values = {"pullPolicy": "Never"}
    values |= dict.fromkeys(["cores", "maxPendingPods", "memoryOverheadFactor"], "1")
    values |= {"terminationGracePeriodSeconds": "1"}
    defaults = tmp_path / "spark-defaults.conf"
    lines = [f"{key} {values.get(key.split('.')[-1], 'false')}" for key in keys]
    defaults.write_text("\n".join([*lines, f"{K8S}colour red"]))
    warnings = render(f"--spark-defaults={defaults}").warnings
    assert re.findall(r"(\S+) in \S+ is left out: it is not a setting", warnings) == [
        K8S + "colour"
    ]
