//! Replays what kube-apiserver 1.34 answered for the rules in `cases/`, and tries the limits.

use std::collections::BTreeMap;

use apimachinery::field::{FieldError, FieldPath};
use cel::{Bindings, Budget, Patterns};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::compile::Subject as Node;
use super::{Rules, Scope, check, check_default};
use crate::schema::{Rule, Schema};

const ROOT: &str = "spec.validation.openAPIV3Schema";

fn faults_of(schema: &Schema) -> Vec<FieldError> {
    check(schema, &FieldPath::Root(ROOT), Scope { compiles: &|_| true, limits_cost: false })
}

/// The object that single expressions are run on, with the schemas of its fields.
#[derive(Deserialize)]
struct Subject {
    properties: Value,
    value: Value,
}

impl Subject {
    fn load() -> Self {
        serde_json::from_str(include_str!("cases/subject.json")).unwrap()
    }

    /// Why `rule` does not compile, or else why it fails, or else `true`.
    fn answer(&self, rule: Value) -> String {
        let spec = json!({
            "type": "object", "properties": self.properties, "x-kubernetes-validations": [rule],
        });
        let schema = json!({"type": "object", "properties": {"spec": spec}});
        let schema = Schema::deserialize(schema).unwrap();
        let mut faults = faults_of(&schema);
        if faults.is_empty() {
            faults =
                Rules::compile(&schema).judge(&schema, &json!({"spec": self.value}), None).errors;
        }
        faults.pop().map_or("true".to_owned(), |fault| fault.detail)
    }
}

/// Expressions with their answers. Those under `messages` are run as a `messageExpression`.
#[derive(Deserialize)]
struct Expressions {
    rules: BTreeMap<String, String>,
    #[serde(default)]
    messages: BTreeMap<String, String>,
}

