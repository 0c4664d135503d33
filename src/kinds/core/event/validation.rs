//! The rules for Events. Both APIs name fields as `v1` does, so these take that form.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, qualified_name};
use serde_json::Value;

use crate::kinds::common::metadata;

pub fn in_both_apis(event: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let (namespace, involved) = (event.namespace(), event.text(&["involvedObject", "namespace"]));
    let is_old_style = event["eventTime"].is_null();
    let fits = match involved {
        "" => namespace == "default" || (!is_old_style && namespace == "kube-system"),
        _ => !is_old_style || involved == namespace,
    };
    if !fits {
        let detail = "does not match event.namespace";
        errors.push(FieldError::invalid("involvedObject.namespace", involved, detail));
    }
    if !is_old_style {
        errors.extend(new_style_errors(event));
    }
    let faults = dns1123_label(namespace).into_iter();
    errors.extend(faults.map(|fault| FieldError::invalid("namespace", namespace, fault)));
    errors
}

fn new_style_errors(event: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let component = event.text(&["reportingComponent"]);
    if component.is_empty() {
        errors.push(FieldError::required("reportingComponent", ""));
    }
    let faults = qualified_name(component).into_iter();
    errors.extend(faults.map(|fault| FieldError::invalid("reportingComponent", component, fault)));
    for (field, limit) in
        [("reportingInstance", 128), ("action", 128), ("reason", 128), ("message", 1024)]
    {
        let text = event.text(&[field]);
        if text.is_empty() && field != "message" {
            errors.push(FieldError::required(field, ""));
        } else if text.len() > limit {
            errors.push(FieldError::invalid(
                field,
                "",
                format!("can have at most {limit} characters"),
            ));
        }
    }
    errors
}

/// What `events.k8s.io/v1` also asks of a new Event.
pub fn strict_create(event: &Value) -> Vec<FieldError> {
    let mut errors = metadata::errors(event, true, dns1123_subdomain);
    errors.extend(series_errors(&event["series"]));
    if event["eventTime"].is_null() {
        errors.push(FieldError::required("eventTime", ""));
    }
    let r#type = event.text(&["type"]);
    if !matches!(r#type, "Normal" | "Warning") {
        errors.push(FieldError::invalid("type", "", format!("has invalid value: {type}")));
    }
    for field in ["firstTimestamp", "lastTimestamp", "count", "source"] {
        let value = &event[field];
        if !value.is_null() && value.as_object().is_none_or(|fields| !fields.is_empty()) {
            errors.push(FieldError::invalid(field, "", "needs to be unset"));
        }
    }
    errors
}

/// Through `events.k8s.io/v1`, only the metadata and the series can change.
pub fn strict_update(new: &Value, old: &Value) -> Vec<FieldError> {
    let mut errors = metadata::update_errors(new, old);
    if new["series"] != old["series"] {
        errors.extend(series_errors(&new["series"]));
    }
    let immutable = [
        "involvedObject",
        "reason",
        "message",
        "source",
        "firstTimestamp",
        "lastTimestamp",
        "count",
        "reason",
        "type",
        "eventTime",
        "action",
        "related",
        "reportingComponent",
        "reportingInstance",
    ];
    for field in immutable.into_iter().filter(|field| new[*field] != old[*field]) {
        let path = if field == "reportingComponent" { "reportingController" } else { field };
        let error = FieldError::invalid(path, (), "field is immutable");
        errors.push(FieldError { value: Some(as_go_shows(field, &new[field])), ..error });
    }
    errors
}

fn series_errors(series: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if series.is_object() {
        if series["count"].as_i64().unwrap_or_default() < 2 {
            errors.push(FieldError::invalid("series.count", "", "should be at least 2"));
        }
        if series["lastObservedTime"].is_null() {
            errors.push(FieldError::required("series.lastObservedTime", ""));
        }
    }
    errors
}

/// Upstream shows its internal structs here, which have Go's field names and omit nothing.
fn as_go_shows(field: &str, value: &Value) -> String {
    let show_struct = |names: &[&str], keys: &[&str]| {
        let show =
            |(name, key): (&&str, &&str)| format!("\"{name}\":{}", Value::from(value.text(&[key])));
        format!("{{{}}}", names.iter().zip(keys).map(show).collect::<Vec<_>>().join(","))
    };
    match (field, value) {
        ("source", _) => show_struct(&["Component", "Host"], &["component", "host"]),
        (_, Value::Object(_)) => show_struct(
            &["Kind", "Namespace", "Name", "UID", "APIVersion", "ResourceVersion", "FieldPath"],
            &super::REFERENCE_FIELDS,
        ),
        ("count", Value::Null) => "0".into(),
        ("reason" | "message" | "type" | "action", Value::Null) => "\"\"".into(),
        (_, Value::String(text)) => apimachinery::go::quote(text),
        _ => value.to_string(),
    }
}
