use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use prost::encoding::bytes::encode;
use serde_json::{Value, json};

use super::{kind, recorded};
use crate::builtin::{ProtobufEncoder, ProtobufError, decode_protobuf, delete_options, find};

fn field(number: u32, bytes: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut record = Vec::new();
    encode(number, &bytes.into(), &mut record);
    record
}

fn envelope(api_version: &str, kind: &str, message: &[u8]) -> Vec<u8> {
    let r#type = [field(1, api_version), field(2, kind)].concat();
    [b"k8s\0".to_vec(), field(1, r#type), field(2, message)].concat()
}

fn config_map(message: &[u8]) -> Result<Value, ProtobufError> {
    decode_protobuf(&envelope("", "", message), kind("ConfigMap"))
}

fn definition(schema: Vec<u8>) -> Result<Value, ProtobufError> {
    let message = [1, 4, 7, 2].into_iter().fold(schema, |inner, number| field(number, inner));
    decode_protobuf(&envelope("", "", &message), kind("CustomResourceDefinition"))
}

#[test]
fn both_forms_of_an_object_agree() {
    for recorded in recorded() {
        let encoded = ProtobufEncoder::new(recorded.r#type).object(recorded.text.as_bytes());
        assert_eq!(encoded.unwrap(), recorded.protobuf, "{}", recorded.text);
        assert_eq!(decode_protobuf(&recorded.protobuf, kind("Status")), Ok(recorded.json));
    }
}

#[test]
fn a_list_is_encoded_one_item_at_a_time() {
    let list = recorded().into_iter().find(|each| each.r#type.kind() == "ConfigMapList").unwrap();
    let mut encoder = ProtobufEncoder::new(kind("ConfigMap"));
    let items = encoder.message(list.json["items"][0].to_string().as_bytes()).unwrap();
    let frame =
        encoder.list_frame(list.json["metadata"].to_string().as_bytes(), items.len()).unwrap();
    let encoded = [&frame.head, &items[..], frame.tail].concat();
    assert_eq!(decode_protobuf(&encoded, list.r#type), Ok(list.json));
}

#[test]
fn a_map_of_lists_and_packed_numbers_are_read() {
    let mut review = json!({"spec": {"extra": {"a": ["b", ""], "c": []}}});
    let t = kind("SubjectAccessReview");
    let encoded = ProtobufEncoder::new(t).object(review.to_string().as_bytes()).unwrap();
    review["spec"]["extra"]["c"] = Value::Null;
    assert_eq!(decode_protobuf(&encoded, t).unwrap()["spec"], review["spec"]);

    let pod = envelope("", "", &field(2, field(14, field(4, [1, 0xac, 2]))));
    let context = &decode_protobuf(&pod, kind("Pod")).unwrap()["spec"]["securityContext"];
    assert_eq!(*context, json!({"supplementalGroups": [1, 300]}));
}

#[test]
fn json_of_the_wrong_type_is_not_encoded() {
    let fault = ProtobufEncoder::new(kind("Pod")).object(br#"{"spec": []}"#).unwrap_err();
    assert!(fault.to_string().starts_with("invalid type: list, expected a v1.PodSpec"), "{fault}");
}

#[test]
fn delete_options_come_under_any_version() {
    let message =
        [b"\x08\x00".to_vec(), field(2, field(1, "u")), field(4, "Orphan"), field(5, "All")];
    let body = envelope("example.com/v2", "DeleteOptions", &message.concat());
    let expected = json!({
        "apiVersion": "example.com/v2", "kind": "DeleteOptions", "gracePeriodSeconds": 0,
        "preconditions": {"uid": "u"}, "propagationPolicy": "Orphan", "dryRun": ["All"],
    });
    assert_eq!(decode_protobuf(&body, delete_options()), Ok(expected));
}

#[test]
fn repeated_messages_merge_and_unknown_fields_are_skipped() {
    let first = field(1, [field(1, "old"), field(3, "space")].concat());
    let message = [first, field(99, "future"), field(1, field(1, b"new\xff"))].concat();
    let metadata = json!({"name": "new\u{fffd}", "namespace": "space"});
    let expected = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    assert_eq!(config_map(&message), Ok(expected));
}

#[test]
fn a_bad_envelope_is_told_from_a_bad_message() {
    let prefix =
        "provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]";
    let envelopes: [(&[u8], _); 4] = [
        (b"", "empty data"),
        (b"k8s\0", "empty body"),
        (b"{}", prefix),
        (b"k8s\0\x0a\x05a", "unexpected EOF"),
    ];
    for (body, cause) in envelopes {
        let expected = ProtobufError::Envelope(cause.to_owned());
        assert_eq!(decode_protobuf(body, kind("ConfigMap")), Err(expected));
    }

    let messages: [(&[u8], _); 5] = [
        (b"\x08\x01", "proto: wrong wireType = 0 for field ObjectMeta"),
        (b"\x0a\x02\x20\x01", "proto: wrong wireType = 0 for field SelfLink"),
        (b"\x7f", "proto: illegal wireType 7"),
        (b"\x78\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", "proto: integer overflow"),
        (b"\x0a\x05a", "unexpected EOF"),
    ];
    for (message, cause) in messages {
        let [api_version, kind, cause] = ["v1", "ConfigMap", cause].map(str::to_owned);
        assert_eq!(config_map(message), Err(ProtobufError::Message { api_version, kind, cause }));
    }

    let unknown = decode_protobuf(&envelope("v1", "Nope", b""), kind("ConfigMap")).unwrap_err();
    assert_eq!(unknown.to_string(), r#"no kind "Nope" is registered for version "v1""#);
}

#[test]
fn nesting_is_bounded() {
    let items = |levels| (0..levels).fold(Vec::new(), |inner, _| field(24, field(1, inner)));
    let default = |levels| field(8, field(1, ["[".repeat(levels), "]".repeat(levels)].concat()));
    for (shallow, deep) in [(items(90), items(5_000)), (default(90), default(110))] {
        assert!(definition(shallow).is_ok());
        assert_eq!(definition(deep).unwrap_err().to_string(), "proto: exceeded max depth");
    }
}

#[test]
fn a_damaged_body_is_refused_or_decodes_to_a_normal_object() {
    let recorded = recorded();
    let edits = vec((any::<Index>(), any::<u8>(), 0..10_u8), 1..4);
    let config = Config {
        cases: 3_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&(0..recorded.len(), edits), |(which, edits)| {
        let mut body = recorded[which].protobuf.clone();
        for (index, byte, edit) in edits {
            let at = index.index(body.len());
            match edit {
                0 => body.truncate(at + 1),
                1 => body.insert(at, byte),
                _ => body[at] = byte,
            }
        }
        let expected = recorded[which].r#type;
        if let Ok(value) = decode_protobuf(&body, expected) {
            let expected =
                find(value["apiVersion"].as_str().unwrap(), value["kind"].as_str().unwrap())
                    .unwrap_or(expected);
            let mut again = value.clone();
            prop_assert_eq!(expected.normalize(&mut again), Ok(Vec::new()));
            prop_assert_eq!(again, value);
        }
        Ok(())
    });
    outcome.unwrap();
}
