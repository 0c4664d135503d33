//! What a transcript can't show of the admission plugins: cluster-wide defaults, files and races.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::Process;

const DEFAULT: &str = "/api/v1/namespaces/default";

/// The classes come last, and the Node is from an export.
const MANIFESTS: &str = r#"
{apiVersion: v1, kind: Node, metadata: {name: ready, uid: 6f1c2b0e-0000-4000-8000-000000000001}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec: {rules: [{}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: example.com/edge}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: plain}, provisioner: a}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: earlier
  creationTimestamp: "2020-01-01T00:00:00Z"
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: a
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: later, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: a
"#;

#[tokio::test]
async fn new_objects_get_the_newest_default_class_and_exported_ones_stay_as_they_are() {
    let flags = ["--profile=kubernetes", "--in-memory", "--load=-"];
    let server = Process::start_with_input(&flags, Some(MANIFESTS.as_bytes())).await;
    let spec = async |path: &str| server.client.get(path).await.expect(200)["spec"].take();
    let claim = spec(&format!("{DEFAULT}/persistentvolumeclaims/data")).await;
    assert_eq!(claim["storageClassName"], "later");
    let ingress = spec("/apis/networking.k8s.io/v1/namespaces/default/ingresses/shop").await;
    assert_eq!(ingress["ingressClassName"], "edge");
    assert_eq!(spec("/api/v1/nodes/ready").await["taints"], Value::Null);
}

#[tokio::test]
async fn racing_creates_fill_a_quota_exactly() {
    let server = Process::start(&["--profile=kubernetes"]).await;
    let (client, quotas) = (&server.client, format!("{DEFAULT}/resourcequotas"));
    client.post(&quotas, &json!({"metadata": {"name": "a"}})).await.expect(201);
    let status = json!({"status": {"hard": {"secrets": "7"}, "used": {"secrets": "0"}}});
    client.patch(&format!("{quotas}/a/status"), &status).await.expect(200);

    let secret = json!({"metadata": {"generateName": "a"}});
    let posts = (0..30).map(|_| client.post(&format!("{DEFAULT}/secrets"), &secret).into_future());
    let mut codes: Vec<_> = join_all(posts).await.iter().map(|reply| reply.status).collect();
    codes.sort_unstable();
    assert_eq!(codes, [vec![201; 7], vec![403; 23]].concat());
    assert_eq!(
        client.get(&format!("{quotas}/a")).await.expect(200)["status"]["used"]["secrets"],
        "7"
    );
}
