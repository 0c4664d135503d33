//! The labels, annotations, taints and names that the model reads and writes.

/// On a Pod: how long it runs before it completes.
pub const RUN_TIME: &str = "autoscaling-apiserver/run-time";
/// On a MachineSet: how long a Machine takes to become a ready Node.
pub const PROVISION_TIME: &str = "autoscaling-apiserver/provision-time";
/// On a MachineSet: `InsufficientCapacity` or `NeverJoins`.
pub const FAILURE: &str = "autoscaling-apiserver/failure";
/// On a MachineSet: what one Machine costs for an hour.
pub const HOURLY_COST: &str = "autoscaling-apiserver/hourly-cost";
/// On a MachineSet: what a Node keeps from its Pods, as `cpu=500m,memory=1124Mi`.
pub const RESERVED: &str = "autoscaling-apiserver/reserved";
/// On a MachineSet whose capacity annotations the model filled in, so that they follow its
/// `providerSpec`.
pub const SIZED_FROM: &str = "autoscaling-apiserver/sized-from";

/// The annotations that state a size. Remove them to have it read from the `providerSpec`.
pub const SIZE_ANNOTATIONS: [&str; 6] =
    [CAPACITY_CPU, CAPACITY_MEMORY, CAPACITY_GPUS, VCPU, MEMORY_MB, GPUS];

pub(crate) const VCPU: &str = "machine.openshift.io/vCPU";
pub(crate) const MEMORY_MB: &str = "machine.openshift.io/memoryMb";
pub(crate) const GPUS: &str = "machine.openshift.io/GPU";
pub(crate) const MAX_PODS: &str = "machine.openshift.io/maxPods";
pub(crate) const CAPACITY_CPU: &str = "capacity.cluster-autoscaler.kubernetes.io/cpu";
pub(crate) const CAPACITY_MEMORY: &str = "capacity.cluster-autoscaler.kubernetes.io/memory";
pub(crate) const CAPACITY_GPUS: &str = "capacity.cluster-autoscaler.kubernetes.io/gpu-count";
pub(crate) const CAPACITY_PODS: &str = "capacity.cluster-autoscaler.kubernetes.io/maxPods";
pub(crate) const CAPACITY_DISK: &str = "capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk";
pub(crate) const CAPACITY_LABELS: &str = "capacity.cluster-autoscaler.kubernetes.io/labels";
pub(crate) const CAPACITY_TAINTS: &str = "capacity.cluster-autoscaler.kubernetes.io/taints";

pub(crate) const MIN_SIZE: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size";
pub(crate) const MAX_SIZE: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size";
pub(crate) const GROUP_OPTION_PREFIX: &str = "machine.openshift.io/autoscaling-options-";
pub(crate) const PAUSED: &str = "cluster.x-k8s.io/paused";
pub(crate) const DELETE_MACHINE: [&str; 2] =
    ["machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine"];
pub(crate) const SKIP_DRAIN: &str = "machine.openshift.io/exclude-node-draining";
pub(crate) const INSTANCE_STATE: &str = "machine.openshift.io/instance-state";
pub(crate) const MACHINE: &str = "machine.openshift.io/machine";
pub(crate) const MACHINE_FINALIZER: &str = "machine.machine.openshift.io";

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub(crate) const SAFE_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
pub(crate) const SCALE_UP_DELAY: &str = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay";
pub(crate) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub(crate) const DELAY_DELETION_PREFIX: &str = "delay-deletion.cluster-autoscaler.kubernetes.io/";
pub(crate) const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
pub(crate) const ACCELERATOR: &str = "cluster-api/accelerator";

/// The ConfigMap that the Priority expander reads.
pub const PRIORITY_CONFIG_MAP: &str = "cluster-autoscaler-priority-expander";
pub(crate) const STATUS_CONFIG_MAP: &str = "cluster-autoscaler-status";

pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(crate) const OS: &str = "kubernetes.io/os";
pub(crate) const ARCH: &str = "kubernetes.io/arch";
pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";
pub(crate) const REGION: &str = "topology.kubernetes.io/region";
pub(crate) const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub(crate) const NOT_READY: &str = "node.kubernetes.io/not-ready";
pub(crate) const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
pub(crate) const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

pub(crate) const TEMPLATE_HASH: &str = "pod-template-hash";
pub(crate) const REVISION_HASH: &str = "controller-revision-hash";
pub(crate) const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";
