//! Webhooks judge the writes of a live cluster's controllers too.

use autoscaling_apiserver::{ClockMode, Fixture, Profile};
use serde_json::{Value, json};

use super::server::{Answer, Webhook, patch};
use super::{MUTATING, VALIDATING, configuration, hook, path_of, rule};
use crate::support::Client;
use crate::support::objects::{items, merged};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cluster");
const SCALE: &str = "/apis/apps/v1/namespaces/default/deployments/web/scale";

fn inject_or_deny(path: &str, _: &Value) -> Answer {
    let sidecar = json!({"name": "sidecar", "image": "proxy"});
    match path {
        "inject" => patch(json!([{"op": "add", "path": "/spec/containers/-", "value": sidecar}])),
        _ => Answer::Response(json!({"allowed": false, "status": {"message": "enough"}})),
    }
}

#[tokio::test]
async fn a_replica_sets_pods_are_mutated_refused_and_tried_again() {
    let webhook = Webhook::start(inject_or_deny).await;
    let builder = Fixture::builder().profile(Profile::Cluster).clock(ClockMode::Manual);
    let server = builder.load(EXAMPLE).start().unwrap();
    let client = Client::new(server.url());
    let configure = async |kind, name| {
        let mut hook = merged(hook(name, webhook.client_config(name)), rule("", "v1", "pods"));
        hook["rules"][0]["operations"] = json!(["CREATE"]);
        client.post(&path_of(kind), &configuration(kind, name, vec![hook])).await.expect(201);
    };
    let scale_to = async |replicas: u32| {
        client.patch(SCALE, &json!({"spec": {"replicas": replicas}})).await.expect(200);
    };
    let running_containers = async || {
        client.post("/fixture/clock", &json!({"advance": "20m"})).await.expect(200);
        let path = "/api/v1/namespaces/default/pods?fieldSelector=status.phase%3DRunning";
        let pods = client.get(path).await.expect(200);
        let count = |pod: &Value| pod["status"]["containerStatuses"].as_array().unwrap().len();
        let mut counts: Vec<_> = items(&pods).iter().map(count).collect();
        counts.sort_unstable();
        counts
    };

    configure(MUTATING, "inject").await;
    scale_to(2).await;
    assert_eq!(running_containers().await, [1, 2]);

    configure(VALIDATING, "deny").await;
    scale_to(3).await;
    assert_eq!(running_containers().await, [1, 2]);
    let path = "/api/v1/namespaces/default/events?fieldSelector=reason%3DFailedCreate";
    assert_eq!(
        client.get(path).await.expect(200)["items"][0]["message"],
        r#"Error creating: admission webhook "deny.example.com" denied the request: enough"#
    );

    client.delete(&format!("{}/deny", path_of(VALIDATING))).await.expect(200);
    assert_eq!(running_containers().await, [1, 2, 2]);
}
