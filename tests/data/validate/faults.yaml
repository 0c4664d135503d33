# A comment after a field gives the start of each finding that is expected on its line.
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  name: Bad_Name #! metadata.name: Invalid value: "Bad_Name"
  labels:
    good: label
    team: two words #! metadata.labels.team: Invalid value: "two words"
    version: 1 #! metadata.labels.version: must be a string: put it in quotes
  labelz: {} #! metadata.labelz: unknown field
spec: #! spec.maxReplicas: Required value #! spec.scaleTargetRef: Required value
  minReplicas: 1
  maxReplica: 3 #! spec.maxReplica: unknown field
  minReplicas: -1 #! spec.minReplicas: Invalid value: -1 #! spec.minReplicas: duplicate field
---
apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata:
  name: other #! metadata.name: Name "other" is invalid
spec:
  resourceLimits:
    gpus:
      - {type: a, min: 0, max: 1}
      - {type: b, min: 3, max: 1} #! spec.resourceLimits.gpus[1]: ResourceLimits.GPUS.b
---
apiVersion: autoscaling.openshift.io/v1 #! apiVersion: MachineAutoscaler is not served in "autoscaling.openshift.io/v1": use autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata: {name: a}
---
apiVersion: v1
kind: configmap #! kind: there is no kind "configmap" in v1: use ConfigMap
metadata: {name: a}
---
kind: MachineSet #! apiVersion: Required value
metadata: {name: a}
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: a
      finalizers: a #! metadata.finalizers: json: cannot unmarshal string
    data:
      good: YQ==
      bad: not base64 #! data.bad: illegal base64 data
    stringData:
      a/b: c #! stringData[a/b]: Invalid value
      pin: 1234 #! stringData.pin: must be a string
    extra: 1 #! extra: unknown field
  - apiVersion: machine.openshift.io/v1beta1
    kind: MachineSet
    metadata:
      name: a
      namespace: Bad #! metadata.namespace: Invalid value: "Bad"
    spec:
      replicas: two #! spec.replicas: Invalid value: "string"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPManagedMachinePool
metadata: {name: a}
spec:
  scaling:
    minCount: 3
    maxCount: 1 #! spec.scaling.maxCount: Invalid value: 1
---
a: b: c #! mapping values are not allowed
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: before-its-definition}
size: 11 #! size: Invalid value: 11
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer, maximum: 10}
---
apiVersion: example.com/v2 #! apiVersion: Widget is not served in "example.com/v2": use example.com/v1
kind: Widget
metadata: {name: after-its-definition}
