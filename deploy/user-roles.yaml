# Extends the cluster's view, edit and admin roles to the served kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: autoscaling-apiserver:view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [autoscaling.openshift.io]
    resources:
      - clusterautoscalers
      - clusterautoscalers/status
      - machineautoscalers
      - machineautoscalers/status
    verbs: [get, list, watch]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets, machinesets/scale, machinesets/status]
    verbs: [get, list, watch]
---
# As with the built-in kinds, writing a status is left to controllers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: autoscaling-apiserver:edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [autoscaling.openshift.io]
    resources: [clusterautoscalers, machineautoscalers]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets/scale]
    verbs: [update, patch]
