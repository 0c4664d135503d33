use serde_json::{Value, json};

use super::{kind, recorded};
use crate::builtin::object_meta;

#[track_caller]
fn check(name: &str, mut value: Value, expected: Value) {
    assert_eq!(kind(name).normalize(&mut value), Ok(Vec::new()));
    assert_eq!(value, expected);
}

#[track_caller]
fn error(name: &str, mut value: Value) -> String {
    kind(name).normalize(&mut value).unwrap_err().to_string()
}

fn definition(schema: Value) -> Value {
    json!({"spec": {"versions": [{"schema": {"openAPIV3Schema": schema}}]}})
}

#[test]
fn what_go_wrote_is_left_alone() {
    for recorded in recorded() {
        let mut value = recorded.json.clone();
        assert_eq!(recorded.r#type.normalize(&mut value), Ok(Vec::new()));
        assert_eq!(value, recorded.json);
    }
}

#[test]
fn empty_values_go_unless_the_field_is_a_pointer() {
    check(
        "ConfigMap",
        json!({
            "metadata": {"name": "", "generation": 0, "labels": {}, "finalizers": [], "creationTimestamp": null},
            "data": null,
            "immutable": false,
        }),
        json!({"metadata": {}, "immutable": false}),
    );
    let spec = json!({"holderIdentity": "", "leaseTransitions": 0});
    check("Lease", json!({"spec": spec}), json!({"metadata": {}, "spec": spec}));
}

#[test]
fn fields_that_go_always_writes_are_added() {
    check("Namespace", Value::Null, json!({"metadata": {}, "spec": {}, "status": {}}));
    check(
        "Event",
        json!({"source": null}),
        json!({
            "metadata": {}, "involvedObject": {}, "source": {},
            "firstTimestamp": null, "lastTimestamp": null, "eventTime": null,
            "reportingComponent": "", "reportingInstance": "",
        }),
    );
}

#[test]
fn null_members_become_zero_values() {
    let mut metadata =
        json!({"labels": {"a": null}, "finalizers": [null], "ownerReferences": [null]});
    object_meta().normalize(&mut metadata).unwrap();
    let owner = json!({"apiVersion": "", "kind": "", "name": "", "uid": ""});
    assert_eq!(
        metadata,
        json!({"labels": {"a": ""}, "finalizers": [""], "ownerReferences": [owner]})
    );
}

#[test]
fn bytes_and_times_get_one_spelling() {
    check(
        "Secret",
        json!({
            "metadata": {"creationTimestamp": "2030-01-02T3:04:05,9+01:30"},
            "data": {"a": null, "b": "QR==", "c": "QU\nJD", "d": [1, 2]},
        }),
        json!({
            "metadata": {"creationTimestamp": "2030-01-02T01:34:05Z"},
            "data": {"a": "", "b": "QQ==", "c": "QUJD", "d": "AQI="},
        }),
    );
    check(
        "Lease",
        json!({
            "metadata": {"creationTimestamp": "0001-01-01T00:00:00Z"},
            "spec": {"renewTime": "2030-01-01T23:00:00.000001-01:00"},
        }),
        json!({"metadata": {}, "spec": {"renewTime": "2030-01-02T00:00:00.000001Z"}}),
    );
}

#[test]
fn quantities_are_spelled_as_go_spells_them() {
    let mut quota =
        recorded().into_iter().find(|each| each.r#type.kind() == "ResourceQuota").unwrap();
    quota.r#type.normalize(&mut quota.body).unwrap();
    assert_eq!(quota.body["spec"], quota.json["spec"]);
    let message = error("ResourceQuota", json!({"spec": {"hard": {"cpu": "1ki"}}}));
    assert_eq!(message, "unable to parse quantity's suffix");
}

#[test]
fn unknown_fields_are_dropped_and_named_except_below_items() {
    let mut value =
        definition(json!({"properties": {"a": {"z": 1, "maximum": 2.0, "items": {"w": 1}}}}));
    value["metadata"] = json!({"Name": "a", "ownerReferences": [{"y": 1}]});
    let mut unknown = kind("CustomResourceDefinition").normalize(&mut value).unwrap();
    unknown.sort();
    let in_schema = "spec.versions[0].schema.openAPIV3Schema.properties.a.z";
    assert_eq!(unknown, ["metadata.Name", "metadata.ownerReferences[0].y", in_schema]);
    let schema = &value["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    assert_eq!(*schema, json!({"properties": {"a": {"maximum": 2, "items": {}}}}));
}

#[test]
fn only_a_hundred_unknown_fields_are_named() {
    let mut value: Value = (0..150).map(|n| (format!("x{n}"), n)).collect();
    assert_eq!(object_meta().normalize(&mut value).unwrap().len(), 100);
    assert_eq!(value, json!({}));
}

#[test]
fn a_wrong_type_is_named_as_go_names_it() {
    #[rustfmt::skip]
    let cases = [
        ("Secret", json!({"metadata": {"name": 1}}), "number", "ObjectMeta.metadata.name", "string"),
        ("Secret", json!({"metadata": {"uid": true}}), "bool", "ObjectMeta.metadata.uid", "types.UID"),
        ("Secret", json!({"metadata": []}), "array", "Secret.metadata", "v1.ObjectMeta"),
        ("Secret", json!({"data": "a"}), "string", "Secret.data", "map[string][]uint8"),
        ("Secret", json!({"data": {"a": [256]}}), "number 256", "Secret.data", "uint8"),
        ("Event", json!({"count": 2_147_483_648_u32}), "number 2147483648", "Event.count", "int32"),
        ("Event", json!({"count": 1.5}), "number 1.5", "Event.count", "int32"),
        ("Event", json!({"eventTime": {}}), "object", "Event.eventTime", "string"),
        ("Service", json!({"spec": {"ports": [{"targetPort": 1.5}]}}), "number 1.5", "ServicePort.spec.ports.targetPort", "int32"),
        ("Pod", json!({"spec": {"volumes": [{"emptyDir": 1}]}}), "number", "Volume.spec.volumes.emptyDir", "v1.EmptyDirVolumeSource"),
        ("Namespace", json!({"spec": {"finalizers": {}}}), "object", "NamespaceSpec.spec.finalizers", "[]v1.FinalizerName"),
        ("CustomResourceDefinition", definition(json!({"items": {"not": {"maxLength": "a"}}})), "string", "JSONSchemaProps.spec.versions.schema.openAPIV3Schema.items", "int64"),
    ];
    for (name, value, found, field, ty) in cases {
        let expected =
            format!("json: cannot unmarshal {found} into Go struct field {field} of type {ty}");
        assert_eq!(error(name, value), expected);
    }
    let expected = "json: cannot unmarshal array into Go value of type v1.Secret";
    assert_eq!(error("Secret", json!([])), expected);
    let value = definition(json!({"additionalProperties": 1}));
    assert_eq!(error("CustomResourceDefinition", value), "boolean or JSON schema expected");
}

#[test]
fn bad_base64_is_located() {
    let cases = [
        ("abc", 0),
        ("abcd!", 4),
        ("abcde", 4),
        ("ab=", 3),
        ("ab=x", 2),
        ("ab==x", 4),
        ("a===", 1),
        ("abc=\nab", 5),
        ("a-b_", 1),
    ];
    for (text, offset) in cases {
        let expected = format!("illegal base64 data at input byte {offset}");
        assert_eq!(error("Secret", json!({"data": {"a": text}})), expected, "{text}");
    }
}

#[test]
fn a_bad_time_is_explained() {
    let cases = [
        ("", r#" as "2006-01-02T15:04:05Z07:00": cannot parse "" as "2006""#),
        ("2020-02-03", r#" as "2006-01-02T15:04:05Z07:00": cannot parse "" as "T""#),
        (
            "2020-02-03T00:00:00+0100",
            r#" as "2006-01-02T15:04:05Z07:00": cannot parse "+0100" as "Z07:00""#,
        ),
        ("2020-13-01T00:00:00Z", ": month out of range"),
        ("2020-02-30T00:00:00Z", ": day out of range"),
        ("2020-02-03T00:00:60Z", ": second out of range"),
        ("2020-02-03T00:00:00+25:00", ": time zone offset hour out of range"),
        ("2020-02-03T00:00:00Zx", r#": extra text: "x""#),
    ];
    for (text, rest) in cases {
        // It also outranks a wrong type that comes before it.
        let message = error("Event", json!({"count": "a", "firstTimestamp": text}));
        assert_eq!(message, format!("parsing time {text:?}{rest}"));
    }
    let message = error("Event", json!({"eventTime": "2020-02-03T00:00:00Zé"}));
    assert!(message.ends_with(r#"cannot parse "Z\xc3\xa9" as ".000000""#), "{message}");
}
