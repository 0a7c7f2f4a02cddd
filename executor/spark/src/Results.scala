package org.apache.spark.scheduler.firesteel

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark._
import org.apache.spark.internal.Logging
import org.apache.spark.internal.config.{SPECULATION_EFFICIENCY_ENABLE, SPECULATION_ENABLED}
import org.apache.spark.scheduler.{DirectTaskResult, IndirectTaskResult, TaskInfo}
import org.apache.spark.serializer.SerializerInstance
import org.apache.spark.storage.TaskResultBlockId
import org.apache.spark.util.{AccumulatorV2, LongAccumulator, ThreadUtils, Utils}

/** Unpacks outcomes and hands them to the DAG scheduler. */
private[firesteel] final class Results(scheduler: RelayScheduler) extends Logging {
  /** A smaller result costs less to unpack than to hand to another thread. */
  private val InlineBytes = 16 << 10

  private val env = scheduler.sc.env
  private val conf = scheduler.conf
  private val pool =
    ThreadUtils.newDaemonFixedThreadPool(conf.getInt("spark.resultGetter.threads", 4), "task-result-getter")
  private val valueSerializer = ThreadLocal.withInitial[SerializerInstance](() => env.serializer.newInstance())
  private val reportsThroughput = conf.get(SPECULATION_ENABLED) && conf.get(SPECULATION_EFFICIENCY_ENABLE)
  private val printInterval = conf.getLong("spark.logging.exceptionPrintInterval", 10000)
  private val lastPrinted = mutable.HashMap.empty[String, Long]

  def stop(): Unit = pool.shutdownNow()

  def deliver(set: RelayedSet, info: TaskInfo, ended: Wire.Ended): Unit = {
    val outcome = ended.outcome
    val endedAt = info.launchTime max (System.currentTimeMillis() - ended.ageMicros / 1000)
    def direct(): Unit = unpacking(set, info) {
      succeed(set, info, Serial.read[DirectTaskResult[_]](outcome.payload), outcome.resultBytes, endedAt)
    }
    outcome.verdict match {
      // A map output stays in order with the notice that may take it back.
      case Wire.Verdict.Succeeded if set.isMap || outcome.payload.length <= InlineBytes => direct()
      case Wire.Verdict.Succeeded => inPool(direct())
      case Wire.Verdict.Stored =>
        info.markGettingResult(endedAt)
        scheduler.dagScheduler.taskGettingResult(info)
        inPool(fetch(set, info, outcome))
      case _ =>
        if (outcome.unopposed) releaseCommit(set, ended.attempt)
        fail(set, info, withSource(set, reason(info, outcome)), endedAt)
    }
  }

  private def fetch(set: RelayedSet, info: TaskInfo, outcome: Wire.Outcome): Unit = {
    var lost = false
    unpacking(set, info) {
      val block = Serial.read[IndirectTaskResult[_]](outcome.payload).blockId
      env.blockManager.getRemoteBytes(block) match {
        case Some(bytes) =>
          val stream = env.closureSerializer.newInstance().deserializeStream(bytes.toInputStream())
          succeed(set, info, stream.readObject[DirectTaskResult[_]](), outcome.resultBytes, System.currentTimeMillis())
        case None =>
          lost = true
          fail(set, info, TaskResultLost, System.currentTimeMillis())
      }
    }
    Master.tell(new Wire.Fetched(set.id, info.taskId, lost))
    if (!lost) discardStored(info)
  }

  private def succeed(set: RelayedSet, info: TaskInfo, result: DirectTaskResult[_], bytes: Long, at: Long): Unit = {
    val value = result.value(valueSerializer.get())
    // An executor cannot know its result's size before it has serialised this very accumulator.
    result.accumUpdates.foreach {
      case size: LongAccumulator if size.name.contains(InternalAccumulator.RESULT_SIZE) => size.setValue(bytes)
      case _ =>
    }
    info.markFinished(TaskState.FINISHED, at)
    reportThroughput(set, info.taskId, result.accumUpdates, finished = true)
    val finished = scheduler.synchronized {
      if (set.isMap) set.outputs(info.index) = info
      set.markDone(info.index, done = true)
    }
    logInfo(s"Finished ${set.nameOf(info)} in ${info.duration} ms on ${info.host} (executor ${info.executorId}) " +
      s"($finished/${set.taskSet.tasks.length})")
    val task = set.taskSet.tasks(info.index)
    scheduler.dagScheduler.taskEnded(task, Success, value, result.accumUpdates, result.metricPeaks, info)
  }

  private def fail(set: RelayedSet, info: TaskInfo, reason: TaskFailedReason, at: Long): Unit = {
    val (accumulators, peaks) = reason match {
      case failure: ExceptionFailure => (failure.accums, failure.metricPeaks)
      case killed: TaskKilled => (killed.accums, killed.metricPeaks)
      case _ => (Nil, Nil)
    }
    val killed = reason.isInstanceOf[TaskKilled] || reason.isInstanceOf[TaskCommitDenied]
    info.markFinished(if (killed) TaskState.KILLED else TaskState.FAILED, at)
    set.lastException = Some(reason).collect { case failure: ExceptionFailure => failure.exception }.flatten
    if (set.isBarrier || reason.isInstanceOf[FetchFailed]) set.halted = true
    val line = s"Lost ${set.nameOf(info)} (${info.host} executor ${info.executorId}): "
    reason match {
      case failure: ExceptionFailure if isRepeat(failure.description) =>
        logInfo(line + failure.className + " [duplicate]")
      case _ => logWarning(line + reason.toErrorString)
    }
    scheduler.dagScheduler.taskEnded(set.taskSet.tasks(info.index), reason, null, accumulators, peaks.toArray, info)
  }

  private def reason(info: TaskInfo, outcome: Wire.Outcome): TaskFailedReason =
    if (outcome.payload.nonEmpty) {
      try Serial.read[TaskFailedReason](outcome.payload)
      catch { case NonFatal(_) | _: LinkageError => UnknownReason }
    } else if (outcome.verdict == Wire.Verdict.Killed) {
      // The master turned a result down, which may have been stored.
      inPool(discardStored(info))
      TaskKilled(outcome.message)
    } else ExecutorLostFailure(info.executorId, outcome.verdict == Wire.Verdict.Failed, Some(outcome.message))

  /** Once output is known to be missing, a failed fetch names no executor, and so could not be excused as a reclaim. */
  private def withSource(set: RelayedSet, reason: TaskFailedReason): TaskFailedReason = reason match {
    case missing: FetchFailed if missing.bmAddress == null => missing.copy(bmAddress = set.lostToReclaim.orNull)
    case _ => reason
  }

  def resubmit(set: RelayedSet, index: Int): Unit = {
    val produced = scheduler.synchronized { set.markDone(index, done = false); Option(set.outputs(index)) }
    val task = set.taskSet.tasks(index)
    produced.foreach(scheduler.dagScheduler.taskEnded(task, Resubmitted, null, Nil, Array.emptyLongArray, _))
  }

  /** An attempt that nobody saw start may still have won the right to commit, which would block its retry. */
  def releaseCommit(set: RelayedSet, attempt: Wire.Attempt): Unit =
    env.outputCommitCoordinator.taskCompleted(set.stageId, set.taskSet.stageAttemptId,
      set.taskSet.tasks(attempt.index).partitionId, attempt.number, UnknownReason)

  def reportThroughput(set: RelayedSet, taskId: Long, accumulators: Seq[AccumulatorV2[_, _]], finished: Boolean): Unit =
    if (reportsThroughput) {
      def sum(names: String*) =
        accumulators.collect { case a: LongAccumulator if a.name.exists(names.contains) => a.sum }.sum
      val records = sum(InternalAccumulator.input.RECORDS_READ, InternalAccumulator.shuffleRead.RECORDS_READ)
      Master.tell(new Wire.Throughput(set.id, taskId, records, sum(InternalAccumulator.EXECUTOR_RUN_TIME), finished))
    }

  private def isRepeat(description: String): Boolean = lastPrinted.synchronized {
    val now = System.currentTimeMillis()
    lastPrinted --= lastPrinted.collect { case (old, at) if now - at > printInterval => old }
    lastPrinted.contains(description) || { lastPrinted(description) = now; false }
  }

  /** A result that cannot be unpacked would be the same on a retry, so it fails the stage. */
  private def unpacking(set: RelayedSet, info: TaskInfo)(work: => Unit): Unit =
    try work
    catch {
      case _: InterruptedException =>
      case error: Throwable =>
        logError("Exception while getting task result", error)
        scheduler.abort(set, s"Exception while getting task result: $error")
        if (!info.finished) fail(set, info, UnknownReason, System.currentTimeMillis())
    }

  private def discardStored(info: TaskInfo): Unit =
    Utils.tryLogNonFatalError(env.blockManager.master.removeBlock(TaskResultBlockId(info.taskId)))

  private def inPool(work: => Unit): Unit = Background.run(pool)(work)
}
