//! `export` and `import`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::sample::{self, Directory};
use super::{assert_refused, succeeded};
use crate::support::objects::{AUTOSCALERS, autoscaler, merged, name, namespace};
use crate::support::{Client, run};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const LISTS: &str = "/apis/example.com/v1/namespaces/default/allowlists";
const NAMESPACES: &str = "/api/v1/namespaces";

/// Each would be read back as something else if it were printed bare.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "yes", "N", "~", "null", "0o17", "017", "1e3", "1_000", "1:30", "2001-01-01", ".inf",
    "<<", "=", "---", "a\n---\nb", "a\n...\n", "# End of the export.", " lead\n", "trail \n\n\n",
    "a\r\nb", "\t", "\0", "\u{1b}[0m", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{fffd}", "😀",
    "a: b", "- a", "*a", "&a", "!a", "%a", "{{ a }}", "'", "\"", "\\",
];

/// A kind whose name and fields make it look like a list.
fn definition(served: bool, maximum: u32) -> Value {
    let schema = json!({"openAPIV3Schema": {
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "properties": {"size": {"type": "integer", "maximum": maximum}},
    }});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "allowlists.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "AllowList", "plural": "allowlists"},
            "versions": [
                {"name": "v1", "served": served, "storage": false, "schema": schema},
                {"name": "v2", "served": served, "storage": true, "schema": schema},
            ],
        },
    })
}

async fn redefine(client: &Client, definition: Value) {
    client.patch(&format!("{DEFINITIONS}/{}", name(&definition)), &definition).await.expect(200);
}

async fn settle(client: &Client) {
    assert!(client.request("POST", "/fixture/settle").await.status < 300);
}

/// Makes what a plain create could not bring back, and returns the paths.
async fn add_hard_cases(client: &Client) -> Vec<String> {
    let mut paths = Vec::new();
    let mut create = async |collection: &str, object: Value| {
        client.post(collection, &object).await.expect(201);
        paths.push(format!("{collection}/{}", name(&object)));
    };
    create(DEFINITIONS, definition(true, 100)).await;
    let list = json!({
        "apiVersion": "example.com/v1",
        "kind": "AllowList",
        "metadata": {"name": "awkward"},
        "size": 50,
        "items": AWKWARD,
        "keys": Value::from_iter(AWKWARD.iter().map(|&text| (text, text))),
        "others": [i64::MAX, i64::MIN, 0.1, 1e21, 1e-7, null, [], {}, [[]], "long words ".repeat(30)],
    });
    create(LISTS, list).await;
    redefine(client, definition(true, 10)).await;
    create(AUTOSCALERS, merged(autoscaler("inverted"), json!({"spec": {"minReplicas": 9}}))).await;

    let held = json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}});
    create(NAMESPACES, namespace("leaving")).await;
    create("/api/v1/namespaces/leaving/configmaps", held.clone()).await;
    // This one is emptied, and then waits for its own finalizer.
    create(NAMESPACES, held).await;
    for name in ["leaving", "held"] {
        client.delete(&format!("{NAMESPACES}/{name}")).await.expect(200);
    }
    settle(client).await;
    paths
}

async fn read_all(client: &Client, paths: &[String]) -> Vec<Value> {
    let mut objects = Vec::new();
    for path in paths {
        let object = client.get(path).await.expect(200);
        objects.push(merged(object, json!({"metadata": {"resourceVersion": null}})));
    }
    objects
}

/// The documents of an export in a fixed order, without the objects' own resourceVersions.
fn documents(export: &str) -> Vec<Vec<&str>> {
    let is_kept = |line: &&str| !line.starts_with("  resourceVersion: ") && !line.starts_with('#');
    let mut all: Vec<Vec<_>> =
        export.split("\n---\n").map(|text| text.lines().filter(is_kept).collect()).collect();
    all.sort();
    all
}

#[track_caller]
fn assert_same(one: &str, other: &str) {
    let (one, other) = (documents(one), documents(other));
    one.iter().zip(&other).for_each(|(one, other)| assert_eq!(one, other));
    assert_eq!(one.len(), other.len());
}

