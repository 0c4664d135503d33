//! Each expected answer in `testdata/` was recorded from kube-apiserver 1.34.
//!
//! A case changes one small definition: by a merge `patch` or another `schema` before it is
//! created, or by a patch of the established one as an `update` or to its `status`. In the
//! answers, `^` stands for `spec.validation.openAPIV3Schema`.

use apimachinery::Object;
use serde_json::json;

use super::*;
use crate::builtin;
use crate::schema::Schema;
use crate::schema::tests::causes;

fn definition(schema: &Value) -> Value {
    json!({
        "metadata": {"name": "pools.probe.example.com"},
        "spec": {
            "group": "probe.example.com",
            "scope": "Cluster",
            "names": {"kind": "Pool", "plural": "pools"},
            "versions": [
                {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}},
            ],
        },
    })
}

fn merge(target: &mut Value, patch: &Value) {
    match patch {
        Value::Object(fields) if target.is_object() => {
            fields.iter().for_each(|(name, it)| merge(&mut target[name], it))
        }
        _ => *target = patch.clone(),
    }
}

/// What the server does to a definition before it is validated.
fn prepare(crd: &mut Value) {
    let shape = builtin::find("apiextensions.k8s.io/v1", "CustomResourceDefinition").unwrap();
    shape.normalize(crd).unwrap();
    apply_defaults(crd);
    let mut stored = crd.list(&["status", "storedVersions"]).to_vec();
    let storage = crd.list(&["spec", "versions"]).iter().find(|version| version["storage"] == true);
    if let Some(name) = storage.map(|version| &version["name"]).filter(|it| !stored.contains(it)) {
        stored.push(name.clone());
        crd["status"]["storedVersions"] = stored.into();
    }
}

fn answer(case: &Value) -> (Vec<String>, Vec<String>) {
    let mut new = definition(case.get("schema").unwrap_or(&json!({"type": "object"})));
    let old = (case.get("update").is_some() || case.get("status").is_some()).then(|| {
        prepare(&mut new);
        new["status"]["conditions"] = json!([{"type": "Established", "status": "True"}]);
        new.clone()
    });
    for patch in ["patch", "update", "status"].iter().filter_map(|name| case.get(name)) {
        merge(&mut new, patch);
    }
    prepare(&mut new);
    let errors = match &old {
        Some(old) if case.get("status").is_some() => validate_status(&new),
        _ => validate(&new, old.as_ref()),
    };
    if errors.is_empty() {
        for version in new.list(&["spec", "versions"]) {
            Schema::parse(&version["schema"]["openAPIV3Schema"]).unwrap();
        }
        return (Vec::new(), warnings(&new, old.as_ref()));
    }
    let shorten = |cause: &String| cause.replace("spec.validation.openAPIV3Schema", "^");
    (causes(&errors).iter().map(shorten).collect(), Vec::new())
}

fn check(recording: &str) {
    let mut differences = Vec::new();
    for case in serde_json::from_str::<Vec<Value>>(recording).unwrap() {
        let (causes, warnings) = answer(&case);
        for (name, got) in [("causes", causes), ("warnings", warnings)] {
            let want = case.strings(&[name]);
            if got != want {
                let missing: Vec<_> =
                    want.iter().filter(|it| !got.iter().any(|got| got == *it)).collect();
                let surplus: Vec<_> =
                    got.iter().filter(|it| !want.contains(&it.as_str())).collect();
                differences.push(format!("missing {missing:?}\nsurplus {surplus:?}\nin {case}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn definitions_get_the_recorded_answers() {
    check(include_str!("testdata/definitions.json"));
}

#[test]
fn defaults_fill_only_what_is_left_out() {
    let webhook =
        |service| json!({"strategy": "Webhook", "webhook": {"clientConfig": {"service": service}}});
    let mut crd = json!({"spec": {"names": {"kind": "Pool", "listKind": "Pools"}}});
    apply_defaults(&mut crd);
    let names = json!({"kind": "Pool", "listKind": "Pools", "singular": "pool"});
    assert_eq!(crd["spec"], json!({"names": names, "conversion": {"strategy": "None"}}));

    crd["spec"]["conversion"] = webhook(json!({}));
    apply_defaults(&mut crd);
    assert_eq!(crd["spec"]["conversion"], webhook(json!({"port": 443})));
}

/// A thread of the test harness has the 2 MiB stack that the server's threads have.
#[test]
fn the_deepest_schemas_fit_the_stack() {
    for (keyword, own, causes) in [("items", json!({"type": "array"}), 1), ("not", json!({}), 3)] {
        let mut schema = json!({"pattern": "(", "type": "string"});
        for _ in 0..128 {
            let mut outer = own.clone();
            outer[keyword] = schema;
            schema = outer;
        }
        let root = json!({"type": "object", "properties": {"a": schema}, "nullable": true});
        let mut crd = definition(&root);
        crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        prepare(&mut crd);
        // Two more are for `nullable`, and one of those shows the whole schema.
        assert_eq!(validate(&crd, None).len(), causes + 2);
    }
}
