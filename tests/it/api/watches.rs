//! How watches start, mark their progress and expire.

use autoscaling_apiserver::{Fixture, Profile};
use serde_json::{Value, json};

use super::{TABLE, create, start};
use crate::support::objects::{AUTOSCALERS, autoscaler_path, name, namespace, version};
use crate::support::{Client, eventually};

const STREAMING: &str = "resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

fn summary(event: Option<Value>) -> String {
    let event = event.expect("the watch goes on");
    format!("{} {}", event["type"].as_str().unwrap(), name(&event["object"]))
}

#[tokio::test]
async fn headers_come_before_any_event() {
    let (server, client) = start();
    let mut watch = client.watch(AUTOSCALERS).await;
    create(&client, "a").await;
    assert_eq!(summary(watch.next().await), "ADDED a");
    server.close_watches();
    assert_eq!(watch.next().await, None);
}

#[tokio::test]
async fn a_streaming_list_sends_the_state_then_a_bookmark_then_changes() {
    let (_server, client) = start();
    let first = version(&create(&client, "b").await);
    create(&client, "a").await;
    let now = version(&client.get(AUTOSCALERS).await.expect(200));
    let query = format!("{STREAMING}&sendInitialEvents=true&resourceVersion={first}");
    let mut watch = client.watch(&format!("{AUTOSCALERS}?{query}")).await;
    client.delete(&autoscaler_path("a")).await.expect(200);

    assert_eq!(summary(watch.next().await), "ADDED a");
    assert_eq!(summary(watch.next().await), "ADDED b");
    let bookmark = json!({"type": "BOOKMARK", "object": {
        "apiVersion": "autoscaling.openshift.io/v1beta1",
        "kind": "MachineAutoscaler",
        "metadata": {
            "resourceVersion": now.to_string(),
            "annotations": {"k8s.io/initial-events-end": "true"},
        },
    }});
    assert_eq!(watch.next().await, Some(bookmark));
    assert_eq!(summary(watch.next().await), "DELETED a");
}

#[tokio::test]
async fn initial_events_can_be_declined() {
    let (_server, client) = start();
    create(&client, "a").await;
    let path = format!("{AUTOSCALERS}?{STREAMING}&sendInitialEvents=false");
    let mut watch = client.watch(&path).await;
    create(&client, "b").await;
    assert_eq!(summary(watch.next().await), "ADDED b");
}

#[tokio::test]
async fn a_bookmark_reports_writes_that_the_watch_does_not_see() {
    let (_server, client) = start();
    let seen = version(&create(&client, "a").await);
    let unseen = version(&client.post("/api/v1/namespaces", &namespace("other")).await.expect(201));
    let path =
        format!("{AUTOSCALERS}?resourceVersion={seen}&allowWatchBookmarks=true&timeoutSeconds=3");
    // On a busy machine the watch may time out first.
    let event =
        eventually("a bookmark comes", async || client.watch(&path).await.next().await).await;
    assert_eq!(event["type"], "BOOKMARK");
    assert!(version(&event["object"]) >= unseen, "{event}");
}

#[tokio::test]
async fn an_expired_version_gets_one_error_event() {
    let (server, client) = start();
    let old = version(&create(&client, "a").await);
    create(&client, "b").await;
    server.compact();
    let path = format!("{AUTOSCALERS}?watch=true&resourceVersion={old}");
    for accept in ["application/json", TABLE] {
        // The whole body is one JSON value, so there is one event and then the end.
        let event = client.get(&path).header("accept", accept).await.expect(200);
        let status = &event["object"];
        let found = json!([event["type"], status["kind"], status["code"], status["reason"]]);
        assert_eq!(found, json!(["ERROR", "Status", 410, "Expired"]));
    }
}

#[tokio::test]
async fn a_watch_from_a_future_version_waits_for_it() {
    let (_server, client) = start();
    let future = version(&create(&client, "a").await) + 2;
    let mut watch = client.watch(&format!("{AUTOSCALERS}?resourceVersion={future}")).await;
    let mut later = Vec::new();
    for name in ["b", "c", "d"] {
        later.push(create(&client, name).await);
    }
    let first = later.iter().find(|object| version(object) > future).unwrap();
    assert_eq!(watch.next().await, Some(json!({"type": "ADDED", "object": first})));
}

#[tokio::test]
async fn each_selector_gets_its_own_events_whether_it_came_before_them_or_after() {
    let server = Fixture::builder().profile(Profile::Kubernetes).start().unwrap();
    let client = Client::new(server.url());
    let since = version(&client.post("/api/v1/namespaces", &namespace("far")).await.expect(201));
    let expected = [
        ("fieldSelector=spec.nodeName=n", "ADDED b, ADDED a, MODIFIED a, MODIFIED a, DELETED a"),
        ("fieldSelector=spec.nodeName=", "ADDED a, DELETED a"),
        ("fieldSelector=metadata.name=b", "ADDED b"),
        ("fieldSelector=metadata.namespace=far", "ADDED b"),
        ("labelSelector=app=x", "ADDED a, MODIFIED a, DELETED a"),
        ("labelSelector=app=", "ADDED a, MODIFIED a, DELETED a"),
        ("labelSelector=app+in+(x,y)", "ADDED a, ADDED b, MODIFIED a, DELETED a"),
        ("labelSelector=app=y&fieldSelector=spec.nodeName=n", "ADDED b"),
    ];
    let open = async || {
        let mut watches = Vec::new();
        for (selector, events) in expected {
            let path = format!("/api/v1/pods?resourceVersion={since}&{selector}");
            watches.push((client.watch(&path).await, selector, events));
        }
        watches
    };
    let mut watches = open().await;

    let pod = |name, app, node| {
        let spec = json!({"nodeName": node, "containers": [{"name": "c", "image": "i"}]});
        json!({"metadata": {"name": name, "labels": {"app": app}}, "spec": spec})
    };
    let a = "/api/v1/namespaces/default/pods/a";
    client.post("/api/v1/namespaces/default/pods", &pod("a", "x", "")).await.expect(201);
    client.post("/api/v1/namespaces/far/pods", &pod("b", "y", "n")).await.expect(201);
    let binding = json!({"metadata": {"name": "a"}, "target": {"name": "n"}});
    client.post(&format!("{a}/binding"), &binding).await.expect(201);
    client.patch(a, &json!({"metadata": {"labels": {"app": ""}}})).await.expect(200);
    // A Pod is marked as deleted first, even if it gets no time.
    client.delete(&format!("{a}?gracePeriodSeconds=0")).await.expect(200);

    watches.extend(open().await);
    for (mut watch, selector, events) in watches {
        for event in events.split(", ") {
            assert_eq!(summary(watch.next().await), event, "{selector}");
        }
    }
}
