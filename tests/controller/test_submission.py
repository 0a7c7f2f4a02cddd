"""What can stand between a manifest and its pods."""

import pytest

from tests.controller.tenant import eventually

RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"driver": {"memory": "1.5g"}}, '"1.5g"'),
        ({"sparkConf": {"spark.firesteel.startTimeout": "soon"}}, "spark.firesteel.startTimeout"),
        ({"driver": {"serviceAccount": "nobody"}}, 'serviceaccount "nobody" not found'),
        ({"batchScheduler": "volcano"}, "no PodGroup in scheduling.volcano.sh/v1beta1"),
    ],
)
def test_a_wrong_manifest_fails_at_once_with_the_cause(tenant, spec, words):
    app = tenant.submit(**spec).reaches("FAILED")
    assert words in app.error
    assert words in app.event("SparkApplicationSubmissionFailed")
    assert app.status["terminationTime"]
    assert tenant.names("pods") + tenant.names("services") + tenant.names("configmaps") == []


def test_an_undecodable_application_fails_alone(tenant, operator):
    with operator.down():
        bad = tenant.submit("bad", driver={"cores": 2**40})
        good = tenant.submit("good")
    assert str(2**40) in bad.reaches("FAILED").error
    good.driver()


def test_a_status_that_cannot_be_read_is_reported_and_never_run(tenant, operator):
    with operator.down():
        app = tenant.submit()
        tenant.patch(f"{app.path}/status", {"status": {"applicationState": {"state": "NAPPING"}}})
    assert "NAPPING" in app.event("SparkApplicationUnreadable")
    assert tenant.names("pods") == []


def test_pods_pass_the_restricted_level_when_the_users_containers_do(tenant, plane):
    level = {"pod-security.kubernetes.io/enforce": "restricted"}
    plane.call("PATCH", f"/api/v1/namespaces/{tenant.name}", {"metadata": {"labels": level}})
    careful = {"securityContext": RESTRICTED}
    tenant.run(name="careful", driver=careful, executor=careful)
    assert "violates PodSecurity" in tenant.submit("careless").reaches("FAILED").error
    assert "violates PodSecurity" in tenant.submit("half", driver=careful).reaches("FAILED").error


def test_a_full_quota_is_shown_and_waited_for(tenant):
    tenant.create("resourcequotas", {"metadata": {"name": "few"}, "spec": {"hard": {"pods": "2"}}})
    eventually(lambda: tenant.get("resourcequotas/few")["status"], "the quota to be counted")
    first = tenant.submit("first")
    first.driver().start()
    eventually(lambda: "quota few" in first.admission.get("waitingFor", ""), "the reason")
    second = tenant.submit("second")
    assert "exceeded quota" in second.event("SparkApplicationQueued")
    assert second.state == "SUBMITTED"
    assert "exceeded quota" in second.error

    tenant.delete("resourcequotas/few")
    first.executor(2)
    second.executor(2)
    assert (first.error, second.error, second.status["submissionAttempts"]) == ("", "", 1)


def test_a_strangers_object_is_left_alone_and_the_half_made_run_removed(tenant):
    theirs = {"metadata": {"name": "job-ui-svc"}, "spec": {"ports": [{"port": 80}]}}
    uid = tenant.create("services", theirs)["metadata"]["uid"]
    app = tenant.submit().reaches("FAILED")
    assert "job-ui-svc" in app.error
    eventually(lambda: not tenant.names("pods"), "the driver to go")
    assert tenant.get("services/job-ui-svc")["metadata"]["uid"] == uid


def test_a_setting_that_loses_to_a_field_is_named_in_an_event(tenant):
    key = "spark.driver.extraJavaOptions"
    app = tenant.submit(sparkConf={key: "-Da=1"}, driver={"javaOptions": "-Da=2"})
    assert key in app.event("SparkApplicationWarning")


def test_spark_defaults_are_the_weakest_layer_and_are_waited_for(tenant):
    app = tenant.submit(sparkConfigMap="conf", sparkConf={"spark.executor.memory": "512m"})
    assert "spec.sparkConfigMap" in app.event("SparkDriverPending")
    defaults = "spark.ui.port 4041\nspark.executor.memory 9g\n"
    data = {"spark-defaults.conf": defaults}
    tenant.create("configmaps", {"metadata": {"name": "conf"}, "data": data})
    app.driver().bind()
    assert app.executor(1).spec["containers"][0]["resources"]["limits"]["memory"] == "896Mi"
    assert app.status["driverInfo"]["webUIPort"] == 4041
