//! At a limit a request is served. Past it, the answer is a Status that names the limit.

use serde_json::{Value, json};

use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path};
use crate::support::{Process, Reply};

const MACHINE_SETS: &str = "/apis/machine.openshift.io/v1beta1/namespaces/default/machinesets";
const JSON: &str = "application/json";
const YAML: &str = "application/yaml";

#[track_caller]
fn assert_refused(reply: &Reply, code: u16, limit: &str) {
    let status = reply.expect(code);
    assert_eq!(status["kind"], "Status");
    assert!(status["message"].as_str().unwrap().contains(limit), "{status}");
}

/// Creates a MachineSet with `value` in its free-form part, which is inside six objects.
async fn create(server: &Process, media_type: &str, value: &str) -> Reply {
    let body = format!(
        r#"{{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "metadata": {{"generateName": "a"}},
            "spec": {{"template": {{"spec": {{"providerSpec": {{"value": {{"a": {value}}}}}}}}}}}}}"#
    );
    // The comment keeps YAML from being taken for JSON.
    let body = if media_type == YAML { format!("# YAML\n{body}") } else { body };
    server.client.request("POST", MACHINE_SETS).header("content-type", media_type).body(body).await
}

#[tokio::test]
async fn bodies_and_objects() {
    let server = Process::start(&["--in-memory"]).await;
    let text = |bytes: usize| format!("\"{}\"", "x".repeat(bytes));
    create(&server, JSON, &text(1_570_000)).await.expect(201);
    assert_refused(&create(&server, JSON, &text(1536 << 10)).await, 413, "1572864");
    assert_refused(&create(&server, JSON, &text(3 << 20)).await, 413, "3145728");
}

#[tokio::test]
async fn nesting() {
    let server = Process::start(&["--in-memory"]).await;
    let lists = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    for media_type in [JSON, YAML] {
        create(&server, media_type, &lists(100 - 6)).await.expect(201);
        for levels in [101 - 6, 1_000_000] {
            assert_refused(&create(&server, media_type, &lists(levels)).await, 400, "100 levels");
        }
    }
    let blocks = server.client.request("POST", MACHINE_SETS).header("content-type", YAML);
    assert_refused(&blocks.body("- ".repeat(100_000)).await, 400, "100 levels");
}

#[tokio::test]
async fn aliases() {
    let server = Process::start(&["--in-memory"]).await;
    let doubling = |times: usize| {
        let steps = (0..times).map(|n| format!(", &a{} [*a{n}, *a{n}]", n + 1));
        format!("[&a0 {}{}]", "x".repeat(100), steps.collect::<String>())
    };
    create(&server, YAML, &doubling(8)).await.expect(201);
    assert_refused(&create(&server, YAML, &doubling(60)).await, 400, "at most 4194304 bytes");
}

#[tokio::test]
async fn patch_operations_and_copies() {
    let server = Process::start(&["--in-memory"]).await;
    server.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
    let patch = async |operations: Value| {
        server.client.json_patch(&autoscaler_path("a"), &operations).await
    };

    let test = json!({"op": "test", "path": "/spec/minReplicas", "value": 1});
    patch(vec![test.clone(); 10_000].into()).await.expect(200);
    assert_refused(&patch(vec![test; 10_001].into()).await, 413, "10000");

    let copy = |n| json!({"op": "copy", "from": "/spec", "path": format!("/spec/copy{n}")});
    patch((0..3).map(copy).collect()).await.expect(200);
    assert_refused(&patch((0..60).map(copy).collect()).await, 413, "3145728");
}

#[tokio::test]
async fn selectors() {
    const LIMIT: usize = 16_384;
    let server = Process::start(&["--in-memory"]).await;
    for (parameter, term) in [("labelSelector", "a,"), ("fieldSelector", "metadata.name=a,")] {
        let list = async |bytes: usize| {
            let terms = term.repeat(LIMIT / term.len());
            let selector = format!("{}{}", &terms[..LIMIT - 1], "a".repeat(bytes + 1 - LIMIT));
            // The limit must strike before that of the URL, even if every byte is escaped.
            let escaped: String = selector.bytes().map(|byte| format!("%{byte:02x}")).collect();
            server.client.get(&format!("{AUTOSCALERS}?{parameter}={escaped}")).await
        };
        list(LIMIT).await.expect(200);
        assert_refused(&list(LIMIT + 1).await, 400, "16384");
    }
}
