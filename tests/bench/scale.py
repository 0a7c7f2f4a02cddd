"""The parts of the benchmark in which one operator serves many applications.

BENCH_SCALE multiplies their numbers of applications, for a quick trial. With BENCH_DETAIL set,
they also print the CPU that each process used and the requests that the API server answered.
"""

import contextlib
import os
import resource
import statistics
from collections.abc import Iterator

from tests.bench import fleet
from tests.bench.cluster import spark_submit
from tests.bench.fleet import Fleet
from tests.bench.report import alone, at_least

#: How many drivers end each second during the burst.
ENDINGS = 5
#: How many applications are admitted from a queue, whatever its length.
ADMISSIONS = 20


def _scaled(count: int) -> int:
    return max(2, round(count * float(os.environ.get("BENCH_SCALE", 1))))


@contextlib.contextmanager
def _detail(cluster: Fleet, applications: int) -> Iterator[None]:
    if not os.environ.get("BENCH_DETAIL"):
        yield
        return
    requests, cpu = cluster.requests(), cluster.cpu_ms()
    yield
    for name, used in (cluster.cpu_ms() - cpu).most_common():
        print(f"  {used / applications:8.2f} ms each  {name}")
    for name, count in (cluster.requests() - requests).most_common():
        if count >= applications / 20:
            print(f"  {count / applications:8.2f} for each {name}")


def burst() -> None:
    """1,000 applications at once: their rate, their CPU, and the delay to others' statuses."""
    count, manifest = _scaled(1000), fleet.manifest(executors=2)
    with fleet.started() as cluster:
        cpu_before = cluster.cpu_ms()
        earlier = cluster.apply("earlier", _scaled(200), manifest)
        cluster.reach(earlier, "running", "job_done")
        with _detail(cluster, count):
            cluster.dismiss(earlier, interval=1 / ENDINGS)
            names = cluster.apply("burst", count, manifest)
            start, end = (
                min(cluster.times(names, "applied")),
                max(cluster.times(names, "pods_exist")),
            )
        everyone = earlier + names
        with _detail(cluster, count):
            cluster.reach(names, "running", "job_done")
            running = max(cluster.times(names, "running"))
            cluster.dismiss(everyone)
            cluster.reach(everyone, "completed", "cleared")
            cluster.settle()
        cpu = cluster.cpu_ms() - cpu_before
        endings = zip(
            cluster.times(earlier, "driver_ended"), cluster.times(earlier, "completed"), strict=True
        )
        delays = [written - ended for ended, written in endings if start <= ended <= end]
        stock_seconds = _spark_submit_cpu(cluster)

    at_least(
        f"A burst of {count:,}, until all pods exist", 60 * count / (end - start), "/min", 1500
    )
    alone("  until all show as running", [60 * count / (running - start)], "/min")
    p99 = statistics.quantiles(delays, n=100, method="inclusive")[-1]
    alone(f"Pod ended to status, p99 of {len(delays)} in the burst", [p99], " s", limit=1)
    each = 1 / len(everyone)
    alone("Operator CPU for each application", [cpu["operator"] * each], " ms", limit=20)
    alone("  the API server's and etcd's", [(cpu["kube-apiserver"] + cpu["etcd"]) * each], " ms")
    alone("  one stock spark-submit's", [1000 * stock_seconds], " ms")


def _spark_submit_cpu(cluster: Fleet) -> float:
    def of_ended_children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    manifest = fleet.manifest(executors=2) | {"metadata": {"name": "stock"}}
    plane, before = cluster.plane, of_ended_children()
    spark_submit(
        manifest, f"https://127.0.0.1:{plane.port}", plane.kubeconfig, fleet.NAMESPACE, "default"
    )
    assert plane.get(f"/api/v1/namespaces/{fleet.NAMESPACE}/pods/stock-driver")
    return of_ended_children() - before


def latency() -> None:
    """From applying one application to its pods, when the operator has nothing else to do."""
    with fleet.started() as cluster:

        def milliseconds(number: int) -> float:
            names = cluster.apply(f"alone-{number}", 1, fleet.manifest(executors=2))
            cluster.reach(names, "running", "job_done")
            ((applied,), (created,)) = (cluster.times(names, m) for m in ("applied", "pods_exist"))
            return 1000 * (created - applied)

        samples = [milliseconds(number) for number in range(_scaled(50))]
    alone("Apply to pods created, when idle", samples, " ms", limit=100, judge=statistics.median)


def connections() -> None:
    """The operator's memory with 1,000 applications and 10,000 executors."""
    count = _scaled(1000)
    with fleet.started() as cluster, _detail(cluster, count):
        cluster.set_network(is_open=False)
        names = cluster.apply("wide", count, fleet.manifest(executors=10))
        cluster.reach(names, "running")
        alone(
            f"Memory, {count:,} applications, none connected",
            [cluster.operator_peak_mib()],
            " MiB",
            limit=100,
        )
        cluster.set_network(is_open=True)
        cluster.reach(names, "job_done")
        cluster.settle()
        alone(
            f"  with {10 * count:,} executors connected",
            [cluster.operator_peak_mib()],
            " MiB",
            limit=500,
        )


def queue() -> None:
    """The operator's CPU and memory for a queue, and for one that is ten times as long."""
    short = _scaled(300)
    (cpu, memory), (more_cpu, more_memory) = _queue_cost(short), _queue_cost(10 * short)
    alone(f"CPU, {short:,} queued", [cpu], " ms")
    alone(f"  with {10 * short:,}, as a multiple", [more_cpu / cpu], "x", limit=10)
    alone(f"Memory, {short:,} queued", [memory], " MiB")
    alone(f"  with {10 * short:,}, as a multiple", [more_memory / memory], "x", limit=10)


def _queue_cost(length: int) -> tuple[float, float]:
    """Fills a queue that runs one application at a time, and lets a few through it."""
    manifest = fleet.manifest(executors=2, batchSchedulerOptions={"queue": "narrow"})
    with fleet.started() as cluster, _detail(cluster, length):
        narrow = {
            "apiVersion": "firesteel.dev/v1alpha1",
            "kind": "SparkQueue",
            "metadata": {"name": "narrow"},
            "spec": {"namespaces": [fleet.NAMESPACE], "maxApplications": 1},
        }
        cluster.plane.call("POST", "/apis/firesteel.dev/v1alpha1/sparkqueues", narrow)
        before = cluster.cpu_ms()["operator"]
        blocker = cluster.apply("blocker", 1, manifest)
        cluster.reach(blocker, "job_done")
        front = cluster.apply("front", min(ADMISSIONS, length // 2), manifest)
        cluster.reach(front, "queued")
        cluster.reach(cluster.apply("rest", length - len(front), manifest), "queued")
        cluster.dismiss(blocker + front)
        cluster.reach(front, "completed")
        cluster.settle()
        return cluster.cpu_ms()["operator"] - before, cluster.operator_peak_mib()
