//! Why things are as they are. Events, the status ConfigMap, `why` and reports all print these.

use std::collections::BTreeMap;
use std::fmt;

use crate::keys;
use crate::names::Name;

/// Why a Pod doesn't fit a Node. It prints as the scheduler's message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Misfit {
    /// The Node is cordoned.
    #[error("node(s) were unschedulable")]
    Cordoned,
    /// The key and value of a taint that the Pod doesn't tolerate.
    #[error("node(s) had untolerated taint {{{0}: {1}}}")]
    Taint(Name, Name),
    /// The Node's labels or name aren't what the Pod asks for.
    #[error("node(s) didn't match Pod's node affinity/selector")]
    NodeAffinity,
    /// A host port is taken.
    #[error("node(s) didn't have free ports for the requested pod ports")]
    Ports,
    /// The Node has all the Pods that it may.
    #[error("Too many pods")]
    TooManyPods,
    /// Too little is left of this resource.
    #[error("Insufficient {0}")]
    Insufficient(Name),
    /// The skew would be too large.
    #[error("node(s) didn't match pod topology spread constraints")]
    Spread,
    /// The Node lacks a spread constraint's key.
    #[error("node(s) didn't match pod topology spread constraints (missing required label)")]
    SpreadLabel,
    /// No Pod that it must be near is there.
    #[error("node(s) didn't match pod affinity rules")]
    PodAffinity,
    /// A Pod that it avoids is there.
    #[error("node(s) didn't match pod anti-affinity rules")]
    PodAntiAffinity,
    /// A Pod that avoids it is there.
    #[error("node(s) didn't satisfy existing pods anti-affinity rules")]
    ExistingAntiAffinity,
}

/// Why a pool doesn't grow for a Pod. It prints as the autoscaler's message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Obstacle {
    /// Too many of its Nodes aren't ready, or its size is unknown.
    #[error("not ready for scale-up")]
    NotReady,
    /// Its last scale-up failed.
    #[error("in backoff after failed scale-up")]
    Backoff,
    /// It is at its `maxReplicas`.
    #[error("max node group size reached")]
    MaxReplicas,
    /// One more Node would break the limits of these: `cpu`, `memory` or types of GPU.
    #[error("max cluster {} limit reached", .0.join(", "))]
    ResourceLimit(Vec<Name>),
    /// The Pod wouldn't fit a new Node.
    #[error("{0}")]
    Misfit(Misfit),
}

impl Obstacle {
    /// The field that decides it, if one does.
    pub fn setting(&self) -> Option<&'static str> {
        match self {
            Self::MaxReplicas => Some("maxReplicas"),
            Self::ResourceLimit(resources) => {
                resources.first().map(|name| limit_setting(name, true))
            }
            Self::NotReady | Self::Backoff | Self::Misfit(_) => None,
        }
    }
}

fn limit_setting(resource: &str, max: bool) -> &'static str {
    let [least, most] = match resource {
        "cpu" => ["resourceLimits.cores.min", "resourceLimits.cores.max"],
        "memory" => ["resourceLimits.memory.min", "resourceLimits.memory.max"],
        _ => ["resourceLimits.gpus[].min", "resourceLimits.gpus[].max"],
    };
    if max { most } else { least }
}

/// Why a Pod has no Node. It prints as a clause that can follow "because".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum WaitCause {
    /// There is no ClusterAutoscaler, or that part is disabled.
    #[error("no Node has room, and no autoscaler runs")]
    NoAutoscaler,
    /// The autoscaler hasn't come to it yet.
    #[error("the autoscaler has yet to act on it")]
    NextPass,
    /// The autoscaler sees a place for it.
    #[error("the autoscaler expects the scheduler to place it on an existing Node")]
    Scheduler,
    /// A Node of this pool is on its way.
    #[error("a Node of {0} is being provisioned")]
    Provisioning(Name),
    /// Its priority is too low for the autoscaler to care.
    #[error("its priority is below podPriorityThreshold, so no Node is added for it")]
    Expendable,
    /// It is a DaemonSet's.
    #[error("no Node is added for a DaemonSet's Pod")]
    DaemonSet,
    /// It isn't old enough.
    #[error("it is younger than newPodScaleUpDelay")]
    ScaleUpDelay,
    /// The cluster has all the Nodes that it may.
    #[error("the cluster is at maxNodesTotal")]
    MaxNodesTotal,
    /// Too many Nodes aren't ready.
    #[error("so many Nodes are not ready that the autoscaler has stopped")]
    ClusterUnhealthy,
    /// The pools whose Nodes it would fit, and what keeps each from growing.
    #[error("every pool that it fits is held back ({})", by_pool(.0))]
    Blocked(Vec<(Name, Obstacle)>),
    /// Each pool, once for each reason that the Pod wouldn't fit a new Node of it.
    #[error("{}", fits_no_pool(.0))]
    FitsNoPool(Vec<(Name, Obstacle)>),
}

fn fits_no_pool(pools: &[(Name, Obstacle)]) -> String {
    if pools.is_empty() {
        return "no MachineSet is autoscaled".to_owned();
    }
    format!("it fits a new Node of no pool ({})", by_pool(pools))
}

