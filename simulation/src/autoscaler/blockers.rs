//! What keeps the autoscaler from removing a Node: its use, and Pods that may not be evicted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::cluster::Cluster;
use crate::fit::Host;
use crate::kind::Kind;
use crate::objects::{Budget, GroupOptions, Meta, Pod, Settings, Shape};
use crate::reasons::{Blocker, KeepCause};
use crate::resources::GPU;
use crate::table::Id;

/// How long a Pod of `kube-system` without a budget keeps its Node.
const SYSTEM_POD_GRACE: Duration = Duration::from_secs(3600);

/// The shares of a Node that its Pods ask for.
pub(crate) struct Utilization {
    pub cpu: f64,
    pub memory: f64,
    pub gpu: f64,
    /// The resource that decides, and its share.
    pub resource: &'static str,
    pub share: f64,
    pub threshold: f64,
}

impl Utilization {
    pub fn of(host: &Host, settings: &Settings, options: &GroupOptions) -> Self {
        let share = |requested: i64, allocatable: i64, daemons: i64| {
            let daemons = if settings.ignore_daemon_sets { daemons as f64 } else { 0.0 };
            let room = allocatable as f64 - daemons;
            if room > 0.0 { (requested as f64 - daemons) / room } else { 0.0 }
        };
        let Host { requested, allocatable, daemons, .. } = host;
        if allocatable.gpus > 0 || host.profile.has_accelerator {
            let gpu = share(requested.gpus, allocatable.gpus, daemons.gpus);
            let threshold = options.gpu_utilization_threshold.unwrap_or(0.5);
            return Self { cpu: 0.0, memory: 0.0, gpu, resource: GPU, share: gpu, threshold };
        }
        let cpu = share(requested.cpu, allocatable.cpu, daemons.cpu);
        let memory = share(requested.memory, allocatable.memory, daemons.memory);
        let (resource, share) = if cpu > memory { ("cpu", cpu) } else { ("memory", memory) };
        let threshold = options.utilization_threshold.unwrap_or(settings.utilization_threshold);
        Self { cpu, memory, gpu: 0.0, resource, share, threshold }
    }

    pub fn is_low(&self) -> bool {
        self.share < self.threshold
    }
}

/// What is left of each budget after the Pods that are already planned to move.
#[derive(Default)]
pub(super) struct Budgets(BTreeMap<Id<Budget>, i32>);

impl Budgets {
    fn left(&self, id: Id<Budget>, budget: &Budget) -> i32 {
        self.0.get(&id).copied().unwrap_or(budget.status.disruptions_allowed)
    }

    /// Says whether that overdraws any.
    pub fn spend(&mut self, cluster: &Cluster, shape: &Shape) -> bool {
        cluster.budgets_of(shape).fold(false, |is_overdrawn, (id, budget)| {
            let left = self.left(id, budget) - 1;
            self.0.insert(id, left);
            is_overdrawn || left < 0
        })
    }
}

pub(super) type Movable<'a> = Vec<(Id<Pod>, &'a Arc<Pod>)>;

/// The Pods of a host that would need another, or the first that may not leave.
pub(super) fn pods_to_move<'a>(
    cluster: &'a Cluster,
    settings: &Settings,
    budgets: &Budgets,
    host: &Host,
) -> Result<Movable<'a>, KeepCause> {
    let pods = host
        .residents()
        .iter()
        .filter_map(|resident| Some((resident.pod?, cluster.pods.get(resident.pod?)?)));
    let mut movable = Vec::new();
    for (id, pod) in pods
        .filter(|(_, pod)| !pod.shape.mirror && pod.shape.priority() >= settings.priority_threshold)
    {
        if let Some(blocker) = blocker(cluster, settings, budgets, pod) {
            return Err(KeepCause::Pod(pod.meta.full_name().into(), blocker));
        }
        if !pod.shape.daemon {
            movable.push((id, pod));
        }
    }
    Ok(movable)
}

/// Whether a Pod's controller is one that the autoscaler trusts to replace it, and if so exists.
fn controller_exists(cluster: &Cluster, pod: &Meta) -> Option<bool> {
    let (owner, namespace) = (pod.controller()?, &pod.namespace);
    match Kind::named(&owner.kind) {
        Some(Kind::ReplicaSet) => Some(cluster.replica_sets.find(namespace, &owner.name).is_some()),
        Some(Kind::StatefulSet) => {
            Some(cluster.stateful_sets.find(namespace, &owner.name).is_some())
        }
        Some(Kind::DaemonSet) => Some(cluster.daemon_sets.find(namespace, &owner.name).is_some()),
        Some(Kind::Job) => Some(cluster.jobs.find(namespace, &owner.name).is_some()),
        _ => (&*owner.kind == "ReplicationController").then_some(true),
    }
}

fn blocker(
    cluster: &Cluster,
    settings: &Settings,
    budgets: &Budgets,
    pod: &Pod,
) -> Option<Blocker> {
    let shape = &pod.shape;
    let controller = if pod.task { Some(true) } else { controller_exists(cluster, &pod.meta) };
    if controller == Some(false) {
        Some(Blocker::ControllerGone)
    } else if shape.daemon || shape.safe_to_evict == Some(true) {
        None
    } else if controller.is_none() {
        Some(Blocker::NotReplicated)
    } else if &*shape.namespace == "kube-system" && cluster.budgets_of(shape).next().is_none() {
        (cluster.now <= pod.meta.created() + SYSTEM_POD_GRACE).then_some(Blocker::SystemPod)
    } else if shape.safe_to_evict == Some(false) {
        Some(Blocker::NotSafeToEvict)
    } else if let Some(volume) = shape.local_volume.as_ref().filter(|_| settings.skip_local_storage)
    {
        Some(Blocker::LocalStorage(volume.clone()))
    } else {
        let spent = cluster.budgets_of(shape).find(|(id, budget)| budgets.left(*id, budget) < 1);
        spent.map(|(_, budget)| Blocker::Budget(budget.meta.name.clone()))
    }
}
