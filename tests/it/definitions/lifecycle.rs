//! What a transcript can't show of a user's definition: restarts, open watches and limits.

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{DEFINITIONS, definition, is_established, path_of};
use crate::support::objects::merged;
use crate::support::{Process, eventually};

const POOLS: &str = "/apis/example.com/v1/namespaces/default/pools";

fn pools(properties: Value) -> Value {
    definition("example.com/v1", "Pool", json!({"type": "object", "properties": properties}))
}

fn sized_pools() -> Value {
    pools(json!({"size": {"type": "integer", "x-kubernetes-validations": [{"rule": "self < 9"}]}}))
}

fn pool(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Pool", "metadata": {"name": name}, "spec": spec})
}

#[tokio::test]
async fn a_definition_its_objects_and_a_schema_change_survive_a_crash() {
    let folder = TempDir::new().unwrap();
    let flags = ["--data-dir", folder.path().to_str().unwrap()];
    let server = Process::start(&flags).await;
    server.client.post(DEFINITIONS, &sized_pools()).await.expect(201);
    server.client.post(POOLS, &pool("a", json!({"size": 1}))).await.expect(201);
    let zoned = pools(json!({"zone": {"type": "string", "default": "b", "maxLength": 1}}));
    server.client.patch(&path_of(&zoned), &zoned).await.expect(200);
    server.stop(Signal::KILL).await;

    let server = Process::start(&flags).await;
    assert!(is_established(&server.client.get(&path_of(&zoned)).await.expect(200)));
    let stored = server.client.get(&format!("{POOLS}/a")).await.expect(200);
    assert_eq!(stored["spec"], json!({"zone": "b"}));
    server.client.post(POOLS, &pool("b", json!({"zone": "long"}))).await.expect(422);
}

#[tokio::test]
async fn load_takes_objects_before_their_definition() {
    let manifests = format!("{}\n---\n{}\n", pool("a", json!({"size": 1})), sized_pools());
    let server = Process::start_with_input(&["--load", "-"], Some(manifests.as_bytes())).await;
    let loaded = server.client.get(&format!("{POOLS}/a")).await.expect(200);
    assert_eq!(loaded["spec"]["size"], 1);
}

#[tokio::test]
async fn a_watch_outlives_a_new_label_and_ends_with_a_new_schema() {
    let server = Process::start(&[]).await;
    let (client, path) = (&server.client, path_of(&sized_pools()));
    client.post(DEFINITIONS, &sized_pools()).await.expect(201);
    let mut watch = client.watch(POOLS).await;

    client.patch(&path, &json!({"metadata": {"labels": {"a": "b"}}})).await.expect(200);
    client.post(POOLS, &pool("a", json!({}))).await.expect(201);
    assert_eq!(watch.next().await.unwrap()["type"], "ADDED");

    client.patch(&path, &pools(json!({}))).await.expect(200);
    assert_eq!(watch.next().await, None);
}

#[tokio::test]
async fn deleting_a_definition_waits_for_its_objects_and_ends_their_watches() {
    let server = Process::start(&[]).await;
    let (client, path) = (&server.client, path_of(&sized_pools()));
    client.post(DEFINITIONS, &sized_pools()).await.expect(201);
    let held = merged(pool("a", json!({})), json!({"metadata": {"finalizers": ["a.b/c"]}}));
    let mut watch = client.watch(POOLS).await;
    client.post(POOLS, &held).await.expect(201);
    assert_eq!(watch.next().await.unwrap()["type"], "ADDED");

    client.delete(&path).await.expect(200);
    assert!(watch.next().await.unwrap()["object"]["metadata"]["deletionTimestamp"].is_string());
    client.get(&path).await.expect(200);

    let release = json!({"metadata": {"finalizers": null}});
    client.patch(&format!("{POOLS}/a"), &release).await.expect(200);
    assert_eq!(watch.next().await.unwrap()["type"], "DELETED");
    assert_eq!(watch.next().await, None);
    eventually("it is gone", async || (client.get(&path).await.status == 404).then_some(())).await;
}

#[tokio::test]
async fn discovery_and_openapi_show_a_kind_as_soon_as_its_create_is_answered() {
    let server = Process::start(&[]).await;
    let documents = [
        ("/apis", "example.com/v1"),
        ("/openapi/v2", "com.example.v1.Pool"),
        ("/openapi/v3", "apis/example.com/v1"),
        ("/openapi/v3/apis/example.com/v1", "com.example.v1.Pool"),
    ];
    for (path, mention) in documents {
        assert!(!server.client.get(path).await.text().contains(mention), "{path}");
    }
    server.client.post(DEFINITIONS, &sized_pools()).await.expect(201);
    for (path, mention) in documents {
        assert!(server.client.get(path).await.text().contains(mention), "{path}");
    }
}

#[tokio::test]
async fn a_version_whose_conversion_webhook_is_missing_is_refused_in_plain_words() {
    let server = Process::start(&[]).await;
    let mut own = sized_pools();
    let first = own["spec"]["versions"][0].take();
    let second = merged(first.clone(), json!({"name": "v2", "storage": false}));
    let service = json!({"namespace": "default", "name": "converter"});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": service}});
    own["spec"]["versions"] = json!([first, second]);
    own["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    server.client.post(DEFINITIONS, &own).await.expect(201);

    server.client.post(POOLS, &pool("a", json!({}))).await.expect(201);
    let refusal = server.client.get(&POOLS.replace("v1", "v2")).await.expect(500);
    let message = refusal["message"].as_str().unwrap();
    assert!(
        message.starts_with("conversion webhook for example.com/v1, Kind=Pool failed"),
        "{message}"
    );
}

#[tokio::test]
async fn the_approval_condition_follows_its_annotation() {
    let server = Process::start(&[]).await;
    let own = definition("example.k8s.io/v1", "Pool", json!({"type": "object"}));
    for (note, expected) in [("unapproved", "False"), ("https://example.com/1", "True")] {
        let metadata = json!({"metadata": {"annotations": {"api-approved.kubernetes.io": note}}});
        server.client.apply(&path_of(&own), "installer", &merged(own.clone(), metadata)).await;
        let stored = server.client.get(&path_of(&own)).await.expect(200);
        let approval = &stored["status"]["conditions"][0];
        assert_eq!(approval["type"], "KubernetesAPIApprovalPolicyConformant");
        assert_eq!(approval["status"], expected);
    }
}

#[tokio::test]
async fn defaults_that_multiply_are_cut_short_and_the_write_is_refused() {
    // Ten to the twelfth strings, if nothing stopped it.
    let mut list = json!({"type": "string", "default": "x".repeat(1000)});
    for _ in 0..12 {
        let item = json!({"type": "object", "properties": {"list": list}});
        list = json!({"type": "array", "default": vec![json!({}); 10], "items": item});
    }
    let server = Process::start(&[]).await;
    server.client.post(DEFINITIONS, &pools(json!({"list": list}))).await.expect(201);
    server.client.post(POOLS, &pool("a", json!({}))).await.expect(413);
}
