//! The request bodies that only the core kinds take.

use serde_json::json;

use super::{CONFIG_MAPS, config_map, names, path, start};
use crate::support::objects::{autoscaler, autoscaler_path};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const STRATEGIC: &str = "application/strategic-merge-patch+json";

/// A length-delimited field of under 128 bytes.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[(number << 3) | 2, content.len().try_into().unwrap()], content].concat()
}

fn envelope(kind: &str, object: &[u8]) -> Vec<u8> {
    let r#type = [field(1, b"v1"), field(2, kind.as_bytes())].concat();
    [b"k8s\0".to_vec(), field(1, &r#type), field(2, object)].concat()
}

#[tokio::test]
async fn malformed_protobuf_is_a_bad_request_and_changes_nothing() {
    let (_fixture, client) = start([config_map("kept", json!({}))]);
    let send = |method, path: &str, body: &[u8]| {
        client.request(method, path).header("content-type", PROTOBUF).body(body.to_vec())
    };
    let faults: [&[u8]; 5] = [
        b"\x0a",                                             // no length
        b"\x0a\x7f",                                         // a length beyond the end
        b"\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", // a length beyond 64 bits
        b"\x0f",                                             // no such wire type
        b"\x00\x00",                                         // no such field number
    ];
    for (method, path, kind) in [
        ("POST", CONFIG_MAPS, "ConfigMap"),
        ("PUT", &path("kept"), "ConfigMap"),
        ("DELETE", &path("kept"), "DeleteOptions"),
    ] {
        let inside = faults.map(|fault| envelope(kind, fault));
        let outside = faults.map(|fault| [b"k8s\0", fault].concat());
        for body in inside.into_iter().chain(outside).chain([b"{}".to_vec()]) {
            let reply = send(method, path, &body).await;
            assert_eq!(reply.status, 400, "{method} {body:?}: {}", reply.text());
        }
    }
    let good = envelope("ConfigMap", &field(1, &field(1, b"new")));
    send("POST", CONFIG_MAPS, &good).await.expect(201);
    assert_eq!(names(&client, CONFIG_MAPS).await, ["kept", "new"]);
}

#[tokio::test]
async fn a_custom_kind_takes_no_strategic_merge_patch() {
    let (_fixture, client) = start([autoscaler("a"), config_map("a", json!({}))]);
    let label = json!({"metadata": {"labels": {"a": "b"}}});
    client.request("PATCH", &path("a")).json(STRATEGIC, &label).await.expect(200);
    client.request("PATCH", &autoscaler_path("a")).json(STRATEGIC, &label).await.expect(415);
}
