"""Executors that an application lets go, and those that the master takes back."""

import pytest

from tests.spark.sessions import ELASTIC, UNFORGIVING, WATCHFUL, scenario

SUM = 2 * sum(range(100))


@scenario("Elastic.seenByTheProgram", ELASTIC)
def test_the_program_still_sees_dynamic_allocation_enabled(outcome):
    assert outcome.seen == "true"


@scenario("Elastic.data", ELASTIC)
def test_an_idle_executor_stays_until_its_shuffle_and_its_cache_are_dropped(outcome):
    assert outcome.seen == [1, 1]
    assert len({task.executor for task in outcome.tasks}) == 1


@scenario("Elastic.requested", ELASTIC)
def test_the_program_can_ask_for_an_executor(outcome):
    assert outcome.seen is True


@pytest.mark.beyond_stock
@scenario("Elastic.data", ELASTIC)
def test_only_the_master_decides(outcome):
    assert "The master wants 0 executors" in outcome.run.stderr
    assert "because tasks are backlogged" not in outcome.run.stderr
    assert "removed due to idle timeout" not in outcome.run.stderr


def reason_of_victim(outcome):
    (task,) = [task for task in outcome.tasks if task.id == outcome.seen["victim"]["task"]]
    return task.reason


@pytest.mark.beyond_stock
@scenario("Reclaims.drained", UNFORGIVING)
def test_a_reclaimed_executor_finishes_its_task_and_its_map_output_is_made_again(outcome):
    assert outcome.seen["sum"] == SUM
    assert reason_of_victim(outcome) == "Success"
    assert "FetchFailed" in outcome.reasons()


@pytest.mark.beyond_stock
@scenario("Reclaims.cutShort", UNFORGIVING)
def test_a_task_that_is_preempted_has_not_failed(outcome):
    assert outcome.seen["sum"] == SUM
    assert reason_of_victim(outcome) == "TaskKilled"
    assert "FetchFailed" in outcome.reasons()


@pytest.mark.beyond_stock
@scenario("Reclaims.migrated", WATCHFUL)
def test_a_reclaimed_executor_hands_its_map_output_over_when_decommissioning_is_on(outcome):
    assert outcome.seen["sum"] == SUM
    # The map stage, its reader, the look at both executors, and the second reader.
    assert len({task.stage for task in outcome.tasks}) == 4
    assert "FetchFailed" not in outcome.reasons()
