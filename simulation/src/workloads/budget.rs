//! The status of PodDisruptionBudgets.

use crate::cluster::{Cluster, Coverage};
use crate::kind::Kind;
use crate::objects::{Budget, BudgetStatus, Condition, IntOrPercent, Meta, OwnerKey};
use crate::table::Id;
use crate::world::{Outcome, World};

pub(crate) fn sync(world: &mut World, id: Id<Budget>) -> Outcome {
    let Some((budget, coverage)) = world.get(id).zip(world.coverage.get(&id)) else {
        return Ok(());
    };
    let expected = match (&budget.spec.max_unavailable, &budget.spec.min_available) {
        (None, Some(IntOrPercent::Count(_))) => coverage.total,
        (None, None) => 0,
        _ => expected_by_controllers(world, coverage),
    };
    let desired = budget.spec.desired_healthy(expected);
    let allowed = if expected > 0 { (coverage.healthy - desired).max(0) } else { 0 };
    let mut conditions = budget.status.conditions.clone();
    let reason = if allowed > 0 { "SufficientPods" } else { "InsufficientPods" };
    conditions.set(Condition::new("DisruptionAllowed", allowed > 0).because(reason, ""), world.now);
    let status = BudgetStatus {
        observed_generation: budget.meta.generation,
        disruptions_allowed: allowed,
        current_healthy: coverage.healthy,
        desired_healthy: desired,
        expected_pods: expected,
        disrupted_pods: None,
        conditions,
    };
    world.set_status(id, status)
}

/// The sum of the replicas of the Pods' controllers. It is 0 if one has no scale, as a Job hasn't.
fn expected_by_controllers(cluster: &Cluster, coverage: &Coverage) -> i32 {
    let scales: Option<Vec<_>> =
        coverage.controllers.values().map(|(_, pod)| scale_of(cluster, pod)).collect();
    let mut scales = scales.unwrap_or_default();
    scales.sort_unstable();
    scales.dedup();
    scales.iter().fold(0, |sum, (_, replicas)| sum.saturating_add(*replicas))
}

fn scale_of(cluster: &Cluster, pod: &Meta) -> Option<(OwnerKey, i32)> {
    let replicas = match pod.controller_kind()? {
        Kind::StatefulSet => cluster.stateful_sets.controller_of(pod)?.1.spec.replicas(),
        Kind::ReplicaSet => {
            let (_, set) = cluster.replica_sets.controller_of(pod)?;
            if let Some((_, deployment)) = cluster.deployments.controller_of(&set.meta) {
                return Some((set.meta.controller_key(), deployment.spec.replicas()));
            }
            set.spec.replicas()
        }
        _ => return None,
    };
    Some((pod.controller_key(), replicas))
}
