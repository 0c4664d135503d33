# Nodes, and what bounds a namespace, with as many fields as can go together.
apiVersion: v1
kind: Node
metadata:
  name: node.a
  labels: {node-role.kubernetes.io/worker: "", kubernetes.io/role: infra}
spec:
  podCIDR: 10.1.0.0/24
  podCIDRs: [10.1.0.0/24, "2001:DB8::/64"]
  providerID: example://i-1
  externalID: i-1
  unschedulable: true
  configSource: {configMap: {namespace: a, name: b, kubeletConfigKey: c}}
  taints:
    - {key: dedicated, value: gpu, effect: NoSchedule}
    - {key: going, effect: NoExecute, timeAdded: "2024-01-01T00:00:00Z"}
status:
  capacity: {cpu: 4000500u, pods: "110", example.com/gpu: "2"}
  allocatable: {cpu: "3", pods: "110"}
  addresses: [{type: InternalIP, address: 192.0.2.1}, {type: ExternalIP, address: 198.51.100.1}]
  conditions: [{type: Ready, status: "True", reason: KubeletReady}]
  config: {error: gone}
  features: {supplementalGroupsPolicy: true}
  runtimeHandlers: [{name: runc, features: {userNamespaces: true}}]
  nodeInfo:
    kubeletVersion: v1.34.3
    osImage: Linux
    kernelVersion: "6.1"
    architecture: amd64
    containerRuntimeVersion: cri-o://1.34
    swap: {capacity: 1024}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: kata
overhead: {podFixed: {cpu: 250500u, memory: 120Mi, hugepages-2Mi: 2Mi}}
scheduling:
  nodeSelector: {beta.kubernetes.io/os: linux}
  tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: robot, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}
automountServiceAccountToken: false
secrets: [{name: token, namespace: other, kind: Secret}]
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds}
spec:
  limits:
    - type: Container
      min: {cpu: 100m, memory: "1"}
      max: {cpu: "2", example.com/gpu: "1"}
      default: {cpu: "1"}
      defaultRequest: {cpu: 500m, example.com/gpu: "1"}
      maxLimitRequestRatio: {cpu: "4"}
    - {type: Pod, max: {cpu: "4"}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
    - {type: example.com/Image, max: {storage: 1Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped}
spec:
  hard: {pods: "10", cpu: "8", limits.cpu: "4", requests.example.com/gpu: "1"}
  scopes: [NotTerminating, NotBestEffort]
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [high]}
      - {scopeName: CrossNamespacePodAffinity, operator: Exists}
status:
  hard: {pods: "10", limits.cpu: "4"}
  used: {pods: "1"}
