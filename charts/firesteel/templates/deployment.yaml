{{- if contains "kubeflow/spark-operator" .Values.image.repository }}
{{- fail "image.repository is Kubeflow's operator; set it, image.registry and image.tag to firesteel's image" }}
{{- end }}
{{- $name := include "firesteel.fullname" . }}
{{- $controller := .Values.controller }}
{{- $metrics := .Values.prometheus.metrics -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "firesteel.labels" . | nindent 4 }}
  {{- with $controller.deploymentAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  replicas: {{ $controller.replicas }}
  revisionHistoryLimit: {{ $controller.revisionHistoryLimit }}
  # The old operator ends before the new one starts. Applications run on in between.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "firesteel.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "firesteel.labels" . | fromYaml) $controller.labels | toYaml | nindent 8 }}
      {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString $metrics.port) "prometheus.io/path" "/metrics" }}
      {{- with merge (dict) $controller.annotations (ternary $scrape (dict) $metrics.enable) }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "firesteel.serviceAccountName" . }}
      enableServiceLinks: false
      containers:
        - name: operator
          image: {{ include "firesteel.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/firesteel, operator]
          args:
            {{- $ingress := $controller.uiIngress }}
            {{- $urlFormat := "" }}
            {{- if $ingress.enable }}
            {{- $urlFormat = required "controller.uiIngress.enable needs a urlFormat" $ingress.urlFormat }}
            {{- end }}
            {{- $flags := dict
              "image" (include "firesteel.image" .)
              "image-pull-policy" .Values.image.pullPolicy
              "namespaces" (include "firesteel.namespaces" .)
              "namespace-selector" (include "firesteel.namespaceSelector" .)
              "drain" (join "," .Values.spark.drainNamespaces)
              "kubeflow-namespace" $controller.kubeflowNamespace
              "upgrade-definitions" (toString .Values.hook.upgradeCrd)
              "ca-secret" (print $name "-ca")
              "listen" "[::]:7077,0.0.0.0:7077"
              "advertise" (printf "%s.%s.svc:7077" $name .Release.Namespace)
              "metrics-listen" (printf "[::]:%v,0.0.0.0:%v" $metrics.port $metrics.port)
              "metrics-prefix" $metrics.prefix
              "workers" (toString $controller.workers)
              "gang-hold" (toString $controller.gangHoldSeconds)
              "max-tracked-executors" (toString $controller.maxTrackedExecutorPerApp)
              "schedule-timestamp-precision" $controller.scheduledSparkApplicationTimestampPrecision
              "ui-service" (toString $controller.uiService.enable)
              "ui-ingress-url-format" $urlFormat
              "ingress-class-name" $ingress.ingressClassName
              "ingress-tls" (toJson $ingress.tls)
              "ingress-annotations" (toJson $ingress.annotations)
              "allowed-service-types" (join "," $controller.allowedServiceTypes)
              "allowed-ingress-hosts" (join "," $controller.allowedIngressHosts)
              "disruption-budgets" (toString $controller.driverPodDisruptionBudget.enable)
              "default-batch-scheduler" $controller.batchScheduler.default
              "kube-scheduler-names" (join "," $controller.batchScheduler.kubeSchedulerNames)
            }}
            {{- range $flag, $value := $flags }}
            {{- with $value }}
            - {{ printf "--%s=%s" $flag . | quote }}
            {{- end }}
            {{- end }}
          env:
            - name: RUST_LOG
              value: warn,firesteel={{ $controller.logLevel }}
            {{- with $controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: master
              containerPort: 7077
            - name: {{ $metrics.portName }}
              containerPort: {{ $metrics.port }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: {{ $metrics.portName }}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: {{ $metrics.portName }}
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          {{- range $field := list "envFrom" "volumeMounts" "resources" "securityContext" }}
          {{- with get $controller $field }}
          {{ $field }}:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- end }}
        {{- with $controller.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if kindIs "bool" $controller.hostUsers }}
      hostUsers: {{ $controller.hostUsers }}
      {{- end }}
      {{- $pod := pick $controller "nodeSelector" "affinity" "tolerations" "priorityClassName" "volumes" }}
      {{- $_ := set $pod "securityContext" $controller.podSecurityContext }}
      {{- $_ := set $pod "imagePullSecrets" .Values.image.pullSecrets }}
      {{- range $field, $value := $pod }}
      {{- with $value }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
