apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gcpmanagedmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: GCPManagedMachinePool
    listKind: GCPManagedMachinePoolList
    plural: gcpmanagedmachinepools
    singular: gcpmanagedmachinepool
    shortNames: [gcpmmp]
    categories: [cluster-api]
  conversion:
    strategy: None
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.ready
    - name: Replicas
      type: string
      jsonPath: .status.replicas
    schema:
      openAPIV3Schema:
        description: A node pool of a GKE cluster, managed through Cluster API.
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
            description: The pool's machines, and how it scales.
            type: object
            properties:
              additionalLabels:
                description: Extra Google Cloud labels for the resources of the pool.
                type: object
                additionalProperties: {type: string}
              diskSizeGB:
                description: Each node's boot disk, in GB. The same setting as diskSizeGb.
                type: integer
                format: int64
                minimum: 10
              diskSizeGb:
                description: Each node's boot disk, in GB. GKE uses 100 if unset. It can't change.
                type: integer
                format: int32
              diskType:
                description: The class of the boot disk. It can't change.
                type: string
                enum: [pd-standard, pd-ssd, pd-balanced]
              imageType:
                description: The nodes' operating system image, such as COS_CONTAINERD.
                type: string
              instanceType:
                description: The Compute Engine machine type. The same setting as machineType.
                type: string
              kubernetesLabels:
                description: Labels for each Node of the pool.
                type: object
                additionalProperties: {type: string}
              kubernetesTaints:
                description: Taints for each Node of the pool.
                type: array
                items:
                  type: object
                  required: [effect, key, value]
                  properties:
                    effect:
                      description: What happens to pods that don't tolerate the taint.
                      type: string
                      enum: [NoSchedule, NoExecute, PreferNoSchedule]
                    key:
                      description: The taint's key.
                      type: string
                    value:
                      description: The taint's value.
                      type: string
              linuxNodeConfig:
                description: Kernel settings of the nodes.
                type: object
                properties:
                  cgroupMode:
                    description: The cgroup version, 1 or 2. With 0, GKE chooses.
                    type: integer
                    format: int32
                  sysctls:
                    description: Kernel parameters to set.
                    type: array
                    items:
                      type: object
                      properties:
                        parameter:
                          description: The parameter, such as net.core.somaxconn.
                          type: string
                        value:
                          description: What to set it to.
                          type: string
              localSsdCount:
                description: How many local SSDs each node has. It can't change.
                type: integer
                format: int32
              machineType:
                description: The Compute Engine machine type. GKE uses e2-medium if unset. It can't change.
                type: string
              management:
                description: The upkeep that GKE does by itself. It can't change.
                type: object
                properties:
                  autoRepair:
                    description: Replaces nodes that stay unhealthy.
                    type: boolean
                  autoUpgrade:
                    description: Moves nodes to new Kubernetes releases.
                    type: boolean
              maxPodsPerNode:
                description: How many pods fit on a node. It can't change.
                type: integer
                format: int64
                minimum: 8
                maximum: 256
              nodeLocations:
                description: The zones to run nodes in.
                type: array
                items: {type: string}
              nodeNetwork:
                description: The pods' addresses and the nodes' firewall tags.
                type: object
                properties:
                  createPodRange:
                    description: Makes a new address range for the pods, in place of an existing one.
                    type: boolean
                  podRangeCidrBlock:
                    description: The addresses of that new range, such as 10.96.0.0/14.
                    type: string
                  podRangeName:
                    description: The name of the subnet's secondary range that pods use.
                    type: string
                  tags:
                    description: Network tags, by which firewall rules select the nodes.
                    type: array
                    items: {type: string}
              nodePoolName:
                description: >-
                  The pool's name in GKE, of at most 40 characters. Made up if unset. It can't change.
                type: string
              nodeSecurity:
                description: The nodes' identity and hardening. It can't change.
                type: object
                properties:
                  enableIntegrityMonitoring:
                    description: Checks each boot against a known good one.
                    type: boolean
                  enableSecureBoot:
                    description: Boots only signed software.
                    type: boolean
                  sandboxType:
                    description: The sandbox that pods run in, such as gvisor.
                    type: string
                  serviceAccount:
                    description: The Google Cloud account that the nodes act as.
                    type: object
                    properties:
                      email:
                        description: The account's address.
                        type: string
                      scopes:
                        description: The OAuth scopes that the nodes get.
                        type: array
                        items: {type: string}
              preemptible:
                description: Uses cheaper machines that last a day at most. It can't change.
                type: boolean
              providerIDList:
                description: The provider ID of each machine that is in the pool now.
                type: array
                items: {type: string}
              scaling:
                description: How GKE's autoscaler resizes the pool.
                type: object
                properties:
                  enableAutoscaling:
                    description: Whether it does so at all. GKE takes unset as true.
                    type: boolean
                  locationPolicy:
                    description: Whether new nodes spread evenly over the zones or go where there is room.
                    type: string
                    enum: [balanced, any]
                  maxCount:
                    description: The most nodes. At least minCount.
                    type: integer
                    format: int32
                  minCount:
                    description: The fewest nodes.
                    type: integer
                    format: int32
              spot:
                description: Uses cheaper machines that Google may take back at any time. It can't change.
                type: boolean
          status:
            description: What the provider last saw of the pool.
            type: object
            required: [ready]
            properties:
              conditions:
                description: Observations about the pool.
                type: array
                items:
                  type: object
                  required: [lastTransitionTime, status, type]
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      type: string
                      format: date-time
                    message:
                      description: Why, for people.
                      type: string
                      minLength: 1
                      maxLength: 10240
                    reason:
                      description: Why, as one word for programs.
                      type: string
                      minLength: 1
                      maxLength: 256
                    severity:
                      description: How much a False status matters, as Error, Warning or Info.
                      type: string
                      maxLength: 32
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: What was observed, such as Ready.
                      type: string
                      minLength: 1
                      maxLength: 256
              infrastructureMachineKind:
                description: The kind of the objects that stand for the pool's machines.
                type: string
              ready:
                description: Whether the pool is a working part of its cluster.
                type: boolean
                default: false
              replicas:
                description: How many nodes the pool has.
                type: integer
                format: int32
