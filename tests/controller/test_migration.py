"""Moving from Kubeflow's operator, and back. Objects made to look like its own stand in for it."""

import base64
import contextlib
import http.server
import json
import ssl
import threading

import pytest
import yaml

from tests.controller.control_plane import CHART, free_port
from tests.controller.tenant import LABEL, Pod, Tenant, eventually, timestamp

WEBHOOK = "mutate--v1-pod.sparkoperator.k8s.io"
WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


def test_kubeflows_applications_are_followed_and_never_run_again(tenant, operator):
    def inherit(name, state):
        app = tenant.submit(name)
        status = {
            "applicationState": {"state": state},
            "submissionID": f"{name}-id",
            "driverInfo": {"podName": f"{name}-driver"},
            "executionAttempts": 1,
            "lastSubmissionAttemptTime": timestamp(),
            "terminationTime": None,
        }
        tenant.patch(f"{app.path}/status", {"status": status})
        return app

    def kubeflows_pod(name, role):
        labels = {"app-name": "live", "submission-id": "live-id"}
        labels = {LABEL + key: value for key, value in labels.items()}
        labels |= {LABEL + "launched-by-spark-operator": "true", **role}
        spec = {"containers": [{"name": "spark", "image": "spark"}]}
        pod = {"metadata": {"name": name, "labels": labels}, "spec": spec}
        return Pod(tenant, tenant.create("pods", pod))

    with operator.down():
        done, live = inherit("done", "COMPLETED"), inherit("live", "SUBMITTED")
        driver = kubeflows_pod("live-driver", {"spark-role": "driver"})
        executor = kubeflows_pod("live-exec-1", {"spark-role": "executor", "spark-exec-id": "1"})
    driver.start()
    executor.start()
    eventually(lambda: live.status.get("executorState") == {executor.name: "RUNNING"}, "executors")
    live.reaches("RUNNING")
    driver.exit(0)
    live.reaches("COMPLETED")
    eventually(lambda: "firesteel" in done.status, "the finished application to be seen")
    assert (done.state, tenant.names("pods")) == ("COMPLETED", [driver.name, executor.name])

    done.edit(arguments=["again"])
    done.driver()


def kubeflows_controller(home, namespaces):
    container = {"name": "controller", "image": "kubeflow"}
    container["args"] = ["controller", "start", f"--namespaces={namespaces}"]
    metadata = {"name": "controller", "labels": {"app.kubernetes.io/name": "spark-operator"}}
    pod = {"metadata": metadata, "spec": {"containers": [container]}}
    return Pod(home, home.create("pods", pod))


def test_a_namespace_is_left_to_kubeflow_for_as_long_as_it_serves_there(tenant, plane):
    home, other = Tenant(plane, "kubeflow"), Tenant(plane, "moved")
    ours = tenant.run(name="ours")
    role = "--clusterrole=firesteel:firesteel:applications"
    binding = ["clusterrolebinding", "kubeflow", role, "--serviceaccount=kubeflow:default"]
    plane.run("kubectl", "create", *binding)
    controller = kubeflows_controller(home, f"{tenant.name},elsewhere")
    # The same pod without the rights stops nothing.
    impostor = kubeflows_controller(other, '""')
    other.submit().executor(2)

    theirs = tenant.submit("theirs")
    ours.executor(1).delete()
    ours.executor(3)
    ours.driver().exit(0)
    ours.reaches("COMPLETED")
    assert theirs.status == {}
    controller.delete()
    theirs.driver()
    impostor.delete()


def test_a_release_drains_and_selects_namespaces(plane, operator, operator_of):
    draining, labelled = Tenant(plane, "draining"), Tenant(plane, "labelled")
    running = draining.run(name="running")
    spark = {
        "jobNamespaces": ["draining"],
        "jobNamespaceSelector": "spark=on",
        "drainNamespaces": ["draining"],
    }
    install = ["install", "drain", CHART, "-n", "drain", "--create-namespace", "-f", "-"]
    plane.run("helm", *install, stdin=yaml.dump({"spark": spark}))
    with operator.down(), operator_of("drain").running():
        waiting, held = labelled.submit(), draining.submit("held")
        assert "draining" in held.event("SparkApplicationHeld")
        running.driver().exit(0)
        running.reaches("COMPLETED")
        assert held.status == waiting.status == {}
        label = {"metadata": {"labels": {"spark": "on"}}}
        plane.call("PATCH", "/api/v1/namespaces/labelled", label)
        waiting.driver()


def test_kubeflows_values_are_honoured_or_named(plane):
    values = {
        "webhook": {"enable": True},
        "controller": {"kubeAPIQPS": 50, "sidecars": [{"name": "proxy", "image": "proxy"}]},
    }
    install = ["install", "values", CHART, "-n", "firesteel", "--dry-run=client", "-f", "-"]
    output = plane.run("helm", *install, stdin=yaml.dump(values))
    notes = [line for line in output.splitlines() if line.startswith("Note: ")]
    assert notes == ["Note: webhook has no effect.", "Note: controller.kubeAPIQPS has no effect."]
    assert "image: proxy" in output
    with pytest.raises(AssertionError, match="Kubeflow's operator"):
        plane.run("helm", *install, stdin="image: {repository: kubeflow/spark-operator/controller}")


@contextlib.contextmanager
def kubeflows_webhook(tenant, port):
    plane = tenant.plane
    trust = base64.b64encode(plane.certificate.read_bytes()).decode()
    webhook = {
        "name": WEBHOOK,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": f"https://127.0.0.1:{port}", "caBundle": trust},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": tenant.name}},
        "objectSelector": {"matchLabels": {LABEL + "launched-by-spark-operator": "true"}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "resources": ["pods"],
                "operations": ["CREATE"],
            }
        ],
    }
    plane.call("POST", WEBHOOKS, {"metadata": {"name": tenant.name}, "webhooks": [webhook]})

    def is_in_force():
        metadata = {"name": "probe", "labels": webhook["objectSelector"]["matchLabels"]}
        spec = {"containers": [{"name": "probe", "image": "probe"}], "volumes": [{"name": "data"}]}
        try:
            tenant.create("pods?dryRun=All", {"metadata": metadata, "spec": spec})
        except OSError:
            return True

    eventually(is_in_force, "the webhook to be called")
    yield
    plane.call("DELETE", f"{WEBHOOKS}/{tenant.name}")


def test_a_dead_webhook_is_named_and_waited_for(tenant):
    with kubeflows_webhook(tenant, free_port()):
        app = tenant.submit()
        assert WEBHOOK in app.event("SparkDriverPending")
        assert "delete its MutatingWebhookConfiguration" in app.error
    app.executor(2)


class AddsAVolume(http.server.BaseHTTPRequestHandler):
    """As Kubeflow's webhook does, without looking whether the pod has it."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = json.dumps([{"op": "add", "path": "/spec/volumes/-", "value": {"name": "data"}}])
        response = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch"}
        response["patch"] = base64.b64encode(patch.encode()).decode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**review, "response": response}).encode())


def test_a_live_webhook_is_harmless_or_named(tenant, plane):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(plane.certificate, plane.certificate.with_suffix(".key"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), AddsAVolume) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with kubeflows_webhook(tenant, server.server_port):
            assert "data" in [v["name"] for v in tenant.submit("plain").executor(2).spec["volumes"]]
            mounts = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
            app = tenant.submit(volumes=[{"name": "data", "emptyDir": {}}], driver=mounts)
            assert WEBHOOK in app.reaches("FAILED").error
        server.shutdown()
