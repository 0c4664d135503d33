# Claims, volumes and the kinds of storage.k8s.io, with as many fields as can go together.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {volume.beta.kubernetes.io/storage-class: fast}}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  selector: {matchLabels: {tier: a}}
  resources: {requests: {storage: 1500m}, limits: {storage: 2Gi}}
  storageClassName: fast
  volumeAttributesClassName: gold
  volumeMode: Block
  volumeName: disk
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
status:
  phase: Bound
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  allocatedResources: {storage: 2Gi}
  allocatedResourceStatuses: {storage: NodeResizePending}
  currentVolumeAttributesClassName: gold
  modifyVolumeStatus: {status: Pending, targetVolumeAttributesClassName: silver}
  conditions: [{type: Resizing, status: "True"}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: clone}
spec:
  accessModes: [ReadWriteOncePod]
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: data}
  dataSourceRef: {kind: PersistentVolumeClaim, name: data, namespace: other}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi, annotations: {volume.beta.kubernetes.io/storage-class: fast}}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  claimRef: {namespace: a, name: data}
  mountOptions: [noatime]
  persistentVolumeReclaimPolicy: Delete
  storageClassName: fast
  volumeAttributesClassName: gold
  volumeMode: Block
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: beta.kubernetes.io/os, operator: In, values: [linux]}]
          matchFields: [{key: metadata.name, operator: In, values: [node]}]
  csi:
    driver: disks.example.com
    volumeHandle: d-1
    fsType: ext4
    volumeAttributes: {a: b}
    controllerPublishSecretRef: {name: a, namespace: b}
    controllerExpandSecretRef: {name: a, namespace: b}
    nodeStageSecretRef: {name: a, namespace: b}
    nodePublishSecretRef: {name: a, namespace: b}
    nodeExpandSecretRef: {name: a, namespace: b}
status: {phase: Failed, reason: Lost, lastPhaseTransitionTime: "2024-01-01T00:00:00Z"}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: nfs, annotations: {volume.beta.kubernetes.io/mount-options: ro}}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadOnlyMany]
  persistentVolumeReclaimPolicy: Recycle
  nfs: {server: files, path: /export}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: host}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /data, type: Directory}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/a, fsType: xfs}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: gce}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  gcePersistentDisk: {pdName: a, partition: 1, fsType: ext4}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: aws}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  awsElasticBlockStore: {volumeID: a, partition: 1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: gluster}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  glusterfs: {endpoints: a, path: b, endpointsNamespace: c}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rbd}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  rbd: {monitors: [a], image: b, secretRef: {name: a}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: ceph}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  cephfs: {monitors: [a], path: /, user: a}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: iscsi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  iscsi: {targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 1, chapAuthSession: true,
    secretRef: {name: a}, initiatorName: "iqn.2001-04.com.example:b"}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cinder}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  cinder: {volumeID: a, secretRef: {name: a, namespace: b}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: fc}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  fc: {targetWWNs: [a], lun: 1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flex}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  flexVolume: {driver: a, options: {a: b}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure-file}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  azureFile: {secretName: a, shareName: b, secretNamespace: c}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure-disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  azureDisk: {diskName: a, diskURI: "https://a"}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: scale-io}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  scaleIO: {gateway: a, system: b, volumeName: c, secretRef: {name: a}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: storageos}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageos: {volumeName: a, volumeNamespace: b, secretRef: {name: a, namespace: b}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: quobyte}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  quobyte: {registry: "a:1", volume: b}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: photon}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  photonPersistentDisk: {pdID: a}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: disks.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
mountOptions: [noatime]
allowVolumeExpansion: true
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
  - matchLabelExpressions: [{key: failure-domain.beta.kubernetes.io/zone, values: [a, b]}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: disks.example.com
parameters: {iops: "3000"}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: named}
spec: {attacher: disks.example.com, nodeName: node.a, source: {persistentVolumeName: disk}}
status:
  attached: true
  attachmentMetadata: {device: /dev/sdb}
  attachError: {message: slow, errorCode: 8, time: "2024-01-01T00:00:00Z"}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: inline}
spec:
  attacher: disks.example.com
  nodeName: node.a
  source:
    inlineVolumeSpec:
      accessModes: [ReadWriteOnce]
      persistentVolumeReclaimPolicy: Retain
      volumeMode: Filesystem
      csi: {driver: disks.example.com, volumeHandle: d-1}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.example.com}
spec:
  attachRequired: false
  podInfoOnMount: true
  storageCapacity: true
  requiresRepublish: true
  seLinuxMount: true
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent, Ephemeral]
  tokenRequests: [{audience: vault, expirationSeconds: 600}, {audience: ""}]
  nodeAllocatableUpdatePeriodSeconds: 60
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: node.a}
spec:
  drivers:
    - {name: disks.example.com, nodeID: i-1, topologyKeys: [example.com/zone], allocatable: {count: 8}}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: zone-a}
storageClassName: fast
capacity: 1Ti
maximumVolumeSize: 100Gi
nodeTopology:
  matchLabels: {beta.kubernetes.io/os: linux}
  matchExpressions: [{key: beta.kubernetes.io/arch, operator: In, values: [amd64]}]
