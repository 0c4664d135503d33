//! Events expire.

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{names, until_gone};
use crate::support::Process;

const EVENTS: &str = "/api/v1/namespaces/default/events";

fn event() -> Value {
    json!({"metadata": {"name": "a"}, "involvedObject": {"kind": "Node", "name": "n"}})
}

#[tokio::test]
async fn watchers_of_either_api_see_an_event_expire() {
    let server = Process::start(&["--in-memory", "--event-ttl", "50ms"]).await;
    let core = server.client.watch(EVENTS).await;
    let newer = server.client.watch("/apis/events.k8s.io/v1/events").await;
    server.client.post(EVENTS, &event()).await.expect(201);
    for mut watch in [core, newer] {
        for expected in ["ADDED", "DELETED"] {
            assert_eq!(watch.next().await.unwrap()["type"], expected);
        }
    }
}

#[tokio::test]
async fn a_ttl_of_zero_keeps_events_and_a_later_one_reaches_them() {
    let data = TempDir::new().unwrap();
    let flags = |ttl| ["--data-dir", data.path().to_str().unwrap(), "--event-ttl", ttl];
    let server = Process::start(&flags("0")).await;
    server.client.post(EVENTS, &event()).await.expect(201);
    server.stop(Signal::TERM).await;

    let server = Process::start(&flags("1h")).await;
    assert_eq!(names(&server.client, EVENTS).await, ["a"]);
    server.stop(Signal::TERM).await;

    let server = Process::start(&flags("50ms")).await;
    until_gone(&server.client, &format!("{EVENTS}/a")).await;
}
