# The server has a namespace to itself, so that the right to edit autoscalers gives no way to its
# Pod or its keys.
apiVersion: v1
kind: Namespace
metadata:
  name: autoscaling-apiserver
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Where the reconciler acts on MachineAutoscalers, as on OpenShift.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-machine-api
