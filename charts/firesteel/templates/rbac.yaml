{{- define "firesteel.rules.applications" -}}
- apiGroups: [sparkoperator.k8s.io]
  resources: [sparkapplications]
  # Schedules and Connect servers are run as applications. Deleting is also for timeToLiveSeconds.
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [sparkoperator.k8s.io]
  resources: [scheduledsparkapplications, sparkconnects]
  verbs: [get, list, watch]
- apiGroups: [sparkoperator.k8s.io]
  resources: [scheduledsparkapplications/status, sparkconnects/status]
  verbs: [patch]
- apiGroups: [sparkoperator.k8s.io]
  resources: [scheduledsparkapplications/finalizers, sparkconnects/finalizers]
  verbs: [update]
- apiGroups: [sparkoperator.k8s.io]
  # Some clusters ask for the right to an owner's finalizers from whoever names that owner.
  resources: [sparkapplications/status, sparkapplications/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [resourcequotas, limitranges]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, delete]
- apiGroups: [""]
  resources: [services, persistentvolumeclaims]
  verbs: [get, create, delete, deletecollection]
# A Connect server's Service is edited in place, to keep its address.
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch, patch]
{{- with .Values.controller }}
{{- if or .uiIngress.enable .allowedIngressHosts }}
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, create, delete]
{{- end }}
{{- if .driverPodDisruptionBudget.enable }}
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, delete]
{{- end }}
{{- end }}
- apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
  resources: [podgroups]
  verbs: [get, create, delete]
# A volume that cannot be mounted is reported only in the pod's events.
- apiGroups: [""]
  resources: [events]
  verbs: [list]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "firesteel.rules.cluster" -}}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [sparkapplications.sparkoperator.k8s.io]
  verbs: [get{{ if .Values.hook.upgradeCrd }}, patch{{ end }}]
# `helm upgrade` installs no definition. Server-side apply names what it creates, so the limit holds.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [sparkqueues.firesteel.dev]
  verbs: [get{{ if .Values.hook.upgradeCrd }}, create, patch{{ end }}]
- apiGroups: [firesteel.dev]
  resources: [sparkqueues]
  verbs: [list, watch]
- apiGroups: [firesteel.dev]
  resources: [sparkqueues/status]
  verbs: [patch]
# Admission shares out the nodes' totals, in order of priority.
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
# To ask whether a pod that looks like Kubeflow's controller has its rights.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- if include "firesteel.namespaceSelector" . }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "firesteel.rules.kubeflow" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}

{{- define "firesteel.rules.authority" -}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "firesteel.fullname" . }}-ca]
  verbs: [get]
# Kubernetes cannot limit creation to a name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}

{{- if .Values.controller.rbac.create }}
{{- include "firesteel.grant" (dict "root" $ "purpose" "cluster") }}
{{- include "firesteel.grant" (dict "root" $ "purpose" "authority" "namespace" .Release.Namespace) }}
{{- with .Values.controller.kubeflowNamespace }}
{{- include "firesteel.grant" (dict "root" $ "purpose" "kubeflow" "namespace" .) }}
{{- end }}
{{- range ternary (include "firesteel.namespaces" .) "" (empty .Values.spark.jobNamespaceSelector) | splitList "," }}
{{- include "firesteel.grant" (dict "root" $ "purpose" "applications" "namespace" .) }}
{{- end }}
{{- end }}

{{- define "firesteel.rules.spark" -}}
# What Spark's own Kubernetes backend needs, when a driver falls back to it.
- apiGroups: [""]
  resources: [pods, configmaps, persistentvolumeclaims, services]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}

{{- if .Values.spark.rbac.create }}
{{- range include "firesteel.sparkNamespaces" . | fromJsonArray }}
{{- $account := dict "name" (include "firesteel.sparkAccountName" $) "namespace" . }}
{{- include "firesteel.grant" (dict "root" $ "purpose" "spark" "namespace" . "account" $account) }}
{{- end }}
{{- end }}
