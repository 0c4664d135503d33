//! The rules for workloads and their budgets, which the simulation decides.

use std::collections::HashSet;

use serde_json::json;
use simulation::{Kind, Simulation, StuckBudget, Unplaceable};

use super::inventory::Inventory;
use super::model::Model;
use super::rule::{Rule, Warnings};
use crate::autoscaling::types::{self, Scaled};

const WORKLOADS: [Kind; 7] = [
    Kind::DaemonSet,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::CronJob,
    Kind::Job,
    Kind::Pod,
];
const WORKER: &str = "node-role.kubernetes.io/worker";
/// No MachineSet makes the Nodes that have these.
const CONTROL_PLANE: [&str; 2] =
    ["node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"];
/// How many pools a warning gives its reasons for.
const MAX_POOLS: usize = 3;

pub fn check(inventory: &Inventory<'_>, has_all_pools: bool, warnings: &mut Warnings) {
    let is_given = |kind: &Kind| inventory.settled(kind.name()).next().is_some();
    if !(is_given(&Kind::PodDisruptionBudget) || has_all_pools && WORKLOADS.iter().any(is_given)) {
        return;
    }
    let simulation = simulation(inventory, has_all_pools);
    for Unplaceable { kind, namespace, name, pools } in simulation.unplaceable() {
        let Some(object) = inventory.find(kind.name(), (&namespace, &name)) else { continue };
        let text = String::from_utf8_lossy(&object.json);
        if CONTROL_PLANE.iter().any(|label| text.contains(label)) {
            continue;
        }
        let reasons = pools.iter().take(MAX_POOLS).map(|(pool, misfits)| {
            let misfits: Vec<_> = misfits.iter().map(ToString::to_string).collect();
            format!("{pool}: {}", misfits.join(", "))
        });
        let more = pools.len().checked_sub(MAX_POOLS).filter(|more| *more > 0);
        let reasons: Vec<_> = reasons.chain(more.map(|more| format!("and {more} more"))).collect();
        let message = format!(
            "this {kind} fits an empty Node of no pool, so it would stay pending and no Node would be added ({})",
            reasons.join("; ")
        );
        warnings.add(Rule::WorkloadFitsNoPool, &object.document, "spec", message);
    }
    for StuckBudget { namespace, name, reason } in simulation.stuck_budgets() {
        let Some(object) = inventory.find("PodDisruptionBudget", (&namespace, &name)) else {
            continue;
        };
        let message = format!(
            "{reason}, so it would never allow an eviction, and its Pods' Nodes could be neither scaled down nor drained"
        );
        warnings.add(Rule::BudgetBlocksEviction, &object.document, "spec", message);
    }
}

/// A cluster of what is settled. It has no pools unless it can have them all.
fn simulation(inventory: &Inventory<'_>, has_all_pools: bool) -> Simulation {
    let mut model = Model::new(inventory);
    if has_all_pools {
        model.add_all(Kind::ClusterAutoscaler);
        // OpenShift's kubelet gives each Node this label, whatever its MachineSet says.
        let node = json!({"metadata": {"labels": {WORKER: ""}}});
        for ((namespace, _), set) in inventory.settled(Kind::MachineSet.name()) {
            let patch =
                json!({"metadata": {"namespace": namespace}, "spec": {"template": {"spec": node}}});
            model.add_patched(Kind::MachineSet, set, &patch);
        }
    }
    model.add_all(Kind::PodDisruptionBudget);
    let scalers = inventory.accepted(Kind::HorizontalPodAutoscaler.name());
    let scaled: HashSet<_> =
        scalers.map(|it| it.view::<Scaled>().spec.scale_target_ref.name).collect();
    // KEDA's, or one in a chart, whose target isn't known.
    let is_scaler = |kind: &str| matches!(kind, "ScaledObject" | "HorizontalPodAutoscaler");
    let has_unread_scaler = inventory.checked.skipped.iter().any(|it| is_scaler(&it.kind));
    for kind in WORKLOADS {
        for ((_, name), object) in inventory.settled(kind.name()) {
            let is_stated = types::read::<Scaled>(&object.document.value).spec.replicas.is_some();
            // Replicas are open if a HorizontalPodAutoscaler sets them, or one elsewhere might.
            if has_unread_scaler || scaled.contains(name) || !(is_stated || has_all_pools) {
                model.add_patched(kind, object, &json!({"spec": {"replicas": null}}));
            } else {
                model.add(kind, &object.json);
            }
        }
    }
    model.simulation
}
