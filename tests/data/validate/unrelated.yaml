apiVersion: apps/v1
kind: Deployment
metadata: {name: a}
---
apiVersion: v1
kind: Service
metadata: {name: a}
---
apiVersion: example.com/v1
kind: AllowList
metadata: {name: not-a-list}
items: [a, b]
---
# Chart.yaml
apiVersion: v2
name: chart
---
# values.yaml
replicas: 2
---
kind: Kustomization
resources: [a.yaml]
---
- {op: replace, path: /spec/maxReplicas, value: 9}
---
