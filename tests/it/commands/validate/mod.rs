//! `validate`.

mod formats;
mod repository;
mod rules;

use serde_json::{Value, json};

use super::{example, succeeded};
use crate::support::objects::{autoscaler, merged};
use crate::support::{Exit, run};

const FAULTS: &str = include_str!("../../../data/validate/faults.yaml");
const FAULTS_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/validate/faults.yaml");
const UNRELATED: &[u8] = include_bytes!("../../../data/validate/unrelated.yaml");

/// Asserts that the faults are those that the comments of `text` expect.
#[track_caller]
fn assert_faults(exit: Exit, text: &str, file: &str) {
    let expected = text.lines().zip(1..).flat_map(|(line, number)| {
        line.split(" #! ").skip(1).map(move |finding| format!("{file}:{number}: {finding}"))
    });
    let expected: Vec<_> = expected.collect();
    for (found, expected) in exit.stdout.lines().zip(&expected) {
        assert!(found.starts_with(expected), "expected {expected} in\n{}", exit.stdout);
    }
    assert_eq!(exit.stdout.lines().count(), expected.len(), "{}", exit.stdout);
    assert_eq!(exit.status.code(), Some(1));
}

/// Validates objects that are given one to a line.
async fn validate(flags: &[&str], objects: &[Value]) -> Exit {
    let input: String = objects.iter().map(|object| format!("--- {object}\n")).collect();
    run(&[&["validate", "-"], flags].concat(), input.as_bytes()).await
}

fn cluster_autoscaler() -> Value {
    json!({"apiVersion": "autoscaling.openshift.io/v1", "kind": "ClusterAutoscaler", "metadata": {"name": "default"}})
}

fn machine_set(name: &str) -> Value {
    let machine = json!({"providerSpec": {"value": {"instanceType": "m6i.xlarge"}}});
    json!({
        "apiVersion": "machine.openshift.io/v1beta1",
        "kind": "MachineSet",
        "metadata": {"name": name},
        "spec": {"replicas": 2, "template": {"spec": machine}},
    })
}

#[tokio::test]
async fn the_objects_of_a_template_are_checked_as_far_as_its_defaults_go() {
    let text = include_str!("../../../data/validate/template.yaml");
    assert_faults(run(&["validate", "-"], text.as_bytes()).await, text, "<stdin>");
}

#[tokio::test]
async fn a_template_that_expands_without_measure_is_refused() {
    let template = json!({
        "apiVersion": "template.openshift.io/v1",
        "kind": "Template",
        "parameters": [{"name": "A", "value": "a".repeat(100_000)}],
        "objects": [{"data": "${A}".repeat(100_000)}],
    });
    assert!(validate(&[], &[template]).await.stdout.contains("expand to more than 16777216 bytes"));
}

#[tokio::test]
async fn a_value_that_cannot_be_decoded_is_one_fault() {
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "a"},
        "type": "kubernetes.io/dockerconfigjson",
        "data": {".dockerconfigjson": "<yours>"},
    });
    assert_eq!(validate(&[], &[secret]).await.stdout.lines().count(), 1);
}

#[tokio::test]
async fn a_field_has_no_leading_dot() {
    let exit = validate(&[], &[merged(machine_set("a"), json!({"spec": {"replicas": -1}}))]).await;
    assert!(exit.stdout.starts_with("<stdin>:1: spec.replicas: Invalid value: -1"), "{exit:?}");
}

#[tokio::test]
async fn every_fault_has_its_file_line_and_field() {
    assert_faults(run(&["validate", FAULTS_PATH], b"").await, FAULTS, FAULTS_PATH);
}

#[tokio::test]
async fn lines_are_the_same_as_powershell_saves_the_file() {
    let text = format!("\u{feff}{}", FAULTS.replace('\n', "\r\n"));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_faults(run(&["validate", "-"], &bytes).await, FAULTS, "<stdin>");
}

#[tokio::test]
async fn the_examples_pass_and_unrelated_documents_are_counted() {
    let exit = run(&["validate", &example("manifests"), "-"], UNRELATED).await;
    let expected = [
        "skipped 3 objects of unserved kinds, 1 kustomize patch, 3 data documents",
        "5 documents checked, 7 skipped: 0 faults, 0 warnings",
    ];
    assert_eq!(exit.stderr.lines().collect::<Vec<_>>(), expected);
    assert_eq!(succeeded(exit), "");
}

#[tokio::test]
async fn missing_and_shared_targets_are_only_warnings() {
    let rival = merged(autoscaler("a"), json!({"metadata": {"name": "b"}}));
    let elsewhere = merged(autoscaler("a"), json!({"metadata": {"namespace": "other"}}));
    let exit = validate(
        &["--operator-namespace", "*"],
        &[autoscaler("a"), rival, elsewhere, machine_set("a"), cluster_autoscaler()],
    )
    .await;
    let expected = [
        r#"<stdin>:2: warning: spec.scaleTargetRef: "b" has the same target, MachineSet "a", as "a" at <stdin>:1; only the first gets it [shared-target]"#,
        r#"<stdin>:3: warning: spec.scaleTargetRef: no given file defines the target MachineSet "a" in the namespace other [missing-target]"#,
        "5 documents checked, 0 skipped: 0 faults, 2 warnings",
    ];
    assert_eq!(exit.stderr.lines().collect::<Vec<_>>(), expected);
    assert_eq!(succeeded(exit), "");
}

#[tokio::test]
async fn admission_can_be_switched_off() {
    let inverted = [merged(autoscaler("a"), json!({"spec": {"minReplicas": 9}}))];
    assert_eq!(validate(&[], &inverted).await.status.code(), Some(1));
    succeeded(validate(&["--no-operator"], &inverted).await);
}

#[tokio::test]
async fn a_fault_stays_on_one_line() {
    let exit = validate(&[], &[merged(autoscaler("a"), json!({"a\nb\u{1b}": 1}))]).await;
    assert_eq!(exit.stdout, "<stdin>:1: a\\nb\\u{1b}: unknown field\n");
}

#[tokio::test]
async fn a_missing_file_is_a_fault_and_no_file_is_a_usage_error() {
    let exit = run(&["validate", "missing.yaml"], b"").await;
    assert!(exit.stdout.starts_with("missing.yaml: No such file"), "{exit:?}");
    assert_eq!(exit.status.code(), Some(1));
    assert_eq!(run(&["validate"], b"").await.status.code(), Some(2));
}

#[tokio::test]
async fn load_names_the_line_of_a_value_of_the_wrong_type() {
    let input =
        b"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: b\n  port: 80\n";
    let exit = run(&["--in-memory", "--listen", "127.0.0.1:0", "--load", "-"], input).await;
    super::assert_refused(&exit, "<stdin>:6: data.port: must be a string");
}
