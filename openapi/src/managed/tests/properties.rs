//! What holds for any history of writes.

use std::sync::LazyLock;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::managed::FieldManager;
use crate::managed::compare::Changes;
use crate::managed::entries::{self, Operation, Owner, managed_fields};
use crate::managed::field_type::FieldType;
use crate::managed::set::FieldSet;
use crate::schema::Schema;
use crate::{builtin, strategic};

const API_VERSION: &str = "example.com/v1";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let number = json!({"type": "integer"});
    let spec = json!({"type": "object", "properties": {
        "map": {"type": "object", "additionalProperties": number},
        "whole": {
            "type": "object", "additionalProperties": number, "x-kubernetes-map-type": "atomic",
        },
        "list": {"type": "array", "items": number},
        "set": {"type": "array", "items": number, "x-kubernetes-list-type": "set"},
        "items": {
            "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
            "items": {"type": "object", "properties": {"id": number, "a": number, "b": number}},
        },
        "free": {"x-kubernetes-preserve-unknown-fields": true},
    }});
    serde_json::from_value(json!({"type": "object", "properties": {"spec": spec}})).unwrap()
});

fn at(now: &str) -> FieldManager<'_> {
    FieldManager {
        schema: &SCHEMA,
        api_version: API_VERSION,
        subresource: "",
        reset_fields: &[],
        definition: None,
        versions: None,
        is_view_of_custom: false,
        now,
    }
}

fn object(spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": "Widget", "metadata": {"uid": "1"}, "spec": spec})
}

/// A configuration without empty maps and lists, which pruning can turn into nulls.
fn configuration() -> impl Strategy<Value = Value> {
    let map = || btree_map("[ab]", 0..2, 1..3).prop_map(|map| json!(map));
    let ids = || subsequence(vec![0, 1, 2, 3], 1..4).prop_shuffle();
    let items = (ids(), vec(map(), 4)).prop_map(|(ids, mut items)| {
        items.truncate(ids.len());
        items.iter_mut().zip(ids).for_each(|(item, id)| item["id"] = id.into());
        items
    });
    (map(), map(), ids(), ids(), items, btree_map("[ab]", map(), 1..3))
        .prop_flat_map(|(map, whole, list, set, items, free)| {
            let names = ["map", "whole", "list", "set", "items", "free"];
            let values = [map, whole, json!(list), json!(set), json!(items), json!(free)];
            subsequence(names.into_iter().zip(values).collect::<Vec<_>>(), 1..6)
        })
        .prop_map(|fields| object(fields.into_iter().collect()))
}

fn manager() -> impl Strategy<Value = &'static str> {
    select(&["one", "two", "three"][..])
}

/// The object that some forced applies and updates leave.
fn live() -> impl Strategy<Value = Value> {
    vec((manager(), any::<bool>(), configuration()), 1..6).prop_map(|writes| {
        let fields = at("2020-01-01T00:00:00Z");
        let empty = json!({"apiVersion": API_VERSION, "kind": "Widget"});
        writes.into_iter().fold(empty, |live, (manager, applies, mut new)| {
            if applies {
                return fields.apply(&live, &new, manager, true).unwrap();
            }
            fields.update(&live, &mut new, manager);
            new
        })
    })
}

/// Any JSON, with mostly these keys.
fn json_with(keys: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let scalars = [json!(null), json!(1), json!(1.5), json!(true), json!("delete"), json!({})];
    let key = prop_oneof![9 => select(keys).prop_map(String::from), 1 => "\\PC{0,3}"];
    select(scalars.to_vec()).prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => btree_map(key.clone(), inner, 0..4).prop_map(|fields| json!(fields)),
        ]
    })
}

const FIELDS_V1_KEYS: &[&str] =
    &[".", "f:spec", "f:items", "f:set", "f:id", "k:{\"id\":1}", "k:{}", "v:1", "v:[", "i:0", "x:"];
