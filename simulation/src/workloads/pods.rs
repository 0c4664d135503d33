//! What the controllers of Pods have in common.

use std::mem;

use crate::cluster::{Brood, Cluster, Stored, Work};
use crate::objects::{OwnerKey, Pod, Selector, count};
use crate::time::seconds;
use crate::world::{Outcome, World};

pub(super) fn brood(cluster: &Cluster, owner: OwnerKey) -> Brood {
    cluster.broods.get(&owner).cloned().unwrap_or_default()
}

/// Adopts the orphans that match `selector`, and lets go of the Pods that no longer do.
pub(super) fn claim<T: Stored>(world: &mut World, owner: &T, selector: &Selector) -> Outcome {
    let meta = owner.meta();
    if meta.is_deleted() || selector.is_empty() {
        return Ok(());
    }
    let key = meta.owner_key(T::KIND);
    if world.broods.get_mut(&key).is_some_and(|brood| mem::take(&mut brood.relabelled)) {
        let strays =
            world.pods.owned_by(key).filter(|(_, pod)| !selector.matches(&pod.shape.labels));
        for id in strays.map(|(id, _)| id).collect::<Vec<_>>() {
            world.set_controller(id, None)?;
        }
    }
    let orphans = world.pods.owned_by(OwnerKey::orphans(&meta.namespace));
    let orphans = orphans.filter(|(_, pod)| pod.is_active() && selector.matches(&pod.shape.labels));
    for id in orphans.map(|(id, _)| id).collect::<Vec<_>>() {
        world.set_controller(id, Some(meta.reference(T::KIND)))?;
    }
    Ok(())
}

/// Whether a Pod has been ready for long enough. If it will be, `work` is done again then.
pub(super) fn is_available(
    cluster: &mut Cluster,
    pod: &Pod,
    min_ready_seconds: i32,
    work: Work,
) -> bool {
    let ready_since = pod.started.unwrap_or(pod.meta.created());
    pod.is_ready()
        && (min_ready_seconds == 0
            || cluster.reached(ready_since + seconds(min_ready_seconds), work))
}

pub(super) fn available(
    cluster: &mut Cluster,
    owner: OwnerKey,
    min_ready_seconds: i32,
    work: Work,
) -> i32 {
    if min_ready_seconds == 0 {
        return cluster.broods.get(&owner).map_or(0, |brood| brood.ready);
    }
    let pods = cluster.pods.copy_owned_by(owner);
    count(
        pods.iter().filter(|(_, pod)| is_available(cluster, pod, min_ready_seconds, work)).count(),
    )
}