fn by_pool(pools: &[(Name, Obstacle)]) -> String {
    let each = pools.chunk_by(|a, b| a.0 == b.0).map(|same| {
        let obstacles: Vec<_> = same.iter().map(|(_, obstacle)| obstacle.to_string()).collect();
        format!("{}: {}", same[0].0, obstacles.join(", "))
    });
    each.collect::<Vec<_>>().join("; ")
}

impl WaitCause {
    /// The field or annotation that decides it, if one does.
    pub fn setting(&self) -> Option<&'static str> {
        match self {
            Self::Provisioning(_) => Some(keys::PROVISION_TIME),
            Self::Expendable => Some("podPriorityThreshold"),
            Self::ScaleUpDelay => Some("scaleUp.newPodScaleUpDelay"),
            Self::MaxNodesTotal => Some("resourceLimits.maxNodesTotal"),
            Self::Blocked(pools) => pools.iter().find_map(|(_, obstacle)| obstacle.setting()),
            _ => None,
        }
    }
}

/// Why the autoscaler won't evict a Pod. It prints as what follows the Pod's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Blocker {
    /// Its controller is gone.
    #[error("has a controller that no longer exists")]
    ControllerGone,
    /// Nothing would replace it.
    #[error("has no controller that would replace it")]
    NotReplicated,
    /// It is a young Pod of `kube-system`.
    #[error("is in kube-system, under an hour old, and has no disruption budget")]
    SystemPod,
    /// It says so.
    #[error("is annotated safe-to-evict=false")]
    NotSafeToEvict,
    /// The volume whose data would be lost.
    #[error("has local storage (the volume {0})")]
    LocalStorage(Name),
    /// The budget that allows no disruption.
    #[error("is under the disruption budget {0}, which allows no eviction")]
    Budget(Name),
}

/// Why an autoscaled pool's Node is still there. It prints as a clause that can follow "because".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum KeepCause {
    /// It is well used.
    #[error("its Pods' requests are at or above the utilization threshold")]
    Utilized,
    /// The ClusterAutoscaler says so.
    #[error("scale-down is disabled")]
    ScaleDownDisabled,
    /// The Node says so.
    #[error("it is annotated scale-down-disabled=true")]
    Annotated,
    /// Its pool can't shrink.
    #[error("its pool is at minReplicas")]
    MinReplicas,
    /// The cluster would have too little `cpu`, `memory` or GPUs of this type.
    #[error("the cluster would fall below its minimum of {0}")]
    ResourceMinimum(Name),
    /// A Pod, as `namespace/name`, that may not be evicted.
    #[error("the Pod {0} {1}")]
    Pod(Name, Blocker),
    /// A Pod, as `namespace/name`, that fits no other Node.
    #[error("the Pod {0} fits no other Node")]
    NoPlace(Name),
    /// It is unneeded, and its timer runs.
    #[error("it has not yet been unneeded for long enough")]
    UnneededTime,
    /// The cool-down after a scale-up runs.
    #[error("the cluster was scaled up a short while ago")]
    DelayAfterAdd,
    /// The cool-down after a deletion runs.
    #[error("another Node was removed a short while ago")]
    DelayAfterDelete,
    /// The cool-down after a failure runs.
    #[error("the removal of a Node failed a short while ago")]
    DelayAfterFailure,
    /// Other Nodes go first, or new Pods are being waited for.
    #[error("it waits its turn: at most ten Nodes are removed at once, and one is drained")]
    Queued,
    /// It isn't ready yet.
    #[error("it has not started yet")]
    NotStarted,
    /// Too many Nodes aren't ready.
    #[error("so many Nodes are not ready that the autoscaler has stopped")]
    ClusterUnhealthy,
    /// It is on its way out.
    #[error("it is being removed")]
    Deleting,
}

impl KeepCause {
    /// The field or annotation that decides it, if one does.
    pub fn setting(&self) -> Option<&'static str> {
        Some(match self {
            Self::Utilized => "scaleDown.utilizationThreshold",
            Self::ScaleDownDisabled => "scaleDown.enabled",
            Self::Annotated => keys::SCALE_DOWN_DISABLED,
            Self::MinReplicas => "minReplicas",
            Self::ResourceMinimum(resource) => limit_setting(resource, false),
            Self::Pod(_, Blocker::LocalStorage(_)) => "skipNodesWithLocalStorage",
            Self::Pod(_, Blocker::Budget(_)) => "the budget's minAvailable or maxUnavailable",
            Self::Pod(_, Blocker::ControllerGone) => return None,
            Self::Pod(..) => keys::SAFE_TO_EVICT,
            Self::UnneededTime => "scaleDown.unneededTime",
            Self::DelayAfterAdd => "scaleDown.delayAfterAdd",
            Self::DelayAfterDelete => "scaleDown.delayAfterDelete",
            Self::DelayAfterFailure => "scaleDown.delayAfterFailure",
            _ => return None,
        })
    }
}

/// How often each reason came up, as in `1 Insufficient cpu, 2 Too many pods`.
pub(crate) fn histogram<T: Ord + fmt::Display>(reasons: impl IntoIterator<Item = T>) -> String {
    let mut counts = BTreeMap::<T, usize>::new();
    for reason in reasons {
        *counts.entry(reason).or_default() += 1;
    }
    let mut entries: Vec<_> =
        counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    entries.sort();
    entries.join(", ")
}
