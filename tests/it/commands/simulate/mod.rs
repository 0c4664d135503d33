//! `simulate`, through the binary.

mod inputs;
mod results;

use std::fs;

use serde_json::{Value, json};

use super::succeeded;
use crate::support::{Exit, run};

const MACHINE_API: &str = "openshift-machine-api";

/// A pool of m6i.xlarge, which gives Pods 3500m and takes three minutes to add, with its limits.
fn pool(name: &str, replicas: i32, min: i32, max: i32) -> Vec<Value> {
    let (api_version, metadata) =
        ("machine.openshift.io/v1beta1", json!({"name": name, "namespace": MACHINE_API}));
    let labels = json!({"labels": {"pool": name}});
    let machine =
        json!({"metadata": labels, "providerSpec": {"value": {"instanceType": "m6i.xlarge"}}});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"pool": name}}, "template": {"metadata": labels, "spec": machine}});
    let target = json!({"apiVersion": api_version, "kind": "MachineSet", "name": name});
    let limits = json!({"minReplicas": min, "maxReplicas": max, "scaleTargetRef": target});
    vec![
        json!({"apiVersion": api_version, "kind": "MachineSet", "metadata": metadata, "spec": spec}),
        json!({"apiVersion": "autoscaling.openshift.io/v1beta1", "kind": "MachineAutoscaler", "metadata": metadata, "spec": limits}),
    ]
}

/// The pool `a`, from none to `max`, and an autoscaler with the defaults.
fn cluster(max: i32) -> Vec<Value> {
    let autoscaler = json!({"apiVersion": "autoscaling.openshift.io/v1", "kind": "ClusterAutoscaler", "metadata": {"name": "default"}, "spec": {}});
    [pool("a", 0, 0, max), vec![autoscaler]].concat()
}

fn pod_spec(cpu: &str) -> Value {
    json!({"containers": [{"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu}}}]})
}

fn deployment(name: &str, replicas: i32, spec: Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": "default"}, "spec": spec})
}

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// Runs it on `objects`, with each of `files` as the flag `--NAME` and a file `NAME.csv`.
async fn simulate(objects: &[Value], files: &[(&str, &str)], flags: &[&str]) -> Exit {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments = vec!["simulate".to_owned(), "-".to_owned()];
    for (name, text) in files {
        let path = folder.path().join(format!("{name}.csv"));
        fs::write(&path, text).unwrap();
        arguments.extend([format!("--{name}"), path.display().to_string()]);
    }
    let arguments: Vec<_> =
        arguments.iter().map(String::as_str).chain(flags.iter().copied()).collect();
    run(&arguments, list(objects).as_bytes()).await
}

async fn report(objects: &[Value], files: &[(&str, &str)], flags: &[&str]) -> Value {
    serde_json::from_str(&succeeded(
        simulate(objects, files, &[flags, &["-o", "json"]].concat()).await,
    ))
    .unwrap()
}

fn timeline(report: &Value) -> Vec<(u64, i64)> {
    let steps = report["timeline"].as_array().unwrap().iter();
    steps.map(|step| (step["at"].as_u64().unwrap(), step["replicas"].as_i64().unwrap())).collect()
}
