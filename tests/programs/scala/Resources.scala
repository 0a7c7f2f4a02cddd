package firesteel.programs

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.resource._

/** What a task occupies, and executors that come and go with demand. */
object Resources extends Subject {
  def byDefault(): Seq[Arrival] = runningTogether(tasks(6), expected = 4)

  def byTaskProfile(): Seq[Arrival] = {
    val needs = new TaskResourceRequests().cpus(1).resource("gpu", 3)
    runningTogether(tasks(4).withResources(new ResourceProfileBuilder().require(needs).build()), 2)
  }

  def byExecutorProfile(): Seq[Arrival] = {
    val profile = new ResourceProfileBuilder()
      .require(new ExecutorResourceRequests().cores(1).memory("600m"))
      .require(new TaskResourceRequests().cpus(1))
    runningTogether(tasks(1).withResources(profile.build()), expected = 1)
  }

  /** The tasks that run at one time, each labelled "cpus gpu,gpu... heap". */
  private def runningTogether(rdd: RDD[Int], expected: Int): Seq[Arrival] = {
    val gate = Gate()
    val job = background(rdd.foreach { _ =>
      val context = TaskContext.get()
      val gpus = context.resources().get("gpu").fold("")(_.addresses.mkString(","))
      gate.pass(s"${context.cpus()} $gpus ${Runtime.getRuntime.maxMemory >> 20}")
    })
    gate.await(expected)
    settle()
    val running = gate.arrivals
    gate.open()
    result(job)
    running
  }

  /** From no executors to the maximum and back, with tasks that outlast the idle timeout. */
  def dynamic(): Seq[Arrival] = {
    awaitExecutors(0)
    val gate = Gate()
    val job = hold(gate, 6)
    gate.await(4)
    Thread.sleep(2500)
    val running = gate.arrivals
    gate.open()
    result(job)
    awaitExecutors(0)
    running
  }
}
