package firesteel.programs

import java.util.concurrent.atomic.AtomicInteger

import org.apache.spark.resource.{ExecutorResourceRequests, ResourceProfileBuilder}
import org.apache.spark.scheduler.{SparkListener, SparkListenerExecutorAdded}

/** What keeps an executor under dynamic allocation, and what else may ask for one. */
object Elastic extends Subject {

  def seenByTheProgram(): String = sc.getConf.get("spark.dynamicAllocation.enabled")

  /** How many executors outlast the idle timeout with map output alone, and then with a cached block alone. */
  def data(): Seq[Int] = {
    def survivors: Int = {
      Thread.sleep(3000)
      executorCount
    }
    awaitExecutors(0)
    val shuffled = tasks(1).groupBy(_ % 2)
    shuffled.take(1)
    val withShuffle = survivors
    val cached = tasks(1).cache()
    cached.count()
    shuffled.cleanShuffleDependencies(blocking = true)
    val withCache = survivors
    cached.unpersist(blocking = true)
    awaitExecutors(0)
    Seq(withShuffle, withCache)
  }

  /** An executor comes with no job to call for it, and goes again. */
  def requested(): Boolean = {
    awaitExecutors(0)
    val added = new AtomicInteger
    sc.addSparkListener(new SparkListener {
      override def onExecutorAdded(event: SparkListenerExecutorAdded): Unit = added.incrementAndGet()
    })
    val accepted = sc.requestExecutors(1)
    until("the requested executor")(added.get > 0)
    awaitExecutors(0)
    accepted
  }

  def beyondTheCap(): Seq[String] = {
    val profile = new ResourceProfileBuilder().require(new ExecutorResourceRequests().cores(7)).build()
    failure(tasks(1).withResources(profile).count())
  }
}
