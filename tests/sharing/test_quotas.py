"""ResourceQuotas and LimitRanges, enforced by Kubernetes' own admission and controller."""

from tests.controller.schedule import TEMPLATE, Schedule
from tests.controller.tenant import eventually
from tests.sharing.team import Job, finish_all


def limit_range(team, **limits):
    spec = {"limits": [{"type": "Container", **limits}]}
    team.create("limitranges", {"metadata": {"name": "sizes"}, "spec": spec})


def most_drivers_at_once(team):
    def is_live_driver(pod):
        is_driver = pod["metadata"]["labels"]["spark-role"] == "driver"
        return is_driver and pod["status"]["phase"] != "Succeeded"

    return max(sum(map(is_live_driver, pods)) for pods in team.history())


def test_ten_schedules_due_together_take_turns_in_a_quota_that_fits_one(cluster, team):
    team.limit("one", {"requests.cpu": "3"})
    template = {**TEMPLATE, "executor": {"instances": 1, "cores": 2}}
    schedules = [Schedule(team, f"nightly-{number}", template=template) for number in range(10)]
    for schedule in schedules:
        schedule.owe(2020)
    cluster.start(64)
    eventually(lambda: len(team.names("sparkapplications")) == 10, "all ten runs")
    jobs = [Job(team, name) for name in team.names("sparkapplications")]
    finish_all(jobs)
    assert most_drivers_at_once(team) == 1


def test_a_full_quota_is_named_in_its_own_words_and_holds_up_no_other_namespace(
    cluster, team, rival
):
    team.limit("compute", {"requests.cpu": "3"})
    cluster.start(64)
    team.run("first")
    second = team.submit("second").queues("1")
    words = (
        "exceeded quota: compute, requested: requests.cpu=2, "
        "used: requests.cpu=2, limited: requests.cpu=3"
    )
    second.waits_for(words)
    assert words in second.error
    assert words in second.event("SparkApplicationQueued")
    rival.run()

    team.patch("resourcequotas/compute", {"spec": {"hard": {"requests.cpu": "4"}}})
    assert second.runs(executors=1).error == ""


def test_other_pods_in_the_namespace_count_against_its_quota(cluster, team):
    team.limit("few", {"pods": "2"})
    spec = {"schedulerName": "none", "containers": [{"name": "web", "image": "web"}]}
    team.create("pods", {"metadata": {"name": "web"}, "spec": spec})
    cluster.start(64)
    job = team.submit().queues()
    job.waits_for("exceeded quota: few, requested: pods=2, used: pods=1, limited: pods=2")
    team.delete("pods/web")
    job.runs(executors=1)


def test_a_quota_caps_executors_beyond_the_gang(cluster, team):
    team.limit("compute", {"requests.cpu": "3"})
    cluster.start(64)
    job = team.submit(executors=5).runs(executors=2)
    job.waits_for("quota compute")
    team.delete("resourcequotas/compute")
    job.runs(executors=5)


def test_a_quota_for_another_priority_class_is_not_applied(cluster, team):
    cluster.add_priority("urgent", 10)
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": ["urgent"]}
    team.limit("urgent", {"pods": "1"}, scopeSelector={"matchExpressions": [scope]})
    cluster.start(64)
    team.run("usual")
    urgent = {"priorityClassName": "urgent"}
    assert "urgent" in team.submit(driver=urgent, executor=urgent).reaches("FAILED").error


def test_a_gang_larger_than_the_quota_fails_with_both_figures(cluster, team):
    team.limit("compute", {"requests.cpu": "7"})
    cluster.start(64)
    job = team.submit(executor={"cores": 12}).reaches("FAILED")
    assert job.says("compute", "13", "7")
    assert job.submissions() == set()


def test_an_executor_without_the_limit_that_a_quota_demands_fails_in_its_words(cluster, team):
    team.limit("ceilings", {"limits.cpu": "8"})
    cluster.start(64)
    job = team.submit(driver={"coreLimit": "1"}).reaches("FAILED")
    assert "must specify limits.cpu" in job.error
    eventually(
        lambda: any("must specify" in e["message"] for e in team.get("events")["items"]), "an event"
    )
    team.run("limited", driver={"coreLimit": "1"}, executor={"coreLimit": "1"})


def test_a_limit_ranges_defaults_count_towards_a_quota(cluster, team):
    limit_range(team, default={"cpu": "3"})
    team.limit("ceilings", {"limits.cpu": "10"})
    cluster.start(64)
    first = team.run("first")
    second = team.submit("second").queues()
    second.waits_for("requested: limits.cpu=6, used: limits.cpu=6, limited: limits.cpu=10")
    assert second.submissions() == set()
    first.finish()
    second.runs(executors=1)


def test_an_executor_above_a_limit_ranges_maximum_fails_in_its_words(cluster, team):
    limit_range(team, max={"memory": "2Gi"})
    cluster.start(64)
    job = team.submit(executor={"memory": "4g"}).reaches("FAILED")
    assert "maximum memory usage per Container is 2Gi" in job.error
