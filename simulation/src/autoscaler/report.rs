//! The autoscaler's status ConfigMap, and the Events about it.

use std::collections::BTreeMap;
use std::fmt::Write;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::json;

use super::groups::{Counts, Group, Survey};
use crate::api::{Refusal, Verb};
use crate::keys;
use crate::kind::Kind;
use crate::objects::{Meta, ObjectReference};
use crate::time::Time;
use crate::world::{Event, World};

/// Stands for the time of the probe, which alone is no reason to write.
const PROBE: &str = "<probe>";

#[derive(Default)]
pub(super) struct Report {
    /// The ConfigMap, once it is written.
    meta: Meta,
    written: String,
    /// The status of each condition of each group, and since when it has had it.
    transitions: BTreeMap<(String, &'static str), (&'static str, Time)>,
    /// The last pass's complaint about the whole cluster.
    complaint: Option<&'static str>,
}

impl Report {
    pub fn event(&self, world: &mut World, event: Event, message: impl FnOnce() -> String) {
        if world.is_live() {
            let mut meta = config_map(world);
            meta.uid = self.meta.uid.clone();
            world.event_about(
                &ObjectReference::to(Kind::ConfigMap, &meta),
                event,
                Box::new(message),
            );
        }
    }

    /// Warns of a state when it begins, and not in each pass that it lasts.
    pub fn complain(&mut self, world: &mut World, complaint: Option<(&'static str, String)>) {
        let before =
            std::mem::replace(&mut self.complaint, complaint.as_ref().map(|(reason, _)| *reason));
        if let Some((reason, message)) = complaint.filter(|(reason, _)| Some(*reason) != before) {
            self.event(world, Event::Warning(reason), || message);
        }
    }

    pub fn announce_start(&mut self, world: &mut World) {
        self.write(world, "autoscalerStatus: Initializing\n".to_owned());
    }

    /// `candidates` counts a group's unneeded Nodes.
    pub fn update(
        &mut self,
        world: &mut World,
        survey: &Survey,
        candidates: impl Fn(&Group) -> usize,
    ) {
        if !world.is_live() {
            return;
        }
        let mut yaml = Yaml {
            text: String::new(),
            known: std::mem::take(&mut self.transitions),
            report: self,
            now: world.now,
        };
        let is_growing = |group: &Group| group.memory.request.is_some();
        yaml.text.push_str("autoscalerStatus: Running\nclusterWide:\n");
        yaml.health(
            "",
            !survey.counts.is_overwhelmed_by(survey.counts.unready),
            &survey.counts,
            "",
        );
        yaml.condition(
            "",
            "scaleUp",
            if survey.groups.iter().any(is_growing) { "InProgress" } else { "NoActivity" },
            "",
        );
        yaml.scale_down("", survey.groups.iter().map(&candidates).sum());
        if !survey.groups.is_empty() {
            yaml.text.push_str("nodeGroups:\n");
        }
        for group in &survey.groups {
            let (id, Group { target, min, max, .. }) = (group.set.group_id(), group);
            let _ = writeln!(yaml.text, "- name: {id}");
            let sizes = format!(
                "    cloudProviderTarget: {target}\n    minSize: {min}\n    maxSize: {max}\n"
            );
            yaml.health(&id, group.is_healthy(), &group.counts, &sizes);
            match group.memory.backoff.as_ref().filter(|_| group.is_backed_off) {
                _ if is_growing(group) => yaml.condition(&id, "scaleUp", "InProgress", ""),
                _ if !group.is_healthy() => yaml.condition(&id, "scaleUp", "Unhealthy", ""),
                Some(backoff) => {
                    let (code, message) = (backoff.code, json!(backoff.message));
                    let info = format!(
                        "    backoffInfo:\n      errorCode: {code}\n      errorMessage: {message}\n"
                    );
                    yaml.condition(&id, "scaleUp", "Backoff", &info);
                }
                None => yaml.condition(&id, "scaleUp", "NoActivity", ""),
            }
            yaml.scale_down(&id, candidates(group));
        }
        let text = yaml.text;
        self.write(world, text);
    }

    fn write(&mut self, world: &mut World, text: String) {
        #[derive(Deserialize)]
        struct Stored {
            metadata: Meta,
        }

        if text == self.written || !world.is_live() {
            return;
        }
        let meta = config_map(world);
        let instant = DateTime::<Utc>::from(world.now);
        let time = format!("{} +0000 UTC", instant.naive_utc());
        let body = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": meta.name,
                "namespace": meta.namespace,
                "annotations": {"cluster-autoscaler.kubernetes.io/last-updated": time},
            },
            "data": {"status": format!("time: {time}\n{}", text.replace(PROBE, &world.now.to_string()))},
        });
        let mut sent = world.send(Verb::MergePatch, Kind::ConfigMap, &meta, None, || body.clone());
        if sent.as_ref().is_err_and(|refusal| refusal.code == Refusal::NOT_FOUND) {
            sent = world.send(Verb::Create, Kind::ConfigMap, &meta, None, || body);
        }
        if let Ok(Some(json)) = sent {
            self.meta = serde_json::from_slice(&json)
                .map(|Stored { metadata }| metadata)
                .unwrap_or_default();
            self.written = text;
        }
    }

    pub fn withdraw(world: &mut World) {
        let meta = config_map(world);
        // It is only a report, and the next autoscaler overwrites one that is left.
        let _ = world.send(
            Verb::Delete,
            Kind::ConfigMap,
            &meta,
            None,
            || json!({"apiVersion": "v1", "kind": "DeleteOptions"}),
        );
    }
}

fn config_map(world: &World) -> Meta {
    Meta::named(world.config.namespace.clone(), keys::STATUS_CONFIG_MAP.into())
}

struct Yaml<'a> {
    text: String,
    known: BTreeMap<(String, &'static str), (&'static str, Time)>,
    report: &'a mut Report,
    now: Time,
}

impl Yaml<'_> {
    fn condition(&mut self, group: &str, name: &'static str, status: &'static str, details: &str) {
        let key = (group.to_owned(), name);
        let since = self
            .known
            .get(&key)
            .filter(|(known, _)| *known == status)
            .map_or(self.now, |(_, since)| *since);
        self.report.transitions.insert(key, (status, since));
        let _ = write!(
            self.text,
            "  {name}:\n    status: {status}\n{details}    lastProbeTime: \"{PROBE}\"\n    lastTransitionTime: \"{since}\"\n"
        );
    }

    fn health(&mut self, group: &str, is_healthy: bool, counts: &Counts, sizes: &str) {
        let Counts { ready, not_started, unready, unregistered, long_unregistered } = counts;
        let mut details = "    nodeCounts:\n".to_owned();
        if let total @ 1.. = counts.registered() {
            let _ = write!(
                details,
                "      registered:\n        total: {total}\n        ready: {ready}\n        notStarted: {not_started}\n"
            );
        }
        if *unready > 0 {
            let _ = write!(
                details,
                "        unready:\n          total: {unready}\n          resourceUnready: 0\n"
            );
        }
        let _ = write!(
            details,
            "      longUnregistered: {long_unregistered}\n      unregistered: {unregistered}\n{sizes}"
        );
        self.condition(group, "health", if is_healthy { "Healthy" } else { "Unhealthy" }, &details);
    }

    fn scale_down(&mut self, group: &str, candidates: usize) {
        match candidates {
            0 => self.condition(group, "scaleDown", "NoCandidates", ""),
            _ => self.condition(
                group,
                "scaleDown",
                "CandidatesPresent",
                &format!("    candidates: {candidates}\n"),
            ),
        }
    }
}
