//! From TKG's settings to a ClusterAutoscaler and MachineAutoscalers.

use serde_json::{Value, json};

use super::keys::POOLS;
use super::pools::Pool;
use super::settings::Settings;
use super::{Converted, Faults, Report};
use crate::manifest::Text;

/// Converts a file of TKG settings. `names` are those of the pools' MachineSets, in order.
pub fn to_objects(
    file: &Text,
    names: &[String],
    namespace: &str,
) -> Result<Converted<Vec<Value>>, Faults> {
    let mut report = Report::new(&file.name);
    let mut objects = Vec::new();
    if let Some(settings) = Settings::read(&file.text, &mut report) {
        objects.push(cluster_autoscaler(&settings));
        let names = pool_names(&settings.pools, names, &mut report);
        let pools = settings.pools.iter().zip(names);
        objects.extend(pools.map(|(pool, name)| machine_autoscaler(pool, name, namespace)));
    }
    report.finish(objects)
}

fn pool_names<'a>(pools: &[Pool], given: &'a [String], report: &mut Report<'_>) -> Vec<&'a str> {
    // Pools 0 and 2 take two names, or the first and last of three.
    let one_each = given.len() == pools.len();
    let mut names = Vec::new();
    for (position, pool) in pools.iter().enumerate() {
        let name = given.get(if one_each { position } else { pool.index });
        let name = name.map_or(POOLS[pool.index].default_name, String::as_str);
        if names.contains(&name) {
            report.fault(None, format!("--pool: two pools would be named {name}"));
        }
        names.push(name);
    }
    for unused in given.iter().filter(|name| !names.contains(&name.as_str())) {
        report.notice(None, format!("--pool {unused}: the file has no sizes for this pool"));
    }
    names
}

fn cluster_autoscaler(settings: &Settings) -> Value {
    let [provision, after_add, after_delete, after_failure, unneeded] = &settings.timings;
    let mut spec = json!({
        "maxNodeProvisionTime": provision,
        "scaleDown": {
            "enabled": true,
            "delayAfterAdd": after_add,
            "delayAfterDelete": after_delete,
            "delayAfterFailure": after_failure,
            "unneededTime": unneeded,
        },
    });
    if settings.max_nodes > 0 {
        spec["resourceLimits"] = json!({"maxNodesTotal": settings.max_nodes});
    }
    json!({
        "apiVersion": "autoscaling.openshift.io/v1",
        "kind": "ClusterAutoscaler",
        "metadata": {"name": "default"},
        "spec": spec,
    })
}

fn machine_autoscaler(pool: &Pool, name: &str, namespace: &str) -> Value {
    json!({
        "apiVersion": "autoscaling.openshift.io/v1beta1",
        "kind": "MachineAutoscaler",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "minReplicas": pool.min,
            "maxReplicas": pool.max,
            "scaleTargetRef": {
                "apiVersion": "machine.openshift.io/v1beta1",
                "kind": "MachineSet",
                "name": name,
            },
        },
    })
}
