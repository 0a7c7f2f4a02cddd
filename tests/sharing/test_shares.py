"""Idle room is lent, and taken back when its owner returns."""

from tests.sharing.team import finish_all

#: No executor here can say that it has drained, so each leaves at this deadline.
BRIEF = {"spark.firesteel.reclaimTimeout": "1s"}
#: After a reclaim, a quarter of this passes before the next, and before the lender may grow.
HOLD = 8


def test_a_guaranteed_queue_gets_back_what_it_needs_and_lends_it_again(cluster, team, rival):
    cluster.add_queue("owner", team, guaranteed={"cpu": 4})
    cluster.add_queue("borrower", rival, weight=100)
    cluster.start(8, hold=HOLD)
    borrower = rival.submit(executors=7, sparkConf=BRIEF).runs(executors=7)
    driver = borrower.driver()

    owner = team.submit(executors=3).runs(executors=3)
    borrower.runs(executors=3)
    assert borrower.event("SparkExecutorReclaimed")
    assert borrower.messages("SparkExecutorFailed") == []
    assert "executorFailures" not in borrower.run

    owner.finish()
    assert borrower.runs(executors=7).driver().uid == driver.uid


def test_namespaces_share_a_full_cluster_equally_with_no_queue_defined(cluster, team, rival):
    cluster.start(8, hold=HOLD)
    early = rival.submit(executors=12, sparkConf=BRIEF).runs(executors=7)
    team.submit(executors=12, sparkConf=BRIEF).runs(executors=3)
    early.runs(executors=3)


def test_queues_share_a_full_cluster_by_weight(cluster, team, rival):
    cluster.add_queue("heavy", team, weight=3)
    cluster.add_queue("light", rival)
    cluster.start(12, hold=HOLD)
    light = rival.submit(executors=12, sparkConf=BRIEF).runs(executors=11)
    team.submit(executors=12, sparkConf=BRIEF).runs(executors=8)
    light.runs(executors=2)


def test_each_queue_is_measured_by_the_resource_that_it_has_most_of(cluster, team, rival):
    # Each has a third of the cores, but one has more than half of the memory.
    cluster.add_node(6, memory="48Gi")
    cluster.start()
    rival.run(executor={"memory": "20g"})
    team.run()
    third = cluster.add_team()
    running, head = third.run("running"), third.submit("head")
    head.waits_for("Insufficient cpu")
    older = rival.submit("older").queues()
    newer = team.submit("newer").queues()
    running.finish()
    assert finish_all([head, older, newer]) == ["head", "newer", "older"]


def test_no_driver_and_no_executor_of_a_gang_is_taken(cluster, team, rival):
    cluster.add_queue("owner", team, guaranteed={"cpu": 6})
    cluster.start(6, hold=HOLD)
    gang_of_two = BRIEF | {"spark.firesteel.gang.executors": "2"}
    borrower = rival.submit(executors=5, sparkConf=gang_of_two).runs(executors=5)
    driver = borrower.driver()
    owner = team.submit(executors=5).runs(executors=2)
    owner.waits_for("cpu")
    borrower.runs(executors=2)
    assert not any("leaveBy" in executor for executor in borrower.run["executors"])
    assert not driver.is_leaving()
    borrower.finish()
    owner.runs(executors=5)


def test_nothing_is_taken_for_a_pod_that_room_would_not_help(cluster, team, rival):
    cluster.add_queue("owner", team, guaranteed={"cpu": 4})
    cluster.start(4, hold=HOLD)
    borrower = rival.submit(executors=3, sparkConf=BRIEF).runs(executors=3)
    owner = team.submit(nodeSelector={"pool": "late"})
    owner.waits_for("affinity/selector")
    cluster.add_node(2, labels={"pool": "late"})
    owner.runs()
    assert borrower.messages("SparkExecutorReclaimed") == []


def test_a_reclaim_outlasts_a_restart_of_the_operator(cluster, team, rival):
    cluster.add_queue("owner", team, guaranteed={"cpu": 2})
    cluster.start(4, hold=HOLD)
    patient = {"spark.firesteel.reclaimTimeout": "4s"}
    borrower = rival.submit(executors=3, sparkConf=patient).runs(executors=3)
    with cluster.kubelets.stalled():
        owner = team.submit()
        borrower.event("SparkExecutorReclaimed")
        with cluster.operator.down():
            assert owner.state == "SUBMITTED"
    owner.runs(executors=1)
    borrower.runs(executors=1)
