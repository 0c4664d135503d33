//! Each expected answer in `testdata/` was recorded from kube-apiserver 1.34.

use std::sync::Arc;

use apimachinery::field::FieldError;
use serde_json::{Value, json};

use super::*;

/// Faults in the form of the recordings.
pub(crate) fn causes(errors: &[FieldError]) -> Vec<String> {
    let show =
        |error: &FieldError| format!("{} {error}", error.kind.reason().replace("FieldValue", ""));
    let mut causes: Vec<_> = errors.iter().map(show).collect();
    causes.sort();
    causes
}

/// Sends the case's `object` down the write path, and returns the case with our answers.
fn answer(schema: &Arc<Schema>, to_status: bool, case: &Value) -> Value {
    let mut answer = json!({"object": case["object"]});
    let resource = |fields: &Value| {
        let mut resource = json!({"apiVersion": "a.b/v1", "kind": "A", "metadata": {"name": "a"}});
        resource.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        resource
    };
    let old = case.get("old").map(|old| {
        answer["old"] = old.clone();
        let mut old = resource(old);
        schema.prune(&mut old);
        schema.apply_defaults(&mut old);
        old
    });
    let mut new = resource(&case["object"]);
    let mut unknown = schema.prune(&mut new);
    match schema.coerce_embedded(&mut new) {
        Ok(more) => unknown.extend(more),
        Err(error) => {
            answer["refused"] = error.to_string().into();
            return answer;
        }
    }
    if !unknown.is_empty() {
        answer["unknown"] = unknown.into();
    }
    schema.apply_defaults(&mut new);
    let validator = Validator::new(Arc::clone(schema));
    let errors = match &old {
        Some(old) if to_status => validator.judge_status(&new, old, Vec::new()).errors,
        _ => validator.judge(&new, old.as_ref(), Vec::new()).errors,
    };
    new.as_object_mut().unwrap().retain(|name, _| !RESOURCE_FIELDS.contains(&name.as_str()));
    if !errors.is_empty() {
        answer["causes"] = causes(&errors).into();
    } else if new != case["object"] {
        answer["result"] = new;
    }
    answer
}

fn check(recording: &str) {
    let mut differences = Vec::new();
    for group in serde_json::from_str::<Vec<Value>>(recording).unwrap() {
        let schema = Arc::new(Schema::parse(&group["schema"]).unwrap());
        for case in group["cases"].as_array().unwrap() {
            let answer = answer(&schema, group["status"] == true, case);
            if answer != *case {
                differences.push(format!("{}\n  want {case}\n  got  {answer}", group["schema"]));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn objects_get_the_recorded_answers() {
    check(include_str!("testdata/objects.json"));
}

#[test]
fn formats_take_the_recorded_values() {
    let formats: Value = serde_json::from_str(include_str!("testdata/formats.json")).unwrap();
    for (format, lists) in formats.as_object().unwrap() {
        let schema = Schema::parse(&json!({"type": "string", "format": format})).unwrap();
        let validator = Validator::new(Arc::new(schema));
        for (list, is_valid) in [("valid", true), ("invalid", false)] {
            for text in lists[list].as_array().unwrap() {
                let errors = validator.judge(text, None, Vec::new()).errors;
                assert_eq!(errors.is_empty(), is_valid, "{format}: {text}");
            }
        }
    }
}

#[test]
fn a_malformed_schema_is_refused_with_the_place() {
    let error = Schema::parse(&json!({"properties": {"a": {"items": []}}})).unwrap_err();
    assert_eq!(error, "properties: a: items: a schema must be an object");
}

/// A thread of the test harness has the 2 MiB stack that the server's threads have.
#[test]
fn the_deepest_values_fit_the_stack() {
    let (mut schema, mut value) = (json!({"type": "string"}), json!(1));
    for _ in 0..128 {
        schema = json!({"type": "object", "additionalProperties": schema});
        value = json!({"a": value});
    }
    let schema = Arc::new(Schema::parse(&json!({"properties": {"a": schema}})).unwrap());
    let case = json!({"object": {"a": value}});
    assert_eq!(answer(&schema, false, &case)["causes"].as_array().unwrap().len(), 1);
    let unchanged = json!({"object": case["object"], "old": case["object"]});
    assert_eq!(answer(&schema, false, &unchanged), unchanged);
}
