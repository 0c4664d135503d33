//! Asks a real kube-apiserver again for what the tests of `openapi::builtin` and `openapi::publish`
//! expect. Each line of a recording holds its own question, so to add a case, add only that.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::reference::Reference;
use crate::{Result, output};

const OBJECTS: &str = "openapi/src/builtin/tests/recorded.jsonl";
const SCHEMAS: &str = "openapi/src/publish/tests/recorded.jsonl";
const OPERATIONS: &str = "openapi/src/publish/tests/pods.txt";

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

pub fn record() -> Result<()> {
    let server = Reference::start()?;
    rewrite(OBJECTS, |_, case| both_encodings(&server, case))?;
    rewrite(SCHEMAS, |index, case| published_schema(&server, index, case))?;
    Ok(fs::write(OPERATIONS, pod_operations(&server.get("/openapi/v3/api/v1")?))?)
}

fn rewrite(file: &str, mut answer: impl FnMut(usize, &mut Value) -> Result<()>) -> Result<()> {
    let mut lines = String::new();
    for (index, line) in fs::read_to_string(file)?.lines().enumerate() {
        let mut case = serde_json::from_str(line)?;
        answer(index, &mut case).map_err(|error| format!("{file}:{}: {error}", index + 1))?;
        lines += &format!("{case}\n");
    }
    Ok(fs::write(file, lines)?)
}

fn post(server: &Reference, path: &str, body: &Value) -> Result<Vec<u8>> {
    output(server.curl(path).args([
        "--user-agent",
        "test",
        "--header",
        "Content-Type: application/json",
        "--data-binary",
        &body.to_string(),
    ]))
}

/// Sends `body` to the path `post`, if the case has one, and reads the path `get` both ways.
fn both_encodings(server: &Reference, case: &mut Value) -> Result<()> {
    if let Some(path) = case["post"].as_str() {
        post(server, path, &case["body"])?;
        // The server goes on to write the status of some kinds.
        sleep(Duration::from_millis(300));
    }
    let path = case["get"].as_str().ok_or("the case has no `get`")?;
    let get = |media_type| {
        let accept = format!("Accept: {media_type}");
        output(server.curl(path).args(["--no-fail", "--user-agent", "test", "--header", &accept]))
    };
    let (json, protobuf) = (get("application/json")?, get(PROTOBUF)?);
    // As text, because protobuf keeps the order of the keys in a free value.
    case["json"] = String::from_utf8(json)?.trim_end().into();
    case["protobuf"] = STANDARD.encode(protobuf).into();
    Ok(())
}

/// Defines a kind with the schema `given`, at its root or in a field, and reads both documents.
fn published_schema(server: &Reference, index: usize, case: &mut Value) -> Result<()> {
    let (schema, pointer) = match case["at"].as_str() {
        Some("root") => (case["given"].clone(), ""),
        _ => (json!({"type": "object", "properties": {"a": case["given"]}}), "/properties/a"),
    };
    let group = format!("case{index}.example.com");
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let names = json!({"plural": "widgets", "kind": "Widget"});
    let spec =
        json!({"group": group, "names": names, "scope": "Namespaced", "versions": [version]});
    post(
        server,
        DEFINITIONS,
        &json!({"metadata": {"name": format!("widgets.{group}")}, "spec": spec}),
    )?;

    let v3 = format!("/openapi/v3/apis/{group}/v1");
    for (dialect, path, schemas) in
        [("v2", "/openapi/v2", "definitions"), ("v3", &v3, "components/schemas")]
    {
        let pointer = format!("/{schemas}/com.example.case{index}.v1.Widget{pointer}");
        let mut attempts = (0..100).filter_map(|_| {
            sleep(Duration::from_millis(200));
            Some(server.get::<Value>(path).ok()?.pointer_mut(&pointer)?.take())
        });
        case[dialect] = attempts.next().ok_or(format!("{path} never had {pointer}"))?;
        keep_facts(&mut case[dialect]);
    }
    Ok(())
}

fn keep_facts(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(keep_facts),
        Value::Object(members) => {
            members
                .retain(|key, _| key != "description" && key != "x-kubernetes-group-version-kind");
            members.values_mut().for_each(keep_facts);
        }
        _ => {}
    }
}

/// The path, method and id of each operation on Pods, which have every sort of subresource.
fn pod_operations(document: &Value) -> String {
    let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
    let mut lines = Vec::new();
    for (path, item) in
        members(&document["paths"]).iter().filter(|(path, _)| path.contains("/pods"))
    {
        for (method, operation) in members(item) {
            lines.extend(
                operation["operationId"].as_str().map(|id| format!("{path} {method} {id}\n")),
            );
        }
    }
    lines.sort();
    lines.concat()
}
