//! Event: one stored object that both `v1` and `events.k8s.io/v1` serve.

mod validation;

use std::borrow::Cow;
use std::sync::Arc;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use openapi::view::core_v1::Event;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, Version};
use crate::kinds::common::{cells, supports_label};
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
    let newer = Resource::built_in(NEWER_API, "events", Events::Newer);
    Resource { storage, conversion: Arc::new(convert), ..newer }.into()
}

fn core_resource() -> Resource {
    Resource::built_in("v1", "events", Events::Core)
}

#[derive(Clone, Copy, PartialEq)]
enum Events {
    Core,
    Newer,
}

impl Events {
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

impl Strategy for Events {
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
        let mut errors = validation::in_both_apis(Event::of(&event));
        if *self == Self::Newer {
            errors.extend(validation::strict_create(Event::of(&event)));
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let event = self.as_core(new);
        let mut errors = validation::in_both_apis(Event::of(&event));
        if *self == Self::Newer {
            errors.extend(validation::strict_update(
                Event::of(&event),
                Event::of(&self.as_core(old)),
            ));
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

    fn derived_field(&self, label: &str) -> Option<fn(&Value) -> String> {
        (label == "source").then_some(|event| component(Event::of(event)).into())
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
        let core = self.as_core(object);
        let event = Event::of(&core);
        let first = if event.first_timestamp().is_unset() {
            event.event_time()
        } else {
            event.first_timestamp()
        };
        let (last, count) = match event.series().get() {
            Some(series) => (series.last_observed_time(), series.count().value()),
            None => (
                if event.last_timestamp().is_unset() { first } else { event.last_timestamp() },
                if event.count() == 0 { 1 } else { event.count().value() },
            ),
        };
        let about = event.involved_object();
        vec![
            cells::since(last, now).into(),
            event.r#type().value().into(),
            event.reason().value().into(),
            joined(&about.kind().to_lowercase(), "/", &about.name()),
            about.field_path().value().into(),
            joined(
                component(event),
                ", ",
                either(event.source().host(), event.reporting_instance()),
            ),
            event.message().trim().into(),
            cells::since(first, now).into(),
            count.into(),
            object.name().into(),
        ]
    }
}

fn either<'a>(preferred: Text<'a>, fallback: Text<'a>) -> &'a str {
    if preferred.is_empty() { fallback.value() } else { preferred.value() }
}

fn joined(head: &str, separator: &str, tail: &str) -> Value {
    if tail.is_empty() { head.into() } else { format!("{head}{separator}{tail}").into() }
}

fn component(event: Event<'_>) -> &str {
    either(event.source().component(), event.reporting_component())
}
