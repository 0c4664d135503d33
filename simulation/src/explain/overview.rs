//! The cluster at a glance, for reports.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::autoscaler::group_limits;
use crate::cluster::pod_info;
use crate::history::PodInfo;
use crate::keys;
use crate::kind::Kind;
use crate::names::Name;
use crate::objects::{Expander, Template};
use crate::reasons::WaitCause;
use crate::resources::Resources;
use crate::simulation::Simulation;

/// A MachineSet.
#[derive(Clone, Debug)]
pub struct Pool {
    /// Its namespace.
    pub namespace: Name,
    /// Its name.
    pub name: Name,
    /// Its `spec.replicas`.
    pub replicas: i32,
    /// Its minimum and maximum, if it is a node group.
    pub limits: Option<(i32, i32)>,
    /// What one Node has, or a sentence that says how to make that known.
    pub capacity: Result<Resources, String>,
    /// The instance type of its `providerSpec`.
    pub instance_type: Option<Name>,
    /// Its annotation [`keys::HOURLY_COST`].
    pub hourly_cost: Option<f64>,
    /// The keys of its Nodes' taints.
    pub taints: Vec<Name>,
    /// The labels that its template and its annotations give its Nodes.
    pub labels: BTreeMap<Name, Name>,
    /// Its priority, if the Priority expander's ConfigMap gives it one.
    pub priority: Option<i64>,
}

/// A Node and what is on it.
#[derive(Clone, Debug)]
pub struct NodeUse {
    /// Its name.
    pub name: Name,
    /// Its MachineSet's name, if it has one.
    pub pool: Option<Name>,
    /// What Pods may have of it.
    pub allocatable: Resources,
    /// What its Pods ask for.
    pub requested: Resources,
}

/// A Pod without a Node.
#[derive(Clone, Debug)]
pub struct Waiting {
    /// Which.
    pub pod: PodInfo,
    /// Why.
    pub cause: Arc<WaitCause>,
}

/// Something that isn't modelled, can't be read, or is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// The kind of the object that it is about.
    pub kind: Kind,
    /// That object's namespace.
    pub namespace: Name,
    /// That object's name.
    pub name: Name,
    /// A sentence, without a capital or a full stop.
    pub message: String,
}

impl Simulation {
    /// The MachineSets, by name.
    pub fn pools(&self) -> Vec<Pool> {
        let pools = self.cluster.machine_sets.iter().map(|(_, set)| {
            let hardware = &set.spec.hardware;
            Pool {
                namespace: set.meta.namespace.clone(),
                name: set.meta.name.clone(),
                replicas: set.replicas,
                limits: group_limits(&self.cluster, set).ok(),
                capacity: hardware.capacity().ok_or_else(|| hardware.unknown_size()),
                instance_type: hardware.instance.type_name.clone(),
                hourly_cost: hardware.hourly_cost,
                labels: set
                    .spec
                    .machine
                    .metadata
                    .labels
                    .clone()
                    .into_iter()
                    .chain(hardware.promised_labels.clone())
                    .collect(),
                priority: self
                    .cluster
                    .priorities
                    .iter()
                    .flatten()
                    .find_map(|priorities| priorities.of(&set.group_id())),
                taints: set.spec.machine.taints.iter().map(|taint| taint.key.clone()).collect(),
            }
        });
        let mut pools: Vec<_> = pools.collect();
        pools.sort_by(|a, b| a.name.cmp(&b.name));
        pools
    }

    /// The Nodes.
    pub fn nodes(&self) -> impl Iterator<Item = NodeUse> {
        self.cluster.hosts.iter().map(|(_, host)| NodeUse {
            name: host.name.clone(),
            pool: self
                .cluster
                .machine_of(&host.name)
                .and_then(|(_, machine)| machine.pool())
                .cloned(),
            allocatable: host.allocatable.clone(),
            requested: host.requested.clone(),
        })
    }

    /// The Pods that have no Node.
    pub fn waiting(&self) -> impl Iterator<Item = Waiting> {
        let pods = self.cluster.pods.iter().filter(|(_, pod)| pod.is_waiting());
        pods.map(|(id, pod)| Waiting { pod: pod_info(id, pod), cause: self.cluster.wait_cause(id) })
    }

    /// Whether the limit on Pods or on Machines has ever kept one from being created.
    pub fn has_met_a_limit(&self) -> bool {
        self.cluster.has_met_a_limit
    }

    /// Every object's own warnings, and those that only the whole cluster shows.
    pub fn warnings(&self) -> Vec<Warning> {
        let cluster = &self.cluster;
        let mut warnings = Vec::new();
        let mut warn = |kind, namespace: &Name, name: &Name, message| {
            warnings.push(Warning {
                kind,
                namespace: namespace.clone(),
                name: name.clone(),
                message,
            });
        };
        for ((kind, namespace, name), messages) in &cluster.warnings {
            messages.iter().for_each(|message| warn(*kind, namespace, name, message.clone()));
        }
        let by_priority = cluster
            .settings
            .as_ref()
            .is_some_and(|settings| settings.expanders.contains(&Expander::Priority));
        if by_priority && cluster.priorities.is_none() {
            let config_map = format!("{}/{}", cluster.config.namespace, keys::PRIORITY_CONFIG_MAP);
            let message = format!(
                "the Priority expander prefers no pool, because the ConfigMap {config_map} is missing"
            );
            warn(Kind::ClusterAutoscaler, &Name::default(), &"default".into(), message);
        }
        for (kind, meta, Template { pod, .. }) in super::checks::workloads(cluster) {
            let class = &pod.shape.priority_class;
            if !class.is_empty() && cluster.priority_of(class).is_none() {
                warn(
                    kind,
                    &meta.namespace,
                    &meta.name,
                    format!("the PriorityClass {class} is missing, so its Pods have priority 0"),
                );
            }
        }
        warnings
    }
}
