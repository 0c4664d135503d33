//! The five definitions that ship with the server, and a project's own in their place.

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{DEFINITIONS, definition, is_established, path_of};
use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, items, merged, name};
use crate::support::{Client, Process, eventually};

const MARK: &str = "autoscaling-apiserver/bundled";

/// A MachineAutoscaler that differs from ours by the field `pinned`, which has a default.
fn pinned() -> Value {
    let spec = json!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "properties": {"pinned": {"type": "boolean", "default": true}},
    });
    definition("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", spec)
}

fn is_bundled(definition: &Value) -> bool {
    definition["metadata"]["annotations"][MARK].is_string()
}

#[tokio::test]
async fn the_five_are_listed_and_established() {
    let server = Process::start(&[]).await;
    let list = server.client.get(DEFINITIONS).await.expect(200);
    assert_eq!(
        items(&list).iter().map(name).collect::<Vec<_>>(),
        [
            "autoscalinggroups.aws.kubeform.com",
            "clusterautoscalers.autoscaling.openshift.io",
            "gcpmanagedmachinepools.infrastructure.cluster.x-k8s.io",
            "machineautoscalers.autoscaling.openshift.io",
            "machinesets.machine.openshift.io",
        ]
    );
    assert!(items(&list).iter().all(|each| is_established(each) && is_bundled(each)));
}

/// They are stored at the start without it.
#[tokio::test]
async fn the_write_path_takes_each_as_it_is() {
    let server = Process::start(&[]).await;
    for bundled in items(&server.client.get(DEFINITIONS).await.expect(200)) {
        let mut copy = json!({"spec": bundled["spec"]});
        copy["spec"]["group"] = "example.com".into();
        let plural = bundled["spec"]["names"]["plural"].as_str().unwrap();
        copy["metadata"] = json!({"name": format!("{plural}.example.com")});
        let strictly = format!("{DEFINITIONS}?fieldValidation=Strict");
        let reply = server.client.post(&strictly, &copy).await;
        assert_eq!(reply.expect(201)["spec"], copy["spec"]);
        assert_eq!(reply.headers.get("warning"), None);
    }
}

/// Runs `install`, and checks that objects and the operator's rules carry over to [`pinned`].
async fn check_pinning(install: impl AsyncFnOnce(&Client, &str)) {
    let server = Process::start(&[]).await;
    let (client, path) = (&server.client, path_of(&pinned()));
    let before = client.post(AUTOSCALERS, &autoscaler("old")).await.expect(201);

    install(client, &path).await;

    let installed = client.get(&path).await.expect(200);
    assert_eq!(installed["spec"]["versions"], pinned()["spec"]["versions"]);
    assert!(is_established(&installed) && !is_bundled(&installed), "{installed}");
    let after = client.get(&autoscaler_path("old")).await.expect(200);
    assert_eq!(after["metadata"]["uid"], before["metadata"]["uid"]);
    assert_eq!(after["spec"], merged(before["spec"].clone(), json!({"pinned": true})));
    let inverted = merged(autoscaler("new"), json!({"spec": {"minReplicas": 9}}));
    client.post(AUTOSCALERS, &inverted).await.expect(403);
    // It is now a definition like any other.
    client.post(DEFINITIONS, &pinned()).await.expect(409);
}

#[tokio::test]
async fn pinning_by_create() {
    check_pinning(async |client, _| _ = client.post(DEFINITIONS, &pinned()).await.expect(201))
        .await;
}

#[tokio::test]
async fn pinning_by_update() {
    check_pinning(async |client, path| {
        let version = client.get(path).await.expect(200)["metadata"]["resourceVersion"].take();
        let update = merged(pinned(), json!({"metadata": {"resourceVersion": version}}));
        client.put(path, &update).await.expect(200);
    })
    .await;
}

#[tokio::test]
async fn pinning_by_the_patch_that_kubectl_apply_sends() {
    check_pinning(async |client, path| {
        let note =
            json!({"kubectl.kubernetes.io/last-applied-configuration": pinned().to_string()});
        let patch = json!({"metadata": {"annotations": note}, "spec": pinned()["spec"]});
        client.patch(path, &patch).await.expect(200);
    })
    .await;
}

