apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "example:reader"}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {example.com/aggregate: "true"}
      matchExpressions: [{key: tier, operator: In, values: [web]}]
rules:
  - {apiGroups: ["", apps], resources: [pods, deployments/scale], resourceNames: [web], verbs: [get]}
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers}
roleRef: {kind: ClusterRole, name: "example:reader"}
subjects:
  - {kind: User, name: jane}
  - {kind: Group, name: developers, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: robot, namespace: tools}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: jane}
spec:
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIZU1JR0dBZ0VBTUNReERUQUxCZ05WQkFNTUJHcGhibVV4RXpBUkJnTlZCQW9NQ21SbGRtVnNiM0JsY25NdwpXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBU1VQMms3M3U3WEdDNWR5ZXo1Z0MrUHp4eWdDMmhoClJvV3lmWE8wMkRWVHFsV1dmaWxEbDdleGZ2WmREdHREMjk2RmlmZWV2VXZoODh2azk4cS9aNnpWb0FBd0NnWUkKS29aSXpqMEVBd0lEUndBd1JBSWdJeUsvUHdCVHVvNitLa1ZLVGdHT0lIVGVidUMwdElwYUZNSUY3R1RkT2JFQwpJQU9sMXo0UE84MGVyQStTS2xmOVFFeWk4ZVM4Zm9TNi9XdlFKMGI0VHBiSgotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
  signerName: kubernetes.io/kube-apiserver-client
  expirationSeconds: 86400
  usages: [client auth, digital signature]
status:
  conditions:
    - {type: Failed, status: "True", reason: NoKey, message: The signer has no key.}
    - {type: Seen, status: Unknown}
---
apiVersion: authorization.k8s.io/v1
kind: SelfSubjectAccessReview
metadata: {}
spec:
  resourceAttributes:
    verb: list
    resource: pods
    fieldSelector: {requirements: [{key: spec.nodeName, operator: In, values: [one]}]}
    labelSelector: {requirements: [{key: app, operator: NotIn, values: [web]}]}
