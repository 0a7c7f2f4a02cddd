"""A driver and its minimum of executors start together, or not at all."""

import pytest

from tests.controller.master import fell_back, streams
from tests.controller.tenant import GANG, eventually
from tests.sharing.kubelets import is_held
from tests.sharing.team import finish_all

SETUP = {"initContainers": [{"name": "setup", "image": "setup"}]}
SIDECAR = {"sidecars": [{"name": "proxy", "image": "proxy"}]}
ELSEWHERE = {"nodeSelector": {"pool": "late"}}


def roles_in_order_of_binding(job):
    bound = {}
    for pods in job.history():
        for pod in pods:
            if "nodeName" in pod["spec"]:
                bound.setdefault(pod["metadata"]["uid"], pod["metadata"]["labels"]["spark-role"])
    return list(bound.values())


def test_of_two_applications_whose_drivers_would_leave_no_room_one_waits(cluster, team):
    jobs = [team.submit(name, executor={"cores": 2}) for name in ["one", "two"]]
    cluster.start(3)
    first = eventually(lambda: [job for job in jobs if job.state == "RUNNING"], "a run")[0]
    (second,) = (job for job in jobs if job is not first)
    first.runs(executors=1)
    assert "nodeName" not in str([pod.spec for pod in second.all_pods()])
    first.finish()
    second.runs(executors=1).finish()


def test_twelve_applications_complete_on_a_cluster_that_fits_two(cluster, team):
    cluster.start(2, 2)
    jobs = [team.submit(f"job-{number}") for number in range(12)]
    finish_all(jobs)
    for job in jobs:
        assert roles_in_order_of_binding(job)[-2:] == ["executor", "driver"]
        assert (job.status["submissionAttempts"], job.status["executionAttempts"]) == (1, 1)


def test_a_gang_is_as_large_as_its_pods_with_pythons_memory(cluster, team):
    # Without Python's 2000Mi the pods ask for 1433Mi each, and two gangs would fit.
    cluster.add_node(16, memory="6Gi")
    cluster.start()
    conf = {"spark.executor.pyspark.memory": "2000"}
    first = team.run("first", sparkConf=conf)
    team.submit("second", sparkConf=conf).waits_for("memory")
    third = team.submit("third", sparkConf=conf).queues()
    assert first.has(executors=1)
    assert list(filter(None, third.history())) == []


def test_a_small_driver_leaves_the_only_large_node_to_its_executor(cluster, team):
    # kube-scheduler prefers the node with the most left over.
    cluster.start(4, 1)
    job = team.submit(executor={"cores": 4}).runs(executors=1)
    assert [pod.spec["nodeName"] for pod in job.all_pods()] == cluster.nodes[::-1]


def test_a_large_driver_is_bound_before_its_executors_can_take_its_node(cluster, team):
    cluster.start(4, 1)
    job = team.submit(driver={"cores": 4}).runs(executors=1)
    assert [pod.spec["nodeName"] for pod in job.all_pods()] == cluster.nodes
    assert roles_in_order_of_binding(job) == ["driver", "executor"]


def test_a_driver_stays_gated_until_its_executors_are_bound(cluster, team):
    cluster.start(4)
    job = team.submit(executor=ELSEWHERE)
    job.waits_for("didn't match Pod's node affinity/selector")
    assert job.driver().spec["schedulingGates"] == [{"name": GANG}]
    assert (job.state, job.run["placing"]) == ("SUBMITTED", True)
    cluster.add_node(1, labels={"pool": "late"})
    assert "placing" not in job.runs(executors=1).run
    assert "waitingFor" not in job.admission


@pytest.mark.parametrize(
    ("early", "spec"),
    [
        pytest.param("driver", {"driver": {"cores": 2}, "executor": ELSEWHERE}, id="large-driver"),
        pytest.param("executor", {"driver": ELSEWHERE, "executor": SETUP}, id="init-container"),
        pytest.param("executor", {"driver": ELSEWHERE, "executor": SIDECAR}, id="sidecar"),
    ],
)
def test_a_pod_with_the_users_code_is_held_on_its_node_until_the_gang_is_bound(
    early, spec, cluster, team
):
    cluster.start(4)
    job = team.submit(**spec)
    job.waits_for("didn't match Pod's node affinity/selector")
    (pod,) = job.pods(early)
    assert "nodeName" in pod.spec
    assert is_held(pod.read())
    cluster.add_node(1, labels={"pool": "late"})
    job.runs(executors=1)
    eventually(lambda: pod.read()["metadata"]["annotations"][GANG] == "formed", "its release")


