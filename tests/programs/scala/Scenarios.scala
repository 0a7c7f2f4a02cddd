package firesteel.programs

import java.io.FileWriter
import java.util.concurrent.Executors

import scala.collection.mutable
import scala.concurrent.duration._
import scala.concurrent.{Await, ExecutionContext, Future}
import scala.util.control.NonFatal

import com.fasterxml.jackson.databind.ObjectMapper
import com.fasterxml.jackson.module.scala.DefaultScalaModule
import org.apache.spark.rdd.RDD
import org.apache.spark.{SparkContext, TaskContext}

/** `Scenarios SLOTS Order.fifo ...` runs the named methods one after another, in one session, each
  * once SLOTS tasks can run at a time. What they return goes to scenarios.jsonl, for tests/spark to
  * judge.
  */
object Scenarios extends Subject {
  def main(arguments: Array[String]): Unit = {
    val json = new ObjectMapper().registerModule(DefaultScalaModule)
    val results = new FileWriter("scenarios.jsonl")
    for (name <- arguments.tail) {
      awaitSlots(arguments.head.toInt)
      val start = System.currentTimeMillis
      val outcome = attempt(name)
      val span = Map("name" -> name, "start" -> start, "end" -> System.currentTimeMillis)
      results.write(json.writeValueAsString(outcome ++ span) + "\n")
      results.flush()
      Gate.openAll()
      sc.cancelAllJobs()
    }
    // The last scenario's killed tasks must reach the event log too.
    awaitSlots(arguments.head.toInt)
    sc.stop()
    // After a barrier, Spark 3.5.0 leaves a timer thread that would keep the JVM alive.
    sys.exit(0)
  }

  private def attempt(name: String): Map[String, Any] = {
    val (subject, method) = name.span(_ != '.')
    val scenario = Class.forName(s"firesteel.programs.$subject").getMethod(method.tail)
    try Map("seen" -> result(background(scenario.invoke(null)), 2 * patience))
    catch { case NonFatal(error) => Map("error" -> causes(error)) }
  }
}

/** A set of scenarios on one subject, and what they are written with. They use gates, not timing,
  * to bring about a state, and only what Spark offers to any program.
  */
trait Subject extends Serializable {

  /** How long to wait for what should happen. It guards against hangs, not slowness. */
  def patience: FiniteDuration = 60.seconds

  def sc: SparkContext = SparkContext.getOrCreate()

  /** The numbers from 0, one in each of `count` partitions. */
  def tasks(count: Int): RDD[Int] = sc.parallelize(0 until count, count)

  def isFirstAttempt: Boolean = TaskContext.get().attemptNumber() == 0

  /** Runs `body` on a new thread, so that the local properties it sets go no further. */
  def background[T](body: => T): Future[T] = {
    val thread = Executors.newSingleThreadExecutor { task =>
      val daemon = new Thread(task)
      daemon.setDaemon(true)
      daemon
    }
    try Future(body)(ExecutionContext.fromExecutor(thread))
    finally thread.shutdown()
  }

  /** Starts a job whose tasks all wait at `gate`, and returns when its stage is submitted. */
  def hold(gate: Gate, count: Int, label: String = "", pool: String = null): Future[Seq[Arrival]] = {
    val earlier = sc.statusTracker.getActiveStageIds().toSet
    val job = background {
      sc.setLocalProperty("spark.scheduler.pool", pool)
      tasks(count).map(_ => gate.pass(label)).collect().toSeq
    }
    until("a new stage")(job.isCompleted || !sc.statusTracker.getActiveStageIds().forall(earlier))
    job
  }

  /** Returns one task's arrival from each of `slots` slots, once that many can run at a time. */
  def awaitSlots(slots: Int): Seq[Arrival] =
    if (slots == 0) Nil
    else {
      val gate = Gate()
      val job = hold(gate, slots)
      gate.await(slots)
      gate.open()
      result(job)
    }

  def executorCount: Int = sc.statusTracker.getExecutorInfos.length - 1

  def awaitExecutors(count: Int): Unit = until(s"$count executors")(executorCount == count)

  def result[T](job: Future[T], limit: FiniteDuration = patience): T = Await.result(job, limit)

  /** What `body` throws: the class and message of the exception and of each of its causes. */
  def failure(body: => Any): Seq[String] =
    try { body; Nil }
    catch { case NonFatal(error) => causes(error) }

  def causes(error: Throwable): Seq[String] =
    Iterator.iterate(error)(_.getCause).takeWhile(_ != null).map(_.toString).toList

  def until(what: String)(condition: => Boolean): Unit = {
    val deadline = patience.fromNow
    while (!condition) {
      if (deadline.isOverdue()) sys.error(s"gave up waiting for $what")
      Thread.sleep(20)
    }
  }

  /** Gives what must not happen the time to happen, or a submitted stage time to reach the master. */
  def settle(): Unit = Thread.sleep(700)

  def signal(name: String, pid: Int): Int =
    new ProcessBuilder("bash", "-c", s"kill -$name $pid").start().waitFor()

  /** Ends the oldest task at `gate`, `count` times, and each time waits for one to take its slot. */
  def stepThrough(gate: Gate, slots: Int, count: Int): Seq[Arrival] = {
    val successors = mutable.Buffer[Arrival]()
    for (step <- 0 until count) {
      gate.release(gate.await(slots + step)(step))
      successors += gate.await(slots + step + 1)(slots + step)
    }
    successors.toList
  }
}
