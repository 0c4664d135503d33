//! Picks from manifests the objects that a run starts with.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use apimachinery::Object as _;
use openapi::view::core_v1::{NodeSelectorTerm, Pod, PodSpec};
use openapi::view::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use simulation::{Kind, keys};

use crate::autoscaling::NAMESPACE;
use crate::autoscaling::simulate::note::Note;
use crate::autoscaling::simulate::words::{counted, some_of};
use crate::load::{Accepted, Checked};
use crate::manifest::{Document, ReadError, summarize};

const CONTROL_PLANE: [&str; 2] =
    ["node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

impl Key {
    /// Whether `word` names its kind, in any case, singular or plural.
    pub fn is_of_kind(&self, word: &str) -> bool {
        let word = word.split('.').next().unwrap_or(word);
        [self.kind.name(), self.kind.plural()].iter().any(|name| name.eq_ignore_ascii_case(word))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// One object of the cluster.
#[derive(Clone)]
pub struct Member {
    pub document: Document,
    pub object: simulation::Object,
}

/// In the order in which the model takes them.
pub type Cluster = BTreeMap<Key, Member>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exported {
    metadata: Metadata,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
    controller: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    phase: String,
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
}

fn key_of(accepted: &Accepted) -> Option<Key> {
    let written = &accepted.document.value;
    let kind = Kind::of(written.api_version(), written.kind())?;
    let namespace = match (kind, written.namespace()) {
        (Kind::ConfigMap, _) if written.name() != keys::PRIORITY_CONFIG_MAP => return None,
        (Kind::Event | Kind::ControllerRevision | Kind::PersistentVolumeClaim, _) => return None,
        _ if !kind.is_namespaced() => "",
        // A kustomization gives these their namespace, and only one makes sense.
        (Kind::MachineSet | Kind::MachineAutoscaler | Kind::ConfigMap, "") => NAMESPACE,
        (_, "") => "default",
        (_, namespace) => namespace,
    };
    let name = match written.name() {
        "" => format!(
            "{}{}",
            written["metadata"]["generateName"].as_str().unwrap_or_default(),
            accepted.document.line
        ),
        name => name.to_owned(),
    };
    Some(Key { kind, namespace: namespace.to_owned(), name })
}

impl Member {
    /// The object as its author meant it, without what a cluster has added.
    pub fn new(key: &Key, accepted: Accepted) -> Result<Self, ReadError> {
        let mut value: Value = accepted.view();
        let added = ["uid", "creationTimestamp", "generation", "ownerReferences", "finalizers"];
        added.iter().for_each(|field| drop(value.unset(&["metadata", field])));
        value.unset(&["status"]);
        if key.kind == Kind::Pod {
            value.unset(&["spec", "nodeName"]);
        }
        (value["metadata"]["namespace"], value["metadata"]["name"]) =
            (key.namespace.as_str().into(), key.name.as_str().into());
        let document = accepted.document;
        match simulation::Object::parse(key.kind, value.to_string().as_bytes()) {
            Ok(object) => Ok(Self { document, object }),
            Err(error) => Err(ReadError::new(&document.file, Some(document.line), error)),
        }
    }
}

fn pod_template(kind: Kind, object: &Value) -> Option<&Value> {
    match kind {
        Kind::Pod => Some(object),
        Kind::CronJob => object.pointer("/spec/jobTemplate/spec/template"),
        Kind::Deployment | Kind::ReplicaSet | Kind::StatefulSet | Kind::DaemonSet | Kind::Job => {
            object.pointer("/spec/template")
        }
        _ => None,
    }
}

fn needs_control_plane(spec: PodSpec) -> bool {
    let affinity = spec.affinity().or_zero().node_affinity().or_zero();
    let terms = affinity
        .required_during_scheduling_ignored_during_execution()
        .or_zero()
        .node_selector_terms();
    let asks = |term: NodeSelectorTerm| {
        term.match_expressions().iter().any(|each| {
            CONTROL_PLANE.contains(&each.key().value())
                && matches!(each.operator().value(), "Exists" | "In")
        })
    };
    CONTROL_PLANE.iter().any(|label| spec.node_selector().get(label).is_some())
        || (!terms.is_empty() && terms.iter().all(asks))
}

/// Why an object isn't simulated, as what follows "left out".
fn why_left_out(key: &Key, written: &Value, all: &BTreeSet<Key>) -> Option<&'static str> {
    if matches!(key.kind, Kind::Node | Kind::Machine) {
        return Some("because each pool starts afresh at its replicas");
    }
    let template = pod_template(key.kind, written)?;
    let Exported { metadata, status } = Exported::deserialize(written).unwrap_or_default();
    let owner = metadata.owner_references.iter().find(|owner| owner.controller);
    let has = |kind, name: &str| {
        all.contains(&Key { kind, namespace: key.namespace.clone(), name: name.to_owned() })
    };
    // A ReplicaSet or a Job is named after its owner, which may be there without it.
    let is_there = |Owner { kind, name, .. }: &Owner| {
        let stem = name.rsplit_once('-').map_or("", |(stem, _)| stem);
        Kind::ALL.iter().any(|each| each.name() == kind && *each != Kind::Node && has(*each, name))
            || (kind == "ReplicaSet" && has(Kind::Deployment, stem))
            || (kind == "Job" && has(Kind::CronJob, stem))
    };
    let has_ended =
        |each: &Condition| matches!(&*each.r#type, "Complete" | "Failed") && each.status == "True";
    if owner.is_some_and(is_there) {
        Some("which their controllers make again")
    } else if written.is_deleting()
        || matches!(&*status.phase, "Succeeded" | "Failed")
        || status.conditions.iter().any(has_ended)
    {
        Some("which have ended")
    } else if needs_control_plane(Pod::of(template).spec()) {
        Some("which belong on the control plane")
    } else if owner.is_some_and(|owner| matches!(&*owner.kind, "DaemonSet" | "Node")) {
        Some("which belong to one Node and whose DaemonSet is missing")
    } else {
        None
    }
}

/// Takes from an exported Job the selector that was made of its uid, which no new Job may have.
pub fn drop_generated_selector(document: &mut Document) {
    let job = &mut document.value;
    let is_exported =
        Kind::of(job.api_version(), job.kind()) == Some(Kind::Job) && !job.uid().is_empty();
    if is_exported && *job.at(&["spec", "manualSelector"]) != true {
        job.unset(&["spec", "selector"]);
        for label in ["controller-uid", "batch.kubernetes.io/controller-uid"] {
            job.unset(&["spec", "template", "metadata", "labels", label]);
        }
    }
}

pub fn select(checked: Checked, notes: &mut Vec<Note>) -> Result<Cluster, ReadError> {
    let all: BTreeSet<_> = checked.accepted.iter().filter_map(key_of).collect();
    let mut cluster = Cluster::new();
    let mut left_out = BTreeMap::<&str, Vec<Key>>::new();
    let (mut others, mut strays) = (BTreeMap::<String, usize>::new(), Vec::new());
    for accepted in checked.accepted {
        let Some(key) = key_of(&accepted) else {
            *others.entry(accepted.document.value.kind().to_owned()).or_default() += 1;
            continue;
        };
        let Document { value, file, line, .. } = &accepted.document;
        if let Some(why) = why_left_out(&key, value, &all) {
            left_out.entry(why).or_default().push(key);
            continue;
        }
        if key.kind == Kind::Pod
            && Exported::deserialize(value)
                .is_ok_and(|pod| !pod.metadata.owner_references.is_empty())
        {
            strays.push(key.name.clone());
        }
        match cluster.entry(key) {
            Entry::Vacant(place) => {
                let member = Member::new(place.key(), accepted)?;
                place.insert(member);
            }
            Entry::Occupied(first) if first.get().document.value == *value => {}
            Entry::Occupied(first) => {
                let text = format!(
                    "{} is defined again, differently; the first definition is used",
                    first.key()
                );
                notes.push(Note::warning(text).at(file, *line));
            }
        }
    }
    notes.extend(left_out.iter().map(|(why, keys)| {
        Note::new(format!(
            "left out {}, {why}: {}",
            by_kind(keys),
            some_of(keys.iter().map(|key| &key.name), keys.len())
        ))
    }));
    if !strays.is_empty() {
        let names = some_of(&strays, strays.len());
        notes.push(Note::warning(format!("the controllers of some Pods are missing, so those keep their Nodes as bare Pods do: {names}")));
    }
    let mut skipped: Vec<_> = others.iter().map(|(kind, count)| counted(*count, kind)).collect();
    skipped.extend((!checked.skipped.is_empty()).then(|| summarize(&checked.skipped)));
    skipped.extend((!checked.doubtful.is_empty()).then(|| {
        counted(checked.doubtful.len(), "object") + " that a Template or kustomize leaves open"
    }));
    if !skipped.is_empty() {
        notes.push(Note::new(format!("skipped {}", skipped.join(", "))));
    }
    Ok(cluster)
}

fn by_kind(keys: &[Key]) -> String {
    let mut counts = BTreeMap::<Kind, usize>::new();
    keys.iter().for_each(|key| *counts.entry(key.kind).or_default() += 1);
    counts
        .iter()
        .map(|(kind, count)| counted(*count, kind.name()))
        .collect::<Vec<_>>()
        .join(" and ")
}
