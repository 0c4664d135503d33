apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterautoscalers.autoscaling.openshift.io
spec:
  group: autoscaling.openshift.io
  scope: Cluster
  names:
    kind: ClusterAutoscaler
    listKind: ClusterAutoscalerList
    plural: clusterautoscalers
    singular: clusterautoscaler
    shortNames: [ca]
  conversion:
    strategy: None
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: The settings of the cluster autoscaler. Only the one named default counts.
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
            description: When to add and remove nodes, and the limits for the whole cluster.
            type: object
            properties:
              balanceSimilarNodeGroups:
                description: Keeps groups with the same machine type and labels at about the same size.
                type: boolean
              balancingIgnoredLabels:
                description: Labels that may differ between groups that still count as similar.
                type: array
                items: {type: string}
              enforceNodeGroupMinSize:
                description: Whether to grow a group that is below its minimum, even with no pod waiting.
                type: string
                enum: [Enabled, Disabled]
                default: Disabled
              expanders:
                description: How to choose the group to grow. Each entry breaks the ties of the one before.
                type: array
                maxItems: 3
                x-kubernetes-list-type: set
                items:
                  type: string
                  enum: [LeastWaste, Priority, Random]
              ignoreDaemonsetsUtilization:
                description: Leaves DaemonSet pods out when judging how busy a node is.
                type: boolean
              logVerbosity:
                description: How much the autoscaler logs. 1 is usual, and 4 suits debugging.
                type: integer
                format: int32
                minimum: 0
              maxNodeProvisionTime:
                description: How long a new node may take to join before it is given up, such as 15m.
                type: string
                pattern: '^([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+$'
              maxPodGracePeriod:
                description: The seconds that pods get to stop when their node is removed.
                type: integer
                format: int32
              podPriorityThreshold:
                description: Pods of a lower priority neither add a node nor keep one.
                type: integer
                format: int32
              resourceLimits:
                description: Bounds on the cluster as a whole.
                type: object
                properties:
                  cores: &range
                    description: The range for the number of CPU cores.
                    type: object
                    required: [max, min]
                    properties:
                      max:
                        description: The total above which no node is added.
                        type: integer
                        format: int32
                      min:
                        description: The total below which no node is removed.
                        type: integer
                        format: int32
                        minimum: 0
                  gpus:
                    description: The range for the number of GPUs, an entry for each type.
                    type: array
                    items:
                      type: object
                      required: [max, min, type]
                      properties:
                        max:
                          description: The total above which no node is added.
                          type: integer
                          format: int32
                          minimum: 1
                        min:
                          description: The total below which no node is removed.
                          type: integer
                          format: int32
                          minimum: 0
                        type:
                          description: The value of the label cluster-api/accelerator on nodes with this GPU.
                          type: string
                          minLength: 1
                  maxNodesTotal:
                    description: The most nodes, including those that no autoscaler manages.
                    type: integer
                    format: int32
                    minimum: 0
                  memory:
                    <<: *range
                    description: The range for memory, in GiB.
              scaleDown:
                description: When to remove nodes.
                type: object
                required: [enabled]
                properties:
                  cordonNodeBeforeTerminating:
                    description: Whether to mark a node unschedulable before removing it.
                    type: string
                    enum: [Enabled, Disabled]
                  delayAfterAdd:
                    description: The pause after a node was added, such as 10m.
                    type: string
                    pattern: &duration '([0-9]*(\.[0-9]*)?[a-z]+)+'
                  delayAfterDelete:
                    description: The pause after a node was removed, such as 10s.
                    type: string
                    pattern: *duration
                  delayAfterFailure:
                    description: The pause after a removal failed, such as 3m.
                    type: string
                    pattern: *duration
                  enabled:
                    description: Whether nodes are removed at all.
                    type: boolean
                  unneededTime:
                    description: How long a node must stay idle before it is removed, such as 10m.
                    type: string
                    pattern: *duration
                  utilizationThreshold:
                    description: A node is idle when pods request less than this share of it, such as "0.5".
                    type: string
                    pattern: '(0.[0-9]+)'
              scaleUp:
                description: When to add nodes.
                type: object
                properties:
                  newPodScaleUpDelay:
                    description: How old a waiting pod must be before a node is added for it, such as 30s.
                    type: string
                    pattern: *duration
              skipNodesWithLocalStorage:
                description: Keeps every node that has a pod with an emptyDir or hostPath volume.
                type: boolean
              startupTaints:
                description: The keys of taints that mean that a node is not yet ready.
                type: array
                x-kubernetes-list-type: set
                items: {type: string}
          status:
            description: Empty, since the operator reports nothing here.
            type: object
