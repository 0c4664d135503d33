//! Plays `tests/scenarios` against the server, as a client would.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::{MACHINE_SETS, NODES, advance, list, manual, start};
use crate::support::Client;
use crate::support::objects::name;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios");

#[tokio::test]
async fn every_scenario_ends_as_it_did_on_a_cluster() {
    let mut paths: Vec<_> = fs::read_dir(FOLDER).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    assert!(paths.len() >= 32);
    let mut faults = Vec::new();
    for path in paths {
        let scenario = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        faults.extend(play(&scenario).await.err().map(|it| format!("{}: {it}", path.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

async fn play(scenario: &Value) -> Result<(), String> {
    let ((_server, client), mut now) = (start(manual()), 0);
    for step in scenario["steps"].as_array().unwrap() {
        let at = step["at"].as_u64().unwrap();
        advance(&client, at - std::mem::replace(&mut now, at)).await;
        change(&client, step).await;
        let Some(expected) = step["expect"].as_object() else { continue };
        let seen = observe(&client).await;
        if let Some((key, wanted)) = expected.iter().find(|(key, wanted)| seen[key] != **wanted) {
            return Err(format!("at {at} s, {key} should be {wanted}, not {}", seen[key]));
        }
    }
    Ok(())
}

async fn change(client: &Client, step: &Value) {
    for object in step["apply"].as_array().into_iter().flatten() {
        let reply = client.apply(&format!("{}?force=true", path_of(object)), "test", object).await;
        assert!(reply.status < 300, "{}", reply.text());
    }
    for (path, patch) in step["patch"].as_object().into_iter().flatten() {
        client.patch(path, patch).await.expect(200);
    }
    for path in step["delete"].as_array().into_iter().flatten() {
        client.delete(text(path)).await.expect(200);
    }
}

fn path_of(object: &Value) -> String {
    let (version, kind) = (text(&object["apiVersion"]), text(&object["kind"]).to_lowercase());
    let root = if version == "v1" { "api" } else { "apis" };
    let scope = object["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
    let ending = if kind.ends_with('s') { "es" } else { "s" };
    format!("/{root}/{version}{}/{kind}{ending}/{}", scope.unwrap_or_default(), name(object))
}

async fn observe(client: &Client) -> Value {
    let mut pods = list(client, "/api/v1/pods").await;
    pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    let pending = || pods.iter().filter(|pod| pod["spec"]["nodeName"].is_null());

    let mut refusals =
        list(client, "/api/v1/events?fieldSelector=reason%3DNotTriggerScaleUp").await;
    refusals.sort_by(|a, b| text(&a["lastTimestamp"]).cmp(text(&b["lastTimestamp"])));
    let why = refusals.iter().filter_map(|event| {
        let pod = pending().find(|pod| pod["metadata"]["uid"] == event["involvedObject"]["uid"])?;
        Some((text(&pod["metadata"]["labels"]["app"]), reasons(text(&event["message"]))))
    });
    let why = BTreeMap::from_iter(why);

    let (sets, nodes) = (list(client, MACHINE_SETS).await, list(client, NODES).await);
    json!({
        "replicas": BTreeMap::from_iter(sets.iter().map(|set| (name(set), &set["spec"]["replicas"]))),
        "nodes": count(nodes.iter(), "pool"),
        "running": count(pods.iter().filter(|pod| pod["status"]["phase"] == "Running"), "app"),
        "pending": count(pending(), "app"),
        "why": why,
    })
}

/// Each reason begins with a count, and may have commas of its own.
fn reasons(message: &str) -> Vec<String> {
    let listed = message.trim_start_matches("pod didn't trigger scale-up: ");
    let lines = regex::Regex::new(r", (\d)").unwrap().replace_all(listed, "\n$1");
    let mut reasons: Vec<_> = lines.split('\n').map(String::from).collect();
    reasons.sort();
    reasons
}

fn count<'a>(objects: impl Iterator<Item = &'a Value>, label: &str) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    objects.for_each(|it| *counts.entry(text(&it["metadata"]["labels"][label])).or_default() += 1);
    counts
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
