//! What was acknowledged is there after `kill -9`.

use std::collections::BTreeMap;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::mpsc;

use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, items, name, version};
use crate::support::{Client, Process};

#[tokio::test]
async fn acknowledged_writes_survive_a_kill_under_load() {
    let data = TempDir::new().unwrap();
    let flags = ["--data-dir", data.path().to_str().unwrap()];
    let mut acknowledged = BTreeMap::new();
    let mut server = Process::start(&flags).await;

    for (round, writes_before_the_kill) in [40, 150, 300].into_iter().enumerate() {
        let highest_before = acknowledged.keys().copied().max().unwrap_or(0);
        let (report, mut reports) = mpsc::unbounded_channel();
        let writers: Vec<_> = (0..16)
            .map(|writer| format!("round-{round}-writer-{writer}"))
            .map(|prefix| tokio::spawn(write(server.client.clone(), prefix, report.clone())))
            .collect();
        drop(report);

        let mut objects = Vec::new();
        while objects.len() < writes_before_the_kill {
            objects.push(reports.recv().await.expect("the writers outlive the server"));
        }
        server.stop(Signal::KILL).await;
        for writer in writers {
            writer.await.unwrap();
        }
        reports.recv_many(&mut objects, usize::MAX).await;
        for object in objects {
            let version = version(&object);
            assert!(version > highest_before, "{version} comes after {highest_before}");
            assert_eq!(acknowledged.insert(version, object), None, "{version} was given twice");
        }

        server = Process::start(&flags).await;
        let list = server.client.get(AUTOSCALERS).await.expect(200);
        let stored: BTreeMap<_, _> = items(&list).iter().map(|it| (name(it), it)).collect();
        for object in acknowledged.values() {
            let stored = stored.get(name(object)).unwrap_or_else(|| panic!("lost {object}"));
            let was_updated = version(stored) > version(object)
                && stored["metadata"]["uid"] == object["metadata"]["uid"]
                && stored["spec"]["maxReplicas"] == 9;
            assert!(*stored == object || was_updated, "{object} became {stored}");
        }
    }
}

/// Creates objects and updates each once, reporting every answer, until the server is gone.
async fn write(client: Client, prefix: String, report: mpsc::UnboundedSender<Value>) {
    for name in (0..u32::MAX).map(|index| format!("{prefix}-{index}")) {
        let create = client.post(AUTOSCALERS, &autoscaler(&name));
        let update = client.patch(&autoscaler_path(&name), &json!({"spec": {"maxReplicas": 9}}));
        for (request, status) in [(create, 201), (update, 200)] {
            let Ok(reply) = request.try_send().await else { return };
            report.send(reply.expect(status)).unwrap();
        }
    }
}

#[tokio::test]
async fn the_version_of_a_deletion_is_not_given_again() {
    let data = TempDir::new().unwrap();
    let flags = ["--data-dir", data.path().to_str().unwrap()];
    let server = Process::start(&flags).await;
    server.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
    server.client.delete(&autoscaler_path("a")).await.expect(200);
    let before = server.client.get(AUTOSCALERS).await.expect(200);
    server.stop(Signal::KILL).await;

    let server = Process::start(&flags).await;
    server.client.get(&autoscaler_path("a")).await.expect(404);
    let created = server.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
    assert!(version(&created) > version(&before));
}
