//! From a ClusterAutoscaler and MachineAutoscalers back to TKG's settings.

use apimachinery::Object;
use apimachinery::field::FieldPath;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::keys::{ENABLE, Key, MAX_NODES, PLAN, POOLS, PROD_WORKERS, TIMINGS};
use super::pools::Pool;
use super::{Converted, Faults, Report, values};
use crate::manifest::{self, Document, Text};

const SPEC: FieldPath<'static> = FieldPath::Root("spec");

/// A MachineAutoscaler's spec. Values stay as they were written, to be read like TKG's own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PoolSpec {
    min_replicas: Value,
    max_replicas: Value,
    scale_target_ref: Target,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    name: String,
}

/// A ClusterAutoscaler's spec. TKG has no settings for what is in `other`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClusterSpec {
    max_node_provision_time: Value,
    resource_limits: Option<Limits>,
    scale_down: Option<ScaleDown>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limits {
    max_nodes_total: Value,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScaleDown {
    delay_after_add: Value,
    delay_after_delete: Value,
    delay_after_failure: Value,
    unneeded_time: Value,
    #[serde(flatten)]
    other: Map<String, Value>,
}

struct Autoscaler<'a> {
    document: &'a Document,
    spec: PoolSpec,
}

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
    let of_kind = |kind| documents.iter().filter(move |each| each.value.kind() == kind);
    let autoscalers: Vec<_> = of_kind("MachineAutoscaler")
        .map(|document| Autoscaler { document, spec: spec_of(document, &mut report) })
        .collect();
    let numbered = number_pools(&autoscalers, names, &mut report);
    let pools = numbered.into_iter().filter_map(|(index, each)| pool(index, each, &mut report));
    let pools: Vec<_> = pools.collect();

    let mut settings = vec![(ENABLE, true.into())];
    for Pool { index, min, max } in &pools {
        settings.extend([(POOLS[*index].min, (*min).into()), (POOLS[*index].max, (*max).into())]);
    }
    if pools.len() > 1 {
        settings.extend(plan_settings(&pools, &mut report));
    }
    match of_kind("ClusterAutoscaler").collect::<Vec<_>>()[..] {
        [] => report.notice(None, "no ClusterAutoscaler, so TKG's defaults apply"),
        [document] => settings.extend(cluster_settings(document, &mut report)),
        [_, second, ..] => {
            report.fault(Some(second.line), "a second ClusterAutoscaler; a cluster has one");
        }
    }
    let spell = |key: Key| if pools.len() == 1 { key.block } else { key.flat };
    report.finish(settings.into_iter().map(|(key, value)| (spell(key), value)).collect())
}

fn spec_of<'a, T: Default + Deserialize<'a>>(document: &'a Document, report: &mut Report<'_>) -> T {
    #[derive(Deserialize)]
    struct Object<T> {
        spec: Option<T>,
    }
    let spec = Object::deserialize(&document.value).map(|object| object.spec);
    let at = || Some(document.line_of("spec"));
    spec.map_err(|why| report.fault(at(), format!("spec: {why}")))
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// Gives each MachineAutoscaler its place in [`POOLS`].
fn number_pools<'a>(
    all: &'a [Autoscaler<'a>],
    names: &[String],
    report: &mut Report<'_>,
) -> Vec<(usize, &'a Autoscaler<'a>)> {
    let targeting = |name: &str| all.iter().find(|each| each.spec.scale_target_ref.name == name);
    let mut picked: Vec<_> = all.iter().collect();
    if !names.is_empty() {
        let pick = |name: &String| {
            let found = targeting(name);
            if found.is_none() {
                report.fault(None, format!("--pool {name}: no MachineAutoscaler has this target"));
            }
            found
        };
        picked = names.iter().filter_map(pick).collect();
    } else if all.is_empty() {
        report.fault(None, "no MachineAutoscaler, and TKG needs the sizes of a pool");
    } else {
        // Pools that still have their default names get their numbers back.
        let numbered = POOLS.iter().enumerate();
        let numbered: Vec<_> =
            numbered.filter_map(|(at, pool)| Some((at, targeting(pool.default_name)?))).collect();
        if numbered.len() == all.len() && matches!(numbered[..], [(0, _), ..]) {
            return numbered;
        }
    }
    if picked.len() > POOLS.len() {
        let (found, most) = (picked.len(), POOLS.len());
        report.fault(None, format!("{found} MachineAutoscalers, and TKG has at most {most} pools; pick them with --pool"));
    }
    (0..POOLS.len()).zip(picked).collect()
}

