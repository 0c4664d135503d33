//! The clock, and what follows it.

use std::time::{Duration, SystemTime};

use autoscaling_apiserver::{ClockMode, Fixture};
use rustix::process::Signal;
use serde_json::json;

use super::{CLOCK, EXAMPLE, NODES, advance, list, manual, now, running, scale_web, start};
use crate::support::{Process, eventually, run};

#[tokio::test]
async fn timestamps_ages_and_expiry_follow_a_manual_clock_in_any_profile() {
    let server = Process::start(&["--in-memory", "--clock", "manual"]).await;
    let (client, events) = (&server.client, "/api/v1/namespaces/default/events");
    let expected = json!({"now": "2025-01-01T00:00:00Z", "mode": "manual"});
    assert_eq!(client.get(CLOCK).await.expect(200), expected);
    let moved = client.post(CLOCK, &json!({"advance": "1m30s"})).await.expect(200);
    assert_eq!(moved["now"], "2025-01-01T00:01:30Z");

    let event = json!({"metadata": {"name": "a"}, "involvedObject": {"namespace": "default"}});
    let created = client.post(events, &event).await.expect(201);
    assert_eq!(created["metadata"]["creationTimestamp"], moved["now"]);
    let table = "application/json;as=Table;g=meta.k8s.io;v=v1";
    let row = client.get("/api/v1/namespaces/default").header("accept", table).await.expect(200);
    assert_eq!(row["rows"][0]["cells"][2], "90s");

    advance(client, 3599).await;
    assert_eq!(list(client, events).await.len(), 1);
    advance(client, 1).await;
    assert_eq!(list(client, events).await.len(), 0);
}

#[tokio::test]
async fn a_senseless_advance_is_refused_and_moves_nothing() {
    let (_server, client) = start(Fixture::builder().clock(ClockMode::Manual));
    for (order, cause) in [
        (json!({"advance": "-1s"}), "time doesn't go back"),
        (json!({"advance": "7d"}), "unknown unit"),
        (json!({"advance": 90}), "expected a string"),
        (json!({"forward": "1s"}), "unknown field `forward`"),
    ] {
        let message = client.post(CLOCK, &order).await.expect(400)["message"].to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(now(&client).await, "2025-01-01T00:00:00Z");

    let (server, client) = start(Fixture::builder());
    let refusal = client.post(CLOCK, &json!({"advance": "1s"})).await.expect(400);
    assert!(refusal["message"].to_string().contains("--clock manual"));
    assert!(server.now() <= SystemTime::now());
}

#[tokio::test]
async fn senseless_flags_are_refused() {
    for (flags, status, cause) in [
        (["--clock", "60"], 2, "a whole speed such as 60x"),
        (["--disable", "dns"], 2, "not one of autoscaler, scheduler"),
        (["--disable", "scheduler"], 1, "--disable needs --profile cluster"),
    ] {
        let exit = run(&flags, b"").await;
        assert_eq!(exit.status.code(), Some(status));
        assert!(exit.stderr.contains(cause), "{}", exit.stderr);
    }
}

#[tokio::test]
async fn a_fast_clock_scales_up_and_down_by_itself() {
    let (_server, client) = start(manual().clock(ClockMode::Scaled(3000)).load(EXAMPLE));
    scale_web(&client, 15).await.expect(200);
    eventually("all run", async || (running(&client).await == 15).then_some(())).await;
    scale_web(&client, 1).await.expect(200);
    let is_shrunk = async || (list(&client, NODES).await.len() == 1).then_some(());
    eventually("one Node is left", is_shrunk).await;
}

#[tokio::test]
async fn a_cluster_at_rest_passes_a_century_without_a_write() {
    let (server, client) = start(manual().load(EXAMPLE));
    server.advance(Duration::from_secs(2 * 3600));
    let (before, then) = (client.get(NODES).await.expect(200), server.now());
    let century = Duration::from_secs(100 * 365 * 86_400);
    server.advance(century);
    assert_eq!(server.now(), then + century);
    assert_eq!(client.get(NODES).await.expect(200), before);
}

#[tokio::test]
async fn an_endless_advance_holds_up_no_health_check_reset_or_shutdown() {
    let flags = ["--in-memory", "--profile", "cluster", "--clock", "manual", "--load", EXAMPLE];
    let server = Process::start(&flags).await;
    let client = server.client.clone();
    let container = json!({"name": "main", "image": "app", "command": ["sleep", "5"]});
    let template = json!({"spec": {"restartPolicy": "Never", "containers": [container]}});
    let spec = json!({"schedule": "* * * * *", "jobTemplate": {"spec": {"template": template}}});
    let cron_job = json!({"metadata": {"name": "tick"}, "spec": spec});
    #[expect(clippy::async_yields_async, reason = "the advance goes on in its task")]
    let begin = async || {
        client.post("/apis/batch/v1/namespaces/default/cronjobs", &cron_job).await.expect(201);
        let advance =
            tokio::spawn(client.post(CLOCK, &json!({"advance": "900000h"})).into_future());
        let has_begun = async || (*now(&client).await > *"2025-01-01T00:05").then_some(());
        eventually("the advance is under way", has_begun).await;
        advance
    };

    let advance = begin().await;
    assert_eq!(client.get("/readyz").await.status, 200);
    client.post("/fixture/reset", &json!({})).await.expect(200);
    advance.await.unwrap().expect(503);
    assert_eq!(now(&client).await, "2025-01-01T00:00:00Z");

    let advance = begin().await;
    assert!(server.stop(Signal::TERM).await.status.success());
    advance.await.unwrap().expect(503);
}
