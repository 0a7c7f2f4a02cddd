"""The operator's start on a cluster whose definitions `helm upgrade` has left behind."""

import os
import subprocess

import pytest

from tests.controller.control_plane import DEFINITIONS
from tests.controller.tenant import eventually
from tests.support import FIRESTEEL

APPLICATIONS = f"{DEFINITIONS}/sparkapplications.sparkoperator.k8s.io"
QUEUES = f"{DEFINITIONS}/sparkqueues.firesteel.dev"


def refusal(operator):
    """What an operator says that may not upgrade definitions."""
    environment = {**os.environ, "KUBECONFIG": str(operator.kubeconfig)}
    command = [FIRESTEEL, "operator"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    assert "kubectl apply --server-side" in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "lacking",
    ["status.firesteel", "status.firesteel.run.belowMinimumSince"],
    ids=["kubeflows", "an-earlier-releases"],
)
def test_an_application_definition_is_upgraded_or_else_refused(lacking, tenant, plane, operator):
    versions = plane.get(APPLICATIONS)["spec"]["versions"]
    schema = versions[0]["schema"]["openAPIV3Schema"]
    *parents, field = lacking.split(".")
    for parent in parents:
        schema = schema["properties"][parent]
    del schema["properties"][field]
    with operator.down():
        plane.call("PATCH", APPLICATIONS, {"spec": {"versions": versions}})
        app = tenant.submit()
        assert "the SparkApplication definition" in refusal(operator)
    app.executor(2)
    annotations = plane.get(APPLICATIONS)["metadata"]["annotations"]
    assert annotations["helm.sh/resource-policy"] == "keep"


def test_a_missing_queue_definition_is_installed_or_else_refused(tenant, plane, operator):
    with operator.down():
        plane.call("DELETE", QUEUES)
        eventually(lambda: not plane.get(QUEUES), "the definition to go")
        assert "the SparkQueue definition is not installed" in refusal(operator)
    assert plane.get(QUEUES)
    tenant.run()


def test_the_operator_may_create_no_other_definition(plane):
    def may_create(name):
        definition = {"group": "apiextensions.k8s.io", "name": name}
        return plane.allows(
            "firesteel:firesteel", "create", "customresourcedefinitions", **definition
        )

    assert may_create("sparkqueues.firesteel.dev")
    assert not may_create("widgets.example.com")