const SPEC_KEYS: &[&str] = &["map", "whole", "list", "set", "items", "free", "id", "a"];
const PATCH_KEYS: &[&str] = &[
    "finalizers",
    "ownerReferences",
    "uid",
    "$patch",
    "$retainKeys",
    "$setElementOrder/finalizers",
    "$setElementOrder/ownerReferences",
    "$deleteFromPrimitiveList/ownerReferences",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn applying_again_changes_nothing(live in live(), patch in configuration(), name in manager()) {
        let once = at("2021-01-01T00:00:00Z").apply(&live, &patch, name, true).unwrap();
        let twice = at("2022-01-01T00:00:00Z").apply(&once, &patch, name, false);
        prop_assert_eq!(twice, Ok(once));
    }

    #[test]
    fn a_forced_apply_owns_what_it_sent_and_alone_what_it_changed(
        live in live(), patch in configuration(), name in manager(),
    ) {
        let new = at("2021-01-01T00:00:00Z").apply(&live, &patch, name, true).unwrap();
        let root = FieldType::root(&SCHEMA);
        let mut entries = entries::decode(managed_fields(&new)).unwrap();
        let owned = entries.remove(&Owner::new(name, Operation::Apply, "", "")).unwrap().fields;

        let sent = json!({"spec": patch["spec"]});
        prop_assert_eq!(&owned, &root.fields_of(&sent));
        let unlike_patch = Changes::between(root, &new, &patch).written;
        prop_assert!(unlike_patch.is_empty(), "{:?}", unlike_patch.paths());
        let changed = Changes::between(root, &live, &new).written;
        for other in entries.values() {
            prop_assert!(other.fields.intersection(&changed).is_empty());
        }
    }

    #[test]
    fn field_sets_survive_encoding(object in configuration()) {
        let fields = FieldType::root(&SCHEMA).fields_of(&object);
        let encoded = fields.encode();
        prop_assert_eq!(FieldSet::decode(&encoded).unwrap(), fields);
    }

    #[test]
    fn any_supplied_entries_leave_readable_ones(
        live in live(), fields_v1 in json_with(FIELDS_V1_KEYS), spec in json_with(SPEC_KEYS),
    ) {
        let fields = at("2021-01-01T00:00:00Z");
        let mut new = live.clone();
        new["metadata"]["managedFields"] = json!([{
            "manager": "one", "operation": "Apply", "apiVersion": API_VERSION,
            "fieldsType": "FieldsV1", "fieldsV1": fields_v1,
        }]);
        fields.update(&live, &mut new, "two");
        let last = fields.apply(&new, &object(spec), "one", true).unwrap_or(new);
        prop_assert!(entries::decode(managed_fields(&last)).is_ok());
    }

    #[test]
    fn any_strategic_patch_leaves_other_fields_alone(metadata in json_with(PATCH_KEYS)) {
        let mut object = json!({
            "metadata": {"finalizers": ["a"], "ownerReferences": [{"uid": 1}]}, "data": {"a": "b"},
        });
        let schema = builtin::find("v1", "ConfigMap").unwrap().schema();
        let _ = strategic::merge(schema, &mut object, &json!({"metadata": metadata}));
        prop_assert_eq!(&object["data"], &json!({"a": "b"}));
    }
}

#[test]
fn deep_objects_fit_the_stack() {
    let nested = |leaf: i32| {
        let free = (0..250).fold(json!(leaf), |inner, _| Value::from_iter([("a", inner)]));
        object(Value::from_iter([("free", free)]))
    };
    let fields = at("2020-01-01T00:00:00Z");
    let live = fields.apply(&object(json!({})), &nested(1), "one", false).unwrap();
    assert!(fields.apply(&live, &nested(2), "two", false).is_err());
    let live = fields.apply(&live, &nested(2), "one", false).unwrap();
    assert_eq!(live["spec"], nested(2)["spec"]);

    let mut patched = live.clone();
    strategic::merge(&SCHEMA, &mut patched, &nested(3)).unwrap();
    fields.update(&live, &mut patched, "two");
    assert!(managed_fields(&patched).as_array().unwrap().iter().any(|e| e["manager"] == "two"));
}
