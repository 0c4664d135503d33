# What the server itself may do in the cluster.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: autoscaling-apiserver
  namespace: autoscaling-apiserver
---
# TokenReviews and SubjectAccessReviews.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: autoscaling-apiserver:auth-delegator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:auth-delegator
subjects:
  - kind: ServiceAccount
    name: autoscaling-apiserver
    namespace: autoscaling-apiserver
---
# The ConfigMap that says how to recognise the aggregator.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: autoscaling-apiserver:authentication-reader
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
  - kind: ServiceAccount
    name: autoscaling-apiserver
    namespace: autoscaling-apiserver
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: autoscaling-apiserver
rules:
  # To refuse a create in a namespace that is missing or terminating.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # To find the APIServices that point at the Service, and fill in their caBundle.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames:
      - v1.autoscaling.openshift.io
      - v1beta1.autoscaling.openshift.io
      - v1beta1.machine.openshift.io
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: autoscaling-apiserver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: autoscaling-apiserver
subjects:
  - kind: ServiceAccount
    name: autoscaling-apiserver
    namespace: autoscaling-apiserver
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: autoscaling-apiserver:certificate
  namespace: autoscaling-apiserver
rules:
  # RBAC cannot limit a create to one name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [autoscaling-apiserver-tls]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: autoscaling-apiserver:certificate
  namespace: autoscaling-apiserver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: autoscaling-apiserver:certificate
subjects:
  - kind: ServiceAccount
    name: autoscaling-apiserver
    namespace: autoscaling-apiserver
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: autoscaling-apiserver:events
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, patch]
---
# Bound only where the reconciler works. Keep it in step with --operator-namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: autoscaling-apiserver:events
  namespace: openshift-machine-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: autoscaling-apiserver:events
subjects:
  - kind: ServiceAccount
    name: autoscaling-apiserver
    namespace: autoscaling-apiserver
