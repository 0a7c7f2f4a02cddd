"""What a waiting application shows, and what a long line costs."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tests.sharing.team import Job
from tests.support import wait_until

WRITES = re.compile(
    r'^apiserver_request_total\{.*resource="(?:sparkapplications|events)".*'
    r'verb="(?:POST|PUT|PATCH)".*\} (\d+)$',
    re.MULTILINE,
)


def writes(plane):
    """The API server's own count, which includes writes that change nothing."""
    with plane.open("GET", "/metrics") as page:
        return sum(map(int, WRITES.findall(page.read().decode())))


def places(team):
    """Of those who are in line, by name."""
    found = {}
    for app in team.get("sparkapplications")["items"]:
        if place := app.get("status", {}).get("firesteel", {}).get("admission", {}).get("place"):
            found[app["metadata"]["name"]] = place
    return found


def test_kubectl_shows_the_queue_the_place_and_the_reason(cluster, team):
    cluster.add_queue("batch", team, maxApplications=0)
    cluster.start(64)
    team.submit("first").queues("1")
    job = team.submit("second").queues("2")
    reason = job.admission["waitingFor"]
    assert reason in job.error
    job.event("SparkApplicationQueued")

    def kubectl(verb):
        return cluster.plane.run("kubectl", verb, "sparkapp", job.name, "-n", team.name)

    head, row = (re.split(r"\s{2,}", line) for line in kubectl("get").splitlines())
    assert head[-3:] == ["QUEUE", "PLACE", "WAITING FOR"]
    assert row[-3:] == ["batch", "2", reason]
    assert "SparkApplicationQueued" in kubectl("describe")


def test_a_line_moves_up_when_an_application_is_deleted_or_suspended(cluster, team):
    cluster.add_queue("batch", team, maxApplications=0)
    cluster.start(64)
    first, second, third = (team.submit(f"job-{place}").queues(place) for place in "123")
    team.delete(first.path)
    third.queues("2")
    second.edit(suspend=True)
    third.queues("1")
    assert "place" not in second.reaches("SUSPENDED").admission


def test_a_long_line_moves_with_few_writes(cluster, team):
    cluster.add_queue("batch", team, maxApplications=0)
    for number in range(100):
        team.submit(f"job-{number}")

    def settled():
        """An application for each place, once all places are right."""
        found = places(team)
        counts = Counter(found.values())
        expected = {**dict.fromkeys("12345", 1), "6-10": 5, "11-20": 10, "21-50": 30}
        is_right = counts == expected | {"51-100": len(found) - 50}
        return is_right and {place: Job(team, name) for name, place in found.items()}

    before = writes(cluster.plane)
    cluster.start(64)
    wait_until(lambda: len(places(team)) == 100 and settled(), "every place")
    lined_up = writes(cluster.plane)
    assert 100 <= lined_up - before <= 800

    for _ in range(3):
        team.delete(settled()["1"].path)
        wait_until(settled, "the line to move up")
    # Exact places would take a hundred writes at each move.
    assert writes(cluster.plane) - lined_up < 100


@pytest.mark.full
def test_nine_hundred_submissions_delay_no_status_and_start_no_process(cluster, team, rival):
    cluster.add_queue("batch", team, maxApplications=10)
    cluster.start(64)
    watched = [rival.run(f"watched-{number}") for number in range(9)]
    for hundred, job in enumerate(watched):
        for number in range(100):
            team.submit(f"job-{hundred}-{number}")
        job.finish()
    wait_until(lambda: len(places(team)) == 890, "all but ten to be in line")

    process = Path(f"/proc/{cluster.operator.process.pid}")
    assert not any(file.read_text() for file in process.glob("task/*/children"))
    (peak,) = re.findall(r"VmHWM:\s+(\d+) kB", (process / "status").read_text())
    assert int(peak) < 280 << 10, "one spark-submit takes this much"
