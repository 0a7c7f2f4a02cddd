"""`python -m tests.bench [PART...]` measures firesteel beside stock Spark.

docs/performance.md describes the method. A missed target is printed, and is not an error.
"""

import os
import subprocess
import sys

from tests.bench import backlog, cluster, local, report, scale
from tests.support import REPOSITORY

LOCAL = {
    "tasks": local.tasks,
    "tpch": local.tpch,
    "backlog": backlog.backlog,
    "render": local.render,
    "scheduler": local.scheduler,
    "burst": scale.burst,
    "latency": scale.latency,
    "connections": scale.connections,
    "queue": scale.queue,
}
ON_KIND = {"submission": cluster.submission, "memory": cluster.memory, "kind-tasks": cluster.tasks}
PARTS = LOCAL | ON_KIND
#: Marks the run of this module that tools/with-cluster.sh starts.
DEPLOYED = "--deployed"


def main(arguments: list[str]) -> None:
    names = [argument for argument in arguments if argument != DEPLOYED] or list(PARTS)
    if not set(names) <= PARTS.keys():
        known = "".join(f"\n  {name:<12}{part.__doc__}" for name, part in PARTS.items())
        sys.exit(f"usage: make bench [ARGS='PART...'], where the parts are:{known}")

    # The cluster comes last, because even an idle one takes CPU from the other parts.
    deferred = [] if DEPLOYED in arguments else [name for name in names if name in ON_KIND]
    if now := [name for name in names if name not in deferred]:
        print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
        report.heading()
        for name in now:
            PARTS[name]()
    if deferred:
        again = [sys.executable, "-m", "tests.bench", DEPLOYED, *deferred]
        sys.exit(subprocess.call([str(REPOSITORY / "tools" / "with-cluster.sh"), *again]))


main(sys.argv[1:])
