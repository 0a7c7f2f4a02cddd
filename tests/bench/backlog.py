"""How soon dynamic allocation asks for the executors that a backlog needs."""

import re
import tempfile
from pathlib import Path

from tests.bench import workloads
from tests.bench.report import Pair, compare, in_turns
from tests.support.local import Launcher, Setup
from tests.support.programs import PROGRAMS

#: Stock Spark doubles its request each second, so its time grows with this number.
EXECUTORS = 16
ROUNDS = 3
SETUP = Setup(
    executors=1,
    conf={
        **workloads.QUIET,
        "spark.dynamicAllocation.enabled": "true",
        "spark.dynamicAllocation.initialExecutors": 1,
        "spark.executor.memory": "512m",
    },
)


def _seconds(launcher: Launcher, _round: int) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        launcher.start([PROGRAMS / "backlog.py", EXECUTORS], Path(folder), SETUP) as run,
    ):
        (seconds,) = re.findall(r"^requested after (\S+)$", run.wait().check().stdout, re.MULTILINE)
        return float(seconds)


def backlog() -> None:
    """A backlog appears, until all executors are requested, through `firesteel run`."""
    samples = in_turns(Pair(Launcher(), Launcher(stock=True)), ROUNDS, _seconds)
    compare(f"A backlog, until {EXECUTORS} executors are requested", samples, " s", target=2)
