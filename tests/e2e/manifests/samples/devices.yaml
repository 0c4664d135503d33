apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  extendedResourceName: example.com/gpu
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: time}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-a-gpus}
spec:
  driver: gpu.example.com
  pool: {name: rack-1/node-a, generation: 1, resourceSliceCount: 1}
  nodeName: node-a
  devices:
    - name: gpu-0
      attributes:
        model: {string: large}
        example.com/firmware: {version: 1.2.3}
        index: {int: 0}
      capacity: {memory: {value: 80Gi}}
      taints: [{key: broken, effect: NoSchedule, timeAdded: "2020-01-01T00:00:00Z"}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: training}
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.example.com
          count: 2
          adminAccess: false
          tolerations: [{key: broken, value: "true", effect: NoExecute}]
          selectors:
            - cel:
                expression: device.capacity["gpu.example.com"].memory.compareTo(quantity("10Gi")) >= 0
      - name: link
        firstAvailable:
          - {name: fast, deviceClassName: nic.example.com, allocationMode: All}
          - {name: slow, deviceClassName: nic.example.com}
    constraints: [{requests: [gpu, link/fast], matchAttribute: example.com/numa}]
    config: [{requests: [gpu], opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
status:
  allocation:
    devices:
      results: [{request: gpu, driver: gpu.example.com, pool: node-a, device: gpu-0}]
      config: [{source: FromClass, requests: [gpu], opaque: {driver: gpu.example.com, parameters: {}}}]
    nodeSelector:
      nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node-a]}]}]
  reservedFor: [{resource: pods, name: training, uid: one}]
  devices:
    - driver: gpu.example.com
      pool: node-a
      device: gpu-0
      data: {temperature: 40}
      networkData: {interfaceName: eth1, ips: [192.0.2.7/24], hardwareAddress: "00:00:5e:00:53:01"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: one-gpu}
spec:
  metadata: {labels: {app: training}}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com}}]
