//! A Pod in a table, whose status sums up its containers.

use std::collections::HashSet;

use apimachinery::time::{self, Time};
use openapi::view::core_v1::{ContainerStateTerminated, ContainerStatus, Pod};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::parts::{has_condition, has_finished, is_sidecar};
use crate::catalog::{Column, age_cell};
use crate::kinds::common::cells::or_none;

pub fn definitions() -> Vec<Column> {
    vec![
        Column::name(),
        Column::text("Ready", "How many of its containers are ready."),
        Column::text("Status", "What its containers are doing, in a word."),
        Column::text("Restarts", "How often its containers have restarted, and when last."),
        Column::age(),
        Column::text("IP", "Its first address.").wide(),
        Column::text("Node", "The node that it is bound to.").wide(),
        Column::text("Nominated Node", "The node on which room is being made for it.").wide(),
        Column::text("Readiness Gates", "How many of its readiness gates are open.").wide(),
    ]
}

pub fn cells(pod: Pod<'_>, now: Time) -> Vec<Value> {
    let (spec, status) = (pod.spec(), pod.status());
    let sidecars = spec.init_containers().iter().filter(|each| is_sidecar(*each));
    let sidecars: HashSet<_> = sidecars.map(|each| each.name().value()).collect();
    let summary = Summary::of(pod, &sidecars);
    let gates = spec.readiness_gates();
    let holding = status.conditions().iter().filter(|each| each.status() == "True");
    let holding: HashSet<_> = holding.map(|each| each.r#type().value()).collect();
    let open = gates.iter().filter(|gate| holding.contains(&*gate.condition_type())).count();
    vec![
        pod.metadata().name().value().into(),
        format!("{}/{}", summary.ready, spec.containers().len() + sidecars.len()).into(),
        summary.status.into(),
        restarts(&summary.counted, now).into(),
        age_cell(pod.json(), now),
        or_none(&status.pod_ip()),
        or_none(&spec.node_name()),
        or_none(&status.nominated_node_name()),
        if gates.is_empty() { or_none("") } else { format!("{open}/{}", gates.len()).into() },
    ]
}

pub fn conditions(pod: Pod<'_>) -> Option<Value> {
    let phase = pod.status().phase().value();
    let message = match phase {
        "Succeeded" => "The pod has completed successfully.",
        "Failed" => "The pod failed.",
        _ => return None,
    };
    Some(json!({"type": "Completed", "status": "True", "reason": phase, "message": message}))
}

struct Summary<'a> {
    status: String,
    ready: usize,
    /// The containers whose restarts are shown.
    counted: Vec<ContainerStatus<'a>>,
}

impl<'a> Summary<'a> {
    fn of(pod: Pod<'a>, sidecars: &HashSet<&str>) -> Self {
        let status = pod.status();
        let mut conditions = status.conditions().iter();
        let is_gated = conditions
            .any(|each| each.r#type() == "PodScheduled" && each.reason() == "SchedulingGated");
        let word = match status.reason().value() {
            _ if is_gated => "SchedulingGated",
            "" => status.phase().value(),
            reason => reason,
        };
        let mut summary = Self { status: word.into(), ready: 0, counted: Vec::new() };
        if summary.add_init_containers(pod, sidecars) || has_condition(pod, "Initialized") {
            summary.counted.retain(|each| sidecars.contains(&*each.name()));
            summary.add_containers(pod);
        }
        if pod.metadata().deletion_timestamp().is_some() {
            if status.reason() == "NodeLost" {
                summary.status = "Unknown".into();
            } else if !has_finished(pod) {
                summary.status = "Terminating".into();
            }
        }
        summary
    }

    /// Stops at the first that holds the others up, and says whether there was none.
    fn add_init_containers(&mut self, pod: Pod<'a>, sidecars: &HashSet<&str>) -> bool {
        for (index, container) in pod.status().init_container_statuses().iter().enumerate() {
            self.counted.push(container);
            let (end, waiting) =
                (container.state().terminated().get(), container.state().waiting());
            let has_started = container.started().value() == Some(true);
            let why = match (end, waiting.or_zero().reason().value()) {
                (Some(end), _) if end.exit_code() == 0 => continue,
                _ if has_started && sidecars.contains(&*container.name()) => {
                    self.ready += usize::from(container.ready().value());
                    continue;
                }
                (Some(end), _) => cause(end),
                (None, "" | "PodInitializing") => {
                    format!("{index}/{}", pod.spec().init_containers().len())
                }
                (None, reason) => reason.into(),
            };
            self.status = format!("Init:{why}");
            return false;
        }
        true
    }

    /// The first container that has something to say names the status.
    fn add_containers(&mut self, pod: Pod<'a>) {
        let mut is_running = false;
        for container in pod.status().container_statuses().iter().rev() {
            self.counted.push(container);
            let state = container.state();
            if !state.waiting().or_zero().reason().is_empty() {
                self.status = state.waiting().or_zero().reason().to_string();
            } else if let Some(end) = state.terminated().get() {
                self.status = cause(end);
            } else if container.ready().value() && state.running().is_some() {
                is_running = true;
                self.ready += 1;
            }
        }
        if self.status == "Completed" && is_running {
            self.status = if has_condition(pod, "Ready") { "Running" } else { "NotReady" }.into();
        }
    }
}

fn cause(end: ContainerStateTerminated<'_>) -> String {
    match end.reason().value() {
        "" if end.signal() != 0 => format!("Signal:{}", end.signal()),
        "" => format!("ExitCode:{}", end.exit_code()),
        reason => reason.into(),
    }
}

fn restarts(containers: &[ContainerStatus<'_>], now: Time) -> String {
    let count: i64 = containers.iter().map(|each| each.restart_count().value()).sum();
    let ends = containers.iter().map(|each| each.last_state().terminated().or_zero().finished_at());
    match ends.filter_map(Scalar::value).max() {
        Some(last) if count != 0 => {
            format!("{count} ({} ago)", time::abbreviate((now - last).num_seconds()))
        }
        _ => count.to_string(),
    }
}
