apiVersion: aws.kubeform.com/v1alpha1
kind: AutoscalingGroup
metadata:
  name: aws-workers
  namespace: openshift-machine-api
spec:
  providerRef:
    name: aws
  minSize: 1
  maxSize: 6
  desiredCapacity: 2
  availabilityZones: [us-east-1a, us-east-1b]
  launchTemplate:
    - {name: workers, version: "1"}
