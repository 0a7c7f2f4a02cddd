"""The chart, the manifests, and the operator's start."""

import functools
import os
import signal
import subprocess

import pytest
import yaml

from tests.controller.control_plane import CHART
from tests.controller.tenant import Application, Tenant
from tests.support import REPOSITORY
from tools import fetch

MANIFESTS = REPOSITORY / "manifests"


def test_the_install_manifest_is_the_chart():
    environment = {**os.environ, "PATH": fetch.path_with("helm")}
    generated = subprocess.check_output(MANIFESTS / "generate.sh", env=environment, text=True)
    is_fresh = (MANIFESTS / "install.yaml").read_text() == generated
    assert is_fresh, "run `manifests/generate.sh > manifests/install.yaml`"


def test_the_chart_passes_lint_and_a_dry_run_at_the_restricted_level(plane):
    plane.run("helm", "lint", "--strict", CHART)
    plane.run("kubectl", "label", "ns/firesteel", "pod-security.kubernetes.io/warn=restricted")
    dry_run = ["apply", "--server-side", "--force-conflicts", "--dry-run=server"]
    dry_run += ["--warnings-as-errors", "-f"]
    plane.run("kubectl", *dry_run, MANIFESTS / "install.yaml")
    values = {
        "commonLabels": {"team": "data"},
        "image": {"registry": "example.com", "tag": "1", "pullSecrets": [{"name": "pull"}]},
        "controller": {
            "labels": {"tier": "1"},
            "annotations": {"note": "yes"},
            "env": [{"name": "A", "value": "1"}],
            "nodeSelector": {"pool": "system"},
            "tolerations": [{"operator": "Exists"}],
        },
    }
    template = ["template", "other", CHART, "-n", "firesteel", "-f", "-"]
    rendered = plane.run("helm", *template, stdin=yaml.dump(values))
    plane.run("kubectl", *dry_run, "-", stdin=rendered)
    (deployment,) = (o for o in yaml.safe_load_all(rendered) if o and o["kind"] == "Deployment")
    pod = deployment["spec"]["template"]["spec"]
    assert "--image=example.com/firesteel:1" in pod["containers"][0]["args"]
    assert pod["nodeSelector"] == {"pool": "system"}


@pytest.mark.parametrize("value", ["controller.replicas=2", "controller.wokers=3"])
def test_the_chart_refuses_a_wrong_value(plane, value):
    with pytest.raises(AssertionError, match=value.split("=")[0].split(".")[1]):
        plane.run("helm", "template", CHART, "--set", value)


def test_nobody_may_read_tenants_secrets(plane):
    may = functools.partial(plane.allows, namespace="default")
    assert may("firesteel:firesteel", "create", "pods")
    assert not any(
        may("firesteel:firesteel", verb, "secrets") for verb in ["get", "list", "create"]
    )
    assert plane.get("/api/v1/namespaces/default/serviceaccounts/spark-operator-spark")
    assert may("default:spark-operator-spark", "create", "pods")
    assert not may("default:spark-operator-spark", "get", "secrets")


def test_the_examples_get_their_pods(tenant):
    tenant.plane.run("kubectl", "apply", "-n", tenant.name, "-f", MANIFESTS / "examples")
    names = tenant.names("sparkapplications")
    assert len(names) == len(list(MANIFESTS.glob("examples/*.yaml")))
    for name in names:
        Application(tenant, name).executor(2)


def test_a_narrowed_release_serves_only_its_namespaces(plane, operator, operator_of):
    red, green, blue = (Tenant(plane, name) for name in ["red", "green", "blue"])
    narrowed = ["--create-namespace", "--set", "spark.jobNamespaces={red,green}"]
    plane.run("helm", "install", "narrow", CHART, "-n", "narrow", *narrowed)
    with operator.down(), operator_of("narrow").running() as narrow:
        ignored = blue.submit()
        for tenant in [red, green]:
            tenant.submit(driver={"serviceAccount": "spark-operator-spark"}).executor(2)
        assert ignored.status == {}
        assert "forbidden" not in narrow.log.read_text()


def test_options_reach_the_operator_with_the_rights_that_they_need(plane, operator, operator_of):
    tenant = Tenant(plane, "exposed")
    values = {
        "spark": {"jobNamespaces": [tenant.name]},
        "controller": {
            "uiIngress": {"enable": True, "urlFormat": "{{$appName}}.example.com"},
            "driverPodDisruptionBudget": {"enable": True},
        },
        "prometheus": {"metrics": {"prefix": "team-"}},
        "webhook": {"enable": True},
    }
    install = ["install", "options", CHART, "-n", "options", "--create-namespace", "-f", "-"]
    plane.run("helm", *install, stdin=yaml.dump(values))
    with operator.down(), operator_of("options").running() as configured:
        app = tenant.submit(driverPodDisruptionBudget=True)
        app.executor(2)
        assert configured.metrics()["team_spark_application_submit_count"] == 1
    assert "job.example.com" in app.status["driverInfo"]["webUIIngressAddress"]
    assert plane.get("/apis/networking.k8s.io/v1/namespaces/exposed/ingresses/job-ui-ingress")
    assert plane.get("/apis/policy/v1/namespaces/exposed/poddisruptionbudgets")["items"]


def test_the_operator_needs_no_flags_and_stops_on_request(plane, operator, firesteel):
    environment = {**os.environ, "KUBECONFIG": str(plane.kubeconfig)}
    with operator.down(), subprocess.Popen([firesteel, "operator"], env=environment) as process:
        try:
            Tenant(plane, "no-flags").submit().executor(2)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
