//! The profile `cluster`: the model on the real server, and its clock.

mod clock;
mod driver;
mod repeatable;
mod restarts;
mod scenarios;
mod storage;
mod tenants;
mod why;

use autoscaling_apiserver::{Builder, ClockMode, Fixture, Profile};
use serde_json::{Value, json};

use crate::support::objects::{items, name};
use crate::support::{Client, Reply};

/// One pool of 1 to 10 Nodes that take 90 s to join, and the Deployment `web`, of which 7 fit a Node.
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cluster");
const CLOCK: &str = "/fixture/clock";
const PODS: &str = "/api/v1/namespaces/default/pods";
const NODES: &str = "/api/v1/nodes";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const MACHINES: &str =
    "/apis/machine.openshift.io/v1beta1/namespaces/openshift-machine-api/machines";
const MACHINE_SETS: &str =
    "/apis/machine.openshift.io/v1beta1/namespaces/openshift-machine-api/machinesets";

fn manual() -> Builder {
    Fixture::builder().profile(Profile::Cluster).clock(ClockMode::Manual)
}

fn start(builder: Builder) -> (Fixture, Client) {
    let server = builder.start().unwrap();
    let client = Client::new(server.url());
    (server, client)
}

async fn advance(client: &Client, seconds: u64) {
    client.post(CLOCK, &json!({"advance": format!("{seconds}s")})).await.expect(200);
}

async fn now(client: &Client) -> String {
    client.get(CLOCK).await.expect(200)["now"].as_str().unwrap().into()
}

async fn scale_web(client: &Client, replicas: u32) -> Reply {
    let patch = json!({"spec": {"replicas": replicas}});
    client.patch(&format!("{DEPLOYMENTS}/web/scale"), &patch).await
}

async fn list(client: &Client, path: &str) -> Vec<Value> {
    items(&client.get(path).await.expect(200)).to_vec()
}

async fn names(client: &Client, path: &str) -> Vec<String> {
    list(client, path).await.iter().map(|each| name(each).into()).collect()
}

async fn running(client: &Client) -> usize {
    list(client, &format!("{PODS}?fieldSelector=status.phase%3DRunning")).await.len()
}

fn pod(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"containers": [{"name": "main", "image": "app"}]}})
}
