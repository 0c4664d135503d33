apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: workers
  namespace: openshift-machine-api
spec:
  replicas: 2
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-machineset: workers
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-machineset: workers
    spec:
      providerSpec:
        # Free-form: the server keeps whatever the cloud provider's controller would read.
        value:
          kind: AWSMachineProviderConfig
          instanceType: m6i.xlarge
