//! Versions that only a webhook can convert, on every way in.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{DEFINITIONS, definition, path_of};
use crate::support::objects::merged;
use crate::support::{Process, run};

const POOLS: &str = "/apis/example.com/v1/namespaces/default/pools";

/// `size` in v1, which is stored, is `count` in v2. Nothing is behind the webhook's service.
fn pools() -> Value {
    let with = |version, field: &str| {
        definition(
            version,
            "Pool",
            json!({"type": "object", "properties": {field: {"type": "integer"}}}),
        )
    };
    let (mut own, mut other) = (with("example.com/v1", "size"), with("example.com/v2", "count"));
    let second = merged(other["spec"]["versions"][0].take(), json!({"storage": false}));
    own["spec"]["versions"].as_array_mut().unwrap().push(second);
    let service = json!({"namespace": "default", "name": "converter"});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": service}});
    merged(own, json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}))
}

fn pool(version: &str, spec: Value) -> Value {
    let api_version = format!("example.com/{version}");
    json!({"apiVersion": api_version, "kind": "Pool", "metadata": {"name": "a"}, "spec": spec})
}

#[tokio::test]
async fn an_object_that_cannot_be_converted_is_never_stored_without_its_fields() {
    let plain = pool("v2", json!({"count": 3}));
    let exported = merged(plain.clone(), json!({"metadata": {"uid": "1"}}));
    for object in [&plain, &exported] {
        let input = format!("{}\n---\n{object}\n", pools());
        for arguments in
            [&["--in-memory", "--listen", "127.0.0.1:0", "--load", "-"][..], &["import", "-"]]
        {
            let exit = run(arguments, input.as_bytes()).await;
            assert_eq!(exit.status.code(), Some(1), "{exit:?}");
            assert!(exit.stderr.contains("conversion webhook"), "{exit:?}");
        }
        // It is valid, and nothing is stored.
        let exit = run(&["validate", "-"], input.as_bytes()).await;
        assert!(exit.status.success(), "{exit:?}");
    }

    let server = Process::start(&["--in-memory"]).await;
    server.client.post(DEFINITIONS, &pools()).await.expect(201);
    let newer = POOLS.replace("v1", "v2");
    server.client.post(&newer, &plain).await.expect(500);
    server.client.apply(&format!("{newer}/a"), "test", &plain).await.expect(500);
    server.client.get(&format!("{POOLS}/a")).await.expect(404);
}

#[tokio::test]
async fn an_object_in_a_former_storage_version_survives_a_backup() {
    let folder = TempDir::new().unwrap();
    let [first, second] =
        ["first", "second"].map(|name| folder.path().join(name).display().to_string());
    let server = Process::start(&["--data-dir", &first]).await;
    server.client.post(DEFINITIONS, &pools()).await.expect(201);
    server.client.post(POOLS, &pool("v1", json!({"size": 3}))).await.expect(201);
    let store_v2 = json!([
        {"op": "replace", "path": "/spec/versions/0/storage", "value": false},
        {"op": "replace", "path": "/spec/versions/1/storage", "value": true},
    ]);
    server.client.json_patch(&path_of(&pools()), &store_v2).await.expect(200);
    server.client.get(&POOLS.replace("v1", "v2")).await.expect(500);
    server.stop(rustix::process::Signal::TERM).await;

    let export = run(&["export", "--data-dir", &first], b"").await;
    let import = run(&["import", "-", "--data-dir", &second], export.stdout.as_bytes()).await;
    assert!(import.status.success(), "{export:?} {import:?}");
    let server = Process::start(&["--data-dir", &second]).await;
    assert_eq!(
        server.client.get(&format!("{POOLS}/a")).await.expect(200)["spec"],
        json!({"size": 3})
    );
}
