"""A namespace, as its user and a kubelet see it."""

from datetime import UTC, datetime, timedelta

from tests.support import wait_until

LABEL = "sparkoperator.k8s.io/"
#: The name of the driver's scheduling gate, and of the annotation that holds a bound pod.
GANG = "firesteel.dev/gang"
VERSIONS = {
    "sparkapplications": "v1beta2",
    "scheduledsparkapplications": "v1beta2",
    "sparkconnects": "v1alpha1",
}
PROGRAM = {
    "type": "Python",
    "sparkVersion": "4.3.0",
    "image": "spark:4.3.0",
    "mainApplicationFile": "local:///job.py",
}


def eventually(probe, what):
    return wait_until(probe, what, 60)


def timestamp(seconds_ago=0):
    return f"{datetime.now(UTC) - timedelta(seconds=seconds_ago):%Y-%m-%dT%H:%M:%SZ}"


class Tenant:
    def __init__(self, plane, name):
        self.plane, self.name = plane, name
        plane.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self.create("serviceaccounts", {"metadata": {"name": "default"}})

    def path(self, what):
        versions = [version for plural, version in VERSIONS.items() if what.startswith(plural)]
        root = f"/apis/{LABEL}{versions[0]}" if versions else "/api/v1"
        return f"{root}/namespaces/{self.name}/{what}"

    def get(self, what):
        return self.plane.get(self.path(what))

    def names(self, kind):
        return [item["metadata"]["name"] for item in self.get(kind)["items"]]

    def create(self, kind, body):
        return self.plane.call("POST", self.path(kind), body)

    def patch(self, what, body):
        return self.plane.call("PATCH", self.path(what), body)

    def delete(self, what, **options):
        return self.plane.call("DELETE", self.path(what), options)

    def declare(self, kind, name, spec, **metadata):
        plural = f"{kind.lower()}s"
        head = {"apiVersion": LABEL + VERSIONS[plural], "kind": kind}
        self.create(plural, {**head, "metadata": {"name": name, **metadata}, "spec": spec})

    def submit(self, name="job", driver=(), executor=(), metadata=(), **spec):
        spec = {
            **PROGRAM,
            "driver": dict(driver),
            "executor": {"instances": 2, **dict(executor)},
            **spec,
        }
        self.declare("SparkApplication", name, spec, **dict(metadata))
        return Application(self, name)

    def run(self, **spec):
        """Submits an application and starts all its pods."""
        return self.submit(**spec).start()


class Resource:
    """An object of one of the operator's kinds, which has a `plural` and a `state`."""

    def __init__(self, tenant, name):
        self.tenant, self.name = tenant, name
        self.path = f"{self.plural}/{name}"

    @property
    def status(self):
        return self.tenant.get(self.path).get("status", {})

    def edit(self, **spec):
        self.tenant.patch(self.path, {"spec": spec})

    def reaches(self, state):
        eventually(lambda: self.state == state, f"{self.name} to be {state}")
        return self

    def messages(self, reason):
        query = f"events?fieldSelector=involvedObject.name={self.name},reason={reason}"
        return [event["message"] for event in self.tenant.get(query)["items"]]

    def event(self, reason):
        """Waits for an event, and returns the messages of all with that reason."""
        return "\n".join(eventually(lambda: self.messages(reason), f"the event {reason}"))


