"""A new operator finds the line, the gangs and the shares in Kubernetes."""

from tests.controller.tenant import GANG, eventually
from tests.sharing.team import finish_all


def test_the_line_keeps_its_order_and_running_applications_keep_their_room(cluster, team):
    cluster.add_queue("batch", team, max={"cpu": 3})
    cluster.start(64)
    running = team.run("running")
    line = team.submit_in_order("gone", "older", "newer")
    line[2].queues("3")
    with cluster.operator.down():
        team.delete(line.pop(0).path)
    line[1].queues("2")
    assert [job.submissions() for job in line] == [set(), set()]
    assert finish_all([*reversed(line), running]) == ["running", "older", "newer"]


def test_a_gate_is_opened_for_executors_that_were_bound_while_no_operator_ran(cluster, team):
    cluster.start(1)
    job = team.submit(executor={"cores": 2})
    job.waits_for("Insufficient cpu")
    driver = job.driver()
    with cluster.operator.down():
        cluster.add_node(2)
        eventually(lambda: job.has(executors=1), "the executor to be bound")
        assert driver.read()["spec"]["schedulingGates"]
    assert job.runs(executors=1).driver().uid == driver.uid


def test_a_held_driver_is_released_by_the_next_operator(cluster, team):
    cluster.start(2)
    job = team.submit(driver={"cores": 2})
    job.waits_for("Insufficient cpu")
    driver = job.driver()
    with cluster.operator.down():
        cluster.add_node(1)
        eventually(lambda: job.has(executors=1), "the executor to be bound")
        assert driver.read()["metadata"]["annotations"][GANG] == "forming"
    assert job.runs(executors=1).driver().uid == driver.uid


def test_a_run_from_a_release_without_queues_carries_on_and_is_charged(cluster, team):
    cluster.start(64)
    old = team.submit("old", executors=2).runs(executors=2)
    pods = old.all_pods()
    with cluster.operator.down():
        team.patch(f"{old.path}/status", {"status": {"firesteel": {"admission": None}}})
        for pod in pods:
            team.patch(pod.path, {"metadata": {"annotations": {GANG: None}}})
        cluster.add_queue("batch", team, maxApplications=1)
        new = team.submit("new")
    new.queues("1")
    assert not any(pod.is_leaving() for pod in pods)
    old.executor(1).delete()
    old.executor(3)
    assert old.finish().status["executionAttempts"] == 1
    new.runs()
