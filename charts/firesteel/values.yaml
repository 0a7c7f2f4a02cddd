# Names match those of Kubeflow's chart wherever both have the setting.

nameOverride: ""
fullnameOverride: ""
# Labels for every object of the release.
commonLabels: {}

# The operator's image. Application pods pull it too, for the init container that brings the agent.
image:
  registry: ""
  repository: firesteel
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  # For the operator's pod. Applications name their own, in spec.imagePullSecrets.
  pullSecrets: []

hook:
  # The operator brings the SparkApplication and SparkQueue definitions up to its release when it starts.
  # `helm upgrade` never does.
  upgradeCrd: true

controller:
  # Where Kubeflow's operator runs. Needed only if that is outside spark.jobNamespaces.
  kubeflowNamespace: ""
  # 1, or 0 to stop the operator.
  replicas: 1
  revisionHistoryLimit: 10
  # How many applications are reconciled at once. As many again may be recording their end.
  workers: 10
  # How long the first gang in line holds up others on a full cluster before it yields.
  gangHoldSeconds: 60
  logLevel: info
  # The size to which status.executorState is trimmed. Live executors are always listed.
  maxTrackedExecutorPerApp: 1000
  # The unit of the Unix time that ends a scheduled run's name: nanos, micros, millis, seconds or minutes.
  scheduledSparkApplicationTimestampPrecision: nanos
  uiService:
    enable: true
  uiIngress:
    enable: false
    # Such as "{{$appName}}.{{$appNamespace}}.example.com".
    urlFormat: ""
    ingressClassName: ""
    # These two are for applications that give none of their own.
    tls: []
    annotations: {}
  # Service types that applications may ask for, besides ClusterIP.
  allowedServiceTypes: []
  # Hosts that driverIngressOptions may claim, such as "*.{{$appNamespace}}.example.com".
  allowedIngressHosts: []
  # Lets an application hold up a node drain.
  driverPodDisruptionBudget:
    enable: false
  batchScheduler:
    # For applications that name none.
    default: ""
    # Schedulers that run the coscheduling plug-in. When empty, the one called kube-scheduler.
    kubeSchedulerNames: []
  serviceAccount:
    create: true
    name: ""
    annotations: {}
    automountServiceAccountToken: true
  rbac:
    create: true
    annotations: {}
  labels: {}
  annotations: {}
  deploymentAnnotations: {}
  sidecars: []
  volumes: []
  volumeMounts: []
  env: []
  envFrom: []
  # No limits: tasks pass through the operator, so throttling it would slow every application.
  resources:
    requests:
      cpu: 100m
      memory: 64Mi
  nodeSelector: {}
  affinity: {}
  tolerations: []
  priorityClassName: ""
  podSecurityContext: {}
  securityContext:
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities:
      drop: [ALL]
    seccompProfile:
      type: RuntimeDefault

spark:
  # The namespaces whose applications are run. Empty, or holding "", means all of them.
  jobNamespaces: []
  # A label selector for further namespaces. With it, an empty jobNamespaces adds none.
  jobNamespaceSelector: ""
  # Namespaces, or "*", in which running applications finish and none is started.
  drainNamespaces: []
  # An account for application pods, in each of jobNamespaces, or in `default` when that names none.
  serviceAccount:
    create: true
    name: spark-operator-spark
    annotations: {}
    automountServiceAccountToken: true
  # Gives that account the rights that a driver needs only when it falls back to Spark's own scheduler.
  rbac:
    create: true
    annotations: {}

prometheus:
  metrics:
    # Whether the pod carries prometheus.io/* annotations. The port also serves the probes.
    enable: true
    port: 8080
    portName: metrics
    prefix: ""
  podMonitor:
    create: false
    labels: {}
    jobLabel: ""
    podMetricsEndpoint: {}