class Application(Resource):
    plural = "sparkapplications"

    @property
    def state(self):
        return self.status.get("applicationState", {}).get("state")

    @property
    def error(self):
        return self.status.get("applicationState", {}).get("errorMessage", "")

    @property
    def run(self):
        return self.status.get("firesteel", {}).get("run", {})

    @property
    def admission(self):
        return self.status.get("firesteel", {}).get("admission", {})

    def pods(self, role):
        roles = "driver,connect-server" if role == "driver" else role
        query = f"pods?labelSelector={LABEL}app-name={self.name},spark-role+in+({roles})"
        return [Pod(self.tenant, pod) for pod in self.tenant.get(query)["items"]]

    def driver(self, after=None):
        """Waits until the status records a driver, other than `after`."""
        old = (None, after and after.uid)
        eventually(lambda: self.run.get("driverUid") not in old, "a driver")
        (driver,) = self.pods("driver")
        return driver

    def recorded_executors(self):
        uids = {executor.get("uid") for executor in self.run.get("executors", [])}
        return [pod for pod in self.pods("executor") if pod.uid in uids]

    def executor(self, number):
        def recorded():
            pods = self.recorded_executors()
            return [pod for pod in pods if pod.labels["spark-exec-id"] == str(number)]

        return eventually(recorded, f"executor {number}")[0]

    def bind_executors(self):
        for pod in self.recorded_executors():
            pod.bind()

    def start(self):
        self.driver().start()

        def is_placed():
            self.bind_executors()
            return "placing" not in self.run

        eventually(is_placed, "the gang to be bound")
        for executor in self.run["executors"]:
            self.executor(executor["id"]).start()
        eventually(lambda: set(self.status["executorState"].values()) == {"RUNNING"}, "executors")
        return self.reaches("RUNNING")


class Pod:
    """A pod as it was read, and what kube-scheduler and a kubelet would do to it."""

    def __init__(self, tenant, pod):
        self.tenant, self.metadata, self.spec = tenant, pod["metadata"], pod["spec"]
        self.name, self.uid = self.metadata["name"], self.metadata["uid"]
        self.labels = self.metadata.get("labels", {})
        self.path = f"pods/{self.name}"

    def read(self):
        """The pod as it is now, or None if it is gone."""
        pod = self.tenant.get(self.path)
        return pod if pod and pod["metadata"]["uid"] == self.uid else None

    def bind(self):
        """Does kube-scheduler's part. A gated driver is let go once its executors are bound."""

        def is_let_go():
            if not self.read()["spec"].get("schedulingGates"):
                return True
            Application(self.tenant, self.labels[LABEL + "app-name"]).bind_executors()

        eventually(is_let_go, f"the gate of {self.name} to open")
        if "nodeName" not in self.read()["spec"]:
            binding = {"metadata": {"name": self.name}, "target": {"name": "node"}}
            self.tenant.create(f"{self.path}/binding", binding)

    def report(self, phase, state, **status):
        self.bind()
        container = {"name": self.spec["containers"][0]["name"], "state": state}
        status = {"phase": phase, "containerStatuses": [container], **status}
        self.tenant.patch(f"{self.path}/status", {"status": status})

    def wait(self, reason, message):
        waiting = {"waiting": {"reason": reason, "message": message}}
        self.report("Pending", waiting, startTime=timestamp())

    def start(self):
        self.report("Running", {"running": {"startedAt": timestamp()}}, startTime=timestamp())

    def exit(self, code, reason="Error", message="", phase=None, seconds_ago=0):
        end = {"exitCode": code, "reason": reason if code else "Completed", "message": message}
        end["finishedAt"] = timestamp(seconds_ago)
        self.report(phase or ("Failed" if code else "Succeeded"), {"terminated": end})

    def delete(self, grace=0):
        self.tenant.delete(self.path, gracePeriodSeconds=grace)

    def is_leaving(self):
        pod = self.read()
        return not pod or "deletionTimestamp" in pod["metadata"]

    def leave(self):
        """Waits to be deleted, then confirms that the containers have stopped."""
        eventually(self.is_leaving, f"{self.name} to be deleted")
        if self.read():
            self.delete()
        eventually(lambda: not self.read(), f"{self.name} to go")

    def token(self, audience="firesteel"):
        bound = {"apiVersion": "v1", "kind": "Pod", "name": self.name, "uid": self.uid}
        return self.tenant.plane.account_token(
            self.tenant.name, "default", audiences=[audience], boundObjectRef=bound
        )
