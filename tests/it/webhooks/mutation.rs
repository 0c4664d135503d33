//! What becomes of a webhook's patch.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::Barrier;
use tokio::task::block_in_place;

use super::server::{Webhook, allow, patch};
use super::{MUTATING, Stage, VALIDATING, message, rule, warnings};
use crate::support::objects::merged;

fn add(path: &str, value: impl Into<Value>) -> Value {
    json!({"op": "add", "path": path, "value": value.into()})
}

#[tokio::test]
async fn a_webhook_is_called_again_only_if_it_asks_and_has_missed_a_change() {
    let webhook = Webhook::start(|path, _| match path {
        "second" | "third" => patch(json!([add(&format!("/data/{path}"), "yes")])),
        _ => allow(),
    });
    let stage = Stage::new(webhook.await).await;
    let again = json!({"reinvocationPolicy": "IfNeeded"});
    let once_patched =
        json!({"matchConditions": [{"name": "a", "expression": "has(object.data.second)"}]});
    let hooks = [
        ("first", again.clone()),
        ("second", json!({})),
        ("third", merged(again.clone(), once_patched)),
        ("last", again),
    ];
    stage.configure(MUTATING, &hooks).await;

    let created = stage.create_config_map("a").await.expect(201);
    assert_eq!(created["data"], json!({"a": "1", "second": "yes", "third": "yes"}));
    assert_eq!(stage.webhook.take_paths(), ["first", "second", "third", "last", "first"]);
    let owned = &created["metadata"]["managedFields"][0]["fieldsV1"];
    assert_eq!(*owned, json!({"f:data": {".": {}, "f:a": {}}}), "a webhook owns nothing");
}

#[tokio::test]
async fn a_patched_object_is_defaulted_admitted_again_and_validated() {
    let webhook = Webhook::start(|path, request| match (path, request["name"].as_str().unwrap()) {
        ("check", _) => allow(),
        (_, "invalid") => patch(json!([add("/spec/containers/-", json!({"name": "b"}))])),
        (_, "garbled") => patch(json!([add("/metadata/managedFields/0/operation", "")])),
        _ => patch(json!([
            add("/spec/containers/-", json!({"name": "b", "image": "b:1", "unknown": 1})),
            add("/spec/tolerations", json!([])),
        ])),
    });
    let stage = Stage::new(webhook.await).await;
    stage
        .client
        .post(&stage.path("serviceaccounts"), &json!({"metadata": {"name": "default"}}))
        .await
        .expect(201);
    stage.configure(MUTATING, &[("inject", rule("", "v1", "pods"))]).await;
    stage.configure(VALIDATING, &[("check", rule("", "v1", "pods"))]).await;
    let create = async |name: &str| {
        let pod = json!({"metadata": {"name": name}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        stage.client.post(&stage.path("pods"), &pod).await
    };

    let spec = create("a").await.expect(201)["spec"].take();
    assert_eq!(spec["containers"][1]["imagePullPolicy"], "IfNotPresent");
    assert_eq!(spec["containers"][1].get("unknown"), None);
    assert_eq!(spec["tolerations"][0]["key"], "node.kubernetes.io/not-ready");
    assert_eq!(stage.webhook.take_requests()[1]["object"]["spec"], spec);

    let found = message(&create("invalid").await, 422);
    assert!(found.contains("spec.containers[1].image: Required value"), "{found}");
    assert_eq!(stage.webhook.take_paths(), ["inject"]);

    let garbled = create("garbled").await;
    assert_eq!(garbled.expect(201)["metadata"]["managedFields"][0]["operation"], "Update");
    assert!(warnings(&garbled)[0].ends_with("operation must be `Apply` or `Update`\""));
}

#[tokio::test]
async fn a_delete_cannot_be_patched() {
    let stage = Stage::new(Webhook::start(|_, _| patch(json!([add("/data/b", "2")]))).await).await;
    stage.configure(MUTATING, &[("a", json!({}))]).await;
    stage.create_config_map("a").await.expect(201);
    assert_eq!(
        message(&stage.client.delete(&stage.path("configmaps/a")).await, 500),
        "Internal error occurred: admission webhook \"a.example.com\" attempted to modify the \
         object, which is not supported for this operation"
    );
}

#[tokio::test]
async fn a_built_in_kind_is_patched_in_the_version_that_the_webhook_knows() {
    let stage = Stage::new(Webhook::start(|_, _| patch(json!([add("/note", "seen")]))).await).await;
    let newer = rule("events.k8s.io", "v1", "events");
    let exact = merged(newer.clone(), json!({"matchPolicy": "Exact"}));
    stage.configure(MUTATING, &[("exact", exact), ("equivalent", newer)]).await;
    let event =
        json!({"metadata": {"name": "a"}, "involvedObject": {"namespace": stage.namespace}});

    assert_eq!(
        stage.client.post(&stage.path("events"), &event).await.expect(201)["message"],
        "seen"
    );
    let [(path, request)] = <[_; 1]>::try_from(stage.webhook.take_calls()).unwrap();
    assert_eq!(path, "equivalent");
    assert_eq!(
        [&request["kind"]["group"], &request["requestKind"]["group"]],
        ["events.k8s.io", ""]
    );
    assert_eq!(request["object"]["regarding"], event["involvedObject"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_create_that_is_retried_starts_from_the_body_as_it_was_sent() {
    let meeting = Arc::new(Barrier::new(2));
    let first_call = Mutex::new(Some(meeting.clone()));
    let webhook = Webhook::start(move |_, request| {
        if let Some(meeting) = first_call.lock().take() {
            let meet = || block_in_place(|| Handle::current().block_on(meeting.wait()));
            let [_before_the_change, _after_it] = [meet(), meet()];
        }
        let longer = format!("{}+", request["object"]["data"]["a"].as_str().unwrap());
        patch(json!([add("/data/a", longer)]))
    });
    let stage = Stage::new(webhook.await).await;
    stage.configure(MUTATING, &[("append", json!({}))]).await;

    // A create holds only while its namespace is unchanged.
    let change_namespace = async {
        meeting.wait().await;
        let path = format!("/api/v1/namespaces/{}", stage.namespace);
        stage.client.patch(&path, &json!({"metadata": {"labels": {"a": "b"}}})).await.expect(200);
        meeting.wait().await;
    };
    let (created, ()) = tokio::join!(stage.create_config_map("a"), change_namespace);
    assert_eq!(created.expect(201)["data"], json!({"a": "1+"}));
    // A real server has no such guard, and makes one attempt.
    assert_eq!(stage.webhook.take_calls().len(), 1 + usize::from(stage.process.is_some()));
}
