apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machineautoscalers.autoscaling.openshift.io
spec:
  group: autoscaling.openshift.io
  scope: Namespaced
  names:
    kind: MachineAutoscaler
    listKind: MachineAutoscalerList
    plural: machineautoscalers
    singular: machineautoscaler
    shortNames: [ma]
  conversion:
    strategy: None
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ref Kind
      description: The target's kind.
      type: string
      jsonPath: .spec.scaleTargetRef.kind
    - name: Ref Name
      description: The target's name.
      type: string
      jsonPath: .spec.scaleTargetRef.name
    - name: Min
      description: The fewest machines.
      type: integer
      jsonPath: .spec.minReplicas
    - name: Max
      description: The most machines.
      type: integer
      jsonPath: .spec.maxReplicas
    - name: Age
      description: The time since it was created.
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: Lets the cluster autoscaler resize one MachineSet, within bounds.
        type: object
        properties:
          apiVersion:
            description: The API group and version in which this object is written.
            type: string
          kind:
            description: What sort of object this is, in CamelCase.
            type: string
          metadata:
            type: object
          spec:
            description: What to scale, and how far.
            type: object
            required: [maxReplicas, minReplicas, scaleTargetRef]
            properties:
              maxReplicas:
                description: The most machines that the target may grow to. At least minReplicas.
                type: integer
                format: int32
                minimum: 1
              minReplicas:
                description: The fewest machines that the target may shrink to.
                type: integer
                format: int32
                minimum: 0
              scaleTargetRef: &target
                description: The object to scale, in the autoscaler's namespace.
                type: object
                required: [kind, name]
                properties:
                  apiVersion:
                    description: The target's group and version, such as machine.openshift.io/v1beta1.
                    type: string
                  kind:
                    description: The target's kind, such as MachineSet.
                    type: string
                    minLength: 1
                  name:
                    description: The target's name.
                    type: string
                    minLength: 1
          status:
            description: What the operator has done so far.
            type: object
            properties:
              lastTargetRef:
                <<: *target
                description: The target that the operator last annotated, and releases on a change.
