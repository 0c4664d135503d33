//! Damaged requests. Each must get a whole answer, since a panic would drop the connection.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{TABLE, start};
use crate::support::objects::{AUTOSCALERS, autoscaler, merged, namespace};

const REQUESTS: usize = 1_500;

const VERBS: [(&str, &str); 9] = [
    ("GET", "application/json"),
    ("POST", "application/json"),
    ("POST", "application/yaml"),
    ("PUT", "application/json"),
    ("DELETE", "application/json"),
    ("PATCH", "application/merge-patch+json"),
    ("PATCH", "application/strategic-merge-patch+json"),
    ("PATCH", "application/json-patch+json"),
    ("PATCH", "application/apply-patch+yaml"),
];

const PARAMETERS: [&str; 10] = [
    "dryRun=All",
    "force=true",
    "fieldValidation=Strict",
    "limit=9223372036854775807",
    "continue=e30",
    "labelSelector=a%20in%20(%C3%A9",
    "fieldSelector=metadata.name%3D%5C",
    "propagationPolicy=Foreground",
    "includeObject=Object",
    "pretty=true",
];

const ACCEPTS: [&str; 4] = [
    "*/*",
    "application/yaml",
    TABLE,
    "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io",
];

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// The JSON pointer of every value in `value`.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, each)| (key.clone(), each)).collect(),
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let below = children.iter().flat_map(|(key, each)| pointers(each, &format!("{at}/{key}")));
    below.chain([at.to_owned()]).collect()
}

fn odd_value(random: &mut Rng) -> Value {
    let values =
        json!([null, true, -1, 1e300, u64::MAX, "", "é\u{0}/%", [], [null], [{}], {}, {"": null}]);
    pick(random, values.as_array().unwrap())
}

/// `object` with some values replaced, or a JSON patch that would do much the same.
fn damaged(random: &mut Rng, mut object: Value, as_json_patch: bool) -> Vec<u8> {
    let mut operations = Vec::new();
    for _ in 0..random.usize(..3) {
        let places = pointers(&object, "");
        let (path, from, value) = (pick(random, &places), pick(random, &places), odd_value(random));
        let op = pick(random, &["add", "remove", "replace", "move", "copy", "test"]);
        operations.push(json!({"op": op, "path": path, "from": from, "value": value}));
        *object.pointer_mut(&path).unwrap() = value;
    }
    let mut bytes = if as_json_patch { operations.into() } else { object }.to_string().into_bytes();
    let at = random.usize(..bytes.len());
    match random.u8(..12) {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.u8(..),
        _ => {}
    }
    bytes
}

#[tokio::test]
async fn every_damaged_request_is_answered() {
    let (_server, client) = start();
    let common = json!({"metadata": {
        "generateName": "a-", "uid": "", "resourceVersion": "", "generation": 1,
        "creationTimestamp": "2020-01-01T00:00:00Z",
        "labels": {"a": "b"}, "annotations": {"c": "d"}, "finalizers": ["a.example/f"],
        "ownerReferences": [{"apiVersion": "a.example/v1", "kind": "K", "name": "o", "uid": "1"}],
    }});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"k": "dg=="}});
    let kinds = [
        (AUTOSCALERS, autoscaler("a")),
        ("/api/v1/namespaces", namespace("a")),
        ("/api/v1/namespaces/default/secrets", secret),
    ];

    let (mut random, mut accepted) = (Rng::with_seed(7), 0);
    for _ in 0..REQUESTS {
        let (collection, object) = pick(&mut random, &kinds);
        let (method, content_type) = pick(&mut random, &VERBS);
        let rest = match method {
            "POST" => "",
            _ => pick(&mut random, &["/a", "/a", "/a", "/a/status", "", "/%ff"]),
        };
        let parameter = pick(&mut random, &PARAMETERS);
        let path = format!("{collection}{rest}?fieldManager=m{}&{parameter}", random.u8(..3));
        let as_json_patch = content_type == "application/json-patch+json";
        let body = damaged(&mut random, merged(object, common.clone()), as_json_patch);
        let sent = format!("{method} {path} {content_type} {}", String::from_utf8_lossy(&body));

        let accept = pick(&mut random, &ACCEPTS);
        let request = client.request(method, &path).header("accept", accept);
        let reply = request.header("content-type", content_type).body(body).try_send().await;
        let reply = reply.unwrap_or_else(|error| panic!("{sent}: {error}"));
        let text = reply.text();
        if reply.status < 300 {
            accepted += 1;
        } else {
            assert!(text.contains("Failure"), "{sent} got no Status: {text}");
        }
        // What the store can't read back must never get as far as the store.
        assert!(!text.contains("Internal error") || text.contains("apiVersion"), "{sent}: {text}");
    }
    assert!(accepted > REQUESTS / 10, "only {accepted} requests got past the checks");
    client.get(AUTOSCALERS).await.expect(200);
}
