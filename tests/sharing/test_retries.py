"""Airflow's retry submits again while the application of its last try may still be in line."""

import pytest

TASK = {"dag_id": "etl", "task_id": "load", "run_id": "manual-1", "map_index": "0"}


def attempt(team, name, **labels):
    return team.submit(name, driver={"labels": TASK | labels})


@pytest.fixture
def closed(cluster):
    queue = cluster.add_queue("batch", *cluster.teams, maxApplications=0)
    cluster.start(64)
    return queue


def test_a_retry_takes_the_place_of_a_try_that_is_in_line(team, closed):
    older = attempt(team, "older", try_number="1").queues()
    newer = attempt(team, "newer", try_number="2")
    assert older.reaches("FAILED").says(newer.name)
    closed.edit(maxApplications=None)
    newer.finish()
    assert older.submissions() == set()


def test_a_retry_made_while_no_operator_ran_is_the_one_that_runs(cluster, team):
    older = attempt(team, "older", try_number="1")
    newer = attempt(team, "newer", try_number="2")
    cluster.start(64)
    older.reaches("FAILED")
    newer.finish()
    assert not any(pod["status"]["phase"] == "Running" for pods in older.history() for pod in pods)


def test_a_retry_takes_the_place_of_a_try_whose_pods_are_pending(cluster, team):
    cluster.start(1)
    older = attempt(team, "older", try_number="1")
    older.waits_for("Insufficient cpu")
    newer = attempt(team, "newer", try_number="2")
    older.reaches("FAILED")
    cluster.add_node(8)
    newer.finish()
    assert not any("nodeName" in pod.spec for pod in older.pods("driver"))


def test_a_retry_fails_if_the_last_try_is_running(cluster, team):
    cluster.start(64)
    older = attempt(team, "older", try_number="1").runs()
    newer = attempt(team, "newer", try_number="2").reaches("FAILED")
    assert newer.says(older.name)
    assert newer.submissions() == set()
    older.finish()
    attempt(team, "cleared", try_number="3").runs()


def test_other_tasks_runs_and_namespaces_are_not_retries(team, rival, closed):
    jobs = [attempt(team, "first", try_number="1"), attempt(rival, "second", try_number="2")]
    for key in TASK:
        jobs.append(attempt(team, key.replace("_", "-"), try_number="2", **{key: "other"}))
    for job in jobs:
        job.queues()
    closed.edit(maxApplications=None)
    for job in jobs:
        job.runs()
