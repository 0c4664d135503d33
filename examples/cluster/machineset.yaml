apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: workers
  namespace: openshift-machine-api
  annotations:
    # Only the simulation reads these two.
    autoscaling-apiserver/provision-time: 90s
    autoscaling-apiserver/hourly-cost: "0.192"
spec:
  replicas: 1
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-machineset: workers
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-machineset: workers
    spec:
      metadata:
        labels:
          node-role.kubernetes.io/worker: ""
      providerSpec:
        value:
          kind: AWSMachineProviderConfig
          # 4 CPUs and 16 GiB.
          instanceType: m6i.xlarge
          placement:
            region: us-east-1
            availabilityZone: us-east-1a
