//! A kind whose `size` in v1, which is stored, is `count` in v2.

use serde_json::{Value, json};

use super::server::{Answer, Webhook, patch};
use super::{DEFINITIONS, MUTATING, Stage, message, rule};
use crate::support::objects::merged;

pub fn pools(group: &str, client_config: Value) -> Value {
    let version = |name, field: &str| {
        let fields = json!({field: {"type": "integer"}, "zone": {"type": "string"}});
        let root = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
        json!({"name": name, "served": true, "storage": name == "v1", "schema": {"openAPIV3Schema": root}})
    };
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": client_config});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("pools.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": "pools", "kind": "Pool"},
            "versions": [version("v1", "size"), version("v2", "count")],
            "conversion": {"strategy": "Webhook", "webhook": webhook},
        },
    })
}

pub fn pool(group: &str, version: &str, name: &str, spec: Value) -> Value {
    let api_version = format!("{group}/{version}");
    json!({"apiVersion": api_version, "kind": "Pool", "metadata": {"name": name}, "spec": spec})
}

/// Converts, and misbehaves as an object's name says.
pub fn convert(path: &str, request: &Value) -> Answer {
    if path == "double" {
        let count = request["object"]["spec"]["count"].as_i64().unwrap();
        return patch(json!([{"op": "replace", "path": "/spec/count", "value": 2 * count}]));
    }
    let wanted = request["desiredAPIVersion"].as_str().unwrap();
    let (from, to) = if wanted.ends_with("v2") { ("size", "count") } else { ("count", "size") };
    let mut converted = Vec::new();
    for object in request["objects"].as_array().unwrap() {
        let mut changes = json!({"apiVersion": wanted});
        if let Some(amount) = object["spec"].get(from) {
            changes["spec"] = json!({from: null, to: amount});
        }
        match object["metadata"]["name"].as_str().unwrap() {
            "refused" => {
                return Answer::Response(json!({"result": {"status": "Failure", "message": "no"}}));
            }
            "lost" => continue,
            "unchanged" => changes = json!({}),
            "renamed" => changes["metadata"] = json!({"name": "other"}),
            "marked" => {
                changes["metadata"] = json!({"labels": {"a": "b"}, "finalizers": ["a.b/c"]});
                changes["unknown"] = json!(1);
            }
            _ => {}
        }
        converted.push(merged(object.clone(), changes));
    }
    Answer::Response(json!({"result": {"status": "Success"}, "convertedObjects": converted}))
}

/// The stage, the group of its Pools, and their paths in v1 and v2.
async fn stage() -> (Stage, String, [String; 2]) {
    let stage = Stage::new(Webhook::start(convert).await).await;
    let (namespace, group) = (&stage.namespace, format!("{}.example.com", stage.namespace));
    stage.install(DEFINITIONS, &pools(&group, stage.webhook.client_config("convert"))).await;
    let paths = ["v1", "v2"].map(|it| format!("/apis/{group}/{it}/namespaces/{namespace}/pools"));
    (stage, group, paths)
}

