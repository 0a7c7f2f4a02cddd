package org.apache.spark.scheduler.firesteel

import java.util.concurrent.ConcurrentLinkedQueue

import scala.collection.mutable

import org.apache.spark.SparkContext
import org.apache.spark.internal.Logging
import org.apache.spark.resource.{ResourceProfile, TaskResourceProfile}
import org.apache.spark.scheduler._
import org.apache.spark.scheduler.SchedulingMode.SchedulingMode
import org.apache.spark.storage.BlockManagerId
import org.apache.spark.util.Utils

/**
 * Spark's objects for one task set, kept until the master ends it. As a `Schedulable` it is put in its pool
 * by Spark's own code, which so reads the allocation file and keeps the UI's pool table right.
 */
private[firesteel] final class RelayedSet(val id: Long, val taskSet: TaskSet, epoch: Long, val shuffle: Option[Int])
    extends Schedulable with Logging {
  import RelayedSet._

  private def tasks = taskSet.tasks

  val isBarrier: Boolean = tasks.head.isBarrier
  val isMap: Boolean = tasks.head.isInstanceOf[ShuffleMapTask]
  @volatile var halted = false
  @volatile var lastException: Option[Throwable] = None
  /** The last executor to be lost since the set was submitted, if that one was reclaimed. */
  @volatile var lostToReclaim: Option[BlockManagerId] = None
  // The scheduler's monitor guards these three.
  private val finished = mutable.BitSet.empty
  private var finishedCount = 0
  /** The attempt that produced each map output, in case it has to be taken back. */
  val outputs = new Array[TaskInfo](if (isMap) tasks.length else 0)
  private lazy val indexes = tasks.iterator.map(_.partitionId).zipWithIndex.toMap
  private var warnedOfSize = false

  def indexOf(partitionId: Int): Option[Int] = indexes.get(partitionId)

  def unfinished: Int = tasks.length - finishedCount

  /** Says how many tasks are done. */
  def markDone(index: Int, done: Boolean): Int = {
    if (finished(index) != done) finishedCount += (if (done) 1 else -1)
    finished(index) = done
    finishedCount
  }

  def nameOf(info: TaskInfo): String = s"task ${info.id} in stage ${taskSet.id} (TID ${info.taskId})"

  def describe(sc: SparkContext, pipelined: Boolean, fair: Boolean): Wire.TaskSet = {
    val profile = sc.resourceProfileManager.resourceProfileFromId(taskSet.resourceProfileId)
    val onDefaultExecutors = profile.isInstanceOf[TaskResourceProfile] && !Utils.isDynamicAllocationEnabled(sc.conf)
    val cpus = ResourceProfile.getTaskCpusOrDefaultForProfile(profile, sc.conf)
    val first = tasks.head
    // Spark's own encoding of a description carries what all tasks share. Its name is the set's.
    val shared = new TaskDescription(0L, 0, "", taskSet.id, 0, 0, first.artifacts, first.localProperties,
      cpus, Map.empty, Template.of(first, epoch))
    new Wire.TaskSet(
      id = id,
      stage = stageId,
      stageAttempt = taskSet.stageAttemptId,
      priority = priority.toLong,
      pool = if (fair) pool else null,
      size = tasks.length,
      profile = if (onDefaultExecutors) ResourceProfile.DEFAULT_RESOURCE_PROFILE_ID else profile.id,
      cpus = Describe.billionths(cpus),
      resources = (profile.taskResources - ResourceProfile.CPUS).values.toVector.filter(_.amount > 0).map { need =>
        new Wire.Resource(need.resourceName, amount = Describe.billionths(need.amount))
      },
      map = isMap,
      barrier = isBarrier,
      pipelined = pipelined,
      preferences = preferences,
      shared = Serial.toArray(TaskDescription.encode(shared)),
      firstBodies = bodies(Array.range(0, tasks.length min FirstBodies)).next().bodies)
  }

  private def pool: Wire.Pool =
    new Wire.Pool(parent.name, parent.weight, parent.minShare, parent.schedulingMode == SchedulingMode.FAIR)

  private def preferences: Wire.Preferences = {
    val places = mutable.LinkedHashMap.empty[TaskLocation, Int]
    val choices = tasks.flatMap(_.preferredLocations.map(place => places.getOrElseUpdate(place, places.size)))
    val described = places.keysIterator.map {
      case ExecutorCacheTaskLocation(host, executor) => Describe.place(host, executor)
      case place => new Wire.Place(place.host)
    }
    if (choices.isEmpty) null
    else new Wire.Preferences(described.toVector, tasks.map(_.preferredLocations.size), choices)
  }

  /** Serialises tasks a batch at a time, so that only one batch is ever in memory. */
  def bodies(wanted: Array[Int]): Iterator[Wire.Bodies] = {
    val rest = wanted.iterator
    Iterator.continually(()).takeWhile(_ => rest.hasNext).map { _ =>
      val (indexes, bodies) = (Array.newBuilder[Int], Vector.newBuilder[Array[Byte]])
      var bytes = 0L
      while (rest.hasNext && bytes < BatchBytes) {
        val index = rest.next()
        val body = checked(Template.body(tasks(index)))
        indexes += index
        bodies += body
        bytes += body.length
      }
      new Wire.Bodies(id, indexes.result(), bodies.result())
    }
  }

  private def checked(body: Array[Byte]): Array[Byte] = {
    require(body.length <= MaxBodyBytes,
      s"a task may be $MaxBodyBytes bytes, but one is ${body.length}; use a broadcast variable for large values")
    if (body.length > TaskSetManager.TASK_SIZE_TO_WARN_KIB * 1024 && !warnedOfSize) {
      warnedOfSize = true
      logWarning(s"Stage $stageId contains a task of very large size (${body.length / 1024} KiB). " +
        s"The maximum recommended task size is ${TaskSetManager.TASK_SIZE_TO_WARN_KIB} KiB.")
    }
    body
  }

  def addRunning(change: Int): Unit = {
    runningTasks += change
    parent.increaseRunningTasks(change)
  }

  var parent: Pool = _
  var runningTasks: Int = 0
  override def name: String = s"TaskSet_${taskSet.id}"
  override def priority: Int = taskSet.priority
  override def stageId: Int = taskSet.stageId
  override def weight: Int = 1
  override def minShare: Int = 0
  override def schedulingMode: SchedulingMode = SchedulingMode.NONE
  override def schedulableQueue: ConcurrentLinkedQueue[Schedulable] = null
  override def isSchedulable: Boolean = false
  override def getSortedTaskSetQueue: mutable.ArrayBuffer[TaskSetManager] = mutable.ArrayBuffer.empty
  override def getSchedulableByName(name: String): Schedulable = null
  override def addSchedulable(schedulable: Schedulable): Unit = ()
  override def removeSchedulable(schedulable: Schedulable): Unit = ()
  override def executorLost(executorId: String, host: String, reason: ExecutorLossReason): Unit = ()
  override def executorDecommission(executorId: String): Unit = ()
  override def checkSpeculatableTasks(minTimeToSpeculation: Long): Boolean = false
}

private[firesteel] object RelayedSet {
  private val FirstBodies = 64
  private val BatchBytes = 256 << 10
  /** Leaves room for the rest of a batch within the largest message. */
  private val MaxBodyBytes = 1000 << 20
}
