"""A kind cluster that firesteel is deployed to, and applications on it."""

import contextlib
import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.programs import PROGRAMS, scala_jar
from tools import fetch

Object = dict[str, Any]

#: Where pods find the files of tests/programs, and the Scala ones as programs.jar.
MOUNT = "/opt/programs"
ROLES = ("driver", "executor")
#: Small requests, because every node of a kind cluster shares one machine.
POD_CONF = {
    key: value
    for role in ROLES
    for key, value in {
        f"spark.kubernetes.{role}.secrets.programs": MOUNT,
        f"spark.kubernetes.{role}.request.cores": "100m",
    }.items()
}


def output_of(*command: object, stdin: str | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, f"{' '.join(words)} failed: {done.stderr}"
    return done.stdout


@dataclass(frozen=True)
class Cluster:
    """One namespace's view of the cluster."""

    name: str
    kubeconfig: Path
    namespace: str = "firesteel"

    def kubectl_command(self, *arguments: object) -> list[object]:
        scope = ["--kubeconfig", self.kubeconfig, "--namespace", self.namespace]
        return [fetch.program("kubectl"), *scope, *arguments]

    def kubectl(self, *arguments: object, stdin: str | None = None) -> str:
        return output_of(*self.kubectl_command(*arguments), stdin=stdin)

    @contextlib.contextmanager
    def follow(self, *arguments: object, minutes: int = 5) -> Iterator[Iterable[str]]:
        """The lines of a command that streams, until time is up. Polling would cost more CPU."""
        command = ["timeout", f"{minutes}m", *map(str, self.kubectl_command(*arguments))]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
            assert process.stdout
            try:
                yield process.stdout
            finally:
                process.terminate()

    def get(self, kind: str, name: str) -> Object:
        found: Object = json.loads(self.kubectl("get", kind, name, "--output=json"))
        return found

    def find(self, kinds: str, *filters: str) -> list[Object]:
        found: list[Object] = json.loads(self.kubectl("get", kinds, *filters, "-ojson"))["items"]
        return found

    def workers(self) -> list[str]:
        nodes = self.find("nodes")
        return [node["metadata"]["name"] for node in nodes if not node["spec"].get("taints")]

    def load_image(self, image: str) -> None:
        """Gives the workers an image, from this machine's Docker, which pulls it if need be."""
        if not output_of("docker", "image", "ls", "--quiet", image):
            output_of("docker", "pull", image)
        load = ["load", "docker-image", image, "--nodes", ",".join(self.workers())]
        output_of(fetch.program("kind"), *load, "--name", self.name)

    @contextlib.contextmanager
    def new_namespace(self) -> Iterator["Cluster"]:
        """A namespace that holds the test programs, and whose service account has no rights."""
        view = Cluster(self.name, self.kubeconfig, f"test-{secrets.token_hex(4)}")
        view.kubectl("create", "namespace", view.namespace)
        try:
            files = [f"--from-file={path}" for path in [*PROGRAMS.glob("*.py"), scala_jar()]]
            view.kubectl("create", "secret", "generic", "programs", *files)
            view.kubectl("wait", "--for=create", "serviceaccount/default")
            yield view
        finally:
            view.kubectl("delete", "namespace", view.namespace, "--wait=false")

    def apply(self, manifest: Object) -> "Application":
        self.kubectl("apply", "--filename=-", stdin=json.dumps(manifest))
        return Application(self, manifest["metadata"]["name"])

    @contextlib.contextmanager
    def queue(self, name: str, **spec: object) -> Iterator[str]:
        """A SparkQueue that is open to this namespace alone. Gives kubectl's name for it."""
        metadata = {"name": f"{self.namespace}-{name}"}
        head = {"apiVersion": "firesteel.dev/v1alpha1", "kind": "SparkQueue", "metadata": metadata}
        self.apply(head | {"spec": {"namespaces": [self.namespace], **spec}})
        queue = f"sparkqueue/{metadata['name']}"
        try:
            # The operator has seen it once it has a status.
            self.kubectl("wait", queue, "--for=jsonpath={.status.running}=0", "--timeout=2m")
            yield queue
        finally:
            self.kubectl("delete", queue)

    def operator(self) -> "Operator":
        home = Cluster(self.name, self.kubeconfig)
        pods = home.find("pods", "--field-selector=status.phase=Running")
        (pod,) = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
        return Operator(home, pod)


@contextlib.contextmanager
def deployed_cluster() -> Iterator[Cluster]:
    """The cluster that KIND_CLUSTER names, whatever the current context is."""
    name = os.environ.get("KIND_CLUSTER")
    assert name, "set KIND_CLUSTER to a cluster that has had `make deploy`, or use `make e2e`"
    with tempfile.TemporaryDirectory() as folder:
        kubeconfig = Path(folder, "kubeconfig")
        kubeconfig.write_text(output_of(fetch.program("kind"), "get", "kubeconfig", "--name", name))
        cluster = Cluster(name, kubeconfig)
        cluster.load_image(f"spark:{fetch.NEWEST_SPARK}")
        yield cluster


@dataclass(frozen=True, repr=False)
class Operator:
    """The operator's pod, reached through its node because its image has no shell."""

    cluster: Cluster
    pod: Object

    @property
    def container_id(self) -> str:
        container_id: str = self.pod["status"]["containerStatuses"][0]["containerID"]
        return container_id.removeprefix("containerd://")

    def on_node(self, *command: object) -> str:
        return output_of("docker", "exec", self.pod["spec"]["nodeName"], *command)

    def task(self, *arguments: str) -> str:
        return self.on_node("ctr", "--namespace", "k8s.io", "task", *arguments)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.task("pause", self.container_id)
        try:
            yield
        finally:
            self.task("resume", self.container_id)

    def resident_mib(self) -> float:
        pids = dict(line.split()[:2] for line in self.task("list").splitlines())
        status = self.on_node("grep", "VmRSS", f"/proc/{pids[self.container_id]}/status")
        return int(status.split()[1]) / 1024


def manifest(name: str, file: str, *arguments: object, conf: Mapping[str, str]) -> Object:
    """A SparkApplication with two one-core executors, to run a file of the image or of MOUNT."""
    return {
        "apiVersion": "sparkoperator.k8s.io/v1beta2",
        "kind": "SparkApplication",
        "metadata": {"name": name},
        "spec": {
            "type": "Scala" if file.endswith(".jar") else "Python",
            "sparkVersion": fetch.NEWEST_SPARK,
            "image": f"spark:{fetch.NEWEST_SPARK}",
            "mainApplicationFile": f"local://{Path(MOUNT, file)}",
            "arguments": [str(argument) for argument in arguments],
            "sparkConf": {**POD_CONF, **conf},
            "driver": {},
            "executor": {"instances": 2},
        },
    }


@dataclass(frozen=True)
class Application:
    cluster: Cluster
    name: str

    @property
    def driver(self) -> str:
        return f"{self.name}-driver"

    def status(self) -> Object:
        status: Object = self.cluster.get("sparkapplication", self.name).get("status", {})
        return status

    def state(self) -> str:
        return str(self.status().get("applicationState", {}).get("state", ""))

    def admission(self) -> Object:
        admission: Object = self.status().get("firesteel", {}).get("admission", {})
        return admission

    def logs(self, *flags: str) -> str:
        return self.cluster.kubectl("logs", self.driver, "-c", "spark-kubernetes-driver", *flags)

    def objects(self, kinds: str, *labels: str) -> list[Object]:
        selector = ",".join([f"sparkoperator.k8s.io/app-name={self.name}", *labels])
        return self.cluster.find(kinds, f"--selector={selector}")

    def executors(self) -> dict[str, Object]:
        """Executor pods by Spark's id for them."""
        pods = self.objects("pods", "spark-role=executor")
        return {pod["metadata"]["labels"]["spark-exec-id"]: pod for pod in pods}

    def events(self) -> list[Object]:
        about = f"involvedObject.kind=SparkApplication,involvedObject.name={self.name}"
        return self.cluster.find("events", f"--field-selector={about}")

    def messages(self, reason: str) -> list[str]:
        return [event["message"] for event in self.events() if event["reason"] == reason]

    def wait_for_state(self, *states: str) -> str:
        """Returns the first of `states`, or of the final states, that the application reaches."""
        each_state = '--output=jsonpath={.status.applicationState.state}{"\\n"}'
        with self.cluster.follow("get", "sparkapp", self.name, "--watch", each_state) as lines:
            for state in map(str.strip, lines):
                if state in {*states, "COMPLETED", "FAILED"}:
                    return state
        raise AssertionError(f"gave up waiting: {self.describe()}")

    def wait_for_log(self, text: str, count: int = 1) -> str:
        """Returns the driver's log so far, once it holds `text`, `count` times."""
        assert self.wait_for_state("RUNNING") == "RUNNING", self.describe()
        logs = ""
        with self.cluster.follow("logs", self.driver, "--follow") as lines:
            for line in lines:
                logs += line
                if logs.count(text) >= count:
                    return logs
        raise AssertionError(f"gave up waiting for {text!r}: {self.describe()}")

    def finish(self, expected: str = "COMPLETED") -> "Application":
        assert self.wait_for_state() == expected, self.describe()
        return self

    def describe(self) -> str:
        logs = self.logs("--tail=40", "--ignore-errors") if self.objects("pods") else "(no pods)"
        return f"{self.name} has status {json.dumps(self.status(), indent=1)}\n{logs}"

    def delete(self) -> None:
        self.cluster.kubectl("delete", "sparkapplication", self.name, "--ignore-not-found")
