"""Prints the seconds from a job's start until Spark's own gauge shows all executors requested."""

import sys
import threading
import time

from pyspark import SparkContext

executors = int(sys.argv[1])
sc = SparkContext()
source = sc._jsc.sc().executorAllocationManager().get().executorAllocationManagerSource()
requested = source.metricRegistry().getGauges().get("executors.numberTargetExecutors")
sc.parallelize([0], 1).count()

# Started without waiting for it, and never finished.
tasks = sc.parallelize(range(executors), executors)
start = time.perf_counter()
threading.Thread(target=tasks.foreach, args=[lambda _: time.sleep(3600)], daemon=True).start()
while requested.getValue() < executors:
    time.sleep(0.005)
print(f"requested after {time.perf_counter() - start}", flush=True)
sc.stop()
