//! The parts of the API that a transcript can't show.

mod allocation;
mod documents;
mod lists;
mod mutations;
mod plugins;
mod watches;
mod wire;

use autoscaling_apiserver::Fixture;
use serde_json::Value;

use crate::support::Client;
use crate::support::objects::{AUTOSCALERS, autoscaler};

const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io";

/// A server without the operator, so that only the test writes.
fn start() -> (Fixture, Client) {
    let server = Fixture::builder().operator(false).start().unwrap();
    server.settle();
    let client = Client::new(server.url());
    (server, client)
}

async fn create(client: &Client, name: &str) -> Value {
    client.post(AUTOSCALERS, &autoscaler(name)).await.expect(201)
}
