"""The few Spark sessions that all scenarios share, because a session costs far more than they do.

A scenario is a method in tests/programs/scala. A test names one, and judges what it saw.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.events import EventLog
from tests.support.local import Launcher, Run, Runtime, Setup
from tests.support.programs import scala_jar
from tools.fetch import NEWEST_SPARK, OLDEST_SPARK, SPARK_VERSIONS

HERE = Path(__file__).parent

NEWEST, OLDEST = Runtime(NEWEST_SPARK), Runtime(OLDEST_SPARK)
MIDDLE = [Runtime(version) for version in SPARK_VERSIONS[1:-1]]
# 3.5.0 runs the plug-in that was built for the newest 3.5.
VARIANTS = [Runtime("3.5.0"), Runtime(OLDEST_SPARK, java=8), Runtime(OLDEST_SPARK, java=11)]


@dataclass(frozen=True, eq=False)
class Session:
    name: str
    setup: Setup
    #: The tasks that can run at once, which is awaited before each scenario.
    slots: int
    always_on: list[Runtime]
    in_full_on: list[Runtime]


DEFAULTS = Session(
    "defaults",
    Setup(
        conf={
            "spark.ui.enabled": "true",
            "spark.ui.port": 0,
            # On one host, the survivor could otherwise read a dead executor's files.
            "spark.shuffle.readHostLocalDisk": "false",
        }
    ),
    slots=2,
    always_on=[NEWEST, OLDEST],
    in_full_on=MIDDLE + VARIANTS,
)

TUNED = Session(
    "tuned",
    Setup(
        executors=3,
        cores=4,
        conf={
            # This leaves two executors.
            "spark.cores.max": 11,
            "spark.scheduler.mode": "FAIR",
            "spark.scheduler.allocation.file": (HERE / "pools.xml").as_uri(),
            "spark.scheduler.revive.interval": "500ms",
            "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures": 1,
            "spark.scheduler.barrier.maxConcurrentTasksCheck.interval": "1s",
            "spark.locality.wait": "1h",
            "spark.locality.wait.process": "1500ms",
            "spark.driver.maxResultSize": "8m",
            "spark.excludeOnFailure.enabled": "true",
            "spark.excludeOnFailure.timeout": "3s",
            "spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout": "1s",
            "spark.task.cpus": 2,
            "spark.task.resource.gpu.amount": 1,
            "spark.executor.resource.gpu.amount": 3,
            "spark.executor.resource.gpu.discoveryScript": HERE / "find-gpus.sh",
            # Stock Spark's workers find the GPUs for their executors.
            "spark.worker.resource.gpu.amount": 3,
            "spark.worker.resource.gpu.discoveryScript": HERE / "find-gpus.sh",
        },
    ),
    slots=4,
    always_on=[NEWEST],
    in_full_on=[OLDEST, *MIDDLE],
)

WATCHFUL = Session(
    "watchful",
    Setup(
        conf={
            "spark.speculation": "true",
            "spark.speculation.quantile": 0.75,
            "spark.executor.heartbeatInterval": "500ms",
            "spark.network.timeoutInterval": "1s",
            "spark.storage.blockManagerHeartbeatTimeoutMs": "8s",
            "spark.decommission.enabled": "true",
            "spark.storage.decommission.enabled": "true",
            "spark.storage.decommission.replicationReattemptInterval": "500ms",
        }
    ),
    slots=2,
    always_on=[NEWEST],
    in_full_on=[OLDEST],
)

ELASTIC = Session(
    "elastic",
    Setup(
        cores=2,
        conf={
            "spark.dynamicAllocation.enabled": "true",
            "spark.dynamicAllocation.shuffleTracking.enabled": "true",
            "spark.dynamicAllocation.maxExecutors": 2,
            "spark.dynamicAllocation.executorIdleTimeout": "1s",
            "spark.cores.max": 6,
        },
    ),
    slots=0,
    always_on=[NEWEST],
    in_full_on=[OLDEST],
)

#: One failure of a task or a stage would end its job.
UNFORGIVING = Session(
    "unforgiving",
    Setup(
        conf={
            "spark.task.maxFailures": 1,
            "spark.stage.maxConsecutiveAttempts": 1,
            "spark.shuffle.readHostLocalDisk": "false",
            # These only save time.
            "spark.shuffle.io.maxRetries": 0,
            "spark.locality.wait": 0,
        }
    ),
    slots=2,
    always_on=[NEWEST, OLDEST],
    in_full_on=MIDDLE,
)


@dataclass(frozen=True)
class Case:
    scenario: str
    session: Session
    runtime: Runtime


def scenario(name, session=DEFAULTS):
    """Gives a test the `outcome` of the scenario `name`, on each runtime of its session."""
    cases = [
        pytest.param(Case(name, session, runtime), id=str(runtime), marks=marks)
        for runtimes, marks in [(session.always_on, []), (session.in_full_on, [pytest.mark.full])]
        for runtime in runtimes
    ]
    parametrize = pytest.mark.parametrize("outcome", cases, indirect=True)
    return lambda test: pytest.mark.scenario(parametrize(test))


@dataclass(frozen=True, repr=False)
class Outcome:
    #: What the scenario returned.
    seen: object
    #: The attempts of its jobs, from the event log.
    tasks: list
    #: These cover the whole session.
    log: EventLog
    run: Run

    def reasons(self):
        return [task.reason for task in self.tasks]


def run_scenarios(names, session, launcher: Launcher, folder):
    """Runs scenarios in one session. Returns an Outcome for each, or the reason why it has none."""
    jar = scala_jar(launcher.runtime.spark)
    program = ["--class", "firesteel.programs.Scenarios", jar, session.slots, *names]
    with launcher.start_test(program, folder, session.setup) as run:
        (folder / "master.pid").write_text(str(run.process.pid))
        run.wait()

    ending = f"{run} exited {run.status}:\n{run.stderr[-3000:]}"
    outcomes = dict.fromkeys(names, ending)
    if (folder / "scenarios.jsonl").exists():
        log = run.event_log()
        for result in map(json.loads, (folder / "scenarios.jsonl").read_text().splitlines()):
            if "error" in result:
                outcomes[result["name"]] = "\n".join([f"in {run}:", *result["error"]])
            else:
                tasks = log.tasks(result["start"], result["end"])
                outcomes[result["name"]] = Outcome(result["seen"], tasks, log, run)
    return outcomes
