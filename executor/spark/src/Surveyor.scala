package org.apache.spark.scheduler.firesteel

import scala.collection.mutable

import org.apache.spark.{MapOutputTrackerMaster, SparkContext}
import org.apache.spark.internal.config.{SHUFFLE_SERVICE_ENABLED, SHUFFLE_SERVICE_FETCH_RDD_ENABLED}
import org.apache.spark.scheduler._
import org.apache.spark.storage.ShuffleDataBlockId

/** Tells the master what data would be lost with an idle executor. */
private[firesteel] final class Surveyor(sc: SparkContext) extends SparkListener {
  /** The executors that have had output of each shuffle. This object's monitor guards it. */
  private val writers = mutable.HashMap.empty[Int, Set[String]].withDefaultValue(Set.empty)
  /** The shuffles of each running job. Used by the listener's thread alone. */
  private val jobs = mutable.HashMap.empty[Int, Seq[Int]]

  def wrote(executor: String, shuffle: Int): Unit = synchronized(writers(shuffle) += executor)

  /** The question queues behind the start of every job that the master has heard of. */
  def answer(survey: Wire.Survey): Unit = sc.listenerBus.post(Surveyor.Question(survey))

  override def onJobStart(job: SparkListenerJobStart): Unit = jobs(job.jobId) = job.stageInfos.flatMap(_.shuffleDepId)

  override def onJobEnd(job: SparkListenerJobEnd): Unit = {
    jobs -= job.jobId
    forgetCleaned()
  }

  /** A decommissioned executor hands its map output to others. */
  override def onBlockUpdated(event: SparkListenerBlockUpdated): Unit = event.blockUpdatedInfo.blockId match {
    case block: ShuffleDataBlockId => wrote(event.blockUpdatedInfo.blockManagerId.executorId, block.shuffleId)
    case _ =>
  }

  override def onOtherEvent(event: SparkListenerEvent): Unit = event match {
    case Surveyor.Question(survey) =>
      forgetCleaned()
      val caching = cachingExecutors
      val (holding, inUse) = synchronized((writers.values.flatten.toSet, jobs.values.flatten.flatMap(writers).toSet))
      Master.tell(new Wire.Survey(survey.executors.map { asked =>
        val executor = asked.executor.toString
        new Wire.Inventory(asked.executor, asked.sequence, caching(executor), holding(executor), inUse(executor))
      }))
    case _ =>
  }

  private def forgetCleaned(): Unit = synchronized {
    val tracker = sc.env.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
    writers --= writers.keys.toList.filterNot(tracker.containsShuffle)
  }

  private def cachingExecutors: Set[String] = {
    val diskOutlasts = sc.conf.get(SHUFFLE_SERVICE_ENABLED) && sc.conf.get(SHUFFLE_SERVICE_FETCH_RDD_ENABLED)
    val caching = sc.env.blockManager.master.getStorageStatus.filter { status =>
      status.rddBlocks.values.exists(block => !(diskOutlasts && block.storageLevel.useDisk))
    }
    caching.map(_.blockManagerId.executorId).toSet
  }
}

private object Surveyor {
  private final case class Question(survey: Wire.Survey) extends SparkListenerEvent {
    override protected[spark] def logEvent: Boolean = false
  }
}
