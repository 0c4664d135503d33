apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: greeter
webhooks:
  - name: mutate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: greeter, name: webhooks, path: /mutate-example-com-v1-greeter}
    rules:
      - apiGroups: [example.com]
        apiVersions: [v1]
        resources: [greeters]
        operations: [CREATE, UPDATE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: greeter
webhooks:
  - name: validate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: greeter, name: webhooks, path: /validate-example-com-v1-greeter}
    rules:
      - apiGroups: [example.com]
        apiVersions: [v1]
        resources: [greeters]
        operations: [CREATE, UPDATE]
