//! Replays histories of writes that were recorded from kube-apiserver 1.34.3.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::managed::entries::{managed_fields, set_managed_fields, take_managed_fields};
use crate::managed::{ApplyError, FieldManager, ignore_timestamp_changes};
use crate::schema::Schema;
use crate::{builtin, strategic};

#[derive(Deserialize)]
struct Recording {
    /// The schemas of the custom kinds, which have a status subresource.
    schemas: BTreeMap<String, Schema>,
    histories: Vec<History>,
}

#[derive(Deserialize)]
struct History {
    name: String,
    kind: String,
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Step {
    verb: Verb,
    manager: String,
    subresource: String,
    api_version: Option<String>,
    force: bool,
    /// The kind's schema from this step on.
    schema: Option<Schema>,
    patch: Value,
    /// What an update sent as `metadata.managedFields`.
    managed_fields: Option<Value>,
    /// The answer, unless it was an `error`.
    object: Value,
    error: Option<Refusal>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Apply,
    Strategic,
    /// Any other write. What it sent is taken from its answer.
    #[default]
    Update,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Refusal {
    code: u16,
    message: String,
}

/// Does what the server does around the field manager, as far as the recordings need it.
fn write(schema: &Schema, live: &Value, step: &Step) -> Result<Value, Refusal> {
    let (api_version, kind) =
        (live["apiVersion"].as_str().unwrap(), live["kind"].as_str().unwrap());
    let builtin = builtin::find(api_version, kind);
    let entries = managed_fields(&step.object).as_array().into_iter().flatten();
    let now = entries.filter_map(|entry| entry["time"].as_str()).max();
    let reset_fields: &[&[&str]] =
        if step.subresource.is_empty() { &[&["status"]] } else { &[&["spec"]] };
    let now = now.unwrap_or("2100-01-01T00:00:00Z");
    let fields =
        FieldManager { schema, api_version, subresource: &step.subresource, reset_fields, now };

    let decode = |object: &mut Value| {
        match builtin {
            Some(builtin) => drop(builtin.normalize(object)),
            None => {
                drop(builtin::object_meta().normalize(&mut object["metadata"]));
                drop(schema.coerce_embedded(object));
                schema.apply_defaults(object);
            }
        }
        if kind == "Namespace" {
            object["metadata"]["labels"]["kubernetes.io/metadata.name"] = "a".into();
            if object["status"]["phase"].is_null() {
                object["status"]["phase"] = "Active".into();
            }
        }
    };
    let mut new;
    match step.verb {
        Verb::Apply => {
            new = fields.apply(live, &step.patch, &step.manager, step.force).map_err(|error| {
                let code = match error {
                    ApplyError::BadRequest(_) => 400,
                    ApplyError::Conflicts { .. } => 409,
                    ApplyError::Untyped(_) => 500,
                };
                Refusal { code, message: error.to_string() }
            })?;
            decode(&mut new);
        }
        Verb::Strategic => {
            new = live.clone();
            strategic::merge(schema, &mut new, &step.patch)
                .map_err(|error| Refusal { code: error.code(), message: error.to_string() })?;
            decode(&mut new);
            fields.update(live, &mut new, &step.manager);
        }
        Verb::Update => {
            new = step.object.clone();
            set_managed_fields(&mut new, step.managed_fields.clone());
            fields.update(live, &mut new, &step.manager);
        }
    }

    let entries = take_managed_fields(&mut new);
    let unchangeable: &[&str] = match (step.subresource.as_str(), builtin) {
        ("", _) if live["metadata"]["uid"].is_null() && builtin.is_some() => &[],
        ("", _) => &["status"],
        (_, Some(_)) => &["spec"],
        (_, None) => &["metadata", "spec"],
    };
    for &name in unchangeable {
        match live.get(name) {
            Some(value) => new[name] = value.clone(),
            None => drop(new.as_object_mut().unwrap().remove(name)),
        }
    }
    set_managed_fields(&mut new, entries);
    if builtin.is_none() {
        schema.prune(&mut new);
    }
    new["metadata"]["uid"] = "1".into();
    if kind != "Namespace" {
        new["metadata"]["namespace"] = "default".into();
    }
    ignore_timestamp_changes(live, &mut new);
    Ok(new)
}

/// The steps whose answers differ from the recorded ones.
fn differences(recording: &Recording, history: &History) -> Vec<String> {
    let builtin = builtin::find("v1", &history.kind);
    let mut schema = builtin.map_or_else(|| &recording.schemas[&history.kind], |b| b.schema());
    let api_version = if builtin.is_some() { "v1" } else { "apply.example.com/v1" };
    let mut live = json!({"apiVersion": api_version, "kind": history.kind});
    if let Some(builtin) = builtin {
        builtin.normalize(&mut live).unwrap();
    }

    let mut found = Vec::new();
    for (index, step) in history.steps.iter().enumerate() {
        schema = step.schema.as_ref().unwrap_or(schema);
        live["apiVersion"] = step.api_version.as_deref().unwrap_or(api_version).into();
        let answer = write(schema, &live, step);
        let same = match (&answer, &step.error) {
            (Ok(object), None) => *object == step.object,
            // Validation comes after the field manager.
            (Ok(_), Some(expected)) => expected.code == 422,
            (Err(refusal), expected) => Some(refusal) == expected.as_ref(),
        };
        if !same {
            let answer = answer.unwrap_or_else(|r| json!({"code": r.code, "message": r.message}));
            found.push(format!("{}, step {index}: {answer}", history.name));
        }
        if step.error.is_none() {
            live = step.object.clone();
        }
    }
    found
}

#[test]
fn histories_end_as_in_kubernetes() {
    let recording: Recording = serde_json::from_str(include_str!("histories.json")).unwrap();
    let found: Vec<_> =
        recording.histories.iter().flat_map(|history| differences(&recording, history)).collect();
    assert!(found.is_empty(), "unexpected answers:\n{}", found.join("\n"));
}