#[tokio::test]
async fn reads_lists_and_watches_are_converted() {
    let (Stage { client, webhook, process, .. }, group, [v1, v2]) = &stage().await;
    let first = client.post(v1, &pool(group, "v1", "a", json!({"size": 1}))).await.expect(201);
    client.post(v1, &pool(group, "v1", "b", json!({"size": 2}))).await.expect(201);
    client.get(v1).await.expect(200);
    let items = client.get(v2).await.expect(200)["items"].take();
    assert_eq!(
        [&items[0]["spec"], &items[1]["spec"]],
        [&json!({"count": 1}), &json!({"count": 2})]
    );
    assert_eq!(items[0]["metadata"], first["metadata"]);
    // A real server fills a cache for each version, with a call for each object.
    if process.is_some() {
        assert_eq!(webhook.take_paths(), ["convert"], "one call, for the list in v2");
    }

    let mut watch =
        client.watch(&format!("{v2}?resourceVersion=0&fieldSelector=metadata.name=c")).await;
    let mut all = client.watch(&format!("{v2}?resourceVersion=0")).await;
    let created = client.post(v2, &pool(group, "v2", "c", json!({"count": 3}))).await.expect(201);
    assert_eq!(created["spec"], json!({"count": 3}));
    assert_eq!(client.get(&format!("{v1}/c")).await.expect(200)["spec"], json!({"size": 3}));
    client.patch(&format!("{v2}/c"), &json!({"spec": {"count": 4}})).await.expect(200);
    client.delete(&format!("{v2}/c")).await.expect(200);
    let expected = [("ADDED", 1), ("ADDED", 2), ("ADDED", 3), ("MODIFIED", 4), ("DELETED", 4)];
    for (watch, expected) in [(&mut watch, &expected[2..]), (&mut all, &expected[..])] {
        for (r#type, count) in expected {
            let event = watch.next().await.unwrap();
            assert_eq!(
                (&event["type"], &event["object"]["spec"]),
                (&json!(r#type), &json!({"count": count}))
            );
        }
    }
}

#[tokio::test]
async fn a_conversion_may_change_labels_but_not_what_the_object_is() {
    let (Stage { client, .. }, group, [v1, v2]) = &stage().await;
    let create = async |name| client.post(v2, &pool(group, "v2", name, json!({"count": 1}))).await;
    let wrong_version = format!(
        "returned invalid object at index 0: invalid groupVersion (expected {group}/v1, received {group}/v2)"
    );
    for (name, why) in [
        ("refused", "failed: no"),
        ("lost", "returned 0 objects, expected 1"),
        ("unchanged", &wrong_version),
        ("renamed", "returned invalid object: must have the same name: renamed != other"),
    ] {
        let expected = format!("conversion webhook for {group}/v2, Kind=Pool {why}");
        assert_eq!(message(&create(name).await, 500), expected);
        client.get(&format!("{v1}/{name}")).await.expect(404);
    }
    let marked = create("marked").await.expect(201);
    assert_eq!(marked["metadata"]["labels"], json!({"a": "b"}));
    assert_eq!((marked["metadata"].get("finalizers"), marked.get("unknown")), (None, None));

    client.post(v1, &pool(group, "v1", "refused", json!({}))).await.expect(201);
    let found = message(&client.get(&format!("{v2}/refused")).await, 500);
    assert_eq!(found, format!("conversion webhook for {group}/v1, Kind=Pool failed: no"));
}

#[tokio::test]
async fn a_field_keeps_its_owner_under_another_name() {
    let (Stage { client, .. }, group, [v1, v2]) = &stage().await;
    let apply = async |manager: &str, version: &str, spec: Value| {
        let path = format!("{}/a", if version == "v1" { v1 } else { v2 });
        client.apply(&path, manager, &pool(group, version, "a", spec)).await
    };
    apply("one", "v1", json!({"size": 1, "zone": "a"})).await.expect(201);
    assert_eq!(
        message(&apply("two", "v2", json!({"count": 2})).await, 409),
        r#"Apply failed with 1 conflict: conflict with "one": .spec.size"#
    );

    // A field that two own goes with the last of them, in whichever version each lets go.
    apply("two", "v2", json!({"count": 1})).await.expect(200);
    let shared = apply("one", "v1", json!({"zone": "a"})).await.expect(200);
    assert_eq!(shared["spec"], json!({"size": 1, "zone": "a"}));
    let dropped = apply("two", "v1", json!({"zone": "a"})).await.expect(200);
    assert_eq!(dropped["spec"], json!({"zone": "a"}));

    apply("one", "v1", json!({"size": 1})).await.expect(200);
    let path = format!("{v2}/a?fieldManager=three");
    let taken = client.patch(&path, &json!({"spec": {"count": 5}})).await.expect(200);
    let entries = taken["metadata"]["managedFields"].as_array().unwrap();
    assert_eq!(Vec::from_iter(entries.iter().map(|it| &it["manager"])), ["two", "three"]);
}

#[tokio::test]
async fn an_admission_webhook_gets_the_version_that_it_knows() {
    let (stage, group, [v1, _]) = &stage().await;
    stage.configure(MUTATING, &[("double", rule(group, "v2", "pools"))]).await;
    let created = stage.client.post(v1, &pool(group, "v1", "a", json!({"size": 2}))).await;
    assert_eq!(created.expect(201)["spec"], json!({"size": 4}));
}
