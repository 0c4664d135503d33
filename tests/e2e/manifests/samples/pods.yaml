# Pods that between them set every field.
apiVersion: v1
kind: Pod
metadata:
  name: containers
  labels: {app: web}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "-5"}
spec:
  serviceAccount: runner
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 20
  restartPolicy: OnFailure
  volumes: [{name: data}, {name: disk, persistentVolumeClaim: {claimName: disk}}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}, {name: nic, resourceClaimName: nic}]
  initContainers:
  - {name: setup, image: "busybox:1", restartPolicy: Never, ports: [{containerPort: 80, hostPort: 8080}]}
  - name: proxy
    image: example.com/proxy
    restartPolicy: Always
    startupProbe: {grpc: {port: 9000}, failureThreshold: 9, terminationGracePeriodSeconds: 5}
    lifecycle: {stopSignal: SIGINT}
  containers:
  - name: web
    image: nginx:1.29
    imagePullPolicy: Never
    terminationMessagePolicy: FallbackToLogsOnError
    restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]
    ports:
    - {name: http, containerPort: 80, hostPort: 8080, hostIP: 127.0.0.1}
    - {name: dns, containerPort: 53, protocol: UDP}
    env:
    - {name: A, value: a}
    - {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['app']"}}}
    - {name: C, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
    - {name: D, valueFrom: {configMapKeyRef: {name: settings, key: d}}}
    - {name: E, valueFrom: {secretKeyRef: {name: keys, key: e}}}
    envFrom: [{prefix: X_, configMapRef: {name: settings}}, {secretRef: {name: keys}}]
    resources:
      limits: {cpu: "1", memory: 1Gi, hugepages-2Mi: 4Mi, example.com/gpu: "1"}
      requests: {cpu: 100u, ephemeral-storage: 1500m}
      claims: [{name: gpu, request: first}, {name: nic}]
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
    volumeMounts:
    - {name: data, mountPath: /a, subPath: a, readOnly: true, recursiveReadOnly: Enabled}
    - {name: data, mountPath: /b, subPathExpr: $(A), mountPropagation: HostToContainer}
    volumeDevices: [{name: disk, devicePath: /dev/disk}]
    livenessProbe:
      httpGet: {port: http, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: "1"}]}
      successThreshold: 1
    readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 2, periodSeconds: 3}
    lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
status:
  phase: Running
  observedGeneration: 1
  nominatedNodeName: node-1
  hostIP: 192.0.2.1
  hostIPs: [{ip: 192.0.2.1}, {ip: "2001:db8::1"}]
  podIP: 192.0.2.7
  podIPs: [{ip: 192.0.2.7}, {ip: "2001:DB8::7"}]
  conditions: [{type: Ready, status: "True", observedGeneration: 1}]
  resourceClaimStatuses: [{name: gpu, resourceClaimName: gpu-1}]
  containerStatuses:
  - {name: web, ready: true, state: {running: {}}, user: {linux: {uid: 1, gid: 1, supplementalGroups: [2]}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: placement
  labels: {app: web, tier: front}
spec:
  containers: [{name: web, image: nginx, resources: {limits: {cpu: 500m}}}]
  resources: {limits: {cpu: "2", memory: 1Gi}, requests: {memory: 512Mi}}
  nodeSelector: {beta.kubernetes.io/os: linux}
  schedulingGates: [{name: example.com/quota}]
  readinessGates: [{conditionType: example.com/ready}]
  hostname: web
  hostnameOverride: other
  subdomain: front
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [_a.example.com.], options: [{name: ndots}]}
  hostAliases: [{ip: 192.0.2.010, hostnames: [db.example.com]}]
  imagePullSecrets: [{name: registry}]
  tolerations:
  - {key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}
  - {operator: Exists, effect: NoSchedule}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]
          matchFields: [{key: metadata.name, operator: In, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 5
        preference: {matchExpressions: [{key: node-role.kubernetes.io/master, operator: NotIn, values: [a]}]}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector: {matchLabels: {role: db}}
        namespaces: [default]
        namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
        topologyKey: zone
        matchLabelKeys: [app]
        mismatchLabelKeys: [tier]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 100, podAffinityTerm: {topologyKey: host}}
  topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: zone
    whenUnsatisfiable: DoNotSchedule
    minDomains: 2
    nodeAffinityPolicy: Honor
    nodeTaintsPolicy: Ignore
    labelSelector: {matchLabels: {tier: front}}
    matchLabelKeys: [app]
---
apiVersion: v1
kind: Pod
metadata:
  name: linux
  annotations:
    container.apparmor.security.beta.kubernetes.io/a: localhost/mine
    container.apparmor.security.beta.kubernetes.io/b: runtime/default
    container.seccomp.security.alpha.kubernetes.io/a: localhost/mine.json
    seccomp.security.alpha.kubernetes.io/pod: docker/default
    scheduler.alpha.kubernetes.io/critical-pod: ""
spec:
  os: {name: linux}
  hostUsers: false
  hostPID: false
  hostIPC: false
  hostNetwork: false
  shareProcessNamespace: true
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: MountOption
    seccompProfile: {type: RuntimeDefault}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}, {name: kernel/shmmax, value: "1"}]
  containers:
  - name: a
    image: a
    securityContext:
      runAsUser: 1
      procMount: Unmasked
      privileged: false
      allowPrivilegeEscalation: false
      capabilities: {add: [NET_ADMIN], drop: [ALL]}
      seccompProfile: {type: Localhost, localhostProfile: mine.json}
      appArmorProfile: {type: Localhost, localhostProfile: mine}
  - {name: b, image: b}
