apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: defaults}
webhooks:
  - name: widgets.example.com
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    failurePolicy: Ignore
    matchPolicy: Exact
    clientConfig:
      service: {name: webhook, namespace: widgets, path: /mutate/widgets, port: 8443}
      caBundle: Y2E=
    namespaceSelector:
      matchExpressions: [{key: tier, operator: NotIn, values: [system]}]
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [example.com, ""]
        apiVersions: [v1, v2]
        resources: [widgets, widgets/*, "*/scale"]
        scope: Namespaced
    matchConditions:
      - {name: not-nodes, expression: '!("system:nodes" in request.userInfo.groups)'}
      - {name: not-exempt, expression: "!authorizer.requestResource.check('exempt').allowed()"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checks}
webhooks:
  - name: widgets.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    clientConfig: {url: "https://127.0.0.1:9443/validate"}
    rules: [{operations: ["*"], apiGroups: [example.com], apiVersions: ["*"], resources: ["*"]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replica-limit}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: example.com/v1, kind: Limit}
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}
    excludeResourceRules:
      - {operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], resourceNames: [dns]}
  matchConditions: [{name: has-limit, expression: params != null}]
  variables:
    - {name: replicas, expression: object.spec.replicas}
    - {name: team, expression: "namespaceObject.metadata.labels[?'team'].orValue('none')"}
  validations:
    - expression: variables.replicas <= params.most
      message: too many replicas
      messageExpression: "'too many replicas for ' + variables.team"
      reason: Forbidden
  auditAnnotations: [{key: team, valueExpression: variables.team}]
status:
  observedGeneration: 1
  typeChecking:
    expressionWarnings: [{fieldRef: "spec.validations[0].expression", warning: no such field}]
  conditions:
    - {type: Checked, status: "True", reason: Done, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replica-limit}
spec:
  policyName: replica-limit
  validationActions: [Deny, Audit]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchLabels: {tier: web}
      matchExpressions: [{key: zone, operator: In, values: [a, b]}]
  matchResources:
    objectSelector: {matchLabels: {limited: "true"}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: metrics, port: 8443}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: robots}
spec:
  priorityLevelConfiguration: {name: robots}
  matchingPrecedence: 900
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: robot, namespace: tools}}
        - {kind: User, user: {name: jane}}
        - {kind: Group, group: {name: robots}}
      resourceRules: [{verbs: [get, list], apiGroups: ["", apps], resources: ["*"], namespaces: [tools, web]}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz, /logs/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: robots}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    lendablePercent: 50
    borrowingLimitPercent: 20
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 10}}
status:
  conditions: [{type: Busy, status: "False"}]
