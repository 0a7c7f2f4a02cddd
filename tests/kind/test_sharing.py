"""Real applications on a cluster that has no room for all of them."""

import json
import time

import pytest

from tests.support import programs, wait_until
from tests.support.held import GO_AHEAD, go_ahead
from tests.support.kind import ROLES, Application
from tools import fetch

TOTAL = sum(range(1000))


@pytest.fixture(scope="module")
def quarter(cluster):
    """A request of cores that fits four times on the workers, whatever the machine."""
    workers = cluster.workers()
    assert 4 % len(workers) == 0, "these tests need one, two or four workers"
    cores = int(cluster.get("node", workers[0])["status"]["allocatable"]["cpu"])
    return f"{cores * 1000 // (4 // len(workers) + 1) + 1}m"


@pytest.fixture
def small(manifest):
    """An application with the least memory, whose pods each ask for `request` cores."""

    def small(*program, request="100m", executors=1):
        app = manifest(*program)
        spec = app["spec"]
        spec["sparkConf"]["spark.ui.enabled"] = "false"
        for role in ROLES:
            spec["sparkConf"][f"spark.kubernetes.{role}.request.cores"] = request
            spec[role]["memory"] = "512m"
        spec["executor"]["instances"] = executors
        return app

    return small


@pytest.fixture
def primes(small):
    def primes(name, request):
        app = small(name, "programs.jar", 100, request=request)
        app["spec"]["mainClass"] = "firesteel.programs.CountPrimes"
        return app

    return primes


def all_complete(cluster, manifests):
    together = {"apiVersion": "v1", "kind": "List", "items": manifests}
    cluster.kubectl("apply", "--filename=-", stdin=json.dumps(together))
    apps = [Application(cluster, each["metadata"]["name"]) for each in manifests]
    # Whichever comes first here may be the last to run.
    ended = ["--for=jsonpath={.status.terminationTime}", "--timeout=20m"]
    cluster.kubectl("wait", "sparkapplications", "--all", *ended)
    for app in apps:
        programs.check_primes(app.finish().logs(), 100)
        assert app.status()["executionAttempts"] == 1
    return [message for app in apps for message in app.messages("SparkApplicationQueued")]


@pytest.mark.parametrize("count", [4, pytest.param(12, marks=pytest.mark.full)])
def test_applications_applied_together_complete_on_a_cluster_that_fits_two(
    count, cluster, primes, quarter
):
    assert all_complete(cluster, [primes(f"of-{count}-{n}", quarter) for n in range(count)])


@pytest.mark.full
def test_twelve_applications_complete_under_a_quota_that_fits_two(cluster, primes):
    with cluster.new_namespace() as limited:
        limited.kubectl("create", "quota", "compute", "--hard=requests.cpu=400m")
        limited.kubectl("wait", "quota/compute", "--for=jsonpath={.status.used}")
        reasons = all_complete(limited, [primes(f"job-{n}", "100m") for n in range(12)])
    assert any("exceeded quota: compute" in reason for reason in reasons)


def working_executors(app):
    """Waits until each of the three tasks of held_tasks.py runs, and returns their pods' names."""

    def running():
        pods = [pod for pod in app.executors().values() if pod["status"]["phase"] == "Running"]
        assert app.state() != "FAILED", app.describe()
        return len(pods) == 3 and [pod["metadata"]["name"] for pod in pods]

    names = wait_until(running, "three executors", 300)
    for name in names:
        wait = "until [ -e /tmp/working ]; do sleep 0.2; done"
        app.cluster.kubectl("exec", name, "--", "timeout", "5m", "sh", "-c", wait)
    return names


def end_tasks(app, executors):
    for name in executors:
        # In the background, as an executor that is leaving may be gone before the command is.
        later = f"(sleep 1; touch {GO_AHEAD}) >/dev/null 2>&1 &"
        app.cluster.kubectl("exec", name, "--", "sh", "-c", later)
    app.wait_for_log(f"first {TOTAL}")


def finish(app):
    """Checks the second answer, and returns the counts of tasks."""
    go_ahead(app)
    assert f"second {TOTAL}" in app.finish().logs()
    return app.status()["firesteel"]["run"]["tasks"]


