apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata: {name: workers}
spec: {maxReplicas: 9}
