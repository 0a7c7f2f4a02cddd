package org.apache.spark.scheduler.firesteel

import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark.{BarrierCoordinator, SparkContext}
import org.apache.spark.executor.ExecutorMetrics
import org.apache.spark.internal.config._
import org.apache.spark.scheduler._
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.RegisterExecutor
import org.apache.spark.storage.BlockManagerId
import org.apache.spark.util.{AccumulatorV2, ThreadUtils, Utils}

/**
 * Stands where Spark's task scheduler does, and decides nothing: the DAG scheduler's calls become
 * events for the master, and the master's notices become calls to the DAG scheduler.
 *
 * It extends Spark's class because other parts of Spark insist on that. The inherited offer loop
 * never has a task to place, but keeps the record of executors. This object's monitor guards all state.
 */
private[spark] final class RelayScheduler(context: SparkContext) extends PipelineAware(context) {
  private val sets = mutable.LinkedHashMap.empty[Long, RelayedSet]
  private val running = mutable.LongMap.empty[(RelayedSet, TaskInfo)]
  private val hosts = mutable.HashMap.empty[Int, String]
  private val results = new Results(this)
  private val packer = ThreadUtils.newDaemonSingleThreadExecutor("firesteel-packer")
  private val fair = schedulingMode == SchedulingMode.FAIR
  private val pools = if (fair) new FairSchedulableBuilder(rootPool, sc) else new FIFOSchedulableBuilder(rootPool)

  /** Spark forgets that an executor was decommissioned when it goes, which is just when fetches from it fail. */
  private val reclaimed = mutable.HashMap.empty[String, ExecutorDecommissionState]
  val elasticity: Option[Elasticity] = if (Utils.isDynamicAllocationEnabled(conf)) Some(new Elasticity(sc)) else None

  // The default from Spark 4. Without it, giving executors back would use up a stage's attempts.
  conf.setIfMissing(STAGE_IGNORE_DECOMMISSION_FETCH_FAILURE, true)

  private def relay: RelayBackend = backend.asInstanceOf[RelayBackend]

  override def start(): Unit = backend.start()

  override def postStartHook(): Unit = {
    elasticity.foreach(_.takeOver())
    super.postStartHook()
  }

  override def stop(exitCode: Int): Unit = {
    super.stop(exitCode)
    packer.shutdownNow()
    results.stop()
  }

  override def submitTasks(taskSet: TaskSet): Unit = {
    val shuffle = dagScheduler.stageIdToStage.get(taskSet.stageId).collect {
      case map: ShuffleMapStage => map.shuffleDep.shuffleId
    }
    val set = new RelayedSet(RelayScheduler.setIds.incrementAndGet(), taskSet, mapOutputTracker.getEpoch, shuffle)
    logInfo(s"Adding task set ${taskSet.id} with ${taskSet.tasks.length} tasks " +
      s"resource profile ${taskSet.resourceProfileId}")
    synchronized {
      if (set.isBarrier && barrierCoordinator == null) {
        barrierCoordinator = new BarrierCoordinator(conf.get(BARRIER_SYNC_TIMEOUT), sc.listenerBus, sc.env.rpcEnv)
        sc.env.rpcEnv.setupEndpoint("barrierSync", barrierCoordinator)
      }
      setsOf(taskSet.stageId).foreach(_.halted = true)
      sets(set.id) = set
      pools.addTaskSetManager(set, taskSet.properties)
    }
    elasticity.foreach(_.introduce(taskSet.resourceProfileId))
    try Master.tell(set.describe(sc, isPipelined(taskSet), fair))
    catch {
      case NonFatal(error) =>
        unserializable(set, error)
        close(set)
    }
  }

  override def killAllTaskAttempts(stageId: Int, interruptThread: Boolean, reason: String): Unit = synchronized {
    // Spark 3.5's caller has added these words already.
    val said = if (sc.version.startsWith("3.")) reason else s"Stage cancelled: $reason"
    // This is also called at the ordinary end of every job.
    setsOf(stageId).filter(set => set.unfinished > 0 || set.runningTasks > 0).foreach { set =>
      set.halted = true
      Master.tell(new Wire.Halt(set.id, new Wire.Kill(interrupt = interruptThread, reason = said)))
    }
  }

  override def killTaskAttempt(taskId: Long, interruptThread: Boolean, reason: String): Boolean = synchronized {
    // The task may have told the caller its id a moment before its start is reported here.
    val deadline = System.nanoTime() + RelayScheduler.StartReportNanos
    while (!running.contains(taskId) && sets.nonEmpty && System.nanoTime() < deadline) wait(2)
    running.contains(taskId) && { Master.tell(new Wire.Kill(taskId, interruptThread, reason)); true }
  }

  override def notifyPartitionCompletion(stageId: Int, partitionId: Int): Unit = synchronized {
    for (set <- setsOf(stageId) if !set.halted; index <- set.indexOf(partitionId)) {
      set.markDone(index, done = true)
      Master.tell(new Wire.PartitionDone(set.id, index))
    }
  }

  override def isExecutorBusy(executorId: String): Boolean = synchronized {
    running.valuesIterator.exists(_._2.executorId == executorId)
  }

  override protected def liveSets: Iterable[RelayedSet] = sets.values.filterNot(_.halted)

  override def executorHeartbeatReceived(
      executorId: String,
      updates: Array[(Long, Seq[AccumulatorV2[_, _]])],
      blockManagerId: BlockManagerId,
      peaks: mutable.Map[(Int, Int), ExecutorMetrics]): Boolean = {
    val known = updates.flatMap { case (taskId, accumulators) =>
      synchronized(running.get(taskId)).map { case (set, _) =>
        results.reportThroughput(set, taskId, accumulators, finished = false)
        (taskId, set.stageId, set.taskSet.stageAttemptId, accumulators.map(a => a.toInfo(Some(a.value), None)))
      }
    }
    dagScheduler.executorHeartbeatReceived(executorId, known, blockManagerId, peaks)
  }

  def joined(executor: RegisterExecutor): Unit = synchronized {
    hosts(executor.executorId.toInt) = executor.hostname
    val devices = for (resource <- executor.resources.values.toVector; address <- resource.addresses)
      yield new Wire.Resource(resource.name, address, Describe.billionths(1))
    Master.tell(new Wire.ExecutorJoined(
      executor.executorId.toInt, executor.hostname, executor.cores, executor.resourceProfileId, devices))
    // The context's start polls for enough executors on this monitor.
    notifyAll()
  }

  override def executorDecommission(executorId: String, info: ExecutorDecommissionInfo): Unit = {
    super.executorDecommission(executorId, info)
    Master.tell(new Wire.ExecutorLeaving(executorId.toInt))
  }

  override def getExecutorDecommissionState(executorId: String): Option[ExecutorDecommissionState] =
    super.getExecutorDecommissionState(executorId).orElse(synchronized(reclaimed.get(executorId)))

  override def executorLost(executorId: String, reason: ExecutorLossReason): Unit = {
    synchronized {
      // Its port is forgotten, and nothing will connect to it.
      val address = reclaimed.get(executorId).map(_ => BlockManagerId(executorId, hosts(executorId.toInt), 1))
      sets.values.foreach(_.lostToReclaim = address)
    }
    super.executorLost(executorId, reason)
    if (reason == LossReasonPending) Master.tell(new Wire.ExecutorLeaving(executorId.toInt, unreachable = true))
    else {
      relay.forget(executorId)
      Master.tell(describeLoss(executorId.toInt, reason))
    }
  }

  private def describeLoss(executor: Int, reason: ExecutorLossReason): Wire.ExecutorLost = {
    val decommissioned = reason.isInstanceOf[ExecutorDecommission]
    val migrates = Seq(DECOMMISSION_ENABLED, STORAGE_DECOMMISSION_ENABLED, STORAGE_DECOMMISSION_SHUFFLE_BLOCKS_ENABLED)
      .forall(conf.get(_))
    val outputsSurvive = sc.shuffleDriverComponents.supportsReliableStorage() ||
      (if (decommissioned) migrates else sc.env.blockManager.externalShuffleServiceEnabled)
    val onPurpose = decommissioned || reason == ExecutorKilled
    val causedByApplication = reason match {
      case exited: ExecutorExited => exited.exitCausedByApp
      case lost: ExecutorProcessLost => lost.causedByApp
      case _ => !onPurpose
    }
    new Wire.ExecutorLost(executor, causedByApplication, onPurpose, !outputsSurvive, reason.toString)
  }

  def handle(notice: Message): Unit = notice match {
    case started: Wire.Started => begin(started.attempt, started.elapsedMicros)
    case ended: Wire.Ended if ended.outcome.verdict == Wire.Verdict.Unstarted =>
      withSet(ended.attempt.set)(results.releaseCommit(_, ended.attempt))
    case ended: Wire.Ended => end(ended)
    case pull: Wire.Pull => withSet(pull.set)(set => Background.run(packer)(pack(set, pull.indexes)))
    case again: Wire.Resubmitted => withSet(again.set)(results.resubmit(_, again.index))
    case aborted: Wire.Aborted => withSet(aborted.set)(set => fail(set, aborted.message, set.lastException))
    case ended: Wire.SetEnded => withSet(ended.set)(close)
    case copy: Wire.Speculated =>
      withSet(copy.set)(set => dagScheduler.speculativeTaskSubmitted(set.taskSet.tasks(copy.index), copy.index))
    case excluded: Wire.Excluded => Exclusions.announce(sc, relay, excluded, synchronized(sets.get(excluded.set)))
    case stuck: Wire.Unschedulable => withSet(stuck.set)(Exclusions.unschedulable(sc, relay, stuck, _))
    case exit: Wire.ExecutorExited => relay.exited(exit)
    case allocated: Wire.Allocated => elasticity.foreach(_.record(allocated))
    case survey: Wire.Survey => elasticity.foreach(_.surveyor.answer(survey))
    case retire: Wire.Retire =>
      val state = ExecutorDecommissionState(System.currentTimeMillis())
      if (!retire.idle) synchronized(reclaimed(retire.executor.toString) = state)
      relay.retire(retire)
    case warning: Wire.Warning => logWarning(warning.message)
    case _ =>
  }

  private def begin(attempt: Wire.Attempt, elapsedMicros: Long): Unit = synchronized {
    for (set <- sets.get(attempt.set) if !running.contains(attempt.taskId)) {
      val task = set.taskSet.tasks(attempt.index)
      val locality = attempt.locality match {
        case Wire.Locality.Node => TaskLocality.NODE_LOCAL
        case Wire.Locality.Any => TaskLocality.ANY
        case _ => TaskLocality.PROCESS_LOCAL
      }
      val info = new TaskInfo(attempt.taskId, attempt.index, attempt.number, task.partitionId,
        System.currentTimeMillis() - elapsedMicros / 1000, attempt.executor.toString,
        hosts.getOrElse(attempt.executor, ""), locality, attempt.speculative)
      info.launchSucceeded()
      running(attempt.taskId) = (set, info)
      set.addRunning(1)
      logInfo(s"Starting ${set.nameOf(info)} (${info.host}, executor ${info.executorId}, " +
        s"partition ${task.partitionId}, $locality)")
      dagScheduler.taskStarted(task, info)
    }
  }

  private def end(ended: Wire.Ended): Unit = synchronized {
    // A short task's start is not reported apart from its end.
    begin(ended.attempt, ended.elapsedMicros + ended.ageMicros)
    val attempt = running.remove(ended.attempt.taskId)
    attempt.foreach(_._1.addRunning(-1))
    attempt
  }.foreach { case (set, info) =>
    for (elastic <- elasticity; shuffle <- set.shuffle if RelayScheduler.Successes(ended.outcome.verdict))
      elastic.surveyor.wrote(info.executorId, shuffle)
    results.deliver(set, info, ended)
  }

  private def pack(set: RelayedSet, indexes: Array[Int]): Unit =
    try set.bodies(indexes).foreach(Master.tell)
    catch { case error: Throwable => unserializable(set, error) }

  private def unserializable(set: RelayedSet, error: Throwable): Unit =
    abort(set, s"Failed to serialize task, not attempting to retry it. Exception during serialization: $error")

  /** Ends a set for a reason that only this JVM can see. */
  def abort(set: RelayedSet, message: String): Unit = {
    Master.tell(new Wire.Halt(set.id))
    fail(set, message, None)
  }

  private def fail(set: RelayedSet, message: String, cause: Option[Throwable]): Unit = {
    set.halted = true
    dagScheduler.taskSetFailed(set.taskSet, message, cause)
  }

  private def close(set: RelayedSet): Unit = synchronized {
    sets -= set.id
    set.parent.removeSchedulable(set)
    logInfo(s"Removed TaskSet ${set.taskSet.id}, whose tasks have all completed, from pool ${set.parent.name}")
  }

  private def setsOf(stageId: Int): Iterable[RelayedSet] = sets.values.filter(_.stageId == stageId)

  private def withSet(id: Long)(use: RelayedSet => Unit): Unit = synchronized(sets.get(id)).foreach(use)
}

private object RelayScheduler {
  /** Shared by all of a program's contexts, so that a late notice never finds another's set. */
  private val setIds = new AtomicLong
  private val Successes = Set(Wire.Verdict.Succeeded, Wire.Verdict.Stored)
  private val StartReportNanos = 500L * 1000 * 1000
}
