//! What the profiles make of a definition whose rules a cluster finds too costly.

use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use super::{DEFINITIONS, definition, path_of};
use crate::support::Process;

const POOLS: &str = "/apis/example.com/v1/namespaces/default/pools";

#[tokio::test]
async fn a_costly_definition_gets_a_warning_and_stays_usable_in_a_stricter_profile() {
    let pairs = |most: u32| {
        let spec = json!({
            "type": "array", "maxItems": most, "items": {"type": "integer"},
            "x-kubernetes-validations": [{"rule": "self.all(a, self.all(b, a == b))"}],
        });
        definition("example.com/v1", "Pool", spec)
    };
    let folder = TempDir::new().unwrap();
    let data = ["--data-dir", folder.path().to_str().unwrap()];
    let server = Process::start(&data).await;
    let reply = server.client.post(DEFINITIONS, &pairs(20_000)).await;
    let path = path_of(&reply.expect(201));
    let warning = reply.headers["warning"].to_str().unwrap();
    let start = "a cluster would refuse this: spec.validation.openAPIV3Schema.properties[spec].\
                 x-kubernetes-validations[0].rule: Forbidden: estimated rule cost exceeds budget";
    assert!(warning.contains(start), "{warning}");
    server.stop(Signal::TERM).await;

    let server = Process::start(&[&data[..], &["--profile", "kubernetes"]].concat()).await;
    for (spec, status) in [([1, 2], 422), ([1, 1], 201)] {
        let pool = json!({
            "apiVersion": "example.com/v1", "kind": "Pool", "metadata": {"name": "a"}, "spec": spec,
        });
        server.client.post(POOLS, &pool).await.expect(status);
    }
    server.client.patch(&path, &json!({"metadata": {"labels": {"a": "b"}}})).await.expect(200);
    server.client.patch(&path, &pairs(19_000)).await.expect(422);
    server.client.patch(&path, &pairs(100)).await.expect(200);
}
