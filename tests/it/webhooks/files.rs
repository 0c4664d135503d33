//! Webhooks in files, which may come from a stranger.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::conversion::{convert, pool, pools};
use super::server::{Answer, Webhook};
use super::{MUTATING, VALIDATING, config_map, configuration, hook, message, rule};
use crate::support::objects::merged;
use crate::support::{Process, run};

const GROUP: &str = "example.com";
const PROFILE: [&str; 2] = ["--profile", "kubernetes"];

/// Webhooks for everything, and objects in `version` that would meet them.
fn manifests(webhook: &Webhook, version: &str) -> String {
    let everything = merged(hook("deny", webhook.client_config("deny")), rule("*", "*", "*"));
    let spec = if version == "v1" { json!({"size": 3}) } else { json!({"count": 3}) };
    let documents = [
        configuration(MUTATING, "a", vec![everything.clone()]),
        configuration(VALIDATING, "a", vec![everything]),
        pools(GROUP, webhook.client_config("convert")),
        pool(GROUP, version, "a", spec),
        merged(config_map("a"), json!({"metadata": {"namespace": "new"}})),
    ];
    documents.map(|it| it.to_string()).join("\n---\n")
}

fn convert_or_deny(path: &str, request: &Value) -> Answer {
    if path == "deny" { Answer::Response(json!({})) } else { convert(path, request) }
}

#[tokio::test]
async fn a_load_is_converted_and_its_admission_webhooks_take_effect_after_it() {
    let webhook = Webhook::start(convert_or_deny).await;
    let input = manifests(&webhook, "v2");
    let flags = [&["--in-memory", "--load", "-"][..], &PROFILE].concat();
    let server = Process::start_with_input(&flags, Some(input.as_bytes())).await;
    assert_eq!(webhook.take_paths(), ["convert"]);
    let stored = server.client.get("/apis/example.com/v1/namespaces/default/pools/a").await;
    assert_eq!(stored.expect(200)["spec"], json!({"size": 3}));
    let refused = server.client.delete("/api/v1/namespaces/new/configmaps/a").await;
    assert!(message(&refused, 400).contains("denied the request"));
    // Its configuration can still be removed.
    server.client.delete(&format!("{}/a", super::path_of(MUTATING))).await.expect(200);
}

#[tokio::test]
async fn the_default_profile_converts_too() {
    let webhook = Webhook::start(convert_or_deny).await;
    let input = manifests(&webhook, "v1");
    let server =
        Process::start_with_input(&["--in-memory", "--load", "-"], Some(input.as_bytes())).await;
    let read = server.client.get("/apis/example.com/v2/namespaces/default/pools/a").await;
    assert_eq!(read.expect(200)["spec"], json!({"count": 3}));
}

#[tokio::test]
async fn only_a_running_server_dials() {
    let webhook = Webhook::start(convert_or_deny).await;
    let folder = TempDir::new().unwrap();
    let data = folder.path().join("data").display().to_string();
    let command = async |arguments: &[&str], version| {
        run(&[arguments, &PROFILE].concat(), manifests(&webhook, version).as_bytes()).await
    };

    let validate = command(&["validate", "-"], "v2").await;
    assert!(validate.status.success(), "{validate:?}");
    let simulate =
        run(&["simulate", "-", "--for", "1m"], manifests(&webhook, "v2").as_bytes()).await;
    assert!(!simulate.stderr.contains("webhook"), "{simulate:?}");
    let unconverted = command(&["import", "-", "--data-dir", &data], "v2").await;
    assert!(unconverted.stderr.contains("only a running server calls webhooks"), "{unconverted:?}");
    let import = command(&["import", "-", "--data-dir", &data], "v1").await;
    assert!(import.status.success(), "{import:?}");
    let export = command(&["export", "--data-dir", &data], "v1").await;
    assert!(export.stdout.contains("size: 3"), "{export:?}");
    assert_eq!(webhook.connections(), 0);
}