#[tokio::test]
async fn pinning_by_server_side_apply_leaves_nobody_to_conflict_with() {
    check_pinning(async |client, path| {
        client.apply(path, "installer", &pinned()).await.expect(200);
        let renamed = merged(pinned(), json!({"spec": {"names": {"shortNames": ["scaler"]}}}));
        client.apply(path, "installer", &renamed).await.expect(200);
    })
    .await;
}

#[tokio::test]
async fn the_reconciler_acts_on_pinned_kinds() {
    const NAMESPACE: &str = "namespaces/openshift-machine-api";
    let server = Process::start(&[]).await;
    let client = &server.client;
    let any = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    for own in [pinned(), definition("machine.openshift.io/v1beta1", "MachineSet", any)] {
        client.post(DEFINITIONS, &own).await.expect(201);
    }
    let sets = format!("/apis/machine.openshift.io/v1beta1/{NAMESPACE}/machinesets");
    let set = json!({
        "apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "metadata": {"name": "a"},
    });
    client.post(&sets, &set).await.expect(201);
    let autoscalers = AUTOSCALERS.replace("namespaces/default", NAMESPACE);
    client.post(&autoscalers, &autoscaler("a")).await.expect(201);

    let limit = eventually("the MachineSet has its limits", async || {
        let set = client.get(&format!("{sets}/a")).await.expect(200);
        let key = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size";
        set["metadata"]["annotations"].get(key).cloned()
    });
    assert_eq!(limit.await, "4");
}

#[tokio::test]
async fn deleting_a_pinned_definition_removes_its_objects_and_brings_ours_back() {
    let server = Process::start(&[]).await;
    let (client, path) = (&server.client, path_of(&pinned()));
    let ours = client.get(&path).await.expect(200);
    client.post(DEFINITIONS, &pinned()).await.expect(201);
    client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);

    client.delete(&path).await.expect(200);

    let back = eventually("ours is back", async || {
        Some(client.get(&path).await.json()).filter(is_bundled)
    })
    .await;
    assert_eq!(back["spec"], ours["spec"]);
    assert_eq!(client.get(AUTOSCALERS).await.expect(200)["items"], json!([]));
}

#[tokio::test]
async fn core_kinds_cannot_be_replaced() {
    let server = Process::start(&[]).await;
    for (api_version, kind) in [("coordination.k8s.io/v1", "Lease"), ("events.k8s.io/v1", "Event")]
    {
        let approval = json!({"api-approved.kubernetes.io": "https://example.com/1"});
        let own = definition(api_version, kind, json!({"type": "object"}));
        let own = merged(own, json!({"metadata": {"annotations": approval}}));
        let refusal = server.client.post(DEFINITIONS, &own).await.expect(422);
        let message = "Forbidden: the kinds of this group are built in and cannot be replaced";
        assert_eq!(
            refusal["details"]["causes"],
            json!([{"field": "spec.group", "message": message, "reason": "FieldValueForbidden"}])
        );
    }
}

#[tokio::test]
async fn a_start_replaces_what_another_release_bundled_and_keeps_what_a_user_pinned() {
    let folder = TempDir::new().unwrap();
    let flags = ["--data-dir", folder.path().to_str().unwrap()];
    let server = Process::start(&flags).await;
    let older = definition("machine.openshift.io/v1beta1", "MachineSet", json!({"type": "object"}));
    let ours = server.client.get(&path_of(&older)).await.expect(200);
    for own in [&older, &pinned()] {
        server.client.post(DEFINITIONS, own).await.expect(201);
    }
    let marked = json!({"metadata": {"annotations": {MARK: "the hash of another release"}}});
    server.client.patch(&path_of(&older), &marked).await.expect(200);
    let users = server.client.get(&path_of(&pinned())).await.expect(200);
    server.stop(Signal::TERM).await;

    let server = Process::start(&flags).await;
    let renewed = server.client.get(&path_of(&older)).await.expect(200);
    assert_eq!(renewed["spec"], ours["spec"]);
    assert_eq!(renewed["metadata"]["uid"], ours["metadata"]["uid"]);
    assert_eq!(server.client.get(&path_of(&pinned())).await.expect(200), users);
}
