package org.apache.spark.scheduler.firesteel

import org.apache.spark.{SecurityManager, SparkConf, SparkContext}
import org.apache.spark.internal.config._
import org.apache.spark.resource.{ResourceProfile, ResourceUtils}
import org.apache.spark.rpc.RpcEndpointAddress
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend
import org.apache.spark.util.Utils

/** Says what a context is, and what executors it needs, in the contract's terms. */
private[firesteel] object Describe {
  private val Whole = BigDecimal(1000000000)

  private val SchedulingPrefixes = Seq("spark.blacklist.", "spark.driver.maxResultSize",
    "spark.dynamicAllocation.", "spark.excludeOnFailure.", "spark.executor.decommission.", "spark.firesteel.",
    "spark.locality.", "spark.network.timeout", "spark.scheduler.", "spark.shuffle.service.enabled",
    "spark.speculation", "spark.standalone.submit.", "spark.starvation.", "spark.task.")

  def registration(sc: SparkContext, applicationId: String): Wire.Registration = new Wire.Registration(
    name = sc.appName,
    uiAddress = sc.uiWebUrl.getOrElse(""),
    eventLogDir = sc.eventLogDir.fold("")(_.toString),
    eventLogCodec = sc.eventLogCodec.getOrElse(""),
    sparkVersion = sc.version,
    settings = sc.conf.getAll.toVector.collect {
      case (key, _) if SchedulingPrefixes.exists(key.startsWith) => key -> sc.conf.getWithSubstitution(key).get
    },
    recipe = recipe(sc, applicationId),
    elastic = Utils.isDynamicAllocationEnabled(sc.conf),
    decommissions = sc.conf.get(DECOMMISSION_ENABLED),
    maxCores = sc.conf.get(CORES_MAX).getOrElse(0))

  private def recipe(sc: SparkContext, applicationId: String): Wire.Recipe = {
    val (conf, security) = (sc.conf, sc.env.securityManager)
    val generatesSecret = security.isAuthenticationEnabled() && conf.get(AUTH_SECRET_FILE_EXECUTOR).isEmpty
    val secret = if (generatesSecret) Some(SecurityManager.SPARK_AUTH_SECRET_CONF -> security.getSecretKey()) else None
    val address = RpcEndpointAddress(conf.get(DRIVER_HOST_ADDRESS), conf.get(DRIVER_PORT),
      CoarseGrainedSchedulerBackend.ENDPOINT_NAME)
    new Wire.Recipe(
      applicationId = applicationId,
      driverUrl = address.toString,
      javaOptions = conf.get(EXECUTOR_JAVA_OPTIONS).toVector.flatMap(Utils.splitCommandString),
      classPath = conf.get(EXECUTOR_CLASS_PATH).getOrElse(""),
      environment = setInCode(conf, "spark.executorEnv.").map { case (key, value) =>
        key.stripPrefix("spark.executorEnv.") -> value
      },
      // These travel over TLS and a pipe, never on a command line, so passwords may be among them.
      settings = conf.getAll.toVector.filter { case (key, _) =>
        SparkConf.isExecutorStartupConf(key) || key.startsWith("spark.ssl.")
      } ++ secret)
  }

  def profile(conf: SparkConf, profile: ResourceProfile, count: Int): Wire.Profile = {
    val requests = profile.executorResources
    val own = requests.values.toVector.flatMap { request =>
      val resource = s"spark.executor.${ResourceUtils.RESOURCE_PREFIX}.${request.resourceName}"
      request.resourceName match {
        case ResourceProfile.CORES => Seq(EXECUTOR_CORES.key -> request.amount.toString)
        case ResourceProfile.OFFHEAP_MEM => Seq(MEMORY_OFFHEAP_SIZE.key -> s"${request.amount}m")
        case size if ResourceProfile.allSupportedExecutorResources.contains(size) =>
          Seq(s"spark.executor.$size" -> s"${request.amount}m")
        case _ => Seq(s"$resource.amount" -> request.amount.toString, s"$resource.vendor" -> request.vendor)
      }
    }
    val inCode = Vector("spark.executor.", "spark.kubernetes.executor.", "spark.memory.").flatMap(setInCode(conf, _))
    new Wire.Profile(
      id = profile.id,
      count = count,
      cores = profile.getExecutorCores.getOrElse(conf.get(EXECUTOR_CORES)),
      heapMib = requests.get(ResourceProfile.MEMORY).fold(conf.get(EXECUTOR_MEMORY))(_.amount),
      settings = if (profile.id == ResourceProfile.DEFAULT_RESOURCE_PROFILE_ID) inCode else inCode ++ own,
      resources = profile.getCustomExecutorResources().values.toVector.map { devices =>
        new Wire.Resource(devices.resourceName, amount = billionths(devices.amount))
      })
  }

  /** The driver, and any other holder of blocks that is not one of our executors, is known by its host alone. */
  def place(host: String, executorId: String): Wire.Place =
    new Wire.Place(host, if (executorId.matches("[0-9]{1,9}")) executorId.toInt else 0)

  /** An amount of cores or devices, which Spark's versions hold in different types. */
  def billionths(amount: Any): Long = (BigDecimal(amount.toString) * Whole).toLong

  /** What was submitted is in the system properties, and the launcher has already acted on it. */
  private def setInCode(conf: SparkConf, prefix: String): Vector[(String, String)] =
    conf.getAll.toVector.filter { case (key, value) => key.startsWith(prefix) && !sys.props.get(key).contains(value) }
}
