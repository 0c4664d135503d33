//! The example kube-rs controller, run against the server.

#[path = "../../examples/controller/bounds.rs"]
mod bounds;

use serde_json::{Value, json};

use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, items};
use crate::support::{Client, Process, eventually};

const CONFIG_MAP: &str = "/api/v1/namespaces/default/configmaps/a-bounds";

#[tokio::test]
async fn the_example_controller_mirrors_repairs_and_cleans_up() {
    let server = Process::start(&["--in-memory"]).await;
    let config = kube::Config::new(server.url.parse().unwrap());
    tokio::select! {
        () = bounds::run(config.try_into().unwrap()) => panic!("the controller stopped"),
        () = exercise(&server.client) => {}
    }
}

async fn exercise(client: &Client) {
    let path = autoscaler_path("a");
    let created = client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
    let first = mirrored(client, "4").await;
    assert_eq!(first["metadata"]["ownerReferences"][0]["uid"], created["metadata"]["uid"]);

    let patched = client.patch(&path, &json!({"spec": {"maxReplicas": 9}})).await.expect(200);
    assert_eq!(patched["metadata"]["finalizers"], json!(["example.com/bounds-mirror"]));
    mirrored(client, "9").await;

    client.delete(CONFIG_MAP).await.expect(200);
    assert_ne!(mirrored(client, "9").await["metadata"]["uid"], first["metadata"]["uid"]);

    client.delete(&path).await.expect(200);
    for path in [&path, CONFIG_MAP] {
        let is_gone = async || (client.get(path).await.status == 404).then_some(());
        eventually(&format!("{path} is gone"), is_gone).await;
    }
    let events = "/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3Da";
    let events = client.get(events).await.expect(200);
    for reason in ["Mirrored", "Released"] {
        assert!(items(&events).iter().any(|event| event["reason"] == reason), "{events}");
    }
}

async fn mirrored(client: &Client, max: &str) -> Value {
    eventually(&format!("the ConfigMap says max={max}"), async || {
        let config_map = client.get(CONFIG_MAP).await.json();
        (config_map["data"] == json!({"min": "1", "max": max})).then_some(config_map)
    })
    .await
}
