apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false,ServerSideApply=true
    helm.sh/resource-policy: keep
  name: sparkqueues.firesteel.dev
spec:
  group: firesteel.dev
  names:
    kind: SparkQueue
    plural: sparkqueues
    singular: sparkqueue
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.weight
      name: Weight
      type: integer
    - jsonPath: .status.running
      name: Running
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.used.cpu
      name: CPU
      type: string
    - jsonPath: .status.used.memory
      name: Memory
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A share of the cluster, which applications choose with batchSchedulerOptions.queue.
        properties:
          spec:
            description: Who may use the queue, and for how much. An edit applies at once, and ends no driver.
            properties:
              guaranteed:
                additionalProperties:
                  maxLength: 18
                  maximum: 2147483647.0
                  minimum: 0.0
                  pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(m|k|[MGTP]|[KMGTP]i)?$
                  x-kubernetes-int-or-string: true
                description: 'What it gets back from other queues whenever it needs it, such as {cpu: 16, memory: 64Gi}.'
                maxProperties: 32
                type: object
                x-kubernetes-validations:
                - message: 'use Kubernetes'' names: cpu, memory, pods, ephemeral-storage, or one such as nvidia.com/gpu'
                  rule: self.all(name, name in ['cpu', 'memory', 'pods', 'ephemeral-storage'] || name.startsWith('hugepages-') || name.contains('/'))
                - message: memory ending in m is in thousandths of a byte; write Mi
                  rule: '!(''memory'' in self) || type(self[''memory'']) == int || !self[''memory''].endsWith(''m'')'
              max:
                additionalProperties:
                  maxLength: 18
                  maximum: 2147483647.0
                  minimum: 0.0
                  pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(m|k|[MGTP]|[KMGTP]i)?$
                  x-kubernetes-int-or-string: true
                description: The most that its pods may request together. A resource that is not named has no limit.
                maxProperties: 32
                type: object
                x-kubernetes-validations:
                - message: 'use Kubernetes'' names: cpu, memory, pods, ephemeral-storage, or one such as nvidia.com/gpu'
                  rule: self.all(name, name in ['cpu', 'memory', 'pods', 'ephemeral-storage'] || name.startsWith('hugepages-') || name.contains('/'))
                - message: memory ending in m is in thousandths of a byte; write Mi
                  rule: '!(''memory'' in self) || type(self[''memory'']) == int || !self[''memory''].endsWith(''m'')'
              maxApplications:
                description: How many of its applications may run at once. With 0, all wait.
                format: int32
                maximum: 1000000.0
                minimum: 0.0
                type: integer
              namespaces:
                description: The namespaces that may use it, or "*" for all.
                items:
                  type: string
                minItems: 1
                type: array
              weight:
                description: Its share of a full cluster, relative to other queues. The default is 1.
                format: int32
                maximum: 1000000.0
                minimum: 1.0
                type: integer
            required:
            - namespaces
            type: object
          status:
            description: What a queue holds. It lags by a few seconds.
            properties:
              running:
                description: Applications that have been admitted.
                format: int32
                type: integer
              used:
                additionalProperties:
                  description: "Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.\n\nThe serialization format is:\n\n``` <quantity>        ::= <signedNumber><suffix>\n\n\t(Note that <suffix> may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>       ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.\n\nWhen a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.\n\nBefore serializing, Quantity will be put in \"canonical form\". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:\n\n- No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.\n\nThe sign will be omitted unless the number is negative.\n\nExamples:\n\n- 1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized as \"1536Mi\"\n\nNote that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.\n\nNon-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)\n\nThis format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation."
                  x-kubernetes-int-or-string: true
                description: What its applications have been granted.
                type: object
              waiting:
                description: Applications that wait in line.
                format: int32
                type: integer
            type: object
        required:
        - spec
        title: SparkQueue
        type: object
    served: true
    storage: true
    subresources:
      status: {}
