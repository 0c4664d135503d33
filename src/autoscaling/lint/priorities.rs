//! The rules for the Priority expander.

use apimachinery::go::quote;
use openapi::view::core_v1::ConfigMap;
use openapi::view::prelude::*;
use simulation::Priorities;
use simulation::keys::PRIORITY_CONFIG_MAP;

use super::autoscalers::Claims;
use super::inventory::Inventory;
use super::rule::{Rule, Warnings};
use crate::autoscaling::types::ClusterAutoscaler;
use crate::load::Accepted;

const FIELD: &str = "data.priorities";

pub fn check(
    inventory: &Inventory<'_>,
    autoscaler: &Accepted,
    claims: &Claims,
    warnings: &mut Warnings,
) {
    if !autoscaler.view::<ClusterAutoscaler>().spec.expanders.iter().any(|it| it == "Priority") {
        return;
    }
    let home = inventory.home();
    let Some(definitions) = inventory.get("ConfigMap", (home, PRIORITY_CONFIG_MAP)) else {
        if !inventory.checked.generated.names.contains(PRIORITY_CONFIG_MAP) {
            let message = format!(
                "no given file has the ConfigMap {PRIORITY_CONFIG_MAP} in {home}, so the Priority expander would prefer no pool"
            );
            warnings.add(Rule::NoPriorityConfig, &autoscaler.document, "spec.expanders", message);
        }
        return;
    };
    let Some(config_map) = definitions.settled() else { return };
    let (document, object) = (&config_map.document, config_map.view());
    let text =
        ConfigMap::of(&object).data().get("priorities").ok_or("it lacks this key".to_owned());
    let priorities = match text.and_then(|text| Priorities::parse(&text)) {
        Ok(_) if inventory.has_nameless_pool() => return,
        Ok(priorities) => priorities,
        Err(why) => {
            let message = format!(
                "the Priority expander would ignore this ConfigMap and prefer no pool: {why}"
            );
            return warnings.add(Rule::NoPriorityConfig, document, FIELD, message);
        }
    };
    let missing = claims.missing.iter().map(|(namespace, name)| (&**namespace, &**name));
    let pools = inventory.all("MachineSet").map(|(key, _)| key).chain(missing);
    let ids: Vec<_> =
        pools.map(|(namespace, name)| format!("MachineSet/{namespace}/{name}")).collect();
    for pattern in priorities.unmatched(&ids) {
        let message = format!(
            "the pattern {} matches no pool, so none would get its priority; patterns are matched against names like {}",
            quote(pattern),
            ids.first().map_or("", String::as_str)
        );
        warnings.add(Rule::UnmatchedPriority, document, FIELD, message);
    }
}
