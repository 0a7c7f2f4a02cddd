"""When an application goes to Spark's own backend, and what it takes along."""

import json

import pytest

from tests.render.rendering import K8S, Pod, application, by_name, refusal, render

SCHEDULER = "spark.firesteel.scheduler"
ROLLING = {K8S + "executor.rollInterval": "1h"}
CELEBORN = "org.apache.spark.shuffle.celeborn.SparkShuffleManager"


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"sparkVersion": "3.4.4"}, "spec.sparkVersion is 3.4.4"),
        ({"sparkConf": {SCHEDULER: "spark"}}, f"{SCHEDULER} is spark"),
        ({"sparkConf": {"spark.shuffle.manager": CELEBORN}}, "spark.shuffle.manager"),
        ({"sparkConf": ROLLING | {K8S + "allocation.batch.size": "9"}}, "rollInterval"),
    ],
)
def test_the_manifest_alone_can_call_for_the_fallback(spec, reason):
    rendering = render(**spec)
    assert rendering.conf[SCHEDULER] == "spark"
    assert reason in rendering.conf[SCHEDULER + ".reason"]
    # The one executor stands in for those that Spark will make.
    assert (len(rendering.all("Pod")), rendering.warnings) == (2, "")


@pytest.mark.parametrize(
    "spec",
    [
        {"sparkVersion": ""},
        {"sparkVersion": "3.10.0-vendor"},
        {"sparkVersion": "3.1.1", "sparkConf": {SCHEDULER: "firesteel"}},
        {"sparkConf": {K8S + "allocation.pods.allocator": "direct"}},
    ],
)
def test_otherwise_the_image_decides(spec):
    rendering = render(**spec)
    assert rendering.conf.get(SCHEDULER) != "spark"
    assert len(rendering.all("Pod")) == 2


def test_a_setting_that_needs_the_fallback_is_refused_without_it():
    manifest = application(sparkConf=ROLLING | {SCHEDULER: "firesteel"})
    assert "rollInterval] needs Spark's own scheduler" in refusal(manifest)


def test_fields_reach_sparks_executors_in_the_template():
    rendering = render(
        sparkConf={"spark.executorEnv.LOG": "lost", K8S + "executor.podNamePrefix": "mine"},
        metadata={"uid": "1234"},
        executor={
            "env": [{"name": "LOG", "value": "/logs/$(SPARK_EXECUTOR_ID)"}],
            "sidecars": [{"name": "logs", "image": "x"}],
        },
    )
    template = Pod(json.loads(rendering.files["executor-pod.template"]))
    assert list(template.env.items()) == [
        (
            "SPARK_EXECUTOR_ID",
            {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.labels['spark-exec-id']"}},
        ),
        ("LOG", "/logs/$(SPARK_EXECUTOR_ID)"),
    ]
    assert "restartPolicy" not in by_name(template.spec["containers"])["logs"]
    assert [owner["uid"] for owner in template.metadata["ownerReferences"]] == ["1234"]
    assert template.metadata["labels"]["sparkoperator.k8s.io/app-name"] == "app"

    conf = rendering.properties("fallback.properties")
    assert "spark.executorEnv.LOG" not in conf
    assert conf[K8S + "executor.podTemplateFile"] == "/opt/spark/conf/executor-pod.template"
    assert rendering.executor.metadata["name"] == "mine-exec-1"
    assert conf[K8S + "executor.podNamePrefix"] == "mine-spark"
