use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{MAX_DEPTH, decode, depth, stored_number};

/// Any value that decoding can give, with strings that match `text`.
pub(in crate::codec) fn any_value(text: &'static str) -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => prop::num::f64::NORMAL.prop_map(stored_number),
        8 => text.prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

#[test]
fn values_are_as_kubernetes_stores_them() {
    let cases: [(&[u8], Value); 10] = [
        (b"4.0", json!(4)),
        (b"1E+3", json!(1000)),
        (b"-0.0", json!(0)),
        (b"9223372036854775807", json!(i64::MAX)),
        (b"9223372036854775808", json!(9_223_372_036_854_775_808.0)),
        (b"1234567890123456789.0", json!(1_234_567_890_123_456_800_i64)),
        (br#""\ud83d\ude00\/\u00e9""#, json!("😀/é")),
        (br#""\ud800x\udc00""#, json!("\u{fffd}x\u{fffd}")),
        (br#""\ud800\u0041\ud800\n""#, json!("\u{fffd}A\u{fffd}\n")),
        (b"\"\xe2\x82x\"", json!("\u{fffd}\u{fffd}x")),
    ];
    for (text, expected) in cases {
        assert_eq!(decode(text).unwrap().value, expected, "{}", text.escape_ascii());
    }
}

#[test]
fn the_last_duplicate_wins_and_each_is_reported_once() {
    let decoded = decode(br#"[{"a":{"x":1},"a":{"y":2,"y":3},"a":{"z":4}}]"#).unwrap();
    assert_eq!(decoded.value, json!([{"a": {"z": 4}}]));
    assert_eq!(decoded.duplicates, [r#"duplicate field "[0].a""#, r#"duplicate field "[0].a.y""#]);

    let many = format!("[{}1]", r#"{"a":1,"a":2},"#.repeat(200));
    assert_eq!(decode(many.as_bytes()).unwrap().duplicates.len(), 100);
}

#[test]
fn errors_are_those_of_go() {
    for (text, expected) in [
        ("", "unexpected end of JSON input"),
        (r#"{"a":"b"#, "unexpected end of JSON input"),
        ("x", "invalid character 'x' looking for beginning of value"),
        ("é", "invalid character 'Ã' looking for beginning of value"),
        ("'", r"invalid character '\'' looking for beginning of value"),
        ("{a", "invalid character 'a' looking for beginning of object key string"),
        (r#"{"a""b""#, r#"invalid character '"' after object key"#),
        (r#"{"a":01}"#, "invalid character '1' after object key:value pair"),
        ("[1 2", "invalid character '2' after array element"),
        ("{}x", "invalid character 'x' after top-level value"),
        ("tru", "invalid character ' ' in literal true (expecting 'e')"),
        ("[-]", "invalid character ']' in numeric literal"),
        ("1.", "invalid character ' ' after decimal point in numeric literal"),
        ("[1e]", "invalid character ']' in exponent of numeric literal"),
        ("\"\n", r"invalid character '\n' in string literal"),
        (r#""\x""#, "invalid character 'x' in string escape code"),
        (r#""\u12g4""#, r"invalid character 'g' in \u hexadecimal character escape"),
        ("1e999", "json: cannot unmarshal number 1e999 into Go value of type float64"),
    ] {
        assert_eq!(decode(text.as_bytes()).unwrap_err().to_string(), expected);
    }
}

#[test]
fn nesting_is_limited() {
    let nested = |levels| decode(("[".repeat(levels) + &"]".repeat(levels)).as_bytes());
    assert_eq!(depth(&nested(MAX_DEPTH).unwrap().value), MAX_DEPTH);
    assert!(nested(MAX_DEPTH + 1).unwrap_err().to_string().contains("limited to 100 levels"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn reads_what_serde_json_writes(value in any_value("(?s).{0,8}")) {
        prop_assert_eq!(decode(format!("{value:#}").as_bytes()).unwrap().value, value);
    }

    #[test]
    fn accepts_what_serde_json_accepts(text in r#"(null|"a":|[-\[\]{}",.\\01eé ]){0,6}"#) {
        prop_assert_eq!(decode(text.as_bytes()).is_ok(), text.parse::<Value>().is_ok());
    }
}
