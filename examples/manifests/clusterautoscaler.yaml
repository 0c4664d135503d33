apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata:
  # The only name that admission accepts.
  name: default
spec:
  maxNodeProvisionTime: 15m
  resourceLimits:
    maxNodesTotal: 30
    cores: {min: 4, max: 160}
    memory: {min: 16, max: 640}
  scaleDown:
    enabled: true
    delayAfterAdd: 10m
    unneededTime: 5m
    utilizationThreshold: "0.5"