@pytest.mark.parametrize(
    "spec",
    [
        pytest.param({"sparkConf": {"spark.firesteel.gang.executors": "3"}}, id="setting"),
        pytest.param(
            {"dynamicAllocation": {"enabled": True, "minExecutors": 3, "maxExecutors": 9}},
            id="minExecutors",
        ),
    ],
)
def test_a_gang_of_three_executors_waits_for_room_for_all_three(spec, cluster, team):
    cluster.start(5)
    other = team.run("other")
    job = team.submit(executors=3, **spec)
    job.waits_for("cpu")
    assert job.state == "SUBMITTED"
    other.finish()
    job.runs(executors=3)
    assert roles_in_order_of_binding(job)[-4:] == [*["executor"] * 3, "driver"]


def test_executors_beyond_the_gang_do_not_delay_it_and_come_as_room_does(cluster, team):
    cluster.start(3)
    job = team.submit(executors=4).runs(executors=2)
    assert len(job.submissions()) == 1
    # An autoscaler adds nodes only for pods that it sees.
    eventually(lambda: len(job.pods("executor")) > 2, "a Pending executor")
    cluster.add_node(2)
    job.runs(executors=4)


def test_executors_beyond_the_gang_are_created_with_it_when_there_is_room(cluster, team):
    cluster.start(8)
    # No such scheduler runs, so the driver is neither bound nor turned down.
    job = team.submit(executors=3, driver={"schedulerName": "absent"})
    job.executor(3)
    assert job.run["placing"]


def test_a_fallback_has_stand_ins_for_its_gang_and_is_charged_for_sparks_executors(cluster, team):
    cluster.add_queue("batch", team, max={"cpu": 4})
    cluster.start(64)
    job = team.run(executors=2, sparkConf={"spark.firesteel.scheduler": "spark"})
    assert roles_in_order_of_binding(job) == ["executor", "driver"]
    stand_in = job.executor(1)
    with streams(cluster.plane, cluster.operator) as connect:
        _, outbox = connect("Drive", job.driver().token())
        outbox.put(fell_back("it was chosen"))
        job.runs(executors=0)

    container = {"name": "spark-kubernetes-executor", "image": "spark"}
    spec = {"containers": [container | {"resources": {"requests": {"cpu": "1"}}}]}
    for name in ["sparks-exec-1", "sparks-exec-2"]:
        team.create("pods", {"metadata": {"name": name, "labels": stand_in.labels}, "spec": spec})
    eventually(lambda: job.status["executorState"].get(name) == "RUNNING", "Spark's executors")
    team.submit("next").waits_for("used: cpu=3")


def test_a_lost_minimum_is_replaced_before_a_new_gang_starts(cluster, team):
    cluster.start(3)
    job = team.run(executor={"cores": 2})
    waiting = team.submit("waiting")
    waiting.waits_for("cpu")
    job.executor(1).exit(1)
    job.executor(2)
    job.runs(executors=1)
    assert waiting.state == "SUBMITTED"


def test_an_application_that_stays_below_its_minimum_fails_and_says_why(cluster, team):
    cluster.start(1, 2)
    job = team.run(executor={"cores": 2}, sparkConf={"spark.firesteel.gang.timeout": "4s"})
    assert job.has(executors=1)
    cluster.remove_node(cluster.nodes[1])
    assert "spark.firesteel.gang.timeout" in job.reaches("FAILED").error


def test_an_application_that_gets_its_minimum_back_is_no_longer_on_the_clock(cluster, team):
    cluster.start(1, 2)
    job = team.run(executor={"cores": 2})
    cluster.remove_node(cluster.nodes[1])
    eventually(lambda: "belowMinimumSince" in job.run, "the loss to be recorded")
    cluster.add_node(2)
    eventually(lambda: "belowMinimumSince" not in job.run, "the record to be cleared")
    job.runs(executors=1)
