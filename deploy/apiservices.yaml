# The server fills in each caBundle.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.autoscaling.openshift.io
spec:
  group: autoscaling.openshift.io
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service:
    namespace: autoscaling-apiserver
    name: autoscaling-apiserver
    port: 443
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.autoscaling.openshift.io
spec:
  group: autoscaling.openshift.io
  version: v1beta1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service:
    namespace: autoscaling-apiserver
    name: autoscaling-apiserver
    port: 443
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.machine.openshift.io
spec:
  group: machine.openshift.io
  version: v1beta1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service:
    namespace: autoscaling-apiserver
    name: autoscaling-apiserver
    port: 443
