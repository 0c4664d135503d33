//! DaemonSets.

use std::sync::Arc;

use serde_json::{Value, json};

use super::pods;
use crate::cluster::{Daemons, Work};
use crate::fit::NodeRules;
use crate::keys;
use crate::kind::Kind;
use crate::names::{Name, labels};
use crate::objects::{
    DaemonSet, DaemonSetStatus, NO_EXECUTE, NO_SCHEDULE, Node, OwnerKey, Pod, Toleration, count,
};
use crate::table::Id;
use crate::world::{BURST, Outcome, World};

fn added_tolerations() -> [Toleration; 6] {
    [
        Toleration::of(keys::NOT_READY, NO_EXECUTE),
        Toleration::of(keys::UNREACHABLE, NO_EXECUTE),
        Toleration::of("node.kubernetes.io/disk-pressure", NO_SCHEDULE),
        Toleration::of("node.kubernetes.io/memory-pressure", NO_SCHEDULE),
        Toleration::of("node.kubernetes.io/pid-pressure", NO_SCHEDULE),
        Toleration::of(keys::UNSCHEDULABLE, NO_SCHEDULE),
    ]
}

/// Its Pod, before it is meant for one Node.
pub(crate) fn pod_of(set: &DaemonSet) -> Pod {
    let revision = labels([(keys::REVISION_HASH, &set.spec.template.hash)]);
    let pod = set.spec.template.pod_of(Kind::DaemonSet, &set.meta, revision);
    Pod { shape: pod.shape.edited(|shape| shape.tolerations.extend(added_tolerations())), ..pod }
}

pub(crate) fn sync(world: &mut World, id: Id<DaemonSet>) -> Outcome {
    let Some(set) = world.get(id) else { return Ok(()) };
    let key = set.meta.owner_key(Kind::DaemonSet);
    let mut scaled = if set.meta.is_deleted() { Ok(()) } else { cover_nodes(world, id, &set, key) };
    let daemons = daemons(world, key);
    let (desired, misscheduled) = (count(daemons.wanted.len()), count(daemons.misscheduled.len()));
    let is_settled = daemons.dirty.is_empty();
    let available = pods::available(world, key, set.spec.min_ready_seconds, Work::DaemonSet(id));
    let available = (available - misscheduled).clamp(0, desired);
    let brood = pods::brood(world, key);
    let updated = brood.of_revision(&set.spec.template.hash);
    if is_settled
        && updated < brood.active
        && &*set.spec.strategy.kind != "OnDelete"
        && !set.meta.is_deleted()
    {
        scaled = update(world, &set, key, desired, available);
    }
    let status = DaemonSetStatus {
        observed_generation: set.meta.generation,
        desired_number_scheduled: desired,
        current_number_scheduled: (brood.active - misscheduled).clamp(0, desired),
        updated_number_scheduled: updated.min(desired),
        number_misscheduled: misscheduled,
        number_ready: (brood.ready - misscheduled).clamp(0, desired),
        number_available: available,
        number_unavailable: desired - available,
    };
    world.set_status(id, status).and(scaled)
}

fn daemons<'a>(world: &'a mut World, key: OwnerKey) -> &'a mut Daemons {
    world.daemons.entry(key).or_default()
}

/// Gives each Node that has changed the one Pod that it should have, or none.
fn cover_nodes(world: &mut World, id: Id<DaemonSet>, set: &DaemonSet, key: OwnerKey) -> Outcome {
    let nodes: Vec<_> = daemons(world, key).dirty.iter().take(BURST).copied().collect();
    if nodes.is_empty() {
        return Ok(());
    }
    let written = pod_of(set);
    let mut rules =
        NodeRules::new(&written.shape, written.pinned.as_ref().or(written.node.as_ref()));
    // The choice of the Node takes the place of the template's affinity.
    let pod = Pod {
        shape: written.shape.edited(|shape| shape.affinity.node_affinity.required = None),
        ..written
    };
    for node in nodes {
        cover_node(world, set, key, node, &pod, &mut rules)?;
        daemons(world, key).dirty.remove(&node);
    }
    if !daemons(world, key).dirty.is_empty() {
        world.wake(Work::DaemonSet(id));
    }
    Ok(())
}

fn cover_node(
    world: &mut World,
    set: &DaemonSet,
    key: OwnerKey,
    id: Id<Node>,
    pod: &Pod,
    rules: &mut NodeRules,
) -> Outcome {
    daemons(world, key).wanted.remove(&id);
    daemons(world, key).misscheduled.remove(&id);
    let Some((node, host)) = world.get(id).zip(world.hosts.get(id.slot())) else { return Ok(()) };
    let verdict = rules.verdict(host);
    let expels = node
        .spec
        .taints
        .iter()
        .any(|taint| &*taint.effect == NO_EXECUTE && !pod.shape.tolerates(taint));
    let (should_run, may_stay) =
        (verdict.selected && verdict.tolerated, verdict.selected && !expels);
    let here = world
        .daemon_pods
        .get(&node.meta.name)
        .into_iter()
        .flatten()
        .filter_map(|id| Some((*id, world.get(*id)?)));
    let is_ours = |pod: &Pod| {
        pod.meta.namespace == set.meta.namespace
            && pod
                .meta
                .owner_references
                .iter()
                .any(|owner| owner.name == set.meta.name && owner.uid == set.meta.uid)
    };
    let here: Vec<(_, Arc<Pod>)> = here.filter(|(_, pod)| is_ours(pod)).collect();
    let kept = here.iter().find(|(_, pod)| may_stay && pod.is_active()).map(|(id, _)| *id);
    for (id, _) in here.iter().filter(|(id, pod)| Some(*id) != kept && !pod.meta.is_deleted()) {
        world.dismiss_pod(set, *id)?;
    }
    if should_run {
        daemons(world, key).wanted.insert(id);
        if kept.is_none() && here.iter().all(|(_, pod)| !pod.meta.is_deleted()) {
            let pod = Pod { pinned: Some(node.meta.name.clone()), ..pod.clone() };
            world.create_pod(set, &set.spec.template, pod, |body| {
                pin(&mut body["spec"], &node.meta.name)
            })?;
        }
    } else if kept.is_some() {
        daemons(world, key).misscheduled.insert(id);
    }
    Ok(())
}

fn pin(spec: &mut Value, node: &Name) {
    let term =
        json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
    spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
        json!({"nodeSelectorTerms": [term]});
    let written = spec["tolerations"].as_array().into_iter().flatten().cloned();
    spec["tolerations"] =
        written.chain(added_tolerations().iter().map(|each| json!(each))).collect();
}

/// Deletes Pods of an older template, as far as `maxUnavailable` allows.
fn update(
    world: &mut World,
    set: &DaemonSet,
    key: OwnerKey,
    desired: i32,
    available: i32,
) -> Outcome {
    let allowed = set
        .spec
        .strategy
        .rolling_update
        .max_unavailable
        .as_ref()
        .map_or(1, |most| most.rounded_up(desired));
    let spare = usize::try_from(allowed.max(1) - (desired - available)).unwrap_or(0);
    let old = world
        .pods
        .owned_by(key)
        .filter(|(_, pod)| pod.is_active() && pod.revision() != Some(&set.spec.template.hash));
    let (ready, unready): (Vec<_>, Vec<_>) =
        old.map(|(id, pod)| (id, pod.ready)).partition(|(_, ready)| *ready);
    unready
        .into_iter()
        .chain(ready.into_iter().take(spare))
        .take(BURST)
        .try_for_each(|(id, _)| world.dismiss_pod(set, id))
}
