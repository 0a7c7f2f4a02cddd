package org.apache.spark.scheduler.firesteel

import java.util.UUID
import java.util.concurrent.ConcurrentHashMap

import scala.concurrent.Future

import org.apache.spark.deploy.security.HadoopDelegationTokenManager
import org.apache.spark.internal.config._
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.rpc.{RpcAddress, RpcCallContext}
import org.apache.spark.scheduler.{ExecutorDecommissionInfo, ExecutorExited}
import org.apache.spark.scheduler.cluster.{CoarseGrainedSchedulerBackend, SchedulerBackendUtils}
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages._

/** Executors register here over Spark's own RPC, as ever. Requests for more or fewer go to the master. */
private[spark] final class RelayBackend(scheduler: RelayScheduler)
    extends CoarseGrainedSchedulerBackend(scheduler, scheduler.sc.env.rpcEnv) {

  private val id = conf.getOption("spark.app.id").getOrElse("spark-" + UUID.randomUUID().toString.replace("-", ""))
  private val initialExecutors = SchedulerBackendUtils.getInitialTargetExecutorNumber(conf)
  private val registered = new ConcurrentHashMap[String, RegisterExecutor]
  private val barriers = new BarrierWatch(scheduler.sc)

  override def applicationId(): String = id

  // The default on Kubernetes.
  override val minRegisteredRatio: Double = conf.get(SCHEDULER_MIN_REGISTERED_RESOURCES_RATIO).getOrElse(0.8)

  override def sufficientResourcesRegistered(): Boolean = {
    val allowed = conf.get(CORES_MAX).fold(Int.MaxValue)(_ / conf.get(EXECUTOR_CORES))
    totalRegisteredExecutors.get() >= (initialExecutors min allowed) * minRegisteredRatio
  }

  override def start(): Unit = {
    super.start()
    Master.attach(scheduler.handle)
    Master.tell(Describe.registration(scheduler.sc, id))
    val default = ResourceProfile.DEFAULT_RESOURCE_PROFILE_ID
    scheduler.elasticity.foreach(_.introduce(default))
    requestTotalExecutors(Map(default -> initialExecutors), Map(default -> 0), Map(default -> Map.empty))
  }

  override def stop(): Unit = {
    // First, so that the executors' exits are expected.
    Master.detach()
    Master.tell(new Wire.ContextStopped)
    barriers.stop()
    super.stop()
  }

  override def doRequestTotalExecutors(totals: Map[ResourceProfile, Int]): Future[Boolean] = {
    if (scheduler.elasticity.forall(_.isProgramAsking)) {
      val profiles = totals.toVector.map { case (profile, count) => Describe.profile(conf, profile, count) }
      Master.tell(new Wire.ExecutorsWanted(profiles.sortBy(_.id)))
    }
    Future.successful(true)
  }

  override def maxNumConcurrentTasks(profile: ResourceProfile): Int = {
    barriers.start()
    super.maxNumConcurrentTasks(profile)
  }

  def retire(notice: Wire.Retire): Unit = {
    val (executor, decommissions) = (notice.executor.toString, conf.get(DECOMMISSION_ENABLED))
    val monitor = scheduler.sc.executorAllocationManager.map(_.executorMonitor)
    if (notice.idle && !decommissions) {
      monitor.foreach(_.executorsKilled(Seq(executor)))
      killExecutors(Seq(executor), adjustTargetNumExecutors = false, countFailures = false, force = true)
    } else {
      monitor.foreach(_.executorsDecommissioned(Seq(executor)))
      val why = ExecutorDecommissionInfo(if (notice.idle) "spark scale down" else "the master has reclaimed it")
      // An executor that cannot decommission is not asked to. The master ends it.
      decommissionExecutor(executor, why, adjustTargetNumExecutors = false, triggeredByExecutor = !decommissions)
    }
  }

  /** They are removed when their exit is reported, unless the caller has a better reason to give first. */
  override def doKillExecutors(ids: Seq[String]): Future[Boolean] = {
    ids.foreach { id =>
      Option(registered.get(id)).foreach(_.executorRef.send(StopExecutor))
      Master.tell(new Wire.ExecutorLeaving(id.toInt, released = true))
    }
    Future.successful(true)
  }

  override protected def createTokenManager(): Option[HadoopDelegationTokenManager] =
    Some(new HadoopDelegationTokenManager(conf, scheduler.sc.hadoopConfiguration, driverEndpoint))

  /** Spark's RPC and the master may both see one loss, and listeners must hear of it once. */
  def exited(exit: Wire.ExecutorExited): Unit = if (registered.remove(exit.executor.toString) != null) {
    removeExecutor(exit.executor.toString, ExecutorExited(exit.exitCode, exit.causedByApplication, exit.message))
  }

  def forget(id: String): Unit = registered.remove(id)

  override protected def createDriverEndpoint(): DriverEndpoint = new DriverEndpoint {
    override def receiveAndReply(context: RpcCallContext): PartialFunction[Any, Unit] = {
      val stock = super.receiveAndReply(context)
      val note: PartialFunction[Any, Unit] = { case executor: RegisterExecutor =>
        registered.putIfAbsent(executor.executorId, executor)
        stock(executor)
      }
      note.orElse(stock)
    }

    override def receive: PartialFunction[Any, Unit] = {
      val stock = super.receive
      val note: PartialFunction[Any, Unit] = { case launched: LaunchedExecutor =>
        stock(launched)
        if (isExecutorActive(launched.executorId)) Option(registered.get(launched.executorId)).foreach(scheduler.joined)
      }
      note.orElse(stock)
    }

    // Whether its tasks are to blame depends on why it went, which only the launcher can tell.
    override def onDisconnected(address: RpcAddress): Unit = addressToExecutorId.get(address).foreach(disableExecutor)
  }
}