---
apiVersion: v1
kind: Pod
metadata: {name: windows.example}
spec:
  os: {name: windows}
  nodeName: node-1
  hostNetwork: true
  securityContext:
    windowsOptions: {hostProcess: true, runAsUserName: NT AUTHORITY\SYSTEM, gmsaCredentialSpecName: web}
  containers:
  - name: a
    image: a
    ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81}]
    securityContext: {windowsOptions: {hostProcess: true, gmsaCredentialSpec: "{}"}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: files}
template:
  spec:
    containers: [{name: a, image: a, volumeMounts: [{name: image, mountPath: /image}]}]
    volumes:
    - {name: image, image: {reference: example.com/data}}
    - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: keys, secret: {secretName: keys, defaultMode: 256, items: [{key: a, path: a}, {key: b, path: a/b}]}}
    - {name: settings, configMap: {name: settings, items: [{key: a, path: a, mode: 420}]}}
    - name: self
      downwardAPI:
        items:
        - {path: labels, fieldRef: {fieldPath: metadata.labels}}
        - {path: cpu, resourceFieldRef: {containerName: a, resource: requests.cpu, divisor: 1m}}
    - name: all
      projected:
        sources:
        - secret: {name: keys, items: [{key: a, path: a}]}
        - configMap: {name: settings, items: [{key: b, path: a/b}]}
        - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
        - serviceAccountToken: {path: token, expirationSeconds: 600}
        - clusterTrustBundle: {name: roots, path: roots}
    - {name: driver, csi: {driver: csi.example.com, nodePublishSecretRef: {name: keys}}}
    - name: own
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {a: b}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: disks}
template:
  spec:
    containers: [{name: a, image: a}]
    volumes:
    - {name: git, gitRepo: {repository: r, directory: d}}
    - {name: gce, gcePersistentDisk: {pdName: d, partition: 1}}
    - {name: aws, awsElasticBlockStore: {volumeID: v, partition: 1}}
    - {name: nfs, nfs: {server: s, path: /p}}
    - name: iscsi
      iscsi:
        targetPortal: 192.0.2.1:3260
        iqn: iqn.2001-04.com.example:disk
        initiatorName: eui.0123456789abcdef
        lun: 1
        chapAuthSession: true
        secretRef: {name: chap}
    - {name: gluster, glusterfs: {endpoints: e, path: p}}
    - {name: flocker, flocker: {datasetName: d}}
    - {name: rbd, rbd: {monitors: [m], image: i}}
    - {name: cinder, cinder: {volumeID: v, secretRef: {name: s}}}
    - {name: ceph, cephfs: {monitors: [m]}}
    - {name: quobyte, quobyte: {registry: "r:7861", volume: v, tenant: t}}
    - {name: fc, fc: {targetWWNs: [w], lun: 2}}
    - {name: flex, flexVolume: {driver: d, options: {example.com/a: b}}}
    - {name: file, azureFile: {secretName: s, shareName: s}}
    - {name: disk, azureDisk: {diskName: d, diskURI: /subscriptions/d, kind: Managed, cachingMode: None}}
    - {name: vsphere, vsphereVolume: {volumePath: p}}
    - {name: photon, photonPersistentDisk: {pdID: p}}
    - {name: portworx, portworxVolume: {volumeID: v}}
    - {name: storageos, storageos: {volumeName: v, volumeNamespace: ns, secretRef: {name: s}}}
    - {name: scaleio, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