fn pool(index: usize, autoscaler: &Autoscaler<'_>, report: &mut Report<'_>) -> Option<Pool> {
    let Autoscaler { document, spec } = autoscaler;
    let (min_path, max_path) = (SPEC.field("minReplicas"), SPEC.field("maxReplicas"));
    let min = parse(document, min_path, &spec.min_replicas, values::count, report);
    let max = parse(document, max_path, &spec.max_replicas, values::max_size, report);
    let (min, max) = min.zip(max)?;
    if min > max {
        let fault = format!("{min_path}: {min} is above {max_path}, which is {max}");
        report.fault(Some(document.line_of(&min_path.to_string())), fault);
    }
    Some(Pool { index, min, max })
}

/// Only the plan `prod` has several pools. Each starts at its minimum, or above it where the plan
/// needs more workers, and one that is left out has none.
fn plan_settings(pools: &[Pool], report: &mut Report<'_>) -> Vec<(Key, Value)> {
    let mut counts = [0; POOLS.len()];
    pools.iter().for_each(|pool| counts[pool.index] = i64::from(pool.min));
    while counts.iter().sum::<i64>() < PROD_WORKERS.into() {
        let with_room = pools.iter().filter(|pool| counts[pool.index] < pool.max.into());
        let Some(smallest) = with_room.min_by_key(|pool| counts[pool.index]) else {
            let notice = format!(
                "only the plan prod has several pools, and these can't hold its {PROD_WORKERS} workers; {} is left out",
                PLAN.flat
            );
            report.notice(None, notice);
            return Vec::new();
        };
        counts[smallest.index] += 1;
    }
    let counts = POOLS.iter().zip(counts).map(|(keys, count)| (keys.count, count.into()));
    counts.chain([(PLAN, "prod".into())]).collect()
}

fn cluster_settings(document: &Document, report: &mut Report<'_>) -> Vec<(Key, Value)> {
    let mut spec: ClusterSpec = spec_of(document, report);
    let (limits, mut down) =
        (spec.resource_limits.unwrap_or_default(), spec.scale_down.unwrap_or_default());
    let (limits_path, down_path) = (SPEC.field("resourceLimits"), SPEC.field("scaleDown"));

    let path = limits_path.field("maxNodesTotal");
    let max_nodes = Some(&limits.max_nodes_total).filter(|value| !value.is_null());
    let max_nodes = max_nodes.and_then(|value| parse(document, path, value, values::count, report));
    let mut settings = vec![(MAX_NODES, max_nodes.unwrap_or(0).into())];
    // In the order of `TIMINGS`.
    let timings = [
        (SPEC.field("maxNodeProvisionTime"), spec.max_node_provision_time),
        (down_path.field("delayAfterAdd"), down.delay_after_add),
        (down_path.field("delayAfterDelete"), down.delay_after_delete),
        (down_path.field("delayAfterFailure"), down.delay_after_failure),
        (down_path.field("unneededTime"), down.unneeded_time),
    ];
    for (timing, (path, value)) in TIMINGS.iter().zip(timings).filter(|(_, (_, v))| !v.is_null()) {
        let duration = parse(document, path, &value, values::duration, report);
        settings.extend(duration.map(|duration| (timing.key, duration.into())));
    }

    // TKG behaves like these without a setting. The first is a default that every export has.
    spec.other.retain(|name, value| name != "enforceNodeGroupMinSize" || *value != "Disabled");
    down.other.retain(|name, value| name != "enabled" || *value != true);
    let others = [(SPEC, spec.other), (limits_path, limits.other), (down_path, down.other)];
    for (parent, fields) in others {
        for field in fields.keys().map(|name| parent.field(name).to_string()) {
            let notice = format!("{field}: TKG has no such setting; left out");
            report.notice(Some(document.line_of(&field)), notice);
        }
    }
    settings
}

fn parse<T>(
    document: &Document,
    path: FieldPath<'_>,
    value: &Value,
    read: fn(&str) -> Result<T, String>,
    report: &mut Report<'_>,
) -> Option<T> {
    let parsed = match value {
        Value::Null => Err("required".to_owned()),
        value => read(&values::text(value)),
    };
    let line = || Some(document.line_of(&path.to_string()));
    parsed.map_err(|why| report.fault(line(), format!("{path}: {why}"))).ok()
}
