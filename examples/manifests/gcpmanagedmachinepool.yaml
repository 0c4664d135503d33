apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPManagedMachinePool
metadata:
  name: gke-workers
  namespace: openshift-machine-api
spec:
  nodePoolName: workers
  machineType: e2-standard-4
  diskSizeGb: 100
  kubernetesLabels:
    role: worker
  scaling:
    enableAutoscaling: true
    minCount: 1
    maxCount: 6
    locationPolicy: balanced
