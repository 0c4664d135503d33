//! Writes to `/scale`, with the entries that kube-apiserver 1.34.3 leaves on the parent.

use serde_json::{Value, json};

use crate::managed::entries::{managed_fields, set_managed_fields};
use crate::managed::{ApplyError, FieldManager, entries_for_scale, merge_scale_entries};
use crate::schema::Schema;

const PATH: &[&str] = &["spec", "size"];
const THEN: &str = "2020-01-01T00:00:00Z";

fn entry(manager: &str, operation: &str, fields: Value, more: Value) -> Value {
    let mut entry = more;
    entry["manager"] = manager.into();
    entry["operation"] = operation.into();
    entry["apiVersion"] = "example.com/v1".into();
    entry["fieldsType"] = "FieldsV1".into();
    entry["fieldsV1"] = json!({"f:spec": fields});
    entry
}

fn scale(replicas: i64) -> Value {
    json!({
        "apiVersion": "autoscaling/v1", "kind": "Scale",
        "metadata": {"name": "a"}, "spec": {"replicas": replicas},
    })
}

/// The parent's entries after `write` has turned its Scale, of one replica, into another.
fn entries_after(
    write: impl Fn(FieldManager<'_>, &Value) -> Result<Value, ApplyError>,
) -> Result<Value, ApplyError> {
    let mut parent = json!({"apiVersion": "example.com/v1", "metadata": {"managedFields": [
        entry("applier", "Apply", json!({"f:size": {}}), json!({"time": THEN})),
        entry("maker", "Update", json!({".": {}, "f:size": {}}), json!({"time": THEN})),
    ]}});
    let mut live = scale(1);
    live["metadata"]["uid"] = "1".into();
    set_managed_fields(&mut live, entries_for_scale(&parent, PATH));
    let fields = FieldManager {
        schema: &Schema { preserve_unknown_fields: true, ..Schema::default() },
        api_version: "autoscaling/v1",
        subresource: "scale",
        reset_fields: &[],
        definition: None,
        versions: None,
        is_view_of_custom: true,
        now: "2021-01-01T00:00:00Z",
    };
    merge_scale_entries(&mut parent, &write(fields, &live)?, PATH);
    Ok(managed_fields(&parent).clone())
}

fn entries_after_update(replicas: i64) -> Value {
    let update = |fields: FieldManager<'_>, live: &Value| {
        let mut new = scale(replicas);
        fields.update(live, &mut new, "scaler");
        Ok(new)
    };
    entries_after(update).unwrap()
}

#[test]
fn a_change_takes_the_replicas_from_their_owners() {
    let expected = json!([
        entry("scaler", "Update", json!({"f:size": {}}), json!({"subresource": "scale"})),
        entry("maker", "Update", json!({}), json!({"time": THEN})),
    ]);
    assert_eq!(entries_after_update(2), expected);
}

#[test]
fn an_updater_that_keeps_the_replicas_is_split_in_two() {
    let expected = json!([
        entry("applier", "Apply", json!({"f:size": {}}), json!({"time": THEN})),
        entry("maker", "Update", json!({"f:size": {}}), json!({})),
        entry("maker", "Update", json!({}), json!({"time": THEN})),
    ]);
    assert_eq!(entries_after_update(1), expected);
}

#[test]
fn an_apply_that_changes_the_replicas_fails() {
    let message = |force| {
        let outcome = entries_after(|fields, live| fields.apply(live, &scale(2), "scaler", force));
        outcome.unwrap_err().to_string()
    };
    assert_eq!(
        message(false),
        "Apply failed with 2 conflicts: conflicts with \"applier\":\n- .spec.replicas\n\
         conflicts with \"maker\" using autoscaling/v1:\n- .spec.replicas"
    );
    assert_eq!(
        message(true),
        "failed to convert new object (/a; autoscaling/v1, Kind=Scale) to proper version: \
         request to convert CR to an invalid group/version: autoscaling/v1"
    );
}
