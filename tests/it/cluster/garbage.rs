//! What no transcript can show of garbage collection: loading, restarts and size.

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{CONFIG_MAPS, HOLD, MANY, config_map, let_go, names, path, start, until_gone};
use crate::support::objects::{items, namespace};
use crate::support::{Client, Process, eventually};

/// An exported object, whose uid is its name.
fn owner(name: &str) -> Value {
    config_map(name, json!({"uid": name}))
}

fn reference(name: &str, blocks: bool) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": name, "blockOwnerDeletion": blocks})
}

fn deployment() -> Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "d", "uid": "d"})
}

fn dependent(name: &str, owners: &[Value]) -> Value {
    config_map(name, json!({"uid": name, "ownerReferences": owners}))
}

fn held(name: &str, owner: Value) -> Value {
    config_map(name, json!({"ownerReferences": [owner], "finalizers": [HOLD]}))
}

async fn delete(client: &Client, name: &str, policy: &str) {
    client.delete(&format!("{}?propagationPolicy={policy}", path(name))).await.expect(200);
}

#[tokio::test]
async fn loaded_objects_keep_their_owners_whatever_the_order() {
    let (fixture, client) = start([
        dependent("child", &[reference("parent", false)]),
        dependent("of-a-deployment", &[deployment()]),
        dependent("stray", &[reference("missing", false)]),
        owner("parent"),
    ]);
    assert_eq!(names(&client, CONFIG_MAPS).await, ["child", "of-a-deployment", "parent"]);
    delete(&client, "parent", "Background").await;
    fixture.settle();
    assert_eq!(names(&client, CONFIG_MAPS).await, ["of-a-deployment"]);
}

#[tokio::test]
async fn a_dependent_with_an_unserved_owner_stays_and_blocks_no_other_owner() {
    let (fixture, client) =
        start([owner("a"), dependent("shared", &[reference("a", true), deployment()])]);
    delete(&client, "a", "Foreground").await;
    fixture.settle();
    client.get(&path("a")).await.expect(404);
    let shared = client.get(&path("shared")).await.expect(200);
    assert_eq!(shared["metadata"]["ownerReferences"], json!([deployment()]));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn settling_waits_for_the_end_of_a_long_chain() {
    for policy in ["Background", "Foreground"] {
        let link =
            |at: usize| dependent(&format!("n{}", at + 1), &[reference(&format!("n{at}"), true)]);
        let (fixture, client) = start((0..300).map(link).chain([owner("n0")]));
        delete(&client, "n0", policy).await;
        fixture.settle();
        assert_eq!(names(&client, CONFIG_MAPS).await, [""; 0], "{policy}");
    }
}

#[tokio::test]
async fn every_policy_is_carried_on_after_a_kill() {
    let data = TempDir::new().unwrap();
    let flags = ["--data-dir", data.path().to_str().unwrap()];
    let server = Process::start(&flags).await;
    let client = &server.client;
    client.post("/api/v1/namespaces", &namespace("team")).await.expect(201);
    let policies = [("bg", "Background"), ("fg", "Foreground"), ("orphan", "Orphan")];
    for (name, _) in policies {
        let made = client.post(CONFIG_MAPS, &config_map(name, json!({}))).await.expect(201);
        let mut owner = reference(name, true);
        owner["uid"] = made["metadata"]["uid"].clone();
        let mut objects: Vec<_> =
            (0..100).map(|at| dependent(&format!("{name}-{at}"), &[owner.clone()])).collect();
        objects.extend((name == "fg").then(|| held("held", owner)));
        let create = async |object| client.post(CONFIG_MAPS, object).await.expect(201);
        futures_util::future::join_all(objects.iter().map(create)).await;
    }
    futures_util::future::join_all(policies.map(|(name, policy)| delete(client, name, policy)))
        .await;
    server.stop(Signal::KILL).await;

    let server = Process::start(&flags).await;
    let client = &server.client;
    let waits = async || (names(client, CONFIG_MAPS).await.len() == 102).then_some(());
    eventually("only the orphans, `held` and its owner are left", waits).await;
    client.get(&path("fg")).await.expect(200);
    let_go(client, "held").await;
    until_gone(client, &path("fg")).await;
    let list = client.get(CONFIG_MAPS).await.expect(200);
    assert_eq!(items(&list).len(), 100);
    assert!(items(&list).iter().all(|each| each["metadata"]["ownerReferences"].is_null()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn many_dependents_are_orphaned_by_one_owner_and_collected_with_another() {
    let owners = [reference("a", true), reference("b", true)];
    let dependents = (0..MANY).map(|at| dependent(&format!("n{at}"), &owners));
    let (fixture, client) = start(dependents.chain([owner("a"), owner("b")]));
    for (name, policy, left) in [("a", "Orphan", MANY + 1), ("b", "Background", 0)] {
        delete(&client, name, policy).await;
        fixture.settle();
        assert_eq!(names(&client, CONFIG_MAPS).await.len(), left, "{policy}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn an_owner_waits_while_many_dependents_go_one_by_one() {
    let dependents = (0..MANY).map(|at| held(&format!("n{at}"), reference("a", false)));
    let (fixture, client) = start(dependents.chain([held("z", reference("a", true)), owner("a")]));
    delete(&client, "a", "Foreground").await;
    for at in 0..MANY {
        fixture.settle();
        let_go(&client, &format!("n{at}")).await;
    }
    assert_eq!(names(&client, CONFIG_MAPS).await, ["a", "z"]);
    let_go(&client, "z").await;
    fixture.settle();
    client.get(&path("a")).await.expect(404);
}
