"""Gangs that the nodes' totals allow, but that kube-scheduler cannot place."""

import time

import pytest

from tests.controller.tenant import eventually
from tests.sharing.team import finish_all


def with_pods(jobs):
    return [job for job in jobs if job.all_pods()]


def test_one_gang_stays_pending_and_the_others_are_withdrawn_at_no_cost(cluster, team):
    cluster.start(8)
    stranger = cluster.occupy(cluster.nodes[0], 8)
    with cluster.operator.down():
        jobs = [team.submit(f"job-{number}") for number in range(4)]
    eventually(lambda: sum(bool(job.is_in_line()) for job in jobs) == 3, "three to be in line")
    (head,) = with_pods(jobs)
    head.waits_for("0/1 nodes are available: 1 Insufficient cpu")
    withdrawn = eventually(
        lambda: [job for job in jobs if job.messages("SparkApplicationWithdrawn")], "a withdrawal"
    )

    stranger.delete()
    finish_all(jobs)
    for job in jobs:
        assert (job.status["submissionAttempts"], job.status["executionAttempts"]) == (1, 1)
    for job in withdrawn:
        assert len(job.submissions()) > 1


def test_partly_placed_gangs_do_not_keep_each_other_from_the_last_room(cluster, team):
    cluster.start(8)
    cluster.occupy(cluster.nodes[0], 6)
    with cluster.operator.down():
        jobs = [team.submit(f"job-{number}") for number in range(4)]
    finish_all(jobs)


def test_a_pending_head_gets_the_node_that_an_autoscaler_brings(cluster, team):
    cluster.start(2)
    running = team.run("running")
    head = team.submit("head")
    head.waits_for("Insufficient cpu")
    behind = team.submit("later").queues()
    cluster.add_node(2)
    head.runs(executors=1)
    behind.waits_for("Insufficient cpu")
    assert running.state == "RUNNING"


def test_a_large_head_is_not_overtaken_while_it_holds(cluster, team):
    cluster.start(4)
    first, second = team.run("first"), team.run("second")
    large = team.submit("large", executor={"cores": 3})
    large.waits_for("cpu")
    small = team.submit("small").queues()
    first.finish()
    eventually(lambda: not first.pods("executor"), "room for a small gang")
    second.finish()
    large.runs(executors=1)
    assert small.state == "SUBMITTED"
    large.finish()
    small.runs()


def test_a_head_that_finds_no_room_yields_and_has_its_turn_again(cluster, team):
    cluster.start(4, hold=2)
    stranger = cluster.occupy(cluster.nodes[0], 2)
    large = team.submit("large", executor={"cores": 3})
    large.waits_for("Insufficient cpu")
    team.submit("small").finish()
    assert large.state == "SUBMITTED"
    stranger.delete()
    assert large.runs(executors=1).status["executionAttempts"] == 1


@pytest.mark.full
def test_a_stream_of_small_applications_does_not_starve_a_large_one(cluster, team):
    cluster.start(4, hold=2)
    running = [team.run("first"), team.run("second")]
    large = team.submit("large", executor={"cores": 3})
    large.waits_for("cpu")
    waiting = [team.submit(f"small-{number:02}") for number in range(20)]
    running.pop(0).finish()
    eventually(lambda: any(job.state == "RUNNING" for job in waiting), "the head to yield")
    # One small job ends every 3 s, so the cluster is never empty unless the head holds for longer.
    while large.state != "RUNNING":
        assert waiting, "every small application went first"
        started = [job for job in waiting if job.state == "RUNNING"]
        running += started
        waiting = [job for job in waiting if job not in started]
        if running:
            running.pop(0).finish()
        time.sleep(3)


@pytest.mark.parametrize(
    ("executor", "words"),
    [
        pytest.param({"nodeSelector": {"pool": "large"}}, "affinity/selector", id="selector"),
        pytest.param({"cores": 3}, "Insufficient cpu", id="larger-than-any-node"),
        pytest.param({"cores": 16}, "Insufficient cpu", id="larger-than-the-cluster"),
    ],
)
def test_a_gang_that_no_node_suits_holds_up_nobody_and_stays_pending(
    executor, words, cluster, team
):
    cluster.start(2, 2)
    odd = team.submit("odd", executor=executor)
    odd.waits_for(words)
    pending = odd.executor(1)
    team.run("plain")
    team.run("usual")
    assert not pending.is_leaving()
    cluster.add_node(17, labels={"pool": "large"})
    assert odd.runs(executors=1).executor(1).uid == pending.uid
