//! ReplicaSets.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pods;
use crate::cluster::{Cluster, Work};
use crate::kind::Kind;
use crate::names::Labels;
use crate::objects::{Condition, OwnerKey, Phase, Pod, ReplicaSet, ReplicaSetStatus};
use crate::table::Id;
use crate::world::{BURST, Outcome, World};

pub(crate) fn sync(world: &mut World, id: Id<ReplicaSet>) -> Outcome {
    let Some(set) = world.get(id) else { return Ok(()) };
    let key = set.meta.owner_key(Kind::ReplicaSet);
    pods::claim(world, &*set, &set.spec.selector)?;
    let missing = set.spec.replicas() - pods::brood(world, key).active;
    let scaled = match missing {
        0 => Ok(()),
        // It would make Pods for ever if they weren't its own.
        _ if set.meta.is_deleted() || !set.spec.selector.matches(set.spec.template.labels()) => {
            Ok(())
        }
        1.. => {
            let pod = set.spec.template.pod_of(Kind::ReplicaSet, &set.meta, Labels::new());
            (0..missing)
                .take(BURST)
                .try_for_each(|_| world.create_pod(&*set, &set.spec.template, pod.clone(), |_| {}))
        }
        _ => {
            let surplus =
                least_wanted(world, key, (missing.unsigned_abs() as usize).min(4 * BURST));
            surplus.into_iter().try_for_each(|pod| world.dismiss_pod(&*set, pod))
        }
    };
    let mut conditions = set.status.conditions.clone();
    match &scaled {
        Ok(()) => conditions.remove("ReplicaFailure"),
        Err(_) if conditions.holds("ReplicaFailure") => {}
        Err(refusal) => {
            let reason = if missing > 0 { "FailedCreate" } else { "FailedDelete" };
            conditions.set(
                Condition::new("ReplicaFailure", true).because(reason, &refusal.message),
                world.now,
            );
        }
    }
    let brood = pods::brood(world, key);
    let status = ReplicaSetStatus {
        observed_generation: set.meta.generation,
        replicas: brood.active,
        fully_labeled_replicas: brood.active,
        ready_replicas: brood.ready,
        available_replicas: pods::available(
            world,
            key,
            set.spec.min_ready_seconds,
            Work::ReplicaSet(id),
        ),
        conditions,
    };
    world.set_status(id, status).and(scaled)
}

/// The Pods to delete first: those furthest from ready, the cheapest, those that share a Node with
/// the most others, and the newest.
pub(super) fn least_wanted(cluster: &Cluster, owner: OwnerKey, count: usize) -> Vec<Id<Pod>> {
    let active = || cluster.pods.owned_by(owner).filter(|(_, pod)| pod.is_active());
    let mut crowds = FxHashMap::<Option<&str>, usize>::default();
    active().for_each(|(_, pod)| *crowds.entry(pod.node.as_deref()).or_default() += 1);
    let rank = |(id, pod): (Id<Pod>, &Arc<Pod>)| {
        let progress = (pod.node.is_some(), pod.phase == Phase::Running, pod.ready);
        (
            progress,
            pod.deletion_cost,
            Reverse(crowds[&pod.node.as_deref()]),
            Reverse(pod.started),
            Reverse(id),
        )
    };
    let mut ranks: Vec<_> = active().map(rank).collect();
    if count < ranks.len() {
        ranks.select_nth_unstable(count);
        ranks.truncate(count);
    }
    ranks.sort_unstable();
    ranks.into_iter().map(|(.., Reverse(id))| id).collect()
}
