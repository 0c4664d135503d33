//! The same seed and requests give the same cluster.

use serde_json::{Value, json};

use super::{
    EXAMPLE, MACHINE_SETS, MACHINES, NODES, PODS, advance, list, manual, names, running, scale_web,
    start,
};
use crate::support::Client;

/// Grows, loses a Machine and its Pods, and shrinks, with the time cut into steps of `step` seconds.
async fn story(client: &Client, step: u64) -> Vec<Value> {
    let wait = async |seconds: u64| {
        for done in (0..seconds).step_by(step as usize) {
            advance(client, step.min(seconds - done)).await;
        }
    };
    scale_web(client, 16).await.expect(200);
    wait(125).await;
    assert_eq!(running(client).await, 16);
    let machine = names(client, MACHINES).await.remove(0);
    client.delete(&format!("{MACHINES}/{machine}")).await.expect(200);
    wait(33).await;
    client.delete(PODS).await.expect(200);
    wait(100).await;
    let mut all = everything(client).await;
    scale_web(client, 2).await.expect(200);
    wait(700).await;
    assert_eq!(names(client, NODES).await.len(), 1);
    all.extend(everything(client).await);
    all
}

/// Without resourceVersions, which go on rising after a reset.
async fn everything(client: &Client) -> Vec<Value> {
    let others = ["/api/v1/events", "/api/v1/configmaps", "/apis/apps/v1/replicasets"];
    let mut all = Vec::new();
    for path in [MACHINE_SETS, MACHINES, NODES, PODS].into_iter().chain(others) {
        all.extend(list(client, path).await);
    }
    for object in &mut all {
        let none = json!({"resourceVersion": null});
        json_patch::merge(
            object,
            &json!({"metadata": none, "involvedObject": none, "related": none}),
        );
    }
    all
}

#[track_caller]
fn assert_same(left: &[Value], right: &[Value]) {
    left.iter().zip(right).for_each(|(left, right)| assert_eq!(left, right));
    assert_eq!(left.len(), right.len());
}

#[tokio::test]
async fn neither_the_steps_of_the_clock_nor_a_reset_change_anything() {
    let (_server, client) = start(manual().load(EXAMPLE));
    let in_leaps = story(&client, 1000).await;
    let (server, client) = start(manual().load(EXAMPLE));
    assert_same(&story(&client, 7).await, &in_leaps);
    server.reset();
    assert_same(&story(&client, 10).await, &in_leaps);
}

#[tokio::test]
async fn another_seed_gives_other_names() {
    let [(_one, one), (_other, other)] =
        [0, 1].map(|seed| start(manual().seed(seed).load(EXAMPLE)));
    assert_ne!(names(&one, MACHINES).await, names(&other, MACHINES).await);
}
