apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machines.machine.openshift.io
spec:
  group: machine.openshift.io
  scope: Namespaced
  names:
    kind: Machine
    listKind: MachineList
    plural: machines
    singular: machine
  conversion:
    strategy: None
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      description: How far along it is.
      type: string
      jsonPath: .status.phase
    - name: Type
      description: Its instance type.
      type: string
      jsonPath: .metadata.labels['machine\.openshift\.io/instance-type']
    - name: Region
      description: The region that it is in.
      type: string
      jsonPath: .metadata.labels['machine\.openshift\.io/region']
    - name: Zone
      description: The zone that it is in.
      type: string
      jsonPath: .metadata.labels['machine\.openshift\.io/zone']
    - name: Age
      description: The time since it was created.
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Node
      description: The Node that it became.
      type: string
      priority: 1
      jsonPath: .status.nodeRef.name
    - name: ProviderID
      description: The cloud's ID for it.
      type: string
      priority: 1
      jsonPath: .spec.providerID
    - name: State
      description: What the cloud says of its instance.
      type: string
      priority: 1
      jsonPath: .metadata.annotations['machine\.openshift\.io/instance-state']
    schema:
      openAPIV3Schema:
        description: One host, from the request for it until its Node is gone.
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
            description: What the machine and its Node should be like.
            type: object
            properties:
              lifecycleHooks:
                description: Holds that pause the removal of a machine until their owners lift them.
                type: object
                properties:
                  preDrain: &hooks
                    description: The node is not drained while any of these is left.
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      required: [name, owner]
                      properties:
                        name:
                          description: What the hold is for, such as example.com/Backup.
                          type: string
                          minLength: 3
                          maxLength: 256
                          pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$'
                        owner:
                          description: Who will lift the hold.
                          type: string
                          minLength: 3
                          maxLength: 512
                  preTerminate:
                    <<: *hooks
                    description: The drained machine is not shut down while any of these is left.
              metadata:
                description: The metadata of its Node.
                type: object
                properties:
                  annotations:
                    description: Free-form data for tools.
                    type: object
                    additionalProperties: {type: string}
                  generateName:
                    description: A prefix from which a name is made up, if none is given.
                    type: string
                  labels:
                    description: Short keys and values that selectors match.
                    type: object
                    additionalProperties: {type: string}
                  name:
                    description: The object's name.
                    type: string
                  namespace:
                    description: The object's namespace.
                    type: string
                  ownerReferences:
                    description: The object is collected once all of these owners are gone.
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [uid]
                    items:
                      type: object
                      required: [apiVersion, kind, name, uid]
                      x-kubernetes-map-type: atomic
                      properties:
                        apiVersion:
                          description: The owner's group and version.
                          type: string
                        blockOwnerDeletion:
                          description: Makes a foreground deletion of the owner wait for this object.
                          type: boolean
                        controller:
                          description: Marks the one owner that manages this object.
                          type: boolean
                        kind:
                          description: The owner's kind.
                          type: string
                        name:
                          description: The owner's name.
                          type: string
                        uid:
                          description: The owner's uid.
                          type: string
              providerID:
                description: The cloud's ID for the machine, as its Node also has it.
                type: string
              providerSpec:
                description: The settings that only one cloud understands.
                type: object
                properties:
                  value:
                    description: The provider's own object, such as an AWSMachineProviderConfig.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
              taints:
                description: Taints to add to its Node, beside those that it has.
                type: array
                x-kubernetes-list-type: atomic
                items:
                  type: object
                  required: [effect, key]
                  properties:
                    effect:
                      description: NoSchedule, PreferNoSchedule or NoExecute.
                      type: string
                    key:
                      description: The taint's key.
                      type: string
                    timeAdded:
                      description: When the Node got the taint.
                      type: string
                      format: date-time
                    value:
                      description: The taint's value.
                      type: string
          status:
            description: What the controller last saw of the machine.
            type: object
            properties:
              addresses:
                description: Where the machine can be reached.
                type: array
                x-kubernetes-list-type: atomic
                items:
                  type: object
                  required: [address, type]
                  properties:
                    address:
                      description: An IP address or a host's name.
                      type: string
                    type:
                      description: Which sort it is, such as InternalIP or Hostname.
                      type: string
              conditions:
                description: Observations about the machine.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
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
                    reason:
                      description: Why, as one word for programs.
                      type: string
                    severity:
                      description: How much a False status matters, as Error, Warning or Info.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: What was observed.
                      type: string
              errorMessage:
                description: A failure that retrying won't mend, for people.
                type: string
              errorReason:
                description: The same failure, as one word for programs.
                type: string
              lastOperation:
                description: The latest thing that the controller did to it.
                type: object
                properties:
                  description:
                    description: What it was, for people.
                    type: string
                  lastUpdated:
                    description: When this was written.
                    type: string
                    format: date-time
                  state:
                    description: How it went, such as Processing or Failed.
                    type: string
                  type:
                    description: What it was, such as Create or Delete.
                    type: string
              lastUpdated:
                description: When this status was written.
                type: string
                format: date-time
              nodeRef:
                description: Its Node, once that has joined.
                type: object
                x-kubernetes-map-type: atomic
                properties:
                  apiVersion:
                    description: The Node's group and version.
                    type: string
                  fieldPath:
                    description: Empty, since the whole Node is meant.
                    type: string
                  kind:
                    description: Always Node.
                    type: string
                  name:
                    description: The Node's name.
                    type: string
                  namespace:
                    description: Empty, since a Node has none.
                    type: string
                  resourceVersion:
                    description: The version of the Node that was seen.
                    type: string
                  uid:
                    description: The Node's uid.
                    type: string
              phase:
                description: Provisioning, Provisioned, Running, Deleting or Failed.
                type: string
              providerStatus:
                description: What only one cloud reports.
                type: object
                x-kubernetes-preserve-unknown-fields: true
