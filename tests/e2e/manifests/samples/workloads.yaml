# The fields of the kinds that make, scale, guard and rank Pods.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  minReadySeconds: 5
  progressDeadlineSeconds: 100
  revisionHistoryLimit: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [b, a]}]}
  template: {metadata: {labels: {app: web}, annotations: {a: b}}, spec: {containers: [{name: a, image: a}]}}
status:
  {observedGeneration: 1, replicas: 3, updatedReplicas: 3, readyReplicas: 2, availableReplicas: 1,
   unavailableReplicas: 2, terminatingReplicas: 1, collisionCount: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web.example}
spec:
  replicas: 3
  minReadySeconds: 5
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Always, containers: [{name: a, image: a}]}}
status: {observedGeneration: 1, replicas: 3, fullyLabeledReplicas: 3, readyReplicas: 2, availableReplicas: 1}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec:
  replicas: 3
  minReadySeconds: 5
  selector: {app: web}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}
status: {observedGeneration: 1, replicas: 3, fullyLabeledReplicas: 3, readyReplicas: 2, availableReplicas: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  serviceName: db
  minReadySeconds: 5
  revisionHistoryLimit: 2
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 2}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      hostname: db
      volumes: [{name: logs, emptyDir: {}}]
      containers: [{name: a, image: a, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1500m}}}
status:
  {observedGeneration: 1, replicas: 3, readyReplicas: 2, currentReplicas: 1, updatedReplicas: 2,
   availableReplicas: 1, collisionCount: 1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 2
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {nodeSelector: {a: b}, containers: [{name: a, image: a}]}}
status: {desiredNumberScheduled: 3, currentNumberScheduled: 2, numberReady: 1, numberMisscheduled: 1, collisionCount: 1}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: agent-1
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: "1", controller: true}]
revision: 1
data: {spec: {paused: true}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  completionMode: Indexed
  completions: 10
  parallelism: 2
  activeDeadlineSeconds: 600
  backoffLimitPerIndex: 1
  maxFailedIndexes: 5
  ttlSecondsAfterFinished: 60
  managedBy: example.com/queue
  podReplacementPolicy: Failed
  suspend: true
  podFailurePolicy:
    rules:
    - {action: FailIndex, onExitCodes: {containerName: a, operator: In, values: [1, 42]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  successPolicy: {rules: [{succeededIndexes: "0,2-4", succeededCount: 2}]}
  template:
    metadata: {labels: {app: shards}}
    spec: {restartPolicy: Never, nodeSelector: {a: b}, containers: [{name: a, image: a}]}
status:
  {active: 2, ready: 1, succeeded: 3, failed: 1, terminating: 1, completedIndexes: "0-2", failedIndexes: "5",
   uncountedTerminatedPods: {succeeded: [a], failed: [b]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual, labels: {team: a}}
spec:
  manualSelector: true
  backoffLimit: 2
  selector: {matchLabels: {app: manual}}
  template: {metadata: {labels: {app: manual}}, spec: {restartPolicy: OnFailure, containers: [{name: a, image: a}]}}
status:
  startTime: "2020-01-01T00:00:00Z"
  completionTime: "2020-01-01T00:05:00Z"
  succeeded: 1
  conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/5 1-3 * jan,feb Mon"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {labels: {app: report}}
    spec:
      manualSelector: false
      template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
status:
  {observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 3, desiredHealthy: 2, expectedPods: 3}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
preemptionPolicy: Never
description: Ahead of the others.
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: older
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type":"Pods","pods":{"metricName":"m","targetAverageValue":"1k"}}]'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  targetCPUUtilizationPercentage: 50
status: {currentReplicas: 2, desiredReplicas: 3, currentCPUUtilizationPercentage: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: newer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  metrics:
  - type: Object
    object:
      describedObject: {apiVersion: v1, kind: Service, name: web}
      metric: {name: hits, selector: {matchLabels: {verb: GET}}}
      target: {type: Value, value: 2k}
  - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "30"}}}
  - {type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: 500m}}}
  - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}
  - type: ContainerResource
    containerResource: {name: cpu, container: a, target: {type: Utilization, averageUtilization: 60}}
  behavior:
    scaleUp: {selectPolicy: Min, tolerance: 50m, policies: [{type: Pods, value: 2, periodSeconds: 60}]}
    scaleDown: {stabilizationWindowSeconds: 120}
status: {currentReplicas: 2, desiredReplicas: 3}
