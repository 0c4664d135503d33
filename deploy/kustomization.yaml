# Registers autoscaling.openshift.io and machine.openshift.io. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# No `namespace:` here: it would also move the bindings in kube-system and openshift-machine-api.
resources:
  - namespaces.yaml
  - rbac.yaml
  - user-roles.yaml
  - workload.yaml
  - apiservices.yaml
labels:
  - pairs:
      app.kubernetes.io/name: autoscaling-apiserver
images:
  - name: autoscaling-apiserver
    newTag: 0.1.0
