package org.apache.spark.scheduler.firesteel

import java.util.concurrent.TimeUnit.MILLISECONDS
import java.util.concurrent.atomic.AtomicBoolean

import org.apache.spark.SparkContext
import org.apache.spark.internal.Logging
import org.apache.spark.util.ThreadUtils

/**
 * Tells the master while a barrier job waits for slots. The DAG scheduler submits nothing of such a job and posts
 * no event, so its count of failed checks is the only sign.
 */
private[firesteel] final class BarrierWatch(sc: SparkContext) extends Logging {
  private val timer = ThreadUtils.newDaemonSingleThreadScheduledExecutor("firesteel-barrier-watch")
  private val started, awaited = new AtomicBoolean

  /** Called at each check, so a program without barriers pays for no thread. */
  def start(): Unit = synchronized {
    if (!timer.isShutdown && !started.getAndSet(true)) timer.scheduleWithFixedDelay(() => look(), 50, 250, MILLISECONDS)
  }

  def stop(): Unit = synchronized(timer.shutdownNow())

  private def look(): Unit = {
    val waits = !sc.dagScheduler.barrierJobIdToNumTasksCheckFailures.isEmpty
    if (awaited.getAndSet(waits) != waits) {
      if (waits) logInfo("Asking the master to start this application's executors first, for a barrier stage")
      Master.tell(new Wire.SlotsAwaited(waits))
    }
  }
}
