"""ScheduledSparkApplications."""

import subprocess
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import yaml

from tests.controller.schedule import TEMPLATE, Schedule, new_year
from tests.controller.tenant import LABEL, Application, Tenant, eventually
from tests.support import REPOSITORY


def test_runs_start_on_time_as_the_schedules_own(tenant):
    schedule = Schedule(tenant, labels={"team": "data"}, schedule="@every 2s", concurrencyPolicy="")
    eventually(lambda: len(tenant.names("sparkapplications")) >= 2, "two runs")
    schedule.edit(suspend=True)
    eventually(lambda: "suspend" in schedule.status.get("reason", ""), "the suspension")
    runs = tenant.get("sparkapplications")["items"]
    slots = [int(run["metadata"]["name"].removeprefix("nightly-")) for run in runs]
    assert (slots[1] - slots[0]) % 2_000_000_000 == 0
    assert runs[0]["spec"] == TEMPLATE
    assert schedule.status["lastRunName"] == runs[-1]["metadata"]["name"]
    driver = Application(tenant, runs[0]["metadata"]["name"]).driver()
    assert (driver.labels["team"], driver.labels[LABEL + "scheduled-app-name"]) == (
        "data",
        "nightly",
    )
    tenant.delete(schedule.path)
    eventually(lambda: not tenant.names("sparkapplications"), "the runs to go with the schedule")


