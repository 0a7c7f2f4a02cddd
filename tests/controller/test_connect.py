"""SparkConnects."""

import contextlib
import subprocess

import pytest
import yaml

from tests.controller.control_plane import DEFINITIONS
from tests.controller.tenant import LABEL, Application, Pod, Resource, eventually
from tests.support import REPOSITORY, wait_until


class Connect(Resource):
    plural = "sparkconnects"

    def __init__(self, tenant, name="sql", **spec):
        super().__init__(tenant, name)
        usual = {"sparkVersion": "4.3.0", "image": "spark:4.3.0", "server": {}, "executor": {}}
        tenant.declare("SparkConnect", name, usual | spec, labels={"team": "data"})
        self.application = Application(tenant, f"{name}-server")

    @property
    def state(self):
        return self.status.get("state")

    @property
    def message(self):
        return self.status["conditions"][0]["message"]

    def server(self, after=None):
        eventually(lambda: self.tenant.get(self.application.path), "the application")
        return self.application.driver(after)

    def serve(self, after=None):
        """Does for the next server what a kubelet would."""
        server = self.server(after)
        # The new executors have the names of the old.
        for pod in self.application.pods("executor"):
            if pod.labels[LABEL + "submission-id"] != server.labels[LABEL + "submission-id"]:
                pod.leave()
        listen(server)
        self.reaches("Ready")
        return server


def listen(pod):
    pod.start()
    status = {"podIP": "10.0.0.7", "conditions": [{"type": "Ready", "status": "True"}]}
    pod.tenant.patch(f"{pod.path}/status", {"status": status})


def test_a_server_is_ready_only_once_it_listens_and_has_its_service(tenant):
    connect = Connect(tenant)
    server = connect.server()
    connect.application.start()
    eventually(lambda: connect.status.get("executors") == {"running": 2}, "executors")
    assert connect.state == "NotReady"
    listen(server)
    status = eventually(lambda: (now := connect.status)["state"] == "Ready" and now, "Ready")
    address = {"podName": "sql-server", "podIp": "10.0.0.7", "serviceName": "sql-server"}
    assert status["server"] == address
    assert [(c["type"], c["status"]) for c in status["conditions"]] == [("ServerPodReady", "True")]

    assert tenant.names("pods") == ["sql-exec-1", "sql-exec-2", "sql-server"]
    assert (server.labels["spark-role"], server.labels["team"]) == ("connect-server", "data")
    assert connect.application.executor(1).labels[LABEL + "connect-name"] == "sql"
    for service in tenant.get("services")["items"]:
        assert service["spec"]["selector"].items() <= server.labels.items()
    tenant.delete(connect.path)
    server.leave()
    eventually(lambda: not tenant.names("services"), "the Services to go")


@pytest.mark.parametrize("code", [0, 137])
def test_a_server_that_ends_is_started_again_behind_the_same_address(tenant, code):
    connect = Connect(tenant, server={"service": {"spec": {"sessionAffinity": "ClientIP"}}})
    first = connect.serve()
    address = tenant.get("services/sql-server")["spec"]["clusterIP"]
    first.exit(code)
    connect.event("SparkConnectNotReady")
    connect.serve(after=first)
    assert tenant.get("services/sql-server")["spec"]["clusterIP"] == address


def test_an_edit_rebuilds_only_what_it_touches(tenant, operator):
    connect = Connect(tenant, sparkConf={"spark.sql.ansi.enabled": "false"})
    first = connect.serve()
    connect.edit(server={"service": {"metadata": {"name": "front"}}})
    eventually(lambda: connect.status["server"]["serviceName"] == "front", "the new Service")
    assert not tenant.get("services/sql-server")
    tenant.delete("services/front")
    eventually(lambda: tenant.get("services/front"), "the Service to be made again")
    connect.reaches("Ready")
    assert not first.is_leaving()

    with operator.down():
        connect.edit(image="spark:next", sparkConf=None)
    connect.reaches("NotReady")
    first.leave()
    assert connect.serve(after=first).spec["containers"][0]["image"] == "spark:next"
    assert "ansi" not in str(tenant.get(connect.application.path)["spec"])