@pytest.fixture
def lend(cluster, small, primes, quarter):
    """Fills the cluster with a borrower at work, and has the guaranteed queue's owner return."""
    with cluster.new_namespace() as home, home.queue("owner", guaranteed={"cpu": 1000}):

        def lend(name, patience):
            spec = small(name, "held_tasks.py", GO_AHEAD, request=quarter, executors=3)
            spec["spec"]["sparkConf"] |= {
                "spark.firesteel.reclaimTimeout": patience,
                "spark.task.maxFailures": "1",
                "spark.executor.maxNumFailures": "1",
            }
            borrower = cluster.apply(spec)
            executors = working_executors(borrower)
            owner = home.apply(primes("owner", quarter))
            wait_until(lambda: borrower.messages("SparkExecutorReclaimed"), "a reclaim")
            return borrower, executors, owner

        yield lend


def test_a_guaranteed_queue_gets_its_share_back_once_the_borrowers_tasks_have_ended(lend):
    borrower, executors, owner = lend("drained", patience="10m")
    assert owner.state() == "SUBMITTED"
    end_tasks(borrower, executors)

    programs.check_primes(owner.finish().logs(), 100)
    assert borrower.state() == "RUNNING"
    assert finish(borrower) == {"succeeded": 6, "failed": 0, "killed": 0}


@pytest.mark.full
def test_tasks_that_outlast_the_reclaim_are_run_again_and_count_as_no_failure(lend):
    borrower, executors, owner = lend("preempted", patience="2s")
    programs.check_primes(owner.finish().logs(), 100)

    left = {pod["metadata"]["name"] for pod in borrower.executors().values()}
    (survivor,) = left.intersection(executors)
    end_tasks(borrower, [survivor])
    assert finish(borrower)["succeeded"] == 6
    assert borrower.messages("SparkExecutorFailed") == []


def test_dynamic_allocation_grows_with_the_backlog_and_shrinks_after_it(cluster, small):
    spec = small("elastic", "held_tasks.py", GO_AHEAD)
    spec["spec"]["dynamicAllocation"] = {"enabled": True, "minExecutors": 1, "maxExecutors": 8}
    spec["spec"]["sparkConf"]["spark.dynamicAllocation.executorIdleTimeout"] = "2s"
    app = cluster.apply(spec)
    executors = working_executors(app)
    assert len(app.status()["executorState"]) == 3

    end_tasks(app, executors)
    wait_until(lambda: len(app.executors()) == 1, "the idle executors to go")
    assert finish(app) == {"succeeded": 6, "failed": 0, "killed": 0}
    assert app.messages("SparkExecutorFailed") == []


@pytest.mark.parametrize(("early", "late"), [ROLES, ROLES[::-1]])
def test_no_init_container_of_the_users_runs_before_the_gang_is_bound(early, late, cluster, small):
    manifest = small(f"{early}-first", "total.py")
    spec = manifest["spec"]
    # The larger pod is bound first. The other suits no node until one is labelled.
    spec[early]["memory"] = "1g"
    spec[late]["nodeSelector"] = {cluster.namespace: late}
    setup = {"name": "setup", "image": f"spark:{fetch.NEWEST_SPARK}"}
    spec[early]["initContainers"] = [setup | {"command": ["sleep", "infinity"]}]
    spec[early]["terminationGracePeriodSeconds"] = 1
    app = cluster.apply(manifest)

    def started():
        pods = app.objects("pods", f"spark-role={early}")
        statuses = [each for pod in pods for each in pod["status"].get("initContainerStatuses", [])]
        return [each["name"] for each in statuses if "waiting" not in each["state"]]

    wait_until(lambda: "affinity/selector" in app.admission().get("waitingFor", ""), "the reason")
    wait_until(started, "firesteel's init container")
    # Long enough for a kubelet to start the next container, if nothing held it.
    time.sleep(3)
    assert started() == ["firesteel"]

    node = f"node/{cluster.workers()[0]}"
    cluster.kubectl("label", node, f"{cluster.namespace}={late}")
    try:
        wait_until(lambda: "setup" in started(), "the user's init container")
        assert [bool(pod["spec"].get("nodeName")) for pod in app.objects("pods")] == [True, True]
    finally:
        cluster.kubectl("label", node, f"{cluster.namespace}-")
