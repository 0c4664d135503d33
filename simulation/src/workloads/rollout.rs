//! How many replicas each of a Deployment's ReplicaSets should have next.

use std::cmp::Reverse;

use crate::objects::{IntOrPercent, ReplicatedSpec};

/// One ReplicaSet's numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub wanted: i64,
    pub existing: i64,
    pub available: i64,
    /// What [`bounds`] were when it was last scaled.
    pub scaled_for: Option<(i64, i64)>,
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

/// A Deployment's replicas, and those with its surge.
pub(super) fn bounds(spec: &ReplicatedSpec) -> (i64, i64) {
    let replicas = i64::from(spec.replicas());
    (replicas, replicas + allowance(spec).0)
}

/// Sets `wanted` in `new` and in `old`, which is oldest first.
pub(super) fn plan(spec: &ReplicatedSpec, new: &mut Counts, old: &mut [Counts]) {
    let replicas = i64::from(spec.replicas());
    let old_wanted: i64 = old.iter().map(|set| set.wanted).sum();
    let is_rescaled = |set: &Counts| {
        set.wanted > 0 && set.scaled_for.is_some_and(|(desired, _)| desired != replicas)
    };
    if old_wanted > 0 && (spec.paused || is_rescaled(new) || old.iter().any(is_rescaled)) {
        rescale(spec, old.iter_mut().chain([new]).filter(|set| set.wanted > 0).collect());
    } else if spec.paused {
        new.wanted = replicas;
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

/// Follows a change of the replicas without moving the rollout on: each of the sets, oldest first,
/// keeps its share, and the largest takes what rounding leaves.
fn rescale(spec: &ReplicatedSpec, mut sets: Vec<&mut Counts>) {
    let (replicas, most) = bounds(spec);
    let before: i64 = sets.iter().map(|set| set.wanted).sum();
    let total = if sets.len() == 1 || replicas == 0 { replicas } else { most };
    let mut left = total - before;
    if left > 0 {
        sets.reverse();
    }
    sets.sort_by_key(|set| Reverse(set.wanted));
    for set in &mut sets {
        let of = set.scaled_for.map(|(_, most)| most).filter(|most| *most > 0).unwrap_or(before);
        let change = (set.wanted as f64 * total as f64 / of as f64).round() as i64 - set.wanted;
        let change = change.clamp(left.min(0), left.max(0));
        set.wanted += change;
        left -= change;
    }
    if let Some(largest) = sets.first_mut() {
        largest.wanted = (largest.wanted + left).max(0);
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
