# The autoscaler block alone. Settings that are left out get TKG's defaults.
enable: true
minSize0: 1
maxSize0: 5
maxNodesTotal: 12
scaleDownUnneededTime: 20m
