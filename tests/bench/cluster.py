"""The parts of the benchmark that run on kind, where the baseline is stock `spark-submit`."""

import contextlib
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tests.bench import workloads
from tests.bench.report import Pair, alone, compare, in_turns
from tests.bench.workloads import Session
from tests.support import kind, programs, wait_until
from tests.support.kind import Cluster, Object
from tests.support.local import Runtime, conf_flags, started

#: Submits an application, and removes it on leaving. Either way its driver is `NAME-driver`.
Submit = Callable[[Object], contextlib.AbstractContextManager[object]]


def spark_submit(
    manifest: Object, server: str, kubeconfig: Path, namespace: str, account: str
) -> None:
    """Has stock Spark submit what the manifest describes, and returns once the driver exists."""
    name, spec = manifest["metadata"]["name"], manifest["spec"]
    conf = spec["sparkConf"] | {
        "spark.executor.instances": spec["executor"]["instances"],
        "spark.kubernetes.container.image": spec["image"],
        "spark.kubernetes.namespace": namespace,
        "spark.kubernetes.driver.pod.name": f"{name}-driver",
        "spark.kubernetes.authenticate.driver.serviceAccountName": account,
        "spark.kubernetes.submission.waitAppCompletion": "false",
    }
    runtime = Runtime()
    command: list[object] = [runtime.home / "bin" / "spark-submit", "--master", f"k8s://{server}"]
    command += ["--deploy-mode", "cluster", "--name", name, *conf_flags(conf)]
    command += ["--class", spec["mainClass"]] if "mainClass" in spec else []
    command += [spec["mainApplicationFile"], *spec["arguments"]]
    environment = runtime.environment() | {"KUBECONFIG": str(kubeconfig)}
    with (
        tempfile.TemporaryDirectory() as folder,
        started(command, Path(folder), environment) as submission,
    ):
        submission.wait().check()


@dataclass(frozen=True)
class Submitters:
    cluster: Cluster

    @contextlib.contextmanager
    def firesteel(self, manifest: Object) -> Iterator[None]:
        app = self.cluster.apply(manifest)
        yield
        app.delete()
        self._await_no_pods(app.name)

    @contextlib.contextmanager
    def stock(self, manifest: Object) -> Iterator[None]:
        name = manifest["metadata"]["name"]
        server = self.cluster.kubectl("config", "view", "--output=jsonpath={..server}")
        spark_submit(manifest, server, self.cluster.kubeconfig, self.cluster.namespace, "stock")
        yield
        self.cluster.kubectl("delete", "pod", f"{name}-driver")
        self._await_no_pods(name)

    def _await_no_pods(self, name: str) -> None:
        selector = f"--selector=spark-app-name={name}"
        wait_until(lambda: not self.cluster.find("pods", selector), f"the pods of {name} to go")

    def await_driver(self, name: str, phase: str) -> None:
        """Waits by watching, since polling would take CPU from what is being measured."""
        conditions = ["--for=create", f"--for=jsonpath={{.status.phase}}={phase}"]
        for condition in conditions:
            self.cluster.kubectl("wait", f"pod/{name}-driver", condition, "--timeout=5m")


@contextlib.contextmanager
def _submitters() -> Iterator[Submitters]:
    with kind.deployed_cluster() as deployed, deployed.new_namespace() as cluster:
        # Only stock drivers need rights.
        account = f"--serviceaccount={cluster.namespace}:stock"
        cluster.kubectl("create", "serviceaccount", "stock")
        cluster.kubectl("create", "rolebinding", "stock", "--clusterrole=edit", account)
        yield Submitters(cluster)


def submission() -> None:
    """From submitting `pi.py 10` to its answer, on kind."""
    with _submitters() as submitters:

        def seconds(submit: Submit, _round: int) -> float:
            name = f"pi-{secrets.token_hex(3)}"
            start = time.time()
            with submit(kind.manifest(name, f"/opt/spark/{programs.EXAMPLES}/pi.py", 10, conf={})):
                submitters.await_driver(name, "Succeeded")
                logs = submitters.cluster.kubectl("logs", f"{name}-driver", "--timestamps")
            ((when, answer),) = re.findall(r"^(\S+) (Pi is roughly .*)", logs, re.MULTILINE)
            programs.check_pi(answer)
            return datetime.fromisoformat(when).timestamp() - start

        sides: Pair[Submit] = Pair(submitters.firesteel, submitters.stock)
        compare("Submission to answer, kind", in_turns(sides, 3, seconds), " s", target=1)


@contextlib.contextmanager
def _session(submitters: Submitters, submit: Submit) -> Iterator[Session]:
    cluster, name = submitters.cluster, f"tasks-{secrets.token_hex(3)}"
    manifest = kind.manifest(name, "programs.jar", workloads.EXECUTORS, conf=workloads.QUIET)
    manifest["spec"]["mainClass"] = workloads.MAIN_CLASS
    with submit(manifest):
        submitters.await_driver(name, "Running")
        with cluster.follow("logs", f"{name}-driver", "--follow") as lines:
            port = workloads.port_in(next(line for line in lines if workloads.LISTENING in line))
        with cluster.follow("port-forward", f"{name}-driver", f":{port}", minutes=30) as lines:
            (local_port,) = re.findall(r":(\d+) ->", next(iter(lines)))
            with workloads.connect(int(local_port)) as session:
                yield session


def tasks() -> None:
    """Empty tasks, on kind."""
    with (
        _submitters() as submitters,
        _session(submitters, submitters.firesteel) as ours,
        _session(submitters, submitters.stock) as stock,
    ):
        workloads.empty_tasks(Pair(ours, stock), "kind")


def memory() -> None:
    """The idle operator's resident memory, after whatever it has run so far."""
    with kind.deployed_cluster() as cluster:
        alone("An idle operator's memory", [cluster.operator().resident_mib()], " MiB", limit=30)
