//! A limit on the size of files stands in for a full disk.

use std::process::Stdio;

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use super::sample::Directory;
use super::succeeded;
use crate::support::objects::{items, name};
use crate::support::{Client, patiently};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// Runs the binary, whose files may have `bytes` each once it has read its standard input.
async fn spawn(arguments: &[&str], bytes: u64, input: &str) -> Child {
    let mut child = Command::new(env!("CARGO_BIN_EXE_autoscaling-apiserver"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let pid = Pid::from_raw(child.id().unwrap().try_into().unwrap());
    prlimit(pid, Resource::Fsize, Rlimit { current: Some(bytes), maximum: Some(bytes) }).unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    child
}

#[tokio::test]
async fn writes_get_a_status_reads_go_on_and_a_restart_recovers() {
    let directory = Directory::empty();
    let flags = ["--data-dir", directory.path(), "--listen", "127.0.0.1:0", "--load", "-"];
    let mut child = spawn(&flags, 1 << 20, "").await;
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let client = Client::new(&patiently("the URL", lines.next_line()).await.unwrap().unwrap());

    let map = |name: &str| json!({"metadata": {"name": name}, "data": {"a": "x".repeat(100_000)}});
    let mut acknowledged = Vec::new();
    let refusal = loop {
        let name = format!("map-{:02}", acknowledged.len());
        let reply = client.post(CONFIG_MAPS, &map(&name)).await;
        if reply.status != 201 {
            break reply.expect(500);
        }
        acknowledged.push(name);
        assert!(acknowledged.len() < 20, "the disk never filled");
    };
    assert_eq!(refusal["kind"], "Status");
    assert!(refusal["message"].as_str().unwrap().contains("File too large"), "{refusal}");
    assert!(!acknowledged.is_empty());
    let assert_whole = async |client: &Client| {
        let list = client.get(CONFIG_MAPS).await.expect(200);
        assert_eq!(items(&list).iter().map(name).collect::<Vec<_>>(), acknowledged);
    };
    assert_whole(&client).await;
    assert_eq!(client.get("/livez").await.status, 500);
    assert_eq!(client.get("/livez?exclude=disk").await.status, 200);
    assert_eq!(client.get("/readyz").await.status, 500);

    child.start_kill().unwrap();
    let log = String::from_utf8(child.wait_with_output().await.unwrap().stderr).unwrap();
    assert!(!log.contains("panicked"), "{log}");
    let server = directory.serve(&[]).await;
    assert_whole(&server.client).await;
    server.client.post(CONFIG_MAPS, &map("later")).await.expect(201);
}

#[tokio::test]
async fn an_import_that_runs_out_of_space_leaves_nothing() {
    let export = succeeded(Directory::sample().export().await);
    let directory = Directory::empty();
    let child = spawn(&["import", "-", "--data-dir", directory.path()], 20_000, &export).await;
    let output = patiently("the import", child.wait_with_output()).await.unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("File too large"), "{output:?}");
    assert!(directory.is_empty());
}
