//! Compaction, and the space quota.

use etcd_client::{AlarmAction, AlarmOptions, AlarmType, GetOptions};

use super::*;

#[tokio::test]
async fn replicas_compact_etcd_and_their_watchers_go_on() {
    let server = Server::start().await;
    let options =
        EtcdOptions { compaction_interval: Duration::from_millis(50), ..server.options() };
    let replicas = [open(options.clone()).await.unwrap(), open(options).await.unwrap()];
    let mut watcher = replicas[1].watch("", 1).unwrap();
    let client = server.client().await;
    for _ in 0..2 {
        let written = put(&replicas[0], "a", "").await;
        assert_eq!(watcher.next().await.unwrap().revision, written);
        let before = GetOptions::new().with_revision(written.cast_signed() - 1);
        until(async || client.clone().get("a", Some(before.clone())).await.is_err()).await;
    }
}

#[tokio::test]
async fn at_the_quota_health_fails_and_reads_go_on_until_the_alarm_is_disarmed() {
    let mut server = Server::start().await;
    server.restart_with_quota(500_000).await;
    let (store, idle) = (server.open().await, server.open().await);
    let refusal = store.commit(write("a", None, Some(&"x".repeat(600_000)))).await.unwrap_err();
    assert!(refusal.to_string().contains("space exceeded"), "{refusal}");
    for replica in [&store, &idle] {
        until_unavailable(replica).await;
        assert!(replica.health().unwrap_err().to_string().contains("space quota"));
        assert_eq!(replica.barrier().await, Ok(()));
    }

    let mut client = server.client().await;
    for alarm in client.alarm(AlarmAction::Get, AlarmType::None, None).await.unwrap().alarms() {
        let mut options = AlarmOptions::new();
        options.with_member(alarm.member_id());
        client.alarm(AlarmAction::Deactivate, alarm.alarm(), Some(options)).await.unwrap();
    }
    until(async || store.health().is_ok()).await;
    put(&store, "a", "").await;
}
