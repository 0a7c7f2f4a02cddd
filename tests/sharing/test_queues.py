"""SparkQueues: who may use one, its limits, and the order within it."""

import pytest

from tests.sharing.team import finish_all
from tests.support import REPOSITORY

GPU = "nvidia.com/gpu"


def test_an_application_gets_the_queue_it_names_or_else_its_namespaces(cluster, team, rival):
    cluster.add_queue("anyone")
    cluster.add_queue("batch", team)
    cluster.add_queue("later", team)
    cluster.start(64)
    jobs = [team.run("named", queue="anyone"), team.run("listed"), rival.run()]
    queues = [job.admission["queue"] for job in jobs]
    assert queues == ["anyone", "batch", f"namespace/{rival.name}"]


def test_a_named_queue_only_warns_on_a_cluster_that_has_none(cluster, team):
    cluster.start(64)
    assert "legacy" in team.run(queue="legacy").event("SparkApplicationWarning")


def test_a_request_that_can_never_be_granted_fails_with_both_names_or_figures(cluster, team, rival):
    cluster.add_queue("private", rival)
    cluster.add_queue("small", max={"cpu": 7, GPU: 3})
    cluster.start(64)
    gpus = {"gpu": {"name": GPU, "quantity": 5}}
    for job, facts in [
        (team.submit("unknown", queue="smal"), ["smal"]),
        (team.submit("closed", queue="private"), ["private", team.name]),
        (team.submit("cores", queue="small", executor={"cores": 12}), ["small", "13", "7"]),
        (team.submit("gpus", queue="small", executor=gpus), ["small", GPU, "5", "3"]),
    ]:
        assert job.reaches("FAILED").says(*facts)
        assert job.error in job.event("SparkApplicationSubmissionFailed")
        assert job.submissions() == set()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"namespaces": []}, "spec.namespaces"),
        ({"weight": 0}, "spec.weight"),
        ({"max": {"cpu": "lots"}}, "spec.max.cpu"),
        ({"max": {"cores": 4}}, "cpu, memory"),
        ({"guaranteed": {"memory": "512m"}}, "write Mi"),
        ({"maxApplications": -1}, "spec.maxApplications"),
    ],
)
def test_the_api_server_refuses_a_wrong_queue(spec, words, cluster):
    with pytest.raises(OSError, match=words):
        cluster.add_queue("wrong", **spec)


def test_the_example_queues_are_accepted_and_served(cluster, team):
    cluster.plane.run("kubectl", "apply", "-f", REPOSITORY / "manifests/examples/queues")
    cluster.start(64)
    assert team.run(queue="adhoc").admission["queue"] == "adhoc"


def test_a_maximum_caps_executors_and_holds_back_gangs_and_the_status_counts_both(cluster, team):
    queue = cluster.add_queue("batch", team, max={"cpu": 3})
    cluster.start(64)
    first = team.submit("first").runs(executors=1)
    second = team.submit("second", executors=4).queues("1")
    second.waits_for("batch")
    assert queue.reports(running=1, waiting=1)["used"]["cpu"] == "2"
    first.finish()
    second.runs(executors=2).waits_for("batch")
    queue.edit(max={"cpu": "4500m"})
    second.runs(executors=3)


def test_a_maximum_of_devices_holds_back_only_those_who_need_one(cluster, team):
    cluster.add_node(64, **{GPU: "8"})
    cluster.add_queue("training", max={GPU: 1})
    cluster.start()
    spec = {"queue": "training", "executor": {"gpu": {"name": GPU, "quantity": 1}}}
    first = team.run("first", **spec)
    team.run("plain", queue="training")
    second = team.submit("second", **spec).queues()
    second.waits_for(GPU)
    first.finish()
    second.runs(executors=1)


def test_cores_max_caps_an_application(cluster, team):
    cluster.start(64)
    job = team.run(executors=8, executor={"cores": 2}, sparkConf={"spark.cores.max": "5"})
    job.runs(executors=2).finish()
    assert max(map(len, job.history())) == 3


def test_a_queue_serves_by_priority_and_then_by_age(cluster, team):
    cluster.add_priority("high", 100)
    cluster.add_priority("middle", 10)
    queue = cluster.add_queue("batch", team, maxApplications=0)
    # No operator sees them arrive, and their names alone would give the other order.
    older, newer = team.submit_in_order("older", "newer")
    cluster.start(64)
    driver = team.submit("by-driver", driver={"priorityClassName": "middle"})
    option = team.submit("by-option", batchSchedulerOptions={"priorityClassName": "high"})
    line = [option, driver, older, newer]
    for place, job in enumerate(line, start=1):
        job.queues(str(place))
    queue.edit(maxApplications=1)
    assert finish_all(reversed(line)) == [job.name for job in line]


def test_shrinking_a_queue_ends_no_driver_and_those_in_line_say_why_they_wait(cluster, team):
    queue = cluster.add_queue("batch", team, max={"cpu": 3})
    cluster.start(64)
    running = team.run("running")
    waiting = team.submit("waiting").queues()
    pods = running.all_pods()
    queue.edit(max={"cpu": 1})
    waiting.waits_for("need cpu=2, but queue batch allows cpu=1")
    assert (waiting.state, waiting.all_pods()) == ("SUBMITTED", [])
    assert not any(pod.is_leaving() for pod in pods)
    running.finish()
    queue.edit(max={"cpu": 2})
    waiting.runs()


def test_deleting_a_queue_ends_no_driver_and_those_in_line_wait_for_its_return(cluster, team):
    cluster.add_queue("other")
    queue = cluster.add_queue("batch", maxApplications=1)
    cluster.start(64)
    running = team.run("running", queue="batch")
    waiting = team.submit("waiting", queue="batch").queues()
    pods = running.all_pods()
    queue.delete()
    waiting.waits_for("there is no SparkQueue named batch")
    assert waiting.state == "SUBMITTED"
    assert not any(pod.is_leaving() for pod in pods)

    with cluster.operator.down():
        running.executor(1).delete()
    running.executor(2)
    running.finish()
    assert (waiting.state, waiting.all_pods()) == ("SUBMITTED", [])
    cluster.add_queue("batch")
    waiting.runs()
