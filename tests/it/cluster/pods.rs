//! What no transcript can show of Pods: races, loading and garbage collection.

use autoscaling_apiserver::{Fixture, Profile};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{names, until_gone};
use crate::support::Client;
use crate::support::objects::merged;

const PODS: &str = "/api/v1/namespaces/default/pods";

fn start(objects: impl IntoIterator<Item = Value>) -> (Fixture, Client) {
    let documents: Vec<_> = objects.into_iter().map(|object| object.to_string()).collect();
    let builder = Fixture::builder().profile(Profile::Kubernetes).garbage_collection(true);
    let fixture = builder.manifest(documents.join("\n---\n")).start().unwrap();
    fixture.settle();
    let client = Client::new(fixture.url());
    (fixture, client)
}

/// An exported object, whose uid is its name.
fn exported(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "default", "uid": name});
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), rest)
}

fn pod_spec() -> Value {
    json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]})
}

fn running_pod(name: &str) -> Value {
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    let spec = merged(pod_spec(), json!({"nodeName": "node"}));
    exported("v1", "Pod", name, json!({"spec": spec, "status": status}))
}

#[tokio::test]
async fn evictions_at_the_same_time_stay_within_the_budget() {
    let all: Vec<_> = (0..40).map(|index| format!("pod-{index}")).collect();
    let budget = json!({
        "spec": {"selector": {}, "minAvailable": 15},
        "status": {"observedGeneration": 1, "disruptionsAllowed": 25},
    });
    let budget = exported("policy/v1", "PodDisruptionBudget", "all", budget);
    let (_fixture, client) = start(all.iter().map(|name| running_pod(name)).chain([budget]));

    let evict = async |name: &String| {
        let eviction =
            json!({"metadata": {"name": name}, "deleteOptions": {"gracePeriodSeconds": 0}});
        client.post(&format!("{PODS}/{name}/eviction"), &eviction).await.status
    };
    let mut codes = join_all(all.iter().map(evict)).await;
    codes.sort_unstable();
    assert_eq!(codes, [[201; 25].as_slice(), &[429; 15]].concat());
    assert_eq!(names(&client, PODS).await.len(), 15);
}

#[tokio::test]
async fn a_pod_in_its_grace_period_is_loaded_as_it_was() {
    let deletion =
        json!({"deletionTimestamp": "2999-01-01T00:00:00Z", "deletionGracePeriodSeconds": 30});
    let (fixture, client) = start([merged(running_pod("leaving"), json!({"metadata": deletion}))]);
    let path = format!("{PODS}/leaving");
    client.delete(&format!("{path}?gracePeriodSeconds=0")).await.expect(200);
    client.get(&path).await.expect(404);

    fixture.reset();
    let pod = client.get(&path).await.expect(200);
    assert_eq!(pod["metadata"]["deletionTimestamp"], deletion["deletionTimestamp"]);
    assert_eq!(pod["metadata"]["deletionGracePeriodSeconds"], 30);
}

#[tokio::test]
async fn an_exported_pod_keeps_what_it_gained_after_its_creation() {
    let spread = json!({
        "maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {}, "matchLabelKeys": ["app"],
    });
    let spec = merged(pod_spec(), json!({"topologySpreadConstraints": [spread]}));
    let pod = json!({"metadata": {"name": "web", "labels": {"app": "web"}}, "spec": spec});
    let (_first, client) = start([]);
    client.post(PODS, &pod).await.expect(201);
    let debugger = json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "a"}]}});
    let exported =
        client.patch(&format!("{PODS}/web/ephemeralcontainers"), &debugger).await.expect(200);

    let (_second, client) = start([exported.clone()]);
    assert_eq!(client.get(&format!("{PODS}/web")).await.expect(200)["spec"], exported["spec"]);
}

#[tokio::test]
async fn a_job_that_is_collected_takes_its_pods_with_it() {
    let owned_by = |api_version: &str, kind: &str, name: &str| json!({"ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": name, "uid": name}]});
    let job = json!({"metadata": owned_by("v1", "ConfigMap", "owner"), "spec": {"template": {"spec": pod_spec()}}});
    let pod = json!({"metadata": owned_by("batch/v1", "Job", "job"), "spec": pod_spec()});
    let (_fixture, client) = start([
        exported("v1", "ConfigMap", "owner", json!({})),
        exported("batch/v1", "Job", "job", job),
        exported("v1", "Pod", "pod", pod),
    ]);
    assert_eq!(names(&client, PODS).await, ["pod"]);
    client.delete("/api/v1/namespaces/default/configmaps/owner").await.expect(200);
    until_gone(&client, &format!("{PODS}/pod")).await;
}
