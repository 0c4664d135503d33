//! Mistakes that no schema shows, most of them between objects.
//!
//! Overlays define an object several times, and a folder may hold only a part of a cluster. So a
//! rule looks at what the files settle, and is quiet where it can't know.

mod autoscalers;
mod inventory;
mod limits;
mod model;
mod pools;
mod priorities;
mod rule;
mod workloads;

use self::inventory::Inventory;
use self::rule::Warnings;
pub use self::rule::{Rule, Warning};
use super::operator::Operator;
use crate::load::Checked;

/// Runs every rule.
pub fn run(checked: &Checked, operator: &Operator) -> Vec<Warning> {
    let mut warnings = Warnings::default();
    let inventory = Inventory::new(checked, operator);
    let claims = autoscalers::check(&inventory, &mut warnings);
    let pools = pools::check(&inventory, &claims, &mut warnings);
    let whole = inventory.cluster_autoscaler();
    // A target that no file has is a pool too, of which nothing is known but its name.
    let has_all_pools =
        whole.is_some() && claims.missing.is_empty() && inventory.settles_all("MachineSet");
    if let Some(autoscaler) = whole {
        limits::check_minimums(autoscaler, &pools, &mut warnings);
        priorities::check(&inventory, autoscaler, &claims, &mut warnings);
        if has_all_pools {
            limits::check_gpus(autoscaler, &pools, &mut warnings);
        }
    }
    workloads::check(&inventory, has_all_pools, &mut warnings);
    warnings.0
}
