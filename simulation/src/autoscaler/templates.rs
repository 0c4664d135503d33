//! What the autoscaler expects a group's next Node to be.

use std::sync::Arc;
use std::time::Duration;

use super::deadlines::Deadlines;
use crate::cluster::Cluster;
use crate::fit::{Host, NodeRules, Profile, Resident};
use crate::keys;
use crate::names::{Name, labels};
use crate::objects::{MachineSet, Node, Shape};
use crate::resources::Resources;
use crate::table::Id;
use crate::workloads::daemon_set;

/// How long a Node must have been ready to stand for its group.
const SETTLING_TIME: Duration = Duration::from_secs(60);

pub(crate) struct Template {
    /// With the Pods that it is expected to start with.
    pub host: Host,
    pub capacity: Resources,
}

/// A group's templates, each with what it was made from.
#[derive(Default)]
pub(super) struct Templates {
    /// It is kept after the Node has gone.
    sampled: Option<(Sample, Arc<Template>)>,
    declared: Option<((u64, u64), Arc<Template>)>,
}

struct Sample {
    node: Arc<Node>,
    shapes: Vec<u64>,
    daemon_version: u64,
}

type IsStartupTaint<'a> = &'a dyn Fn(&Name) -> bool;

impl Templates {
    /// A settled Node, else the last such, else the annotations, else any Node. `nodes` says of
    /// each whether it is ready.
    pub fn choose(
        &mut self,
        cluster: &Cluster,
        set: &MachineSet,
        mut nodes: impl Iterator<Item = (Id<Node>, bool)> + Clone,
        is_startup: IsStartupTaint,
        deadlines: &mut Deadlines,
    ) -> Option<Arc<Template>> {
        let settled = nodes.clone().filter(|(_, is_ready)| *is_ready).find_map(|(id, _)| {
            let node = cluster
                .get(id)
                .filter(|node| !node.spec.unschedulable && !node.has_taint(keys::TO_BE_DELETED))?;
            deadlines.passed(node.ready_since()? + SETTLING_TIME).then_some((id, node))
        });
        if let Some((id, node)) = settled {
            let shapes = own_pods(cluster, id).map(|shape| shape.id).collect();
            let sample = Sample { node, shapes, daemon_version: cluster.daemon_version };
            let is_same = |known: &Sample| {
                Arc::ptr_eq(&known.node, &sample.node)
                    && (&known.shapes, known.daemon_version)
                        == (&sample.shapes, sample.daemon_version)
            };
            if !self.sampled.as_ref().is_some_and(|(known, _)| is_same(known)) {
                self.sampled =
                    from_node(cluster, id, is_startup).map(|template| (sample, template));
            }
        }
        if let Some((_, template)) = &self.sampled {
            return Some(template.clone());
        }
        let source = (set.spec.node_id, cluster.daemon_version);
        if self.declared.as_ref().is_none_or(|(known, _)| *known != source) {
            self.declared =
                from_annotations(cluster, set, is_startup).map(|template| (source, template));
        }
        let declared = self.declared.as_ref().map(|(_, template)| template.clone());
        declared.or_else(|| from_node(cluster, nodes.next()?.0, is_startup))
    }
}

fn own_pods(cluster: &Cluster, node: Id<Node>) -> impl Iterator<Item = &Arc<Shape>> {
    let residents = cluster.hosts.get(node.slot()).into_iter().flat_map(Host::residents);
    residents.map(|resident| &resident.shape).filter(|shape| shape.belongs_to_node())
}

/// Whether a taint says something about one Node's state, and not about the next.
fn is_passing(key: &Name, is_startup: IsStartupTaint) -> bool {
    let condition = key.strip_prefix("node.kubernetes.io/").is_some_and(|name| {
        name.ends_with("-pressure")
            || matches!(name, "not-ready" | "unreachable" | "unschedulable" | "network-unavailable")
    });
    condition
        || is_startup(key)
        || key.starts_with("node.cloudprovider.kubernetes.io/")
        || key.starts_with("status-taint.cluster-autoscaler.kubernetes.io/")
        || matches!(&**key, keys::TO_BE_DELETED | "DeletionCandidateOfClusterAutoscaler")
}

fn from_node(cluster: &Cluster, id: Id<Node>, is_startup: IsStartupTaint) -> Option<Arc<Template>> {
    let node = cluster.get(id)?;
    let taints = node
        .spec
        .taints
        .iter()
        .filter(|taint| !is_passing(&taint.key, is_startup))
        .cloned()
        .collect();
    let mut host = Host::new(
        Profile::new(node.meta.labels.clone(), taints, false),
        node.allocatable().clone(),
    );
    own_pods(cluster, id).for_each(|shape| host.push(Resident { pod: None, shape: shape.clone() }));
    let runs = |shape: &Shape| {
        own_pods(cluster, id).any(|own| {
            own.namespace == shape.namespace
                && shape.labels.iter().all(|(key, value)| {
                    &**key == keys::REVISION_HASH || own.labels.get(key) == Some(value)
                })
        })
    };
    let is_critical =
        |shape: &Shape| &*shape.priority_class == "system-node-critical" && !shape.never_preempts;
    for shape in
        daemons_for(cluster, &host).into_iter().filter(|shape| is_critical(shape) && !runs(shape))
    {
        host.push(Resident { pod: None, shape });
    }
    Some(Arc::new(Template { host, capacity: node.status.capacity.clone() }))
}

/// This one reserves nothing but a kube-proxy's share, so it promises more than the Node has.
fn from_annotations(
    cluster: &Cluster,
    set: &MachineSet,
    is_startup: IsStartupTaint,
) -> Option<Arc<Template>> {
    let (hardware, machine) = (&set.spec.hardware, &set.spec.machine);
    let mut capacity = hardware.declared.clone()?;
    if capacity.pods == 0 {
        capacity.pods = 110;
    }
    let mut node_labels = labels([(keys::OS, "linux"), (keys::ARCH, &hardware.architecture())]);
    node_labels.extend(machine.metadata.labels.clone());
    node_labels.extend(hardware.promised_labels.clone());
    let taints = machine
        .taints
        .iter()
        .chain(&hardware.promised_taints)
        .filter(|taint| !is_passing(&taint.key, is_startup));
    let mut host =
        Host::new(Profile::new(node_labels, taints.cloned().collect(), false), capacity.clone());
    let requests = Resources { cpu: 100, pods: 1, ..Resources::default() };
    let kube_proxy =
        Shape { namespace: "kube-system".into(), requests, mirror: true, ..Shape::default() };
    for shape in [kube_proxy.sealed()].into_iter().chain(daemons_for(cluster, &host)) {
        host.push(Resident { pod: None, shape });
    }
    Some(Arc::new(Template { host, capacity }))
}

/// The DaemonSets' Pods that would run on a host.
pub(crate) fn daemons_for(cluster: &Cluster, host: &Host) -> Vec<Arc<Shape>> {
    let pods = cluster.daemon_sets.iter().map(|(_, set)| daemon_set::pod_of(set));
    let would_run = pods.filter(|pod| {
        NodeRules::new(&pod.shape, pod.pinned.as_ref().or(pod.node.as_ref())).verdict(host).allows()
    });
    would_run.map(|pod| pod.shape).collect()
}
