use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::JsonPath;

/// The cells that kube-apiserver 1.34 shows for one object.
#[derive(Deserialize)]
struct Recorded {
    object: Value,
    cells: Vec<(String, String, Value)>,
}

fn recorded() -> Recorded {
    serde_json::from_str(include_str!("cells.json")).unwrap()
}

#[test]
fn cells_are_those_of_kubernetes() {
    let Recorded { object, cells } = recorded();
    for (path, column_type, expected) in cells {
        let cell = JsonPath::parse(&path).unwrap().cell(&object, &column_type);
        assert_eq!(cell, expected, "{path} as {column_type}");
    }
}

#[test]
fn finds_every_match_in_order() {
    let object = recorded().object;
    for (path, expected) in [
        (".l[::2]", json!([1, 3])),
        (".l[2,0]", json!([3, 1])),
        (".c[?(@.v>1)].v", json!([2, 3])),
        (".m.*", json!([[1], "<"])),
        ("..type", json!(["A", "B)"])),
    ] {
        assert_eq!(json!(JsonPath::parse(path).unwrap().find(&object)), expected, "{path}");
    }
}

#[test]
fn a_date_cell_is_the_string_found() {
    let cell = |path| JsonPath::parse(path).unwrap().cell(&recorded().object, "date");
    assert_eq!((cell(".s"), cell(".i")), (json!("x"), Value::Null));
}

#[test]
fn errors_name_the_cause() {
    for (path, expected) in [
        (".a[0", "unterminated array"),
        (".a[b]", "invalid array index b"),
        (".a[-]", "array index - is not a number"),
        (".a[?(@.b", "unterminated filter"),
        (".a[?(@.b)", "unclosed array expect ]"),
        (".a 'b", "unterminated quoted string"),
        (".a....b", "invalid multiple recursive descent"),
        (".a,b", "unrecognized character in action: U+002C ','"),
        (".a 1.2.3", "cannot parse number 1.2.3"),
    ] {
        assert_eq!(JsonPath::parse(path).unwrap_err(), expected);
    }
}

#[test]
fn an_expression_that_multiplies_its_results_is_cut_off() {
    let object = (0..60).fold(json!(1), |inner, _| json!([inner]));
    assert!(JsonPath::parse(&"[0,0]".repeat(60)).unwrap().find(&object).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn any_expression_is_refused_or_gives_a_cell(
        path in r#"(\.[clm]|\[\?\(|\)\]|[-.\[\]*@'"\\,:=<01é ]){0,12}"#,
    ) {
        if let Ok(path) = JsonPath::parse(&path) {
            let cell = path.cell(&json!({"c": [{"l": [1]}], "m": {"c": "é"}}), "string");
            prop_assert!(cell.is_string() || cell.is_null());
        }
    }
}
