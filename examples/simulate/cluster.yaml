# A web shop that also runs builds and trains models. jobs.csv and web.csv are a made-up day of its load.
apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata:
  name: default
spec:
  scaleDown:
    enabled: true
    delayAfterAdd: 5m
    unneededTime: 10m
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: workers
  namespace: openshift-machine-api
  annotations:
    autoscaling-apiserver/hourly-cost: "0.384"
spec:
  replicas: 2
  selector:
    matchLabels: {machine.openshift.io/cluster-api-machineset: workers}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-machineset: workers}
    spec:
      providerSpec:
        value: {kind: AWSMachineProviderConfig, instanceType: m6i.2xlarge}
---
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  name: workers
  namespace: openshift-machine-api
spec:
  minReplicas: 1
  maxReplicas: 12
  scaleTargetRef: {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: workers}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: gpu
  namespace: openshift-machine-api
  annotations:
    autoscaling-apiserver/hourly-cost: "1.212"
spec:
  replicas: 0
  selector:
    matchLabels: {machine.openshift.io/cluster-api-machineset: gpu}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-machineset: gpu}
    spec:
      taints:
        - {key: nvidia.com/gpu, effect: NoSchedule}
      providerSpec:
        value: {kind: AWSMachineProviderConfig, instanceType: g5.2xlarge}
---
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  name: gpu
  namespace: openshift-machine-api
spec:
  minReplicas: 0
  maxReplicas: 3
  scaleTargetRef: {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: gpu}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 4
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example.com/web:1.0
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
  namespace: shop
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {app: web}
