apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {level: info}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: web}
