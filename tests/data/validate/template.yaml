# As in faults.yaml, a comment gives the start of each finding that is expected on its line.
apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: pools}
parameters:
  - {name: POOL, value: workers}
  - {name: NONE, value: "0"}
  - {name: MOST, required: true}
  - {name: TOKEN, generate: expression, from: "[a-z]{8}"}
objects:
  - apiVersion: autoscaling.openshift.io/v1beta1
    kind: MachineAutoscaler
    metadata:
      name: ${POOL}
    spec:
      minReplicas: ${NONE} #! spec.minReplicas: Invalid value: "string"
      maxReplicas: ${{NONE}} #! spec.maxReplicas: Invalid value: 0
      scaleTargetRef: {kind: MachineSet, name: "${POOL}"}
  - apiVersion: autoscaling.openshift.io/v1beta1
    kind: MachineAutoscaler
    metadata:
      name: ${POOL}-${TYPO} #! metadata.name: Invalid value: "workers-${TYPO}"
    spec:
      minReplicas: ${{NONE}}
      maxReplicas: ${{MOST}}
      scaleTargetRef: {kind: MachineSet, name: "${POOL}"}
  - apiVersion: v1
    kind: Secret
    metadata: {name: "${TOKEN}"}
    data:
      token: ${TOKEN}
    type: a
    type: b #! type: duplicate field