#[tokio::test]
async fn an_import_of_an_export_loses_nothing() {
    let original = Directory::sample();
    let server = original.serve(&["--no-operator", "--fixture"]).await;
    let mut paths = add_hard_cases(&server.client).await;
    paths.extend(sample::objects().into_keys());
    let objects = read_all(&server.client, &paths).await;
    let of_server = succeeded(run(&["export", "--server", &server.url], b"").await);
    server.stop(Signal::TERM).await;
    let export = succeeded(original.export().await);
    assert_same(&of_server, &export);

    let restored = Directory::empty();
    succeeded(restored.import(&export).await);
    assert_same(&succeeded(restored.export().await), &export);
    let server = restored.serve(&["--no-operator"]).await;
    for (found, expected) in read_all(&server.client, &paths).await.iter().zip(&objects) {
        assert_eq!(found, expected);
    }
}

#[tokio::test]
async fn objects_that_are_not_served_are_in_the_export_of_the_store() {
    let original = Directory::empty();
    let server = original.serve(&[]).await;
    server.client.post(DEFINITIONS, &definition(true, 1)).await.expect(201);
    let list = json!({"apiVersion": "example.com/v1", "kind": "AllowList", "metadata": {"name": "hidden"}});
    server.client.post(LISTS, &list).await.expect(201);
    redefine(&server.client, definition(false, 1)).await;
    let exit = run(&["export", "--server", &server.url], b"").await;
    assert!(exit.stderr.contains("warning: allowlists.example.com is not served"), "{exit:?}");
    server.stop(Signal::TERM).await;

    let restored = Directory::empty();
    succeeded(restored.import(&succeeded(original.export().await)).await);
    assert!(succeeded(restored.export().await).contains("name: hidden"));
}

#[tokio::test]
async fn a_long_list_is_exported_over_tls_to_a_private_file() {
    let directory = Directory::empty();
    let maps = (0..1100)
        .map(|n| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: m{n}}}\n"));
    succeeded(directory.import(&maps.collect::<String>()).await);
    let _server = directory.serve(&["--tls"]).await;
    let [kubeconfig, output] =
        ["kubeconfig", "backup.yaml"].map(|name| format!("{}/{name}", directory.path()));
    succeeded(run(&["export", "--kubeconfig", &kubeconfig, "-o", &output], b"").await);
    assert_eq!(fs::read_to_string(&output).unwrap().matches("\nkind: ConfigMap\n").count(), 1100);
    assert_eq!(fs::metadata(&output).unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_failed_export_makes_no_store_and_keeps_the_last_backup() {
    let directory = Directory::empty();
    let backup = directory.file("backup.yaml");
    fs::write(&backup, "the last one").unwrap();
    let export = ["export", "--data-dir", directory.path(), "-o", backup.to_str().unwrap()];
    assert_refused(&run(&export, b"").await, "there is no data in");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    let _server = directory.serve(&[]).await;
    assert_refused(&run(&export, b"").await, "is in use by another server");
    assert_eq!(fs::read_to_string(&backup).unwrap(), "the last one");
}

#[tokio::test]
async fn a_failed_import_leaves_nothing() {
    let sample = Directory::sample();
    let export = succeeded(sample.export().await);
    let with = |document: &str| format!("{export}---\n{document}\n");
    let twice = "{apiVersion: v1, kind: Secret, metadata: {name: a}}";
    for (input, cause) in [
        (String::new(), "<stdin>: it has no objects"),
        (export[..export.rfind("\n---\n").unwrap()].into(), "the export is cut short"),
        (with("{apiVersion: v1, kind: Pod, metadata: {name: a}}"), "Pod is not served in v1"),
        (with("{apiVersion: v1, kind: Secret, metadata: {name: A/B}}"), "A/B"),
        (with(&format!("{twice}\n---\n{twice}")), r#"Secret "a" is given twice"#),
        (with(&autoscaler("Never Valid").to_string()), "metadata.name: Invalid value"),
        (with("a: ["), "<stdin>:"),
    ] {
        let directory = Directory::empty();
        assert_refused(&directory.import(&input).await, cause);
        assert!(directory.is_empty(), "{cause}");
    }
    assert_refused(&sample.import(&export).await, "is not empty");
    assert_eq!(succeeded(sample.export().await), export);
}
