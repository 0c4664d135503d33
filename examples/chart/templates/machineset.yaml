apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: {{ .Release.Name }}
spec:
  # No replicas: that field belongs to the autoscaler, and an upgrade must not reset it.
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-machineset: {{ .Release.Name }}
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-machineset: {{ .Release.Name }}
    spec:
      providerSpec:
        value:
          kind: AWSMachineProviderConfig
          instanceType: {{ .Values.instanceType | quote }}
