package firesteel.programs

import java.nio.file.{Files, Paths}

import org.apache.spark.rdd.RDD
import org.apache.spark.{HashPartitioner, Partition, TaskContext}

/** The master takes back the newer of two executors, each of which holds map output. */
object Reclaims extends Subject {

  /** Its task is let finish. The last task then looks for its input where it no longer is. */
  def drained(): Map[String, Any] = {
    val gate = Gate()
    val input = shuffled(partitions = 4)
    val job = background(input.glom().map { pairs => gate.pass(); pairs.map(_._2).sum }.collect().sum)
    val victim = reclaim(gate.await(2))
    gate.await(3)
    gate.release(victim)
    awaitExit(victim)
    gate.open()
    Map("sum" -> result(job), "victim" -> victim)
  }

  /** It is ended under its task, before any task has asked where its input is. */
  def cutShort(): Map[String, Any] = {
    val gate = Gate()
    val input = new Gated(shuffled(partitions = 2).values, gate)
    val job = background(input.reduce(_ + _))
    val victim = reclaim(gate.await(2))
    signal("KILL", victim.pid)
    gate.await(3)
    settle()
    gate.open()
    Map("sum" -> result(job), "victim" -> victim)
  }

  /** With Spark's decommissioning on, it hands its map output over. */
  def migrated(): Map[String, Any] = {
    val input = shuffled(partitions = 2)
    val victim = awaitSlots(2).maxBy(_.executor.toInt)
    signal("USR1", masterPid)
    awaitExit(victim)
    Map("sum" -> input.values.reduce(_ + _), "victim" -> victim)
  }

  /** Twice the numbers below 100, half of them on each executor. */
  private def shuffled(partitions: Int): RDD[(Int, Int)] = {
    val gate = Gate()
    val pairs = tasks(2).flatMap { _ => gate.pass(); (0 until 100).map(number => (number, number)) }
    val input = pairs.partitionBy(new HashPartitioner(partitions))
    val job = background(input.count())
    gate.await(2)
    gate.open()
    result(job)
    input
  }

  /** Returns once the replacement has joined, which shows that the master has acted. */
  private def reclaim(running: Seq[Arrival]): Arrival = {
    signal("USR1", masterPid)
    awaitExecutors(3)
    running.maxBy(_.executor.toInt)
  }

  private def awaitExit(executor: Arrival): Unit = until("the executor to exit")(signal("0", executor.pid) != 0)

  private def masterPid: Int = new String(Files.readAllBytes(Paths.get("master.pid"))).toInt

  private final class Gated(parent: RDD[Int], gate: Gate) extends RDD[Int](parent) {
    override def getPartitions: Array[Partition] = parent.partitions

    override def compute(partition: Partition, context: TaskContext): Iterator[Int] = {
      gate.pass()
      parent.iterator(partition, context)
    }
  }
}
