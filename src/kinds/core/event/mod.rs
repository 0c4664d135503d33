//! Event: one stored object that both `v1` and `events.k8s.io/v1` serve.

mod validation;

use std::borrow::Cow;
use std::sync::Arc;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::{Object, time};
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, Version, value_at_label};
use crate::kinds::common::supports_label;
use crate::registry::Kind;

const NEWER_API: &str = "events.k8s.io/v1";

/// The fields whose names differ: in `v1`, and in `events.k8s.io/v1`.
const RENAMED: [(&str, &str); 7] = [
    ("involvedObject", "regarding"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("count", "deprecatedCount"),
];

const REFERENCE_FIELDS: [&str; 7] =
    ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"];

pub fn core_kind() -> Kind {
    core_resource().into()
}

pub fn events_kind() -> Kind {
    let Resource { storage, .. } = core_resource();
    let newer = Resource::built_in(NEWER_API, "events", Event::Newer);
    Resource { storage, conversion: Arc::new(convert), ..newer }.into()
}

fn core_resource() -> Resource {
    Resource::built_in("v1", "events", Event::Core)
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Core,
    Newer,
}

impl Event {
    fn as_core(self, object: &Value) -> Cow<'_, Value> {
        let mut object = Cow::Borrowed(object);
        if self == Self::Newer {
            convert(object.to_mut(), Version::Stored);
        }
        object
    }
}

fn convert(event: &mut Value, to: Version) {
    let (api_version, renames) = match to {
        Version::Served => (NEWER_API, RENAMED),
        Version::Stored => ("v1", RENAMED.map(|(core, newer)| (newer, core))),
    };
    for (from, to) in renames {
        if let Some(value) = event.unset(&[from]) {
            event.set(&[to], value);
        }
    }
    event.set(&["apiVersion"], api_version);
    // The two APIs leave out different empty fields. Their types agree, so this can't fail.
    let _ = openapi::builtin::find(api_version, "Event").map(|r#type| r#type.normalize(event));
}

impl Strategy for Event {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn supports_garbage_collection(&self) -> bool {
        false
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let event = self.as_core(object);
        let mut errors = validation::in_both_apis(&event);
        if *self == Self::Newer {
            errors.extend(validation::strict_create(&event));
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let event = self.as_core(new);
        let mut errors = validation::in_both_apis(&event);
        if *self == Self::Newer {
            errors.extend(validation::strict_update(&event, &self.as_core(old)));
        }
        errors
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        let (reference, own): (_, &[_]) = match self {
            Self::Core => ("involvedObject.", &["reportingComponent", "source"]),
            Self::Newer => ("regarding.", &["reportingController"]),
        };
        let supported = matches!(label, "metadata.name" | "metadata.namespace" | "reason" | "type")
            || own.contains(&label)
            || label.strip_prefix(reference).is_some_and(|field| REFERENCE_FIELDS.contains(&field));
        if supported { Ok(()) } else { supports_label(label, &[]) }
    }

    fn field_value(&self, object: &Value, label: &str) -> String {
        match label {
            "source" => component(object).into(),
            _ => value_at_label(object, label),
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::text("Last Seen", "How long ago it last happened."),
            Column::text("Type", "Normal or Warning."),
            Column::text("Reason", "Why it happened, in one word."),
            Column::text("Object", "The object that it is about."),
            Column::text("Subobject", "The part of that object.").wide(),
            Column::text("Source", "Who reported it.").wide(),
            Column::text("Message", "What happened."),
            Column::text("First Seen", "How long ago it first happened.").wide(),
            Column::text("Count", "How often it happened.").wide(),
            Column::name().wide(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let event = &*self.as_core(object);
        let first = either(event.text(&["firstTimestamp"]), event.text(&["eventTime"]));
        let (last, count) = match event.get("series") {
            Some(series) => {
                (series.text(&["lastObservedTime"]), series["count"].as_i64().unwrap_or(0))
            }
            None => (
                either(event.text(&["lastTimestamp"]), first),
                event["count"].as_i64().unwrap_or(1),
            ),
        };
        let about = &event["involvedObject"];
        let instance = either(event.text(&["source", "host"]), event.text(&["reportingInstance"]));
        vec![
            time::age(last, now).into(),
            event.text(&["type"]).into(),
            event.text(&["reason"]).into(),
            joined(&about.kind().to_lowercase(), "/", about.text(&["name"])),
            about.text(&["fieldPath"]).into(),
            joined(component(event), ", ", instance),
            event.text(&["message"]).trim().into(),
            time::age(first, now).into(),
            count.into(),
            event.name().into(),
        ]
    }
}

fn either<'a>(preferred: &'a str, fallback: &'a str) -> &'a str {
    if preferred.is_empty() { fallback } else { preferred }
}

fn joined(head: &str, separator: &str, tail: &str) -> Value {
    if tail.is_empty() { head.into() } else { format!("{head}{separator}{tail}").into() }
}

fn component(event: &Value) -> &str {
    either(event.text(&["source", "component"]), event.text(&["reportingComponent"]))
}
