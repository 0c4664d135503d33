//! `decoded.json` and `printed.yaml` were recorded from kube-apiserver 1.34.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{decode, encode};
use crate::codec::json::tests::any_value;
use crate::codec::json::{self, MAX_DEPTH};

fn error(text: impl AsRef<[u8]>) -> String {
    decode(text.as_ref()).unwrap_err().to_string()
}

#[test]
fn decodes_as_kubernetes_does() {
    let cases = json::decode(include_bytes!("decoded.json")).unwrap().value;
    let mut differences = Vec::new();
    for expected in cases.as_array().unwrap() {
        let text = expected["yaml"].as_str().unwrap();
        let mut actual = json!({"yaml": text});
        match decode(text.as_bytes()) {
            Ok(mut decoded) => {
                actual["value"] = decoded.value;
                if let Some(strict) = decoded.duplicates.pop() {
                    actual["strict"] = strict.into();
                }
            }
            Err(error) => actual["error"] = error.to_string().into(),
        }
        if actual != *expected {
            differences.push(format!("expected {expected}\n     got {actual}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Where the parser, which follows YAML 1.2, parts from Kubernetes.
#[test]
fn known_differences_from_kubernetes() {
    // Kubernetes: "found character that cannot start any token".
    assert_eq!(decode(b"-\tx").unwrap().value, json!(["x"]));
    // Kubernetes: "line 1: did not find expected ',' or ']'".
    assert_eq!(
        error("a: [b\nc: d"),
        "yaml: line 2: mapping values are not allowed in this context"
    );
}

#[test]
fn prints_as_kubernetes_does() {
    let printed = include_str!("printed.yaml");
    assert_eq!(encode(&decode(printed.as_bytes()).unwrap().value), printed);
}

#[test]
fn reads_the_first_document_only() {
    for (text, expected) in [
        ("", Value::Null),
        ("# nothing\n", Value::Null),
        ("---\n---\na: 1", Value::Null),
        ("a: 1\n---\n[", json!({"a": 1})),
        (r#"{"a":1}{"b":2}"#, json!({"a": 1})),
    ] {
        assert_eq!(decode(text.as_bytes()).unwrap().value, expected, "{text}");
    }
}

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let text = "\u{feff}a: é";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(decode(&bytes).unwrap().value, json!({"a": "é"}));
    }
    assert_eq!(error(b"a: \xff"), "yaml: invalid leading UTF-8 octet");
    assert_eq!(error(b"a: \xc3x"), "yaml: invalid trailing UTF-8 octet");
    assert_eq!(error(b"a: \xc3"), "yaml: incomplete UTF-8 octet sequence");
}

#[test]
fn duplicates_in_json_are_reported_as_yaml() {
    assert_eq!(
        decode(br#"{"a":1,"a":2}"#).unwrap().duplicates,
        ["yaml: unmarshal errors:\n  line 1: key \"a\" already set in map"]
    );
}

#[test]
fn nesting_is_limited() {
    let nested = |open: &str, levels| open.repeat(levels) + "{}" + &"}".repeat(levels);
    assert!(decode(nested("{a: ", MAX_DEPTH - 1).as_bytes()).is_ok());
    let through_alias = format!("a: &a {}\nb: [[*a]]", nested("{a: ", MAX_DEPTH - 2));
    for text in [
        nested("{a: ", MAX_DEPTH),
        nested("{<<: ", MAX_DEPTH),
        "[".repeat(100_000),
        "- ".repeat(100_000),
        through_alias,
    ] {
        assert!(error(&text).contains("limited to 100 levels"), "{}", error(&text));
    }
}

#[test]
fn aliases_are_limited() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let many = "a0: &a0 x\n".to_owned() + &(1..12).map(level).collect::<String>();
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(100));
    for text in [many, long] {
        assert!(error(text).contains("aliases may add at most 4194304 bytes"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

    #[test]
    fn reads_what_it_prints(
        value in prop_oneof![
            any_value(r#"(no|null|<<|0x|\.inf|[-+?:#'"\\ \n.01e_~=,\[{|&*!%a]){0,5}"#),
            any_value(r#"(wordwordword |wordword|[ :'\n]){0,30}"#),
            any_value(r#"(wordwordword |wordword|[ :'\t]){0,30}"#),
            any_value("(?s).{0,6}"),
        ],
    ) {
        let text = encode(&value);
        prop_assert_eq!(decode(text.as_bytes()).map(|decoded| decoded.value), Ok(value), "{}", text);
    }

    #[test]
    fn prints_what_it_reads(text in r#"(&a |\*a|<<: |: |- |!!int |[\[\]{},?"|\n aé1]){0,12}"#) {
        if let Ok(decoded) = decode(text.as_bytes()) {
            prop_assert_eq!(decode(encode(&decoded.value).as_bytes()).unwrap().value, decoded.value);
        }
    }
}
