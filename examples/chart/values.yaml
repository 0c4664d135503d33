minReplicas: 1
maxReplicas: 4
instanceType: m6i.xlarge