fn replay(recording: &str) {
    let Expressions { rules, messages } = serde_json::from_str(recording).unwrap();
    let subject = Subject::load();
    let rules = rules.iter().map(|(text, wanted)| (json!({"rule": text}), wanted));
    let messages = messages
        .iter()
        .map(|(text, wanted)| (json!({"rule": "false", "messageExpression": text}), wanted));
    let mut wrong = Vec::new();
    for (mut rule, wanted) in rules.chain(messages) {
        rule["message"] = json!("false");
        let found = subject.answer(rule.clone());
        if found != *wanted {
            wrong.push(format!("{rule}\n  wanted {wanted:?}\n   found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

macro_rules! recordings {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            replay(include_str!(concat!("cases/", stringify!($name), ".json")));
        }
    )*};
}

recordings!(syntax, types, operators, values, macros, strings, lists, time, network, amounts);

/// Each cost was measured by how much of a rule's budget had to be left for it to pass.
#[test]
fn costs() {
    let recorded: BTreeMap<String, u64> =
        serde_json::from_str(include_str!("cases/costs.json")).unwrap();
    let Subject { properties, value } = Subject::load();
    let schema = Schema::deserialize(json!({"type": "object", "properties": properties})).unwrap();
    let cost = |rule: &str| {
        let validations = vec![Rule { rule: rule.into(), ..Rule::default() }];
        let schema = Schema { validations, ..schema.clone() };
        let compiled = Node::of(&schema).compile(&mut Patterns::default()).unwrap().remove(0);
        let program = compiled.test.unwrap().program;
        let own = cel::Value::declared(&value, &compiled.declaration);
        let mut budget = Budget::new(u64::MAX);
        assert!(program.run(&Bindings::default().with("self", own), &mut budget).is_ok(), "{rule}");
        budget.price()
    };
    let found = recorded.iter().map(|(rule, wanted)| (rule, *wanted, cost(rule)));
    let wrong: Vec<_> = found.filter(|(_, wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

/// Generated rules for one `self`. Each has the length of a list of those, and the factor by which it
/// is then over the limit.
#[derive(Deserialize)]
struct Estimates {
    #[serde(rename = "self")]
    subject: Value,
    rules: BTreeMap<String, String>,
}

#[test]
fn estimates() {
    let recording: Vec<Estimates> =
        serde_json::from_str(include_str!("cases/estimates.json")).unwrap();
    let mut wrong = Vec::new();
    for Estimates { mut subject, rules } in recording {
        for (rule, answer) in rules {
            let (length, wanted) = answer.split_once(' ').unwrap();
            subject["x-kubernetes-validations"] = json!([{"rule": rule}]);
            let length: i64 = length.parse().unwrap();
            let list = json!({"type": "array", "maxItems": length, "items": subject});
            let schema =
                Schema::parse(&json!({"type": "object", "properties": {"l": list}})).unwrap();
            let scope = Scope { compiles: &|_| true, limits_cost: true };
            let faults = check(&schema, &FieldPath::Root(ROOT), scope);
            let found = faults.first().map_or("factor of withinx", |fault| &fault.detail);
            if !found.contains(&format!("factor of {wanted}x")) {
                wrong.push(format!("{rule}\n  wanted {answer}\n   found {found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A schema with the faults of its rules, and writes with theirs.
#[derive(Deserialize)]
struct Definition {
    name: String,
    schema: Schema,
    #[serde(default)]
    faults: Vec<String>,
    #[serde(default)]
    writes: Vec<Write>,
}

#[derive(Deserialize)]
struct Write {
    old: Option<Value>,
    new: Value,
    errors: Vec<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

/// Kubernetes visits fields in no fixed order.
fn sorted(faults: &[FieldError]) -> Vec<String> {
    let mut lines: Vec<_> = faults.iter().map(FieldError::to_string).collect();
    lines.sort();
    lines
}

fn resource(fields: &Value) -> Value {
    let mut object = fields.clone();
    object["apiVersion"] = json!("example.com/v1");
    object["kind"] = json!("Thing");
    object["metadata"] = json!({"name": "a"});
    object
}

#[test]
fn definitions() {
    let recording = include_str!("cases/definitions.json");
    for Definition { name, schema, faults, writes } in
        serde_json::from_str::<Vec<_>>(recording).unwrap()
    {
        let mut found = Vec::new();
        for (field, node) in &schema.properties {
            let path = format!("{ROOT}.properties[{field}].default");
            found.extend(node.default.iter().flat_map(|value| check_default(node, value, &path)));
        }
        if found.is_empty() {
            found = faults_of(&schema);
        }
        assert_eq!(sorted(&found), faults, "{name}");

        let rules = Rules::compile(&schema);
        for Write { old, new, errors, warnings } in writes {
            let verdict =
                rules.judge(&schema, &resource(&new), old.as_ref().map(resource).as_ref());
            assert_eq!(sorted(&verdict.errors), errors, "{name}: {new}");
            assert_eq!(sorted(&verdict.ratcheted), warnings, "{name}: {new}");
        }
    }
}

fn answer(rule: &str) -> String {
    Subject::load().answer(json!({"rule": rule, "message": "false"}))
}

/// Tests run on the 2 MiB stack that the server's threads have too.
#[test]
fn nesting_is_bounded() {
    let forms = [
        ("(", ")"),
        ("!(", ")"),
        ("dyn(", ")"),
        ("[", "]"),
        ("{1: ", "}"),
        ("[true].all(x, ", ")"),
        ("[1].map(x, ", ")"),
        ("true ? true : ", ""),
        ("false || true && true == (", ")"),
        ("1 + 1 * -(", ")"),
        ("optional.of(", ")"),
        ("", " == true"),
        ("", ".a"),
    ];
    for (open, close) in forms {
        let nest =
            |depth| format!("dyn({}dyn(true){}) != 1", open.repeat(depth), close.repeat(depth));
        assert!(!answer(&nest(60)).contains("recursion"), "{open}{close}");
        // These come close to the limit, or pass it if the form nests more than once.
        for depth in [120, 245] {
            assert!(!answer(&nest(depth)).is_empty());
        }
        assert!(answer(&nest(300)).contains("recursion"), "{open}{close}");
    }
}

/// A rule in which the type of each variable is inferred to hold that of the next twice.
fn doubling_variables() -> String {
    let loops: String = (0..=60).map(|n| format!("[].all(v{n}, ")).collect();
    let links: String = (0..60).map(|n| format!("v{n} == {{v{0}: v{0}}} && ", n + 1)).collect();
    format!("{loops}{links}v0 == v0{}", ")".repeat(61))
}

#[test]
fn growth_is_stopped() {
    let chain = |start: &str, step: &str, end: &str| format!("{start}{}{end}", step.repeat(60));
    let over_budget = "actual cost limit exceeded";
    let deepen = format!(".map(x, dyn({}x{}))", "[".repeat(9), "]".repeat(9));
    let cases = [
        (chain("['ab']", ".map(x, x + x)", " == []"), over_budget),
        (chain("[[1]]", ".map(x, x + x)", " == []"), over_budget),
        (chain("['aa']", ".map(x, x.replace('a', x))", " == []"), over_budget),
        (chain("['a']", ".map(x, '%s%s'.format([x, x]))", " == []"), over_budget),
        (chain("[1]", ".map(x, dyn([x, x]))", ".all(x, x == x)"), over_budget),
        (chain("[1]", ".map(x, dyn([x, x]))", ".all(x, {x: 1} != {})"), over_budget),
        (chain("[1]", ".map(x, {x: x})", " == []"), "type has more than 256 parts"),
        (doubling_variables(), "type has more than 256 parts"),
        (chain("[1]", &deepen, " == []"), "nested more than 256 deep"),
    ];
    for (rule, wanted) in cases {
        let found = answer(&rule);
        assert!(found.contains(wanted), "{rule}: {found}");
    }
}

/// Fragments of rules, with a space between each two.
const PIECES: &str = "self . .? text ints ( ) [ ] { } , : ? ! - + == && 1 0x 2u .5 1e ' \" ''' \\ \
                      \\u00 r b é ` has( .all(x, .map( x dyn( .format( '%.f' null in \n //";

fn piece() -> impl Strategy<Value = &'static str> {
    prop::sample::select(Vec::from_iter(PIECES.split(' ')))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn any_text_gets_an_answer(pieces in prop::collection::vec(piece(), 1..12)) {
        prop_assert!(!answer(&pieces.concat()).is_empty());
    }
}
