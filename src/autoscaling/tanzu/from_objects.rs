//! From a ClusterAutoscaler and MachineAutoscalers back to TKG's settings.

use serde_json::Value;

use super::keys::{ENABLE, Key, MAX_NODES, MAX_NODES_FIELD, POOLS, SCALE_DOWN_FIELD, TIMINGS};
use super::{Converted, Faults, Report, values};
use crate::manifest::{self, Document, Text};

/// Converts a file of objects: to the block for one pool, and to flat variables for several.
/// `names`, if there are any, pick the pools by their MachineSets, in order.
pub fn from_objects(file: &Text, names: &[String]) -> Result<Converted<Value>, Faults> {
    let mut report = Report::new(&file.name);
    let mut documents = Vec::new();
    for result in manifest::parse(&file.name, &file.text) {
        match result {
            Ok(document) => documents.push(document),
            Err(fault) => report.faults.push(fault),
        }
    }
    if documents.is_empty() {
        report.notice(None, "no objects, so the autoscaler is off");
        return report.finish(Value::from_iter([(ENABLE.block, false)]));
    }
    let of_kind = |kind: &str| documents.iter().filter(|d| d.value["kind"] == kind).collect();
    let clusters: Vec<_> = of_kind("ClusterAutoscaler");
    let pools = number_pools(of_kind("MachineAutoscaler"), names, &mut report);

    let mut settings = vec![(ENABLE, true.into())];
    for &(index, document) in &pools {
        settings.extend(pool_settings(index, document, &mut report).into_iter().flatten());
    }
    match clusters[..] {
        [] => report.notice(None, "no ClusterAutoscaler, so TKG's defaults apply"),
        [document] => settings.extend(cluster_settings(document, &mut report)),
        [_, second, ..] => {
            report.fault(Some(second.line), "a second ClusterAutoscaler; a cluster has one");
        }
    }
    let spell = |key: Key| if pools.len() == 1 { key.block } else { key.flat };
    report.finish(settings.into_iter().map(|(key, value)| (spell(key), value)).collect())
}

/// Gives each MachineAutoscaler its place in [`POOLS`].
fn number_pools<'a>(
    mut autoscalers: Vec<&'a Document>,
    names: &[String],
    report: &mut Report<'_>,
) -> Vec<(usize, &'a Document)> {
    let targets =
        |document: &Document, name: &str| *get(document, "spec.scaleTargetRef.name") == name;
    if !names.is_empty() {
        let pick = |name: &String| {
            let found = autoscalers.iter().copied().find(|document| targets(document, name));
            if found.is_none() {
                report.fault(None, format!("--pool {name}: no MachineAutoscaler has this target"));
            }
            found
        };
        autoscalers = names.iter().filter_map(pick).collect();
    } else if autoscalers.is_empty() {
        report.fault(None, "no MachineAutoscaler, and TKG needs the sizes of a pool");
    } else {
        // Pools that still have their default names get their numbers back.
        let numbered = POOLS.iter().enumerate().filter_map(|(index, pool)| {
            Some((
                index,
                *autoscalers.iter().find(|document| targets(document, pool.default_name))?,
            ))
        });
        let numbered: Vec<_> = numbered.collect();
        if numbered.len() == autoscalers.len() && matches!(numbered[..], [(0, _), ..]) {
            return numbered;
        }
    }
    if autoscalers.len() > POOLS.len() {
        let (found, most) = (autoscalers.len(), POOLS.len());
        report.fault(None, format!("{found} MachineAutoscalers, and TKG has at most {most} pools; pick them with --pool"));
    }
    (0..POOLS.len()).zip(autoscalers).collect()
}

fn pool_settings(
    index: usize,
    document: &Document,
    report: &mut Report<'_>,
) -> Option<[(Key, Value); 2]> {
    let min = parse(document, "spec.minReplicas", values::count, report);
    let max = parse(document, "spec.maxReplicas", values::max_size, report);
    let (min, max) = min.zip(max)?;
    if min > max {
        let fault = format!("spec.minReplicas: {min} is above spec.maxReplicas, which is {max}");
        report.fault(Some(document.line_of("spec.minReplicas")), fault);
    }
    Some([(POOLS[index].min, min.into()), (POOLS[index].max, max.into())])
}

fn cluster_settings(document: &Document, report: &mut Report<'_>) -> Vec<(Key, Value)> {
    let is_set = |field| !get(document, field).is_null();
    let max_nodes = is_set(MAX_NODES_FIELD)
        .then(|| parse(document, MAX_NODES_FIELD, values::count, report))
        .flatten();
    let mut settings = vec![(MAX_NODES, max_nodes.unwrap_or(0).into())];
    for timing in TIMINGS.iter().filter(|timing| is_set(timing.field)) {
        let duration = parse(document, timing.field, values::duration, report);
        settings.extend(duration.map(|duration| (timing.key, duration.into())));
    }
    for parent in ["spec", "spec.resourceLimits", "spec.scaleDown"] {
        for (name, value) in get(document, parent).as_object().into_iter().flatten() {
            let field = format!("{parent}.{name}");
            if !carries_over(&field, value) {
                let notice = format!("{field}: TKG has no such setting; left out");
                report.notice(Some(document.line_of(&field)), notice);
            }
        }
    }
    settings
}

/// Whether TKG has a setting for a field, or behaves like this value without one.
fn carries_over(field: &str, value: &Value) -> bool {
    match field {
        "spec.resourceLimits" | "spec.scaleDown" | MAX_NODES_FIELD => true,
        SCALE_DOWN_FIELD => *value == true,
        // The server's default, which every exported object has.
        "spec.enforceNodeGroupMinSize" => *value == "Disabled",
        _ => TIMINGS.iter().any(|timing| timing.field == field),
    }
}

fn get<'a>(document: &'a Document, field: &str) -> &'a Value {
    field.split('.').fold(&document.value, |parent, name| &parent[name])
}

fn parse<T>(
    document: &Document,
    field: &str,
    read: fn(&str) -> Result<T, String>,
    report: &mut Report<'_>,
) -> Option<T> {
    let parsed = match get(document, field) {
        Value::Null => Err("required".to_owned()),
        value => read(&values::text(value)),
    };
    parsed
        .map_err(|why| report.fault(Some(document.line_of(field)), format!("{field}: {why}")))
        .ok()
}
