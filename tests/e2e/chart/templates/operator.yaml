apiVersion: v1
kind: ServiceAccount
metadata: {name: operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Namespace }}-operator
rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Namespace }}-operator
subjects: [{kind: ServiceAccount, name: operator}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: operator
      containers:
        - name: operator
          image: example.com/operator:1
          resources: {requests: {cpu: "0.1", memory: 64Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: operator}
spec:
  selector: {app: operator}
  ports:
    - {name: https, port: 443, targetPort: 9443}
    {{- if .Values.metrics }}
    - {name: metrics, port: 8080}
    {{- end }}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first}
spec:
  size: {{ .Values.replicas }}
