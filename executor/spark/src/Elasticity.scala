package org.apache.spark.scheduler.firesteel

import scala.collection.mutable

import org.apache.spark.{ExecutorAllocationClient, SparkContext}
import org.apache.spark.internal.Logging
import org.apache.spark.util.Utils

/**
 * Leaves dynamic allocation to the master. Spark's own manager is still made, so it checks the settings and
 * serves its metrics, but its timer is stopped and its requests go nowhere.
 */
private[firesteel] final class Elasticity(sc: SparkContext) extends Logging {
  val surveyor = new Surveyor(sc)
  /** The master's count for each profile that it has been told of. This object's monitor guards it. */
  private val counts = mutable.HashMap.empty[Int, Int]
  @volatile private var tookOver = false

  def takeOver(): Unit = synchronized {
    sc.executorAllocationManager.foreach(_.stop())
    sc.listenerBus.addToQueue(surveyor, "firesteel")
    tookOver = true
    mirror()
  }

  /** Once the context has started, Spark's manager asks only while it holds its own monitor, as `mirror` does. */
  def isProgramAsking: Boolean = tookOver && !sc.executorAllocationManager.exists(Thread.holdsLock(_))

  def introduce(id: Int): Unit = synchronized {
    if (!counts.contains(id)) {
      counts(id) = Utils.getDynamicAllocationInitialExecutors(sc.conf)
      val profile = Describe.profile(sc.conf, sc.resourceProfileManager.resourceProfileFromId(id), counts(id))
      Master.tell(new Wire.ExecutorsWanted(Vector(profile)))
    }
  }

  def record(allocated: Wire.Allocated): Unit = synchronized {
    // A late notice may be about an earlier context's profile.
    if (counts.contains(allocated.profile)) {
      logInfo(s"The master wants ${allocated.count} executors of resource profile ${allocated.profile}")
      counts(allocated.profile) = allocated.count
      if (tookOver) mirror()
    }
  }

  /** Keeps Spark's gauges right, and the totals that `requestExecutors` adds to. */
  private def mirror(): Unit = sc.executorAllocationManager.foreach { manager =>
    manager.synchronized {
      manager.numExecutorsTargetPerResourceProfileId ++= counts
      val backend = sc.schedulerBackend.asInstanceOf[ExecutorAllocationClient]
      backend.requestTotalExecutors(counts.toMap, Map.empty, Map.empty)
    }
  }
}
