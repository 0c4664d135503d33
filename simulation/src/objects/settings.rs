//! The autoscaler's settings: a ClusterAutoscaler's spec, and the Priority expander's ConfigMap.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use apimachinery::codec::yaml;
use apimachinery::go::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::names::Name;
use crate::resources::GIB;
use crate::time::parse_duration;

/// A ClusterAutoscaler's spec, with the defaults that hold where the operator passes no flag.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Spec")]
pub(crate) struct Settings {
    pub max_nodes_total: Option<i32>,
    pub limits: Vec<Limit>,
    pub scale_down: bool,
    pub delay_after_add: Duration,
    pub delay_after_delete: Duration,
    pub delay_after_failure: Duration,
    pub unneeded_time: Duration,
    pub utilization_threshold: f64,
    pub cordon: bool,
    pub new_pod_delay: Duration,
    pub priority_threshold: i32,
    pub max_provision_time: Duration,
    pub max_grace_seconds: i64,
    pub expanders: Vec<Expander>,
    pub balance: bool,
    pub balancing_ignored_labels: Vec<Name>,
    pub ignore_daemon_sets: bool,
    pub skip_local_storage: bool,
    pub enforce_minimum: bool,
    pub startup_taints: Vec<Name>,
    pub warnings: Vec<String>,
}

/// Bounds on the cluster's total of `cpu` in cores, `memory` in bytes, or a type of GPU.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Limit {
    pub resource: Name,
    pub min: i64,
    pub max: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(crate) enum Expander {
    LeastWaste,
    Priority,
    Random,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    resource_limits: ResourceLimits,
    scale_down: ScaleDown,
    scale_up: ScaleUp,
    pod_priority_threshold: Option<i32>,
    max_node_provision_time: String,
    max_pod_grace_period: Option<i32>,
    expanders: Vec<Expander>,
    balance_similar_node_groups: bool,
    balancing_ignored_labels: Vec<Name>,
    ignore_daemonsets_utilization: bool,
    skip_nodes_with_local_storage: Option<bool>,
    enforce_node_group_min_size: String,
    startup_taints: Vec<Name>,
    #[serde(flatten)]
    unread: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceLimits {
    max_nodes_total: i32,
    cores: Option<Range>,
    memory: Option<Range>,
    gpus: Vec<Range>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Range {
    #[serde(rename = "type")]
    gpu: Name,
    min: i32,
    max: i32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScaleDown {
    enabled: Option<bool>,
    delay_after_add: String,
    delay_after_delete: String,
    delay_after_failure: String,
    unneeded_time: String,
    utilization_threshold: String,
    cordon_node_before_terminating: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScaleUp {
    new_pod_scale_up_delay: String,
}

impl Range {
    fn limit(&self, resource: &str, unit: i64) -> Limit {
        let max = (self.max > 0).then(|| i64::from(self.max) * unit);
        Limit { resource: resource.into(), min: i64::from(self.min) * unit, max }
    }
}

impl From<Spec> for Settings {
    fn from(spec: Spec) -> Self {
        let unread = spec.unread.keys();
        let mut warnings: Vec<_> = unread
            .map(|field| format!("spec.{field} is not simulated, and has no effect"))
            .collect();
        let mut invalid = |field: &str, text: &str, expected: &str| {
            if !text.is_empty() {
                warnings.push(format!("spec.{field} is ignored: {text:?} is not {expected}"));
            }
        };
        let (down, limits) = (&spec.scale_down, &spec.resource_limits);
        let threshold =
            down.utilization_threshold.parse().ok().filter(|ratio: &f64| ratio.is_finite());
        if threshold.is_none() {
            invalid("scaleDown.utilizationThreshold", &down.utilization_threshold, "a number");
        }
        let mut duration = |field, text: &str, default_minutes: u64| {
            parse_duration(text).unwrap_or_else(|| {
                invalid(field, text, "a duration");
                Duration::from_secs(default_minutes * 60)
            })
        };
        let cores = limits.cores.iter().map(|range| range.limit("cpu", 1));
        let memory = limits.memory.iter().map(|range| range.limit("memory", GIB));
        let gpus = limits.gpus.iter().map(|range| range.limit(&range.gpu, 1));
        Self {
            max_nodes_total: Some(limits.max_nodes_total).filter(|max| *max > 0),
            limits: cores.chain(memory).chain(gpus).collect(),
            scale_down: down.enabled.unwrap_or(true),
            delay_after_add: duration("scaleDown.delayAfterAdd", &down.delay_after_add, 10),
            delay_after_delete: duration("scaleDown.delayAfterDelete", &down.delay_after_delete, 0),
            delay_after_failure: duration(
                "scaleDown.delayAfterFailure",
                &down.delay_after_failure,
                3,
            ),
            unneeded_time: duration("scaleDown.unneededTime", &down.unneeded_time, 10),
            utilization_threshold: threshold.unwrap_or(0.5),
            cordon: down.cordon_node_before_terminating != "Disabled",
            new_pod_delay: duration(
                "scaleUp.newPodScaleUpDelay",
                &spec.scale_up.new_pod_scale_up_delay,
                0,
            ),
            priority_threshold: spec.pod_priority_threshold.unwrap_or(-10),
            max_provision_time: duration("maxNodeProvisionTime", &spec.max_node_provision_time, 15),
            max_grace_seconds: spec.max_pod_grace_period.unwrap_or(600).max(0).into(),
            expanders: if spec.expanders.is_empty() {
                vec![Expander::LeastWaste]
            } else {
                spec.expanders
            },
            balance: spec.balance_similar_node_groups,
            balancing_ignored_labels: spec.balancing_ignored_labels,
            ignore_daemon_sets: spec.ignore_daemonsets_utilization,
            skip_local_storage: spec.skip_nodes_with_local_storage.unwrap_or(true),
            enforce_minimum: spec.enforce_node_group_min_size == "Enabled",
            startup_taints: spec.startup_taints,
            warnings,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Spec::default().into()
    }
}

/// The Priority expander's patterns.
#[derive(Clone, Debug)]
pub struct Priorities(Arc<[(i64, String, Regex)]>);

impl Priorities {
    /// Reads the key `priorities` of its ConfigMap, or says why the expander would ignore it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let decoded = yaml::decode_as_written(text.as_bytes()).ok();
        let written: BTreeMap<i64, Option<Vec<String>>> = decoded
            .and_then(|value| serde_json::from_value::<Option<_>>(value).ok())
            .ok_or("it is not a map from whole numbers to lists of patterns")?
            .unwrap_or_default();
        let mut patterns = Vec::new();
        for (priority, texts) in written {
            for text in texts.unwrap_or_default() {
                let pattern = Regex::new(&text)?;
                patterns.push((priority, text, pattern));
            }
        }
        if patterns.is_empty() {
            Err("it has no patterns".to_owned())
        } else {
            Ok(Self(patterns.into()))
        }
    }

    /// The highest priority that a node group has. One below -1 counts as none.
    pub fn of(&self, group_id: &str) -> Option<i64> {
        let matching = self.0.iter().filter(|(.., pattern)| pattern.is_match(group_id));
        matching.map(|(priority, ..)| *priority).max().filter(|priority| *priority >= -1)
    }

    /// The patterns, as they were written, that match none of these node groups.
    pub fn unmatched(&self, group_ids: &[String]) -> impl Iterator<Item = &str> {
        let is_used = |pattern: &Regex| group_ids.iter().any(|id| pattern.is_match(id));
        self.0.iter().filter(move |(.., pattern)| !is_used(pattern)).map(|(_, text, _)| &**text)
    }
}
