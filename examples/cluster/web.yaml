apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          # Never pulled: a Pod runs as soon as it has a Node.
          image: example.com/web:1.0
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
