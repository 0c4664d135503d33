apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: greeters.example.com
spec:
  group: example.com
  names: {kind: Greeter, plural: greeters}
  scope: Namespaced
  # envtest adds the conversion webhook, since the Go types can convert.
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                greeting: {type: string}
                replicas: {type: integer, minimum: 0}
            status: &status
              type: object
              properties:
                readyReplicas: {type: integer}
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                text: {type: string}
                size: {type: integer, minimum: 0}
            status: *status
