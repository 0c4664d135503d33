//! `--load`.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::objects::{
    AUTOSCALERS, autoscaler, autoscaler_path, autoscalers_in, items, merged, name, namespace,
};
use crate::support::{Process, run};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// Writes a file and returns its path.
    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = format!("{}/{name}", self.path());
        fs::write(&path, content).unwrap();
        path
    }
}

fn yaml(name: &str) -> String {
    format!(
        "apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  name: {name}
spec:
  minReplicas: 1
  maxReplicas: 4
  scaleTargetRef: {{kind: MachineSet, name: pool}}
"
    )
}

async fn load(objects: &[Value]) -> Process {
    let documents: Vec<_> = objects.iter().map(Value::to_string).collect();
    let folder = Folder::new();
    let file = folder.file("objects.yaml", documents.join("\n---\n"));
    Process::start(&["--in-memory", "--load", &file]).await
}

async fn names(server: &Process) -> Vec<String> {
    let list = server.client.get(AUTOSCALERS).await.expect(200);
    items(&list).iter().map(|object| name(object).to_owned()).collect()
}

#[tokio::test]
async fn reads_files_folders_documents_lists_and_standard_input() {
    let (folder, other) = (Folder::new(), Folder::new());
    folder.file("two.yaml", format!("---\n{}---\n# empty\n---\n{}---\n", yaml("a"), yaml("b")));
    folder.file("one.yml", yaml("c"));
    folder.file("README.md", "Not a manifest: {");
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [autoscaler("d")]});
    folder.file("list.json", list.to_string());
    let file = other.file("alone.yaml", yaml("e"));

    let flags = ["--in-memory", "--load", folder.path(), "--load", &file, "--load", "-"];
    let server = Process::start_with_input(&flags, Some(yaml("f").as_bytes())).await;
    assert_eq!(names(&server).await, ["a", "b", "c", "d", "e", "f"]);
}

#[tokio::test]
async fn reads_files_as_windows_saves_them() {
    let folder = Folder::new();
    let saved = |name| format!("\u{feff}{}", yaml(name).replace('\n', "\r\n"));
    folder.file("utf-8.yaml", saved("a"));
    let wide: Vec<u8> = saved("b").encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.file("utf-16.yaml", wide);
    let server = Process::start(&["--in-memory", "--load", folder.path()]).await;
    assert_eq!(names(&server).await, ["a", "b"]);
}

#[tokio::test]
async fn an_exported_object_keeps_its_uid_status_and_owners() {
    let metadata = json!({
        "namespace": "default",
        "uid": "0a1b2c3d-0000-4000-8000-000000000001",
        "resourceVersion": "987654321",
        "creationTimestamp": "2024-05-06T07:08:09Z",
    });
    let status = json!({"lastTargetRef": {"kind": "MachineSet", "name": "earlier"}});
    let owner = merged(autoscaler("owner"), json!({"metadata": metadata, "status": status}));
    let owners = json!([{
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": "owner",
        "uid": metadata["uid"],
    }]);
    let dependent =
        merged(autoscaler("dependent"), json!({"metadata": {"ownerReferences": owners}}));
    let server = load(&[dependent, owner]).await;

    let owner = server.client.get(&autoscaler_path("owner")).await.expect(200);
    assert_eq!(owner["metadata"]["uid"], metadata["uid"]);
    assert_eq!(owner["status"], status);
    let dependent = server.client.get(&autoscaler_path("dependent")).await.expect(200);
    assert_eq!(dependent["metadata"]["ownerReferences"], owners);
}

#[tokio::test]
async fn namespaces_are_made_as_needed() {
    let placed =
        |namespace: &str| merged(autoscaler("a"), json!({"metadata": {"namespace": namespace}}));
    let labelled = merged(namespace("declared"), json!({"metadata": {"labels": {"team": "ci"}}}));
    let server = load(&[autoscaler("a"), placed("implied"), placed("declared"), labelled]).await;
    for namespace in ["default", "implied", "declared"] {
        server.client.get(&format!("/api/v1/namespaces/{namespace}")).await.expect(200);
        server.client.get(&format!("{}/a", autoscalers_in(namespace))).await.expect(200);
    }
    let declared = server.client.get("/api/v1/namespaces/declared").await.expect(200);
    assert_eq!(declared["metadata"]["labels"]["team"], "ci");
}

#[tokio::test]
async fn an_existing_object_is_left_as_it_is() {
    let (manifests, data) = (Folder::new(), Folder::new());
    manifests.file("a.yaml", yaml("a"));
    let flags = ["--data-dir", data.path(), "--load", manifests.path()];
    let server = Process::start(&flags).await;
    let change = json!({"spec": {"maxReplicas": 9}});
    let edited = server.client.patch(&autoscaler_path("a"), &change).await.expect(200);
    server.stop(Signal::TERM).await;

    manifests.file("b.yaml", yaml("b"));
    let server = Process::start(&flags).await;
    assert_eq!(server.client.get(&autoscaler_path("a")).await.expect(200), edited);
    assert_eq!(names(&server).await, ["a", "b"]);
}

#[tokio::test]
async fn a_kind_that_is_not_served_is_skipped_with_a_warning() {
    let other = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}});
    let server = load(&[other, autoscaler("a")]).await;
    assert_eq!(names(&server).await, ["a"]);
    assert!(server.log().contains("Deployment"));
}

#[tokio::test]
async fn a_bad_file_stops_the_start_and_is_named() {
    let folder = Folder::new();
    let edited = |file, from, to| folder.file(file, yaml("a").replace(from, to));
    for (file, cause) in [
        (edited("schema.yaml", "maxReplicas: 4", "maxReplicas: 0"), "spec.maxReplicas"),
        (edited("admission.yaml", "minReplicas: 1", "minReplicas: 5"), "must be greater"),
        (edited("syntax.yaml", "pool}", "pool"), ""),
        (format!("{}/absent.yaml", folder.path()), "No such file"),
    ] {
        let exit = run(&["--listen", "127.0.0.1:0", "--in-memory", "--load", &file], b"").await;
        assert_eq!((exit.status.code(), exit.stdout.as_str()), (Some(1), ""), "{exit:?}");
        assert!(exit.stderr.contains(&file) && exit.stderr.contains(cause), "{exit:?}");
    }
}
