//! Admission and conversion webhooks, served from the test.
//!
//! The tests that use a [`Stage`] hold for kube-apiserver too. To see that, put `kubectl proxy` in
//! front of a new one, and give its URL as `REAL_SERVER`.

mod cluster;
mod conversion;
mod failures;
mod files;
mod matching;
mod mutation;
mod server;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use self::server::Webhook;
use crate::support::objects::merged;
use crate::support::{Client, Process, Reply};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const MUTATING: &str = "MutatingWebhookConfiguration";
const VALIDATING: &str = "ValidatingWebhookConfiguration";

/// A server, a namespace of the test's own, and a webhook.
struct Stage {
    client: Client,
    namespace: String,
    webhook: Webhook,
    /// Absent with a real server.
    process: Option<Process>,
}

impl Stage {
    async fn new(webhook: Webhook) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let namespace =
            format!("t{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let (client, process) = match std::env::var("REAL_SERVER") {
            Ok(url) => (Client::new(&url), None),
            Err(_) => {
                let process = Process::start(&["--in-memory", "--profile", "kubernetes"]).await;
                (process.client.clone(), Some(process))
            }
        };
        let metadata = json!({"name": namespace, "labels": {"stage": namespace}});
        client.post("/api/v1/namespaces", &json!({"metadata": metadata})).await.expect(201);
        Self { client, namespace, webhook, process }
    }

    /// Creates an object that configures the server.
    async fn install(&self, path: &str, object: &Value) {
        self.client.post(path, object).await.expect(201);
        if self.process.is_none() {
            // Only a real server takes its time to notice.
            tokio::time::sleep(Duration::from_secs(5)).await;
        }
    }

    /// Configures webhooks for this namespace. Each is a path of the test's webhook, and its settings.
    async fn configure(&self, kind: &str, hooks: &[(&str, Value)]) {
        let own = json!({"namespaceSelector": {"matchLabels": {"stage": self.namespace}}});
        let hooks = hooks.iter().map(|(path, settings)| {
            merged(
                merged(hook(path, self.webhook.client_config(path)), own.clone()),
                settings.clone(),
            )
        });
        self.install(&path_of(kind), &configuration(kind, &self.namespace, hooks.collect())).await;
    }

    fn path(&self, plural: &str) -> String {
        format!("/api/v1/namespaces/{}/{plural}", self.namespace)
    }

    async fn create_config_map(&self, name: &str) -> Reply {
        self.client.post(&self.path("configmaps"), &config_map(name)).await
    }
}

fn path_of(kind: &str) -> String {
    format!("/apis/admissionregistration.k8s.io/v1/{}s", kind.to_lowercase())
}

fn configuration(kind: &str, name: &str, webhooks: Vec<Value>) -> Value {
    let api_version = "admissionregistration.k8s.io/v1";
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "webhooks": webhooks})
}

/// A webhook for all that is done to ConfigMaps.
fn hook(name: &str, client_config: Value) -> Value {
    let settings = json!({
        "name": format!("{name}.example.com"),
        "clientConfig": client_config,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
    });
    merged(settings, rule("", "v1", "configmaps"))
}

fn rule(group: &str, version: &str, resource: &str) -> Value {
    json!({"rules": [
        {"operations": ["*"], "apiGroups": [group], "apiVersions": [version], "resources": [resource]},
    ]})
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": "1"}})
}

#[track_caller]
fn message(reply: &Reply, status: u16) -> String {
    reply.expect(status)["message"].as_str().unwrap().to_owned()
}

fn warnings(reply: &Reply) -> Vec<&str> {
    let headers = reply.headers.get_all("warning").iter();
    let mut texts: Vec<_> = headers.map(|it| it.to_str().unwrap()).collect();
    texts.sort_unstable();
    texts
}
