//! What one run came to. It serializes as the JSON report.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use simulation::Name;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// Each `--vary` as it was written, and its value in this run.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub settings: Vec<(String, String)>,
    #[serde(serialize_with = "rounded")]
    pub seconds: f64,
    #[serde(serialize_with = "rounded")]
    pub node_hours: f64,
    /// `None` if a pool that had Machines has no price.
    #[serde(serialize_with = "rounded_or_null")]
    pub cost: Option<f64>,
    pub pools: Vec<PoolOutcome>,
    pub pods: Pods,
    pub findings: Vec<Finding>,
    pub timeline: Vec<Scaling>,
    #[serde(skip)]
    pub charts: Charts,
    /// Whether it was stopped because it would never come to rest.
    #[serde(skip)]
    pub is_restless: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolOutcome {
    pub name: Name,
    pub instance_type: Option<Name>,
    pub min_replicas: Option<i32>,
    pub max_replicas: Option<i32>,
    pub peak_nodes: usize,
    #[serde(serialize_with = "rounded")]
    pub node_hours: f64,
    pub hourly_cost: Option<f64>,
    #[serde(serialize_with = "rounded_or_null")]
    pub cost: Option<f64>,
    /// Requested over allocatable, through the whole run, of each resource that its Nodes had.
    pub utilization: BTreeMap<&'static str, f64>,
    #[serde(skip)]
    pub nodes: Vec<f64>,
}

/// DaemonSets' Pods aren't counted, and a Pod of the trace that starts over is counted once.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pods {
    pub total: usize,
    pub started: usize,
    pub never_started: usize,
    pub wait_seconds: Waits,
    pub evictions: Evictions,
}

#[derive(Default, Serialize)]
pub struct Waits {
    #[serde(serialize_with = "rounded")]
    pub p50: f64,
    #[serde(serialize_with = "rounded")]
    pub p95: f64,
    #[serde(serialize_with = "rounded")]
    pub max: f64,
    #[serde(serialize_with = "rounded")]
    pub mean: f64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evictions {
    pub scale_down: usize,
    pub preemption: usize,
    pub node_loss: usize,
}

impl Evictions {
    pub fn total(&self) -> usize {
        self.scale_down + self.preemption + self.node_loss
    }
}

#[derive(Serialize)]
pub struct Scaling {
    #[serde(serialize_with = "rounded")]
    pub at: f64,
    pub pool: Name,
    pub replicas: i32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub message: String,
    /// The field or annotation that decides it.
    pub setting: Option<&'static str>,
    #[serde(flatten)]
    pub price: Price,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Price {
    NeverStarted {
        pods: usize,
        /// The first hundred.
        names: Vec<Name>,
    },
    Waited {
        pods: usize,
        #[serde(serialize_with = "rounded")]
        wait_seconds: f64,
    },
    Kept {
        #[serde(serialize_with = "rounded")]
        node_hours: f64,
        #[serde(serialize_with = "rounded_or_null")]
        cost: Option<f64>,
    },
}

/// The whole cluster over time.
#[derive(Default)]
pub struct Charts {
    /// A resource's name and unit, what was requested, and what was allocatable.
    pub resources: Vec<(&'static str, &'static str, Vec<f64>, Vec<f64>)>,
    pub pending: Vec<f64>,
}

pub fn round(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}

/// A whole number is written without a point.
fn rounded<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match round(*value) {
        whole if whole.fract() == 0.0 && whole < 1e15 => serializer.serialize_i64(whole as i64),
        other => serializer.serialize_f64(other),
    }
}

fn rounded_or_null<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => rounded(value, serializer),
        None => serializer.serialize_none(),
    }
}

fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
