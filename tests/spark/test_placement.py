"""Which task gets a slot, and where: order, locality, barriers and resources."""

from collections import Counter

import pytest

from tests.spark.sessions import ELASTIC, TUNED, scenario


@scenario("Order.fifo")
def test_an_earlier_job_gets_every_free_slot_first(outcome):
    assert outcome.seen == ["first", "first", "first", "second", "second"]


@scenario("Order.weights", TUNED)
def test_pools_share_slots_by_weight(outcome):
    assert Counter(outcome.seen) == {"heavy": 3, "light": 1}


@scenario("Order.minShare", TUNED)
def test_a_minimum_share_comes_before_weight(outcome):
    assert outcome.seen == ["guaranteed", "guaranteed", "guaranteed", "heavy"]


@scenario("Order.undeclaredPool", TUNED)
def test_a_pool_that_the_file_lacks_has_weight_one(outcome):
    assert Counter(outcome.seen) == {"light": 2, "undeclared": 2}


@scenario("Order.higherPoolAfterQuickTasks", TUNED)
def test_prefetching_does_not_keep_a_higher_pool_waiting(outcome):
    assert outcome.seen == ["guaranteed", "guaranteed"]


@scenario("Order.quickTasksBehindASlowOne")
def test_no_task_waits_behind_a_slow_one_while_a_core_is_free(outcome):
    assert outcome.seen == {"finishedMeanwhile": 599, "count": 600}
    assert outcome.reasons() == ["Success"] * 600


@scenario("Locality.cached")
def test_tasks_go_to_their_cached_blocks(outcome):
    homes, readers = zip(*outcome.seen, strict=True)
    assert sorted(Counter(homes).values()) == [1, 5]
    assert readers == homes
    assert [task.locality for task in outcome.tasks[6:]] == ["PROCESS_LOCAL"] * 6


@scenario("Locality.busyExecutor", TUNED)
def test_a_task_waits_for_its_busy_executor_and_then_settles_for_the_host(outcome):
    stage, preferred = outcome.seen["stage"], outcome.seen["preferred"]
    *local, last = [task for task in outcome.tasks if task.stage == stage]
    assert [(task.executor, task.locality) for task in local] == [(preferred, "PROCESS_LOCAL")] * 2
    assert last.executor != preferred
    assert last.locality == "NODE_LOCAL"
    (job,) = [job for job in outcome.log.of("JobStart") if stage in job["Stage IDs"]]
    assert last.launched - job["Submission Time"] >= 1500


@scenario("Locality.hosts", TUNED)
def test_no_task_waits_for_a_host_that_has_no_executor(outcome):
    assert [task.locality for task in outcome.tasks[1:]] == ["NODE_LOCAL", "ANY"]


@scenario("Barriers.together")
def test_a_barrier_stage_waits_until_all_its_tasks_can_start(outcome):
    assert outcome.seen == {"startedEarly": 0, "gathered": [[["0", "1"], 2]] * 2}


@scenario("Barriers.oneFails")
def test_one_failure_restarts_the_whole_barrier_stage(outcome):
    assert outcome.seen == [1, 1]
    barrier = [task for task in outcome.tasks if task.stage == outcome.tasks[0].stage]
    assert sorted((task.stage_attempt, task.partition, task.reason) for task in barrier) == [
        (0, 0, "TaskKilled"),
        (0, 1, "ExceptionFailure"),
        (1, 0, "Success"),
        (1, 1, "Success"),
    ]


@scenario("Barriers.tooWide", TUNED)
def test_a_barrier_stage_that_can_never_fit_is_refused(outcome):
    assert "requires more slots" in outcome.seen[0]
    assert outcome.tasks == []


def holdings(running):
    """Each running task's executor, cores and GPUs."""
    labels = [(task["executor"], *task["label"].split(" ")) for task in running]
    return [(executor, int(cpus), gpus.split(",")) for executor, cpus, gpus, _ in labels]


@scenario("Resources.byDefault", TUNED)
def test_a_task_holds_its_cpus_and_a_gpu_of_its_own(outcome):
    held = holdings(outcome.seen)
    assert list(Counter(executor for executor, _, _ in held).values()) == [2, 2]
    assert {cpus for _, cpus, _ in held} == {2}
    gpus = [(executor, gpu) for executor, _, gpus in held for gpu in gpus]
    assert len(gpus) == len(set(gpus)) == 4
    assert {gpu for _, gpu in gpus} <= {"a", "b", "c"}


@scenario("Resources.byTaskProfile", TUNED)
def test_a_task_profile_changes_what_tasks_hold_on_the_same_executors(outcome):
    held = holdings(outcome.seen)
    assert [(cpus, sorted(gpus)) for _, cpus, gpus in held] == [(1, ["a", "b", "c"])] * 2
    assert len({executor for executor, _, _ in held}) == 2


@scenario("Resources.dynamic", ELASTIC)
def test_executors_follow_the_backlog_up_to_the_maximum_and_stay_while_busy(outcome):
    assert list(Counter(task["executor"] for task in outcome.seen).values()) == [2, 2]
    assert outcome.reasons() == ["Success"] * 6


@scenario("Resources.byExecutorProfile", ELASTIC)
def test_an_executor_profile_gets_executors_of_its_own_size(outcome):
    (task,) = outcome.seen
    added = {e["Executor ID"]: e["Executor Info"] for e in outcome.log.of("ExecutorAdded")}
    executor = added[task["executor"]]
    assert (executor["Resource Profile Id"], executor["Total Cores"]) == (1, 1)
    heap = int(task["label"].split()[-1])
    assert 550 < heap <= 600


@pytest.mark.beyond_stock
@scenario("Elastic.beyondTheCap", ELASTIC)
def test_a_profile_larger_than_the_cap_on_cores_fails_its_job(outcome):
    assert "spark.cores.max is 6, but one executor of resource profile" in outcome.seen[0]
