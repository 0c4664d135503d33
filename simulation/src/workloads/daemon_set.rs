//! DaemonSets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{pods, revisions};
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
    revisions::record(world, &*set, &set.spec, "")?;
    let mut scaled = if set.meta.is_deleted() { Ok(()) } else { cover_nodes(world, id, &set, key) };
    let daemons = daemons(world, key);
    let (desired, misscheduled) = (count(daemons.wanted.len()), count(daemons.misscheduled.len()));
    let is_settled = daemons.dirty.is_empty();
    let (min_ready_seconds, work) = (set.spec.min_ready_seconds, Work::DaemonSet(id));
    let brood = pods::brood(world, key);
    let (mut updated, mut ready) = (brood.of_revision(&set.spec.template.hash), brood.ready);
    let mut available = pods::available(world, key, min_ready_seconds, work);
    let is_outdated = updated < brood.active;
    let pairs = if is_outdated && surges(&set) { pairs(world, &set, key) } else { Vec::new() };
    // A Node counts by its old Pod for as long as it has that.
    for new in pairs.iter().filter_map(|pair| pair.new.as_ref()) {
        updated -= 1;
        ready -= i32::from(new.ready);
        available -= i32::from(pods::is_available(world, new, min_ready_seconds, work));
    }
    let available = (available - misscheduled).clamp(0, desired);
    if is_settled && is_outdated && &*set.spec.strategy.kind != "OnDelete" && !set.meta.is_deleted()
    {
        scaled = match surges(&set) {
            true => surge(world, id, &set, &pairs, desired),
            false => update(world, &set, key, desired, available),
        };
    }
    let status = DaemonSetStatus {
        observed_generation: set.meta.generation,
        desired_number_scheduled: desired,
        current_number_scheduled: (brood.active - misscheduled).clamp(0, desired),
        updated_number_scheduled: updated.min(desired),
        number_misscheduled: misscheduled,
        number_ready: (ready - misscheduled).clamp(0, desired),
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
    let pod = without_node_affinity(written);
    for node in nodes {
        cover_node(world, set, key, node, &pod, &mut rules)?;
        daemons(world, key).dirty.remove(&node);
    }
    if !daemons(world, key).dirty.is_empty() {
        world.wake(Work::DaemonSet(id));
    }
    Ok(())
}

/// The choice of the Node takes the place of the template's affinity.
fn without_node_affinity(pod: Pod) -> Pod {
    Pod { shape: pod.shape.edited(|shape| shape.affinity.node_affinity.required = None), ..pod }
}

fn create_on(world: &mut World, set: &DaemonSet, pod: &Pod, node: &Name) -> Outcome {
    let pod = Pod { pinned: Some(node.clone()), ..pod.clone() };
    world.create_pod(set, &set.spec.template, pod, |body| pin(&mut body["spec"], node))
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
    let living = || here.iter().filter(|(_, pod)| may_stay && pod.is_active());
    let kept = living().next().map(|(id, _)| *id);
    let successor = living().find(|(_, pod)| should_run && surges(set) && is_updated(set, pod));
    let stays = [kept, successor.map(|(id, _)| *id)];
    for (id, _) in
        here.iter().filter(|(id, pod)| !stays.contains(&Some(*id)) && !pod.meta.is_deleted())
    {
        world.dismiss_pod(set, *id)?;
    }
    if should_run {
        daemons(world, key).wanted.insert(id);
        if kept.is_none() && here.iter().all(|(_, pod)| !pod.meta.is_deleted()) {
            create_on(world, set, pod, &node.meta.name)?;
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
    let old = world.pods.owned_by(key).filter(|(_, pod)| pod.is_active() && !is_updated(set, pod));
    let (ready, unready): (Vec<_>, Vec<_>) =
        old.map(|(id, pod)| (id, pod.ready)).partition(|(_, ready)| *ready);
    unready
        .into_iter()
        .chain(ready.into_iter().take(spare))
        .take(BURST)
        .try_for_each(|(id, _)| world.dismiss_pod(set, id))
}

fn is_updated(set: &DaemonSet, pod: &Pod) -> bool {
    pod.revision() == Some(&set.spec.template.hash)
}

/// How many Nodes may have a new Pod beside the old.
fn most_surging(set: &DaemonSet, desired: i32) -> i32 {
    set.spec.strategy.rolling_update.max_surge.as_ref().map_or(0, |most| most.rounded_up(desired))
}

fn surges(set: &DaemonSet) -> bool {
    &*set.spec.strategy.kind != "OnDelete" && most_surging(set, 1) > 0
}

/// A Pod of an older template, and the one that is to replace it on its Node.
struct Pair {
    old: (Id<Pod>, Arc<Pod>),
    new: Option<Arc<Pod>>,
}

fn pairs(world: &World, set: &DaemonSet, key: OwnerKey) -> Vec<Pair> {
    let active = world.pods.owned_by(key).filter(|(_, pod)| pod.is_active());
    let (new, old): (Vec<_>, Vec<_>) = active.partition(|(_, pod)| is_updated(set, pod));
    let mut new: BTreeMap<_, _> =
        new.into_iter().map(|(_, pod)| (pod.daemon_node(), pod)).collect();
    let old = old.into_iter();
    old.map(|(id, pod)| Pair {
        old: (id, pod.clone()),
        new: new.remove(&pod.daemon_node()).cloned(),
    })
    .collect()
}

/// Starts new Pods beside the old, as far as `maxSurge` allows, and deletes an old one once its
/// successor is available. One that isn't ready has nothing to lose, and goes at once.
fn surge(
    world: &mut World,
    id: Id<DaemonSet>,
    set: &DaemonSet,
    pairs: &[Pair],
    desired: i32,
) -> Outcome {
    let pod = without_node_affinity(pod_of(set));
    let surging = count(pairs.iter().filter(|pair| pair.new.is_some()).count());
    let mut spare = (most_surging(set, desired) - surging).min(count(BURST));
    for Pair { old: (old_id, old), new } in pairs {
        let is_replaced = new.as_ref().is_some_and(|new| {
            pods::is_available(world, new, set.spec.min_ready_seconds, Work::DaemonSet(id))
        });
        let node = old.daemon_node().and_then(|name| world.node_named(name));
        let node = node.map(|(node, found)| (node, found.meta.name.clone()));
        let key = old.meta.controller_key();
        match node.filter(|(node, _)| daemons(world, key).wanted.contains(node)) {
            Some((_, node)) if old.ready && !is_replaced => {
                if new.is_none() && spare > 0 {
                    spare -= 1;
                    create_on(world, set, &pod, &node)?;
                }
            }
            _ => world.dismiss_pod(set, *old_id)?,
        }
    }
    Ok(())
}
