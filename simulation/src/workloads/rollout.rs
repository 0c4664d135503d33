//! How many replicas each of a Deployment's ReplicaSets should have next.

use crate::objects::{IntOrPercent, ReplicatedSpec};

/// One ReplicaSet's numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub wanted: i64,
    pub existing: i64,
    pub available: i64,
}

/// The surge and the unavailability that a Deployment allows.
pub(super) fn allowance(spec: &ReplicatedSpec) -> (i64, i64) {
    if &*spec.strategy.kind == "Recreate" {
        return (0, 0);
    }
    let (rolling, replicas) = (&spec.strategy.rolling_update, spec.replicas());
    let quarter = IntOrPercent::Percent("25%".into());
    let surge = rolling.max_surge.as_ref().unwrap_or(&quarter).rounded_up(replicas);
    let unavailable = rolling.max_unavailable.as_ref().unwrap_or(&quarter).rounded_down(replicas);
    let unavailable = if surge == 0 { unavailable.max(1) } else { unavailable };
    (surge.into(), unavailable.min(replicas).into())
}

/// Sets `wanted` in `new` and in `old`, which is oldest first.
pub(super) fn plan(spec: &ReplicatedSpec, new: &mut Counts, old: &mut [Counts]) {
    let replicas = i64::from(spec.replicas());
    let old_wanted: i64 = old.iter().map(|set| set.wanted).sum();
    if spec.paused {
        // Only the replicas follow the spec, and the newest set that has any takes the difference.
        let missing = replicas - new.wanted - old_wanted;
        let excess_is_surge =
            missing < 0 && -missing <= allowance(spec).0 && new.wanted > 0 && old_wanted > 0;
        let newest =
            old.iter_mut().rfind(|set| set.wanted > 0).filter(|_| new.wanted == 0).unwrap_or(new);
        if !excess_is_surge {
            newest.wanted = (newest.wanted + missing).max(0);
        }
    } else if &*spec.strategy.kind == "Recreate" {
        if old.iter().all(|set| set.wanted == 0 && set.existing == 0) {
            new.wanted = replicas;
        }
        old.iter_mut().for_each(|set| set.wanted = 0);
    } else {
        let (surge, unavailable) = allowance(spec);
        let grown = (replicas + surge - old_wanted).max(new.wanted).min(replicas);
        if grown == new.wanted {
            shrink(replicas - unavailable, *new, old);
        }
        new.wanted = grown;
    }
}

/// Takes from the old sets what isn't needed to keep `needed` Pods available: first the Pods that
/// aren't available, then others.
fn shrink(needed: i64, new: Counts, old: &mut [Counts]) {
    let available = |set: &Counts| set.available.min(set.wanted);
    let mut spare = old.iter().map(|set| set.wanted).sum::<i64>() + available(&new) - needed;
    for set in old.iter_mut() {
        let taken = (set.wanted - available(set)).min(spare).max(0);
        set.wanted -= taken;
        spare -= taken;
    }
    let mut spare = old.iter().map(available).sum::<i64>() + available(&new) - needed;
    for set in old {
        let taken = set.wanted.min(spare).max(0);
        set.wanted -= taken;
        spare -= taken;
    }
}
