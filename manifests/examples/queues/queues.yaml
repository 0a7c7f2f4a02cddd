# Two shares of a cluster. Follow them with `kubectl get sparkqueues`.
# Applications in the namespace `reporting` use the first, unless they name another.
apiVersion: firesteel.dev/v1alpha1
kind: SparkQueue
metadata:
  name: production
spec:
  namespaces: [reporting]
  weight: 3
  guaranteed:
    cpu: 16
    memory: 64Gi
---
# Any application can choose this one, with `batchSchedulerOptions: {queue: adhoc}`.
apiVersion: firesteel.dev/v1alpha1
kind: SparkQueue
metadata:
  name: adhoc
spec:
  namespaces: ["*"]
  maxApplications: 20
  max:
    cpu: 32
    memory: 128Gi
    nvidia.com/gpu: 2
