apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinesets.machine.openshift.io
spec:
  group: machine.openshift.io
  scope: Namespaced
  names:
    kind: MachineSet
    listKind: MachineSetList
    plural: machinesets
    singular: machineset
  conversion:
    strategy: None
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.labelSelector
    additionalPrinterColumns:
    - name: Desired
      description: How many machines there should be.
      type: integer
      jsonPath: .spec.replicas
    - name: Current
      description: How many machines there are.
      type: integer
      jsonPath: .status.replicas
    - name: Ready
      description: How many of them are ready.
      type: integer
      jsonPath: .status.readyReplicas
    - name: Available
      description: How many have been ready for long enough.
      type: string
      jsonPath: .status.availableReplicas
    - name: Age
      description: The time since it was created.
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: A group of identical machines, which is kept at a given size.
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
            description: How many machines there should be, and what they are like.
            type: object
            properties:
              deletePolicy:
                description: Which machines go first when the set shrinks. Random if unset.
                type: string
                enum: [Random, Newest, Oldest]
              minReadySeconds:
                description: How long a machine must be ready before it counts as available.
                type: integer
                format: int32
              replicas:
                description: How many machines there should be.
                type: integer
                format: int32
                default: 1
              selector:
                description: Finds the machines of this set. It has to match the template's labels.
                type: object
                x-kubernetes-map-type: atomic
                properties:
                  matchExpressions:
                    description: Tests that a machine's labels must all pass.
                    type: array
                    x-kubernetes-list-type: atomic
                    items:
                      type: object
                      required: [key, operator]
                      properties:
                        key:
                          description: The label to test.
                          type: string
                        operator:
                          description: In, NotIn, Exists or DoesNotExist.
                          type: string
                        values:
                          description: The values for In and NotIn.
                          type: array
                          x-kubernetes-list-type: atomic
                          items: {type: string}
                  matchLabels:
                    description: Labels that a machine must have.
                    type: object
                    additionalProperties: {type: string}
              template:
                description: What each new machine is made from.
                type: object
                properties:
                  metadata: &metadata
                    description: The metadata of each Machine.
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
                  spec:
                    description: The spec of each Machine.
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
                        <<: *metadata
                        description: The metadata of each machine's Node.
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
                        description: Taints to add to each machine's Node, beside those that it has.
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
            description: What the controller last saw of the machines.
            type: object
            properties:
              availableReplicas:
                description: How many machines have been ready for minReadySeconds.
                type: integer
                format: int32
              conditions:
                description: Observations about the set.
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
              fullyLabeledReplicas:
                description: How many machines have all of the template's labels.
                type: integer
                format: int32
              labelSelector:
                description: The selector as text, which the scale subresource shows.
                type: string
                minLength: 1
                maxLength: 4096
              observedGeneration:
                description: The generation that this status is about.
                type: integer
                format: int64
              readyReplicas:
                description: How many machines have a Node that is Ready.
                type: integer
                format: int32
              replicas:
                description: How many machines there are.
                type: integer
                format: int32
