# A cluster template. Only its autoscaler block is read.
kind: ClusterTemplate
metadata:
  name: shop
spec:
  cluster:
    clusterConfigSpec:
      plan: dev
      autoscaler:
        enable: true
        minSize0: 1
        maxSize0: 5
        maxNodesTotal: 12
        scaleDownUnneededTime: 20m
