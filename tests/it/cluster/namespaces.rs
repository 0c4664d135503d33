//! What no transcript can show of namespace deletion: restarts, races and size.

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{CONFIG_MAPS, HOLD, MANY, config_map, let_go, names, start, until_gone};
use crate::support::objects::namespace;
use crate::support::{Process, eventually};

const TEAM: &str = "/api/v1/namespaces/team";

fn held(name: &str) -> Value {
    config_map(name, json!({"finalizers": [HOLD]}))
}

#[tokio::test]
async fn deletion_is_carried_on_after_a_kill() {
    let data = TempDir::new().unwrap();
    let flags = ["--data-dir", data.path().to_str().unwrap()];
    let server = Process::start(&flags).await;
    server.client.post("/api/v1/namespaces", &namespace("team")).await.expect(201);
    let plain = (0..200).map(|at| config_map(&format!("n{at}"), json!({})));
    let create = async |object| server.client.post(CONFIG_MAPS, &object).await.expect(201);
    join_all(plain.chain([held("held")]).map(create)).await;
    server.client.delete(TEAM).await.expect(200);
    server.stop(Signal::KILL).await;

    let server = Process::start(&flags).await;
    let client = &server.client;
    let waits = async || (names(client, CONFIG_MAPS).await == ["held"]).then_some(());
    eventually("only what has a finalizer is left", waits).await;
    client.post(CONFIG_MAPS, &held("new")).await.expect(403);
    let_go(client, "held").await;
    until_gone(client, TEAM).await;
}

#[tokio::test]
async fn nothing_that_races_with_the_deletion_outlives_the_namespace() {
    let (fixture, client) = start([namespace("other")]);
    for _ in 0..10 {
        client.post("/api/v1/namespaces", &namespace("team")).await.expect(201);
        let create = |at| client.post(CONFIG_MAPS, &config_map(&format!("n{at}"), json!({})));
        let requests = (0..10).map(create).chain([client.delete(TEAM)]).chain((10..20).map(create));
        join_all(requests.map(IntoFuture::into_future)).await;
        fixture.settle();
        client.get(TEAM).await.expect(404);
        assert_eq!(names(&client, CONFIG_MAPS).await, [""; 0]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_conditions_count_down_as_many_objects_go_one_by_one() {
    let (fixture, client) = start((0..MANY).map(|at| held(&format!("n{at}"))));
    client.delete(TEAM).await.expect(200);
    for at in 0..MANY {
        fixture.settle();
        if at % 1000 == 999 {
            let team = client.get(TEAM).await.expect(200);
            let left = MANY - at;
            let message =
                format!("Some resources are remaining: configmaps. has {left} resource instances");
            assert_eq!(team["status"]["conditions"][3]["message"], message);
        }
        let_go(&client, &format!("n{at}")).await;
    }
    fixture.settle();
    client.get(TEAM).await.expect(404);
}
