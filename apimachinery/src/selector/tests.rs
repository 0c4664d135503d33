use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{FieldSelector, LabelSelector, MAX_BYTES};

fn label(key: &str) -> Option<&'static str> {
    [("zone", "a"), ("tier", "10"), ("gpu", "")].into_iter().find(|l| l.0 == key).map(|l| l.1)
}

#[test]
fn labels_match() {
    let matching = [
        "",
        " ",
        "zone",
        "!in",
        "zone=a",
        "zone == a",
        "zone!=b",
        "other!=a",
        "gpu=",
        "gpu=,zone",
        "zone in (b, a)",
        "gpu in ()",
        "gpu in (a,)",
        "gpu in (,a)",
        "gpu in (a,,b)",
        "other notin (a)",
        "tier>9,tier<11",
    ];
    let others = [
        "other",
        "!zone",
        "zone=b",
        "other=",
        "zone!=a",
        "gpu in (a,b)",
        "zone notin (a)",
        "tier>10",
        "zone<1",
        "other<1",
        "zone=a,tier=1",
    ];
    for selector in matching.into_iter().chain(others) {
        let matches = LabelSelector::parse(selector).unwrap().matches(label);
        assert_eq!(matches, matching.contains(&selector), "{selector}");
    }
    assert!(LabelSelector::parse(" ").unwrap().is_empty());
}

#[test]
fn fields_match() {
    let value = |field: &str| if field == "a" { r"x,y=\" } else { "" }.to_owned();
    for (selector, expected) in [
        (r"a=x\,y\=\\", true),
        (r"a==x\,y\=\\,b=", true),
        ("a!=x", true),
        ("a=x", false),
        ("b!=", false),
    ] {
        assert_eq!(FieldSelector::parse(selector).unwrap().matches(value), expected, "{selector}");
    }
}

#[test]
fn a_field_selector_tells_its_terms() {
    let selector = FieldSelector::parse("z=1,,b!=2").unwrap();
    assert_eq!(selector.fields().collect::<Vec<_>>(), ["b", "z"]);
    assert_eq!((selector.exact("z"), selector.exact("b")), (Some("1"), None));
    assert!(FieldSelector::parse(",=").unwrap().is_empty());
}

/// The messages were recorded from kube-apiserver 1.34.
#[test]
fn errors_are_those_of_kubernetes() {
    let cases: Vec<[String; 3]> = serde_json::from_str(include_str!("refused.json")).unwrap();
    for [kind, selector, expected] in cases {
        let error = match kind.as_str() {
            "label" => LabelSelector::parse(&selector).err(),
            _ => FieldSelector::parse(&selector).err(),
        };
        assert_eq!(error, Some(expected), "{selector}");
    }
}

#[test]
fn length_is_limited() {
    let longest = " ".repeat(MAX_BYTES);
    assert!(LabelSelector::parse(&longest).is_ok());
    let longer = longest + "a";
    assert!(LabelSelector::parse(&longer).unwrap_err().contains("the limit is 16384 bytes"));
    assert!(FieldSelector::parse(&longer).unwrap_err().contains("the limit is 16384 bytes"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn a_comma_means_and(
        left in r"(zone|tier| in |[!=(),<>a1é ]){1,5}",
        right in "zone=a|!zone",
    ) {
        let matches = |selector: &str| LabelSelector::parse(selector).map(|s| s.matches(label));
        if let (Ok(alone), false) = (matches(&left), left.trim().is_empty()) {
            let expected = alone && matches(&right).unwrap();
            prop_assert_eq!(matches(&format!("{left},{right}")), Ok(expected));
        }
    }

    #[test]
    fn an_escaped_field_value_comes_back(value in r"[a\\,=!é]{0,8}") {
        let escaped = value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let selector = FieldSelector::parse(&format!("f={escaped},g=1")).unwrap();
        prop_assert_eq!(selector.exact("f"), Some(value.as_str()));
    }
}
