//! A cluster carries on from its data directory, and from an export of that.

use std::collections::BTreeSet;
use std::path::Path;

use apimachinery::time::Time;
use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use super::{EXAMPLE, MACHINES, NODES, PODS, advance, list, names, now, running, scale_web};
use crate::support::{Client, Process, run};

async fn serve(data: &Path, clock: &str) -> Process {
    let flags = ["--profile", "cluster", "--fixture", "--load", EXAMPLE, "--clock", clock];
    Process::start(&[&flags[..], &["--data-dir", data.to_str().unwrap()]].concat()).await
}

async fn time(client: &Client) -> Time {
    now(client).await.parse().unwrap()
}

#[tokio::test]
async fn a_crash_while_machines_boot_loses_and_doubles_none() {
    let data = TempDir::new().unwrap();
    let server = serve(data.path(), "manual").await;
    scale_web(&server.client, 15).await.expect(200);
    advance(&server.client, 45).await;
    let (machines, pods) =
        (names(&server.client, MACHINES).await, names(&server.client, PODS).await);
    assert_eq!((machines.len(), pods.len()), (3, 15));
    server.stop(Signal::KILL).await;

    let server = serve(data.path(), "manual").await;
    assert_eq!(now(&server.client).await, "2025-01-01T00:00:45Z");
    advance(&server.client, 120).await;
    assert_eq!(names(&server.client, MACHINES).await, machines);
    assert_eq!(names(&server.client, NODES).await, machines);
    assert_eq!((names(&server.client, PODS).await, running(&server.client).await), (pods, 15));
}

#[tokio::test]
async fn restarts_at_one_instant_repeat_no_name_or_uid() {
    let (data, mut seen) = (TempDir::new().unwrap(), BTreeSet::new());
    for _ in 0..3 {
        let server = serve(data.path(), "manual").await;
        server.client.delete(PODS).await.expect(200);
        let replacement = &list(&server.client, PODS).await[0]["metadata"];
        seen.extend([replacement["name"].to_string(), replacement["uid"].to_string()]);
        server.stop(Signal::KILL).await;
    }
    assert_eq!(seen.len(), 6);
}

#[tokio::test]
async fn time_never_goes_back_whichever_clock_comes_next() {
    let (data, mut reached) = (TempDir::new().unwrap(), Time::UNIX_EPOCH);
    for (clock, signal) in [
        ("real", Signal::KILL),
        ("manual", Signal::TERM),
        ("100000x", Signal::KILL),
        ("real", Signal::TERM),
        ("100000x", Signal::TERM),
        ("manual", Signal::KILL),
    ] {
        let server = serve(data.path(), clock).await;
        assert!(time(&server.client).await >= reached, "{clock}");
        if clock != "real" {
            advance(&server.client, 86_400).await;
        }
        server.client.post("/fixture/settle", &json!({})).await.expect(200);
        assert_eq!(names(&server.client, MACHINES).await.len(), 1);
        reached = time(&server.client).await;
        server.stop(signal).await;
    }
}

#[tokio::test]
async fn a_damaged_clock_is_named() {
    let data = TempDir::new().unwrap();
    serve(data.path(), "manual").await.stop(Signal::TERM).await;
    std::fs::write(data.path().join("CLOCK"), "{").unwrap();
    let flags = ["--listen", "127.0.0.1:0", "--data-dir", data.path().to_str().unwrap()];
    let exit = run(&flags, b"").await;
    assert_eq!(exit.status.code(), Some(1));
    assert!(exit.stderr.contains("CLOCK: EOF"), "{}", exit.stderr);
}

#[tokio::test]
async fn an_export_from_the_future_is_imported_and_carries_on() {
    let (data, copy) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let server = serve(data.path(), "manual").await;
    advance(&server.client, 200 * 365 * 86_400).await;
    scale_web(&server.client, 8).await.expect(200);
    advance(&server.client, 30).await;
    let (machines, pods) =
        (names(&server.client, MACHINES).await, names(&server.client, PODS).await);
    server.stop(Signal::TERM).await;

    let on = |command, data: &TempDir, rest: &[&str]| -> Vec<String> {
        let flags = [command, "--profile", "cluster", "--data-dir", data.path().to_str().unwrap()];
        flags.iter().chain(rest).map(ToString::to_string).collect()
    };
    let mut piped = String::new();
    for words in [on("export", &data, &[]), on("import", &copy, &["-"])] {
        let exit = run(&Vec::from_iter(words.iter().map(String::as_str)), piped.as_bytes()).await;
        assert!(exit.status.success(), "{}", exit.stderr);
        piped = exit.stdout;
    }
    let server = serve(copy.path(), "manual").await;
    advance(&server.client, 120).await;
    assert_eq!(names(&server.client, NODES).await, machines);
    assert_eq!((names(&server.client, PODS).await, running(&server.client).await), (pods, 8));
}
