replicas: 1
metrics: false
