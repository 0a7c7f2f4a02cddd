"""The operator on a real API server, with the simulated nodes and pods of tests/fleet."""

import base64
import contextlib
import json
import os
import re
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from tests.controller.control_plane import ControlPlane
from tests.controller.operator_process import Operator
from tests.controller.tenant import Tenant
from tests.support import FIRESTEEL
from tests.support.kind import Object
from tools import fetch

SIMULATOR = Path(os.environ.get("FLEET") or FIRESTEEL.with_name("firesteel-fleet"))
NAMESPACE = "bench"
#: Each has room for 110 pods.
NODES = 120


def manifest(executors: int, **spec: object) -> Object:
    """Spark's SparkPi example, with every setting at its default."""
    return {
        "apiVersion": "sparkoperator.k8s.io/v1beta2",
        "kind": "SparkApplication",
        "metadata": {},
        "spec": {
            "type": "Scala",
            "sparkVersion": fetch.NEWEST_SPARK,
            "image": f"spark:{fetch.NEWEST_SPARK}",
            "mainClass": "org.apache.spark.examples.SparkPi",
            "mainApplicationFile": "local:///opt/spark/examples/jars/spark-examples.jar",
            "arguments": ["1000"],
            "sparkConf": {},
            "driver": {"cores": 1, "memory": "1g"},
            "executor": {"instances": executors, "cores": 1, "memory": "1g"},
            **spec,
        },
    }


@dataclass(frozen=True)
class Fleet:
    """The commands and the milestones are those of tests/fleet/src/user.rs and diary.rs."""

    plane: ControlPlane
    operator: psutil.Process
    simulator: subprocess.Popen[str]

    def apply(self, prefix: str, count: int, manifest: Object) -> list[str]:
        names = [f"{prefix}-{number}" for number in range(count)]
        self._command("apply", names=names, manifest=manifest)
        return names

    def dismiss(self, names: list[str], interval: float = 0) -> None:
        self._command("dismiss", names=names, interval=interval)

    def times(self, names: list[str], milestone: str) -> list[float]:
        """Waits for the applications to reach a milestone, and says when each did."""
        return list(self._command("await", names=names, milestone=milestone))

    def reach(self, names: list[str], *milestones: str) -> None:
        for milestone in milestones:
            self.times(names, milestone)

    def set_network(self, is_open: bool) -> None:
        self._command("network", open=is_open)

    def _command(self, name: str, **arguments: object) -> Any:
        assert self.simulator.stdin
        assert self.simulator.stdout
        print(json.dumps({name: arguments}), file=self.simulator.stdin, flush=True)
        answer = self.simulator.stdout.readline()
        assert answer, "the simulation failed, and has said why above"
        return json.loads(answer)

    def settle(self) -> None:
        """Waits for the operator to finish what it has put off, so that this is counted too."""
        while self.operator.cpu_percent(interval=0.5) > 15:
            pass

    def operator_peak_mib(self) -> float:
        status = Path(f"/proc/{self.operator.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 1024

    def cpu_ms(self) -> Counter[str]:
        """What each process has used since it started, by the name of its program."""
        used: Counter[str] = Counter()
        for process in psutil.Process().children():
            name = "operator" if process == self.operator else process.name()
            used[name] += round(1000 * sum(process.cpu_times()[:2]))
        return used

    def requests(self) -> Counter[str]:
        """What the API server has answered, by verb and resource, from its own metrics."""
        with self.plane.open("GET", "/metrics") as response:
            page = response.read().decode()
        counts: Counter[str] = Counter()
        for labels, count in re.findall(r"^apiserver_request_total\{(.*)\} (\S+)$", page, re.M):
            of = dict(re.findall(r'(\w+)="([^"]*)"', labels))
            path = "/".join(filter(None, [of["resource"], of["subresource"]]))
            counts[f"{of['verb']} {path} {of['code']}"] += int(float(count))
        return counts


@contextlib.contextmanager
def started() -> Iterator[Fleet]:
    """A new control plane, on which the operator has the chart's rights and arguments."""
    # The operator and the simulator each hold a socket for every pod.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder, ControlPlane(Path(folder)) as plane:
        plane.start()
        plane.install()
        Tenant(plane, NAMESPACE)
        operator = Operator.of(plane, "firesteel")
        with operator.running(), _simulator(plane, operator) as simulator:
            fleet = Fleet(plane, psutil.Process(operator.process.pid), simulator)
            fleet.set_network(is_open=True)
            # The API server holds up the first objects of a definition that is under 5 s old.
            time.sleep(3)
            yield fleet


@contextlib.contextmanager
def _simulator(plane: ControlPlane, operator: Operator) -> Iterator[subprocess.Popen[str]]:
    secret = plane.get("/api/v1/namespaces/firesteel/secrets/firesteel-ca")
    authority = plane.folder / "master-ca.crt"
    authority.write_bytes(base64.b64decode(secret["data"]["tls.crt"]))
    kubeconfig = plane.write_kubeconfig("fleet", plane.token, namespace=NAMESPACE)
    flags = [f"--nodes={NODES}", f"--master=127.0.0.1:{operator.port}", f"--ca-file={authority}"]
    with subprocess.Popen(
        [SIMULATOR, *flags],
        env=os.environ | {"KUBECONFIG": str(kubeconfig), "TMPDIR": str(plane.folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as simulator:
        try:
            yield simulator
        finally:
            simulator.kill()