def test_an_edit_applies_at_once_and_in_the_named_zone(tenant):
    def is_next_at(zone, hour):
        local = schedule.next_run.astimezone(ZoneInfo(zone))
        is_near = timedelta() < schedule.next_run - datetime.now(UTC) <= timedelta(hours=25)
        return is_near and (local.hour, local.minute) == (hour, 0)

    schedule = Schedule(tenant, schedule="0 7 * * *", timeZone="Asia/Kathmandu")
    schedule.reaches("Scheduled")
    assert is_next_at("Asia/Kathmandu", 7)
    schedule.edit(schedule="CRON_TZ=America/New_York 0 9 * * *")
    eventually(lambda: is_next_at("America/New_York", 9), "the edit to apply")
    schedule.edit(schedule="@every 1s")
    eventually(lambda: "lastRunName" in schedule.status, "a run")
    schedule.edit(suspend=True)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("schedule", "0 24 * * *", 'the hour "24" must be from 0 to 23'),
        ("timeZone", "Mars/Olympus", 'spec.timeZone is "Mars/Olympus"'),
        ("template", {**TEMPLATE, "driver": {"memory": "lots"}}, "spec.template.driver.memory"),
    ],
)
def test_a_mistake_is_told_as_render_tells_it_and_can_be_corrected(
    tenant, firesteel, field, value, words
):
    schedule = Schedule(tenant, **{field: value}).reaches("FailedValidation")
    reason = schedule.status["reason"]
    assert words in reason
    assert schedule.event("ScheduleFailedValidation") == reason
    manifest = yaml.dump(tenant.get(schedule.path))
    done = subprocess.run(
        [firesteel, "render", "-"], input=manifest, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert reason in done.stderr

    schedule.edit(schedule="@yearly", timeZone="UTC", template={"driver": {"memory": "1g"}})
    assert "reason" not in schedule.reaches("Scheduled").status
    assert schedule.next_run == new_year(datetime.now(UTC).year + 1)


def test_forbid_skips_a_slot_and_says_why_until_the_run_has_ended(tenant, operator):
    schedule = Schedule(tenant, concurrencyPolicy="Forbid")
    first = schedule.fire(2020).start()
    schedule.fire(2021)
    assert f"skipped: {first.name} is unfinished" in schedule.status["reason"]
    assert tenant.names("sparkapplications") == [first.name]

    # The run ends while no operator is there to see it, and the next slot comes.
    with operator.down():
        first.driver().exit(0)
        schedule.owe(2022)
    schedule.catches_up()
    assert schedule.status["lastRunName"] == schedule.run_of(2022).name
    assert "Forbid" in schedule.event("ScheduledRunSkipped")


def test_replace_deletes_the_unfinished_run(tenant):
    schedule = Schedule(tenant, concurrencyPolicy="Replace")
    driver = schedule.fire(2020).start().driver()
    second = schedule.fire(2021)
    assert tenant.names("sparkapplications") == [second.name]
    eventually(driver.is_leaving, "the old driver to be deleted")


def test_history_keeps_the_newest_runs_of_each_ending(tenant):
    schedule = Schedule(tenant, successfulRunHistoryLimit=2)
    for year, code in [(2020, 0), (2021, 1), (2022, 0), (2023, 1), (2024, 0)]:
        run = schedule.fire(year)
        run.driver().exit(code)
        # Otherwise the write of the history could undo the move of the next slot.
        names = "pastFailedRunNames" if code else "pastSuccessfulRunNames"
        eventually(lambda n=names, r=run: r.name in schedule.status.get(n, []), "the history")
    successes, failures = [[schedule.run_of(y).name for y in ys] for ys in [(2024, 2022), (2023,)]]
    eventually(lambda: tenant.names("sparkapplications") == sorted(successes + failures), "pruning")
    eventually(lambda: schedule.status["pastSuccessfulRunNames"] == successes, "the history")
    assert schedule.status["pastFailedRunNames"] == failures


def test_a_crash_between_a_run_and_its_record_does_not_start_it_twice(tenant, operator):
    schedule = Schedule(tenant, concurrencyPolicy="Replace")
    run = schedule.fire(2020)
    driver = run.driver()
    with operator.down():
        schedule.owe(2020, lastRun=None, lastRunName=None)
    schedule.catches_up()
    assert tenant.names("sparkapplications") == [schedule.status["lastRunName"]] == [run.name]
    assert run.driver().uid == driver.uid


def test_a_refused_run_is_reported_and_stays_owed(tenant):
    hard = {"count/sparkapplications.sparkoperator.k8s.io": "0"}
    tenant.create("resourcequotas", {"metadata": {"name": "none"}, "spec": {"hard": hard}})
    eventually(lambda: tenant.get("resourcequotas/none")["status"].get("used"), "the quota")
    schedule = Schedule(tenant).reaches("Scheduled")
    schedule.owe(2020)
    assert "quota" in schedule.event("ScheduledRunRefused")
    tenant.delete("resourcequotas/none")
    schedule.catches_up()
    assert tenant.names("sparkapplications") == [schedule.run_of(2020).name]


def test_a_schedule_of_kubeflows_carries_on_with_its_history(tenant, operator):
    with operator.down():
        schedule, stuck = Schedule(tenant), Schedule(tenant, "stuck")
        old = Application(tenant, "nightly-1577836800123456789")
        labels = {LABEL + "scheduled-app-name": "nightly"}
        tenant.declare("SparkApplication", old.name, TEMPLATE, labels=labels)
        ended = {"applicationState": {"state": "COMPLETED"}, "driverInfo": {}}
        tenant.patch(f"{old.path}/status", {"status": ended})
        last = {"lastRun": "2020-01-01T00:00:00Z", "lastRunName": old.name}
        schedule.owe(2021, scheduleState="Scheduled", **last)
        stuck.owe(2021, scheduleState="FailedValidation", reason="long since corrected")
    schedule.catches_up()
    assert schedule.status["pastSuccessfulRunNames"] == [old.name]
    assert "is late" in schedule.status["reason"]
    stuck.reaches("Scheduled")
    assert tenant.names("sparkapplications") == [old.name, schedule.run_of(2021).name]


def test_a_draining_namespace_keeps_its_slots_and_servers_for_the_next_operator(plane, operator):
    tenant = Tenant(plane, "handed-over")
    with operator.down():
        schedule = Schedule(tenant)
        schedule.owe(2020)
        spec = {"sparkVersion": "4.3.0", "image": "spark", "server": {}, "executor": {}}
        tenant.declare("SparkConnect", "held", spec)
        elsewhere = Schedule(Tenant(plane, "kept"))
        with operator.having("--drain=handed-over").running():
            elsewhere.fire(2020).driver()
            assert schedule.status == {"nextRun": "2020-01-01T00:00:00Z"}
            assert tenant.names("sparkapplications") == tenant.names("services") == []
            assert "status" not in tenant.get("sparkconnects/held")
    eventually(lambda: len(tenant.names("sparkapplications")) == 2, "both to be taken up")


def test_the_examples_are_accepted_and_render_what_is_created(tenant, firesteel):
    examples = REPOSITORY / "manifests/examples/long-lived"
    tenant.plane.run("kubectl", "apply", "-n", tenant.name, "-f", examples)
    path = "scheduledsparkapplications/regular-pi"
    eventually(lambda: tenant.get(path).get("status"), "the schedule to be seen")
    tenant.patch(f"{path}/status", {"status": {"nextRun": "2020-01-01T00:00:00Z"}})
    for example, name in [
        ("connect", "connect-server"),
        ("schedule", "regular-pi-15778368" + "0" * 11),
    ]:
        stream = subprocess.check_output([firesteel, "render", examples / f"{example}.yaml"])
        objects = {each["kind"]: each for each in yaml.safe_load_all(stream)}
        created = eventually(lambda name=name: tenant.get(f"sparkapplications/{name}"), name)
        assert created["spec"] == objects["SparkApplication"]["spec"]
        assert "Pod" in objects
    tenant.delete(path)
