"""Three tasks that each wait for a file in their executor's pod, and a second job that waits for
the same file in the driver's. A retried task does not wait.
"""

import sys
import time
from pathlib import Path

from pyspark import SparkContext, TaskContext

go_ahead = Path(sys.argv[1])


def wait():
    while not go_ahead.exists():
        time.sleep(0.1)


def total(numbers):
    if TaskContext.get().attemptNumber() == 0:
        go_ahead.with_name("working").touch()
        wait()
    yield sum(numbers)


with SparkContext(appName="held-tasks") as sc:
    numbers = sc.range(1000, numSlices=3)
    print("first", sum(numbers.mapPartitions(total).collect()), flush=True)
    wait()
    print("second", numbers.sum())
