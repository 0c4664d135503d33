//! The rules for a ClusterAutoscaler's `resourceLimits`.

use std::collections::BTreeSet;

use apimachinery::field::FieldPath;
use apimachinery::go::quote;
use simulation::Resources;

use super::pools::Pool;
use super::rule::{Rule, Warnings};
use crate::autoscaling::gpu;
use crate::autoscaling::types::ClusterAutoscaler;
use crate::load::Accepted;

const LIMITS: FieldPath<'static> = FieldPath::Root("spec.resourceLimits");

/// Pools that aren't settled could only add to the sums, so these hold without them.
pub fn check_minimums(autoscaler: &Accepted, pools: &[Pool], warnings: &mut Warnings) {
    let limits = autoscaler.view::<ClusterAutoscaler>().spec.resource_limits;
    let total = |of_node: fn(Option<&Resources>) -> i64| -> f64 {
        let least = |pool: &Pool| pool.limits.map_or(0, |(min, _)| min) as f64;
        pools.iter().map(|pool| least(pool) * of_node(pool.capacity.as_ref()) as f64).sum()
    };
    let cores = total(|node| node.map_or(0, |node| node.cpu)) / 1000.0;
    let gibibytes = total(|node| node.map_or(0, |node| node.memory)) / f64::from(1 << 30);
    for (field, limit, total, unit) in [
        ("maxNodesTotal", limits.max_nodes_total, total(|_| 1), "Nodes"),
        ("cores.max", limits.cores.max, cores, "cores"),
        ("memory.max", limits.memory.max, gibibytes, "GiB"),
    ] {
        if limit > 0 && total > limit as f64 {
            let message = format!(
                "the pools' minimums add up to {total} {unit}, above this limit of {limit}, so the autoscaler could neither reach them all nor grow beyond them"
            );
            warnings.add(
                Rule::MinimumsExceedLimit,
                &autoscaler.document,
                LIMITS.field(field),
                message,
            );
        }
    }
}

pub fn check_gpus(autoscaler: &Accepted, pools: &[Pool], warnings: &mut Warnings) {
    let limits = autoscaler.view::<ClusterAutoscaler>().spec.resource_limits.gpus;
    if limits.is_empty() {
        return;
    }
    let types: BTreeSet<_> =
        pools.iter().filter_map(|it| it.accelerator.as_deref()).map(quote).collect();
    let list = LIMITS.field("gpus");
    for (index, wanted) in limits.iter().map(|limit| quote(&limit.r#type)).enumerate() {
        if !types.contains(&wanted) {
            let mut message = format!(
                "no MachineSet gives its Nodes the label {} with the value {wanted}, so this limit would count no GPU",
                gpu::ACCELERATOR
            );
            if !types.is_empty() {
                message +=
                    &format!("; they have {}", Vec::from_iter(types.iter().cloned()).join(", "));
            }
            warnings.add(
                Rule::UnmatchedGpuLimit,
                &autoscaler.document,
                list.index(index).field("type"),
                message,
            );
        }
    }
}
