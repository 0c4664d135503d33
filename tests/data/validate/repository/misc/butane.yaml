variant: openshift
version: 4.18.0
metadata: {name: 99-worker-chrony}
