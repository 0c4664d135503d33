apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: autoscalinggroups.aws.kubeform.com
spec:
  group: aws.kubeform.com
  scope: Namespaced
  names:
    kind: AutoscalingGroup
    listKind: AutoscalingGroupList
    plural: autoscalinggroups
    singular: autoscalinggroup
  conversion:
    strategy: None
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: An Auto Scaling group of EC2 instances, managed through Kubeform.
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
          spec: &group
            description: The group's instances and its size.
            type: object
            required: [maxSize, minSize, providerRef]
            properties:
              arn:
                description: The group's Amazon Resource Name, which AWS assigns.
                type: string
              availabilityZones:
                description: The zones to run instances in, if no subnets are given.
                type: array
                items: {type: string}
              defaultCooldown:
                description: The seconds to pause between two scaling actions.
                type: integer
              desiredCapacity:
                description: How many instances there should be now.
                type: integer
              enabledMetrics:
                description: The group's metrics to send to CloudWatch, such as GroupMinSize.
                type: array
                items: {type: string}
              forceDelete:
                description: Deletes the group without waiting for its instances to end.
                type: boolean
              healthCheckGracePeriod:
                description: The seconds that a new instance gets before its health counts.
                type: integer
              healthCheckType:
                description: Whose verdict on health counts, EC2 or ELB.
                type: string
              id:
                description: The group's ID in Terraform's state.
                type: string
              initialLifecycleHook:
                description: Hooks that are in place before the first instance starts.
                type: array
                items:
                  type: object
                  required: [lifecycleTransition, name]
                  properties:
                    defaultResult:
                      description: What to do when the hook times out, CONTINUE or ABANDON.
                      type: string
                    heartbeatTimeout:
                      description: The seconds after which the hook times out.
                      type: integer
                    lifecycleTransition:
                      description: The step to pause at, such as autoscaling:EC2_INSTANCE_LAUNCHING.
                      type: string
                    name:
                      description: The hook's name.
                      type: string
                    notificationMetadata:
                      description: Text to add to each notification.
                      type: string
                    notificationTargetArn:
                      description: The SQS queue or SNS topic to notify.
                      type: string
                    roleArn:
                      description: The IAM role with which to notify it.
                      type: string
              launchConfiguration:
                description: The name of the launch configuration that instances start from.
                type: string
              launchTemplate:
                description: The launch template that instances start from, as a list of one.
                type: array
                items:
                  type: object
                  properties:
                    ID:
                      description: The template's ID. Give this or its name.
                      type: string
                    name:
                      description: The template's name.
                      type: string
                    version:
                      description: A version number, $Latest or $Default.
                      type: string
              loadBalancers:
                description: The names of the Classic Load Balancers that instances join.
                type: array
                items: {type: string}
              maxSize:
                description: The most instances.
                type: integer
              metricsGranularity:
                description: How often metrics are sent. AWS knows only 1Minute.
                type: string
              minElbCapacity:
                description: Creation waits until the load balancers see this many healthy instances.
                type: integer
              minSize:
                description: The fewest instances.
                type: integer
              mixedInstancesPolicy:
                description: Mixes instance types and Spot with On-Demand, as a list of one.
                type: array
                items:
                  type: object
                  required: [launchTemplate]
                  properties:
                    instancesDistribution:
                      description: The split between On-Demand and Spot, as a list of one.
                      type: array
                      items:
                        type: object
                        properties:
                          onDemandAllocationStrategy:
                            description: How to choose the type of an On-Demand instance, such as prioritized.
                            type: string
                          onDemandBaseCapacity:
                            description: How many instances are always On-Demand.
                            type: integer
                          onDemandPercentageAboveBaseCapacity:
                            description: The percentage of further instances that is On-Demand.
                            type: integer
                          spotAllocationStrategy:
                            description: How to choose among Spot pools, such as lowest-price.
                            type: string
                          spotInstancePools:
                            description: Over how many of the cheapest Spot pools to spread.
                            type: integer
                          spotMaxPrice:
                            description: The most to pay for an hour of a Spot instance.
                            type: string
                    launchTemplate:
                      description: The template and its variations, as a list of one.
                      type: array
                      items:
                        type: object
                        required: [launchTemplateSpecification]
                        properties:
                          launchTemplateSpecification:
                            description: The template to start from, as a list of one.
                            type: array
                            items:
                              type: object
                              properties:
                                launchTemplateID:
                                  description: The template's ID. Give this or its name.
                                  type: string
                                launchTemplateName:
                                  description: The template's name.
                                  type: string
                                version:
                                  description: A version number, $Latest or $Default.
                                  type: string
                          override:
                            description: The instance types to use in place of the template's.
                            type: array
                            items:
                              type: object
                              properties:
                                instanceType:
                                  description: An instance type, such as m5.large.
                                  type: string
              name:
                description: The group's name in AWS. Give this or namePrefix.
                type: string
              namePrefix:
                description: A prefix from which a unique name is made up.
                type: string
              placementGroup:
                description: The placement group that instances start in.
                type: string
              protectFromScaleIn:
                description: Keeps new instances from being ended when the group shrinks.
                type: boolean
              providerRef:
                description: The Secret with the credentials for AWS.
                type: object
                properties:
                  name:
                    description: The Secret's name.
                    type: string
              serviceLinkedRoleArn:
                description: The IAM role with which the group calls other AWS services.
                type: string
              suspendedProcesses:
                description: The activities to switch off, such as AZRebalance.
                type: array
                items: {type: string}
              tag:
                description: The group's tags.
                type: array
                items:
                  type: object
                  required: [key, propagateAtLaunch, value]
                  properties:
                    key:
                      description: The tag's key.
                      type: string
                    propagateAtLaunch:
                      description: Whether new instances get the tag too.
                      type: boolean
                    value:
                      description: The tag's value.
                      type: string
              targetGroupArns:
                description: The load balancer target groups that instances join.
                type: array
                items: {type: string}
              terminationPolicies:
                description: How to choose the instance to end, in order, such as OldestInstance.
                type: array
                items: {type: string}
              vpcZoneIdentifier:
                description: The IDs of the subnets to run instances in.
                type: array
                items: {type: string}
              waitForCapacityTimeout:
                description: How long to wait for healthy instances, such as 10m. With 0 there is no wait.
                type: string
              waitForElbCapacity:
                description: Creation and updates wait until the load balancers see exactly this many.
                type: integer
          status:
            description: What Kubeform last saw of the group.
            type: object
            properties:
              observedGeneration:
                description: The generation that this status is about.
                type: integer
                format: int64
              output:
                <<: *group
                description: The group as it is in AWS.
              state:
                description: The header of Terraform's state for the group.
                type: object
                required: [lineage, serial, terraform_version, version]
                properties:
                  lineage:
                    description: The ID that all revisions of this state share.
                    type: string
                  serial:
                    description: Counts the revisions of the state.
                    type: integer
                    format: int64
                  terraform_version:
                    description: The Terraform release that wrote the state.
                    type: string
                  version:
                    description: The version of the state's format.
                    type: integer
                    format: int64