def test_a_mistake_fails_in_renders_words_but_spares_a_running_server(tenant, firesteel):
    connect = Connect(tenant, server={"memory": "lots"}).reaches("Failed")
    mistake = connect.message
    assert mistake.startswith('spec.server.memory is "lots"')
    manifest = yaml.dump(tenant.get(connect.path))
    done = subprocess.run(
        [firesteel, "render", "-"], input=manifest, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert mistake in done.stderr
    assert tenant.names("sparkapplications") == tenant.names("services") == []

    connect.edit(server={"memory": "1g"})
    server = connect.serve()
    connect.edit(server={"memory": "lots"})
    eventually(lambda: mistake in connect.message, "the mistake to be shown")
    assert (connect.state, server.is_leaving()) == ("Ready", False)


def test_a_stuck_server_says_why(tenant):
    connect = Connect(tenant)
    connect.server().wait("ImagePullBackOff", "no such image")
    eventually(lambda: "no such image" in connect.message, "the reason")


def test_somebody_elses_service_is_never_taken_over(tenant):
    spec = {"ports": [{"port": 80}], "selector": {"app": "shop"}}
    shop = tenant.create("services", {"metadata": {"name": "shop"}, "spec": spec})
    connect = Connect(tenant, server={"service": {"metadata": {"name": "shop"}}}).reaches("Failed")
    assert "Service shop exists" in connect.message
    assert tenant.get("services/shop") == shop
    tenant.delete("services/shop")
    connect.serve()


def test_kubeflows_server_is_followed_until_it_is_edited(tenant, operator):
    with operator.down():
        connect = Connect(tenant)
        stored = tenant.get(connect.path)
        owner = {key: stored[key] for key in ["apiVersion", "kind"]}
        owner |= {"name": "sql", "uid": stored["metadata"]["uid"], "controller": True}
        labels = {LABEL + "connect-name": "sql", "spark-role": "connect-server"}
        metadata = {"name": "sql-server", "labels": labels, "ownerReferences": [owner]}
        spec = {"containers": [{"name": "spark-kubernetes-driver", "image": "spark"}]}
        theirs = Pod(tenant, tenant.create("pods", {"metadata": metadata, "spec": spec}))
        ports = [{"name": "spark-connect-server", "port": 15002}]
        spec = {"ports": ports, "selector": {**labels, "spark-version": "3.5.0"}}
        service = tenant.create("services", {"metadata": metadata, "spec": spec})
        status = {"state": "NotReady", "startTime": "2020-01-01T00:00:00Z", "lastUpdateTime": None}
        tenant.patch(f"{connect.path}/status", {"status": status})
        listen(theirs)
    assert connect.reaches("Ready").status["startTime"] == "2020-01-01T00:00:00Z"
    assert tenant.names("sparkapplications") == []

    connect.edit(image="spark:next")
    theirs.leave()
    server = connect.serve()
    kept = tenant.get("services/sql-server")["spec"]
    assert kept["clusterIP"] == service["spec"]["clusterIP"]
    assert kept["selector"].items() <= server.labels.items()


def test_a_kind_with_no_definition_stops_nothing_and_is_served_once_it_has_one(
    tenant, plane, operator
):
    definition = f"{DEFINITIONS}/sparkconnects.sparkoperator.k8s.io"
    with operator.down():
        plane.call("DELETE", definition)
        eventually(lambda: not plane.get(definition), "the definition to go")
    try:
        tenant.run()
        eventually(lambda: "sparkconnects are not served" in operator.log.read_text(), "a warning")
    finally:
        file = REPOSITORY / "charts/firesteel/crds/sparkconnects.yaml"
        plane.run("kubectl", "apply", "--server-side", "-f", file)

    def declare():
        with contextlib.suppress(OSError):
            return Connect(tenant)

    connect = eventually(declare, "the definition to be served")
    wait_until(lambda: connect.state, "the watch to be tried again", 90)
