//! What kube-apiserver makes for itself: default roles and bindings, FlowSchemas, priority levels,
//! APIServices, two ConfigMaps and a Lease.
//!
//! `cargo xtask` takes most of them from a real one. Each line of `objects.tsv` is a key and the
//! bytes to store under it, so a start neither builds nor validates them.

use apimachinery::{ApiError, time};
use futures_util::future::{try_join, try_join_all};
use serde_json::{Value, json};
use storage::Write;

use crate::registry::{Registry, parse};

const OBJECTS: &str = include_str!("objects.tsv");
const IDENTITY: &str = "apiserver-local";

fn objects() -> impl Iterator<Item = (&'static str, &'static str)> {
    OBJECTS.lines().filter_map(|line| line.split_once('\t'))
}

/// One of the generated ones, with placeholders for its uid and its times.
pub fn find(key: &str) -> Option<Value> {
    objects().find(|(each, _)| *each == key).map(|(_, json)| parse(json.as_bytes()))
}

/// Stores those that are missing, all in one sync. `client_ca` is the PEM that callers'
/// certificates are checked with.
pub async fn install(registry: &Registry, client_ca: Option<&str>) -> Result<(), ApiError> {
    let now = time::format(registry.clock.now());
    let missing = objects().filter(|(key, _)| registry.store().get(key).is_none());
    let writes = missing.map(|(key, json)| {
        let uid = registry.ids.draw(&[key]).uid();
        let value = Some(json.replace("$now", &now).replacen("$uid", &uid, 1).into());
        registry.swap(Write { key: key.into(), expected: None, value, guards: Vec::new() })
    });

    let config_map = |name: &str, data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "kube-system"}, "data": data});
    let tracking = config_map(
        "kube-apiserver-legacy-service-account-token-tracking",
        json!({"since": now.get(..10)}),
    );
    let trust = client_ca.map(|pem| json!({"client-ca-file": pem})).unwrap_or_default();
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": IDENTITY, "namespace": "kube-system", "labels": {"apiserver.kubernetes.io/identity": "kube-apiserver"}},
        "spec": {"holderIdentity": IDENTITY, "leaseDurationSeconds": 3600, "renewTime": now.replace('Z', ".000000Z")},
    });
    let current = vec![config_map("extension-apiserver-authentication", trust), lease];
    let others = try_join(registry.seed(vec![tracking]), registry.reseed(current));
    try_join(try_join_all(writes), others).await.map(drop)
}
