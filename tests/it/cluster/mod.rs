//! Core kinds, garbage collection and namespace deletion.

mod bodies;
mod events;
mod garbage;
mod namespaces;
mod pods;

use autoscaling_apiserver::Fixture;
use serde_json::{Value, json};

use crate::support::objects::{items, merged, name};
use crate::support::{Client, eventually};

const CONFIG_MAPS: &str = "/api/v1/namespaces/team/configmaps";
const HOLD: &str = "example.com/hold";
/// So many that work which is quadratic in them would not end. Tests of this size take a worker
/// thread, so that the client sees an idle connection close while `settle` blocks.
const MANY: usize = 5000;

/// A ConfigMap of the namespace `team`, with more `metadata`.
fn config_map(name: &str, metadata: Value) -> Value {
    let metadata = merged(json!({"name": name, "namespace": "team"}), metadata);
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
}

fn path(name: &str) -> String {
    format!("{CONFIG_MAPS}/{name}")
}

/// A server that has loaded `objects` and settled.
fn start(objects: impl IntoIterator<Item = Value>) -> (Fixture, Client) {
    let documents: Vec<_> = objects.into_iter().map(|object| object.to_string()).collect();
    let fixture = Fixture::builder().manifest(documents.join("\n---\n")).start().unwrap();
    fixture.settle();
    let client = Client::new(fixture.url());
    (fixture, client)
}

async fn names(client: &Client, collection: &str) -> Vec<String> {
    let list = client.get(collection).await.expect(200);
    items(&list).iter().map(|item| name(item).to_owned()).collect()
}

async fn let_go(client: &Client, name: &str) {
    client.patch(&path(name), &json!({"metadata": {"finalizers": null}})).await.expect(200);
}

async fn until_gone(client: &Client, path: &str) {
    let is_gone = async || (client.get(path).await.status == 404).then_some(());
    eventually(&format!("{path} is gone"), is_gone).await;
}
