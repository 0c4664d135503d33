//! StatefulSets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;

use super::{claims, pods, revisions};
use crate::cluster::Work;
use crate::keys;
use crate::kind::Kind;
use crate::names::{Name, labels};
use crate::objects::{Pod, StatefulSet, StatefulSetStatus};
use crate::table::Id;
use crate::world::{BURST, Outcome, World};

pub(crate) fn sync(world: &mut World, id: Id<StatefulSet>) -> Outcome {
    let Some(set) = world.get(id) else { return Ok(()) };
    let key = set.meta.owner_key(Kind::StatefulSet);
    pods::claim(world, &*set, &set.spec.selector)?;
    let update = revisions::name_of(&set.meta, &set.spec);
    let known = Some(&set.status.current_revision).filter(|revision| !revision.is_empty());
    let mut current = known.unwrap_or(&update).clone();
    revisions::record(world, &*set, &set.spec, &current)?;
    let scaled =
        if set.meta.is_deleted() { Ok(()) } else { scale(world, id, &set, &current, &update) };

    let brood = pods::brood(world, key);
    if [brood.active, brood.ready, brood.of_revision(&update)] == [set.spec.replicas(); 3] {
        current = update.clone();
    }
    let status = StatefulSetStatus {
        observed_generation: set.meta.generation,
        replicas: brood.total,
        ready_replicas: brood.ready,
        available_replicas: pods::available(
            world,
            key,
            set.spec.min_ready_seconds,
            Work::StatefulSet(id),
        ),
        current_replicas: brood.of_revision(&current),
        updated_replicas: brood.of_revision(&update),
        current_revision: current,
        update_revision: update,
    };
    world.set_status(id, status).and(scaled)
}

/// Fills the gaps from the lowest ordinal, removes the surplus from the highest, and then updates
/// from the highest. Unless it is Parallel, it waits for each Pod before the next.
fn scale(
    world: &mut World,
    id: Id<StatefulSet>,
    set: &StatefulSet,
    current: &Name,
    update: &Name,
) -> Outcome {
    let ordinal = |pod: &Pod| {
        pod.meta.name.strip_prefix(&*set.meta.name)?.strip_prefix('-')?.parse::<i64>().ok()
    };
    let owned = world.pods.owned_by(set.meta.owner_key(Kind::StatefulSet));
    let members: BTreeMap<i64, (Id<Pod>, Arc<Pod>)> =
        owned.filter_map(|(id, pod)| Some((ordinal(pod)?, (id, pod.clone())))).collect();
    let first = i64::from(set.spec.ordinals.start);
    let wanted = first..first + i64::from(set.spec.replicas());
    let partition = first + i64::from(set.spec.strategy.rolling_update.partition);
    let mut turns = if &*set.spec.pod_management_policy == "Parallel" { BURST } else { 1 };
    let is_available = |world: &mut World, pod: &Pod| {
        pods::is_available(world, pod, set.spec.min_ready_seconds, Work::StatefulSet(id))
    };

    let is_ordered = turns == 1;
    for ordinal in wanted.clone() {
        match members.get(&ordinal) {
            None => {
                create(world, set, ordinal, if ordinal < partition { current } else { update })?
            }
            Some((id, pod)) if pod.is_finished() && !pod.meta.is_deleted() => {
                world.dismiss_pod(set, *id)?
            }
            Some((_, pod)) if is_ordered && !is_available(world, pod) => {}
            Some(_) => continue,
        }
        turns -= 1;
        if turns == 0 {
            return Ok(());
        }
    }
    let surplus = members.iter().rev().filter(|(ordinal, _)| !wanted.contains(ordinal));
    let surplus: Vec<_> = surplus.take(turns).map(|(_, member)| member).collect();
    for (id, pod) in surplus.iter().filter(|(_, pod)| !pod.meta.is_deleted()) {
        claims::scale_down(world, set, &pod.meta.name)?;
        world.dismiss_pod(set, *id)?;
    }
    if !surplus.is_empty() || &*set.spec.strategy.kind == "OnDelete" {
        return Ok(());
    }
    for ordinal in (partition.max(first)..wanted.end).rev() {
        match members.get(&ordinal) {
            Some((id, pod)) if pod.is_active() && pod.revision() != Some(update) => {
                return world.dismiss_pod(set, *id);
            }
            Some((_, pod)) if is_available(world, pod) => {}
            _ => break,
        }
    }
    Ok(())
}

fn create(world: &mut World, set: &StatefulSet, ordinal: i64, revision: &Name) -> Outcome {
    let name = format!("{}-{ordinal}", set.meta.name);
    let identity = labels([
        (keys::REVISION_HASH, revision),
        ("statefulset.kubernetes.io/pod-name", &name),
        ("apps.kubernetes.io/pod-index", &ordinal.to_string()),
    ]);
    let recorded = world.revisions.find(&set.meta.namespace, revision);
    let template = recorded.and_then(|(_, recorded)| recorded.template.clone());
    let template = template.as_ref().unwrap_or(&set.spec.template);
    let mut pod = template.pod_of(Kind::StatefulSet, &set.meta, identity);
    pod.meta.name = name.as_str().into();
    claims::create(world, set, &name)?;
    world.create_pod(set, template, pod, |body| {
        let spec = &mut body["spec"];
        spec["hostname"] = json!(name);
        spec["subdomain"] = json!(set.spec.service_name);
        claims::mount(set, &name, spec);
    })
}
