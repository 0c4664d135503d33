//! One data directory under several profiles.

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Exit, Process, eventually, run};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const ROLES: &str = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const DEFAULT: &[&str] = &[];
const BARE: &[&str] = &["--profile", "kubernetes"];
const COLLECTING: &[&str] = &["--profile", "kubernetes", "--garbage-collection"];

struct Data(TempDir);

impl Data {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn flags<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        [more, &["--data-dir", self.0.path().to_str().unwrap()]].concat()
    }

    async fn serve<T>(&self, profile: &[&str], work: impl AsyncFnOnce(&Process) -> T) -> T {
        let server = Process::start(&self.flags(profile)).await;
        let outcome = work(&server).await;
        assert!(server.stop(Signal::TERM).await.status.success());
        outcome
    }

    async fn run(&self, arguments: &[&str]) -> Exit {
        run(&self.flags(arguments), b"").await
    }

    async fn refusal(&self, profile: &[&str]) -> String {
        let exit = self.run(&[profile, &["--listen", "127.0.0.1:0"]].concat()).await;
        assert!(!exit.status.success(), "{exit:?}");
        exit.stderr
    }
}

fn owned_by_role(name: &str, uid: &Value) -> Value {
    let owner = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "name": "boss", "uid": uid});
    json!({"metadata": {"name": name, "ownerReferences": [owner]}})
}

fn definition(plural: &str, kind: &str, group: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    json!({
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

#[tokio::test]
async fn a_larger_profile_does_not_collect_what_a_smaller_one_kept() {
    let (data, path) = (Data::new(), format!("{CONFIG_MAPS}/kept"));
    let kept = owned_by_role("kept", &json!("of-another-cluster"));
    data.serve(DEFAULT, async |it| it.client.post(CONFIG_MAPS, &kept).await.expect(201)).await;
    data.serve(BARE, async |it| it.client.get(&path).await.expect(200)).await;

    let refusal = data.refusal(COLLECTING).await;
    assert!(refusal.contains(": ConfigMap default/kept, owned by Role boss"), "{refusal}");

    let disown = json!({"metadata": {"ownerReferences": null}});
    data.serve(DEFAULT, async |it| it.client.patch(&path, &disown).await.expect(200)).await;
    data.serve(COLLECTING, async |it| it.client.get(&path).await.expect(200)).await;
}

#[tokio::test]
async fn the_collector_takes_what_was_left_in_its_own_profile() {
    let (data, path) = (Data::new(), format!("{CONFIG_MAPS}/left"));
    let left = owned_by_role("left", &json!("gone"));
    data.serve(BARE, async |it| it.client.post(CONFIG_MAPS, &left).await.expect(201)).await;
    data.serve(COLLECTING, async |it| {
        eventually("it is collected", async || {
            (it.client.get(&path).await.status == 404).then_some(())
        })
        .await;
    })
    .await;
}

#[tokio::test]
async fn a_smaller_profile_leaves_alone_what_it_does_not_serve() {
    let data = Data::new();
    let (role, dependent) = data
        .serve(BARE, async |it| {
            let role =
                it.client.post(ROLES, &json!({"metadata": {"name": "boss"}})).await.expect(201);
            let dependent = owned_by_role("dependent", &role["metadata"]["uid"]);
            (role, it.client.post(CONFIG_MAPS, &dependent).await.expect(201))
        })
        .await;
    data.serve(DEFAULT, async |it| {
        let over_them = definition("roles", "Role", "rbac.authorization.k8s.io");
        let refusal = it.client.post(DEFINITIONS, &over_them).await.expect(422);
        assert!(refusal["message"].as_str().unwrap().contains("another profile"), "{refusal}");
    })
    .await;
    data.serve(COLLECTING, async |it| {
        assert_eq!(it.client.get(&format!("{ROLES}/boss")).await.expect(200), role);
        assert_eq!(it.client.get(&format!("{CONFIG_MAPS}/dependent")).await.expect(200), dependent);
    })
    .await;
}

#[tokio::test]
async fn a_definition_in_a_group_that_is_now_built_in_is_named() {
    let (data, own) = (Data::new(), definition("routes", "Route", "networking.k8s.io"));
    data.serve(DEFAULT, async |it| it.client.post(DEFINITIONS, &own).await.expect(201)).await;
    let refusal = data.refusal(BARE).await;
    assert!(refusal.contains(": CustomResourceDefinition routes.networking.k8s.io"), "{refusal}");
}

#[tokio::test]
async fn an_export_is_whole_or_refused_and_comes_back_as_it_was() {
    let (data, copy) = (Data::new(), Data::new());
    let view = "/apis/rbac.authorization.k8s.io/v1/clusterroles/view";
    let label = json!({"metadata": {"labels": {"mine": "yes"}}});
    let changed =
        data.serve(BARE, async |it| it.client.patch(view, &label).await.expect(200)).await;

    let partial = data.run(&["export"]).await;
    assert!(!partial.status.success() && partial.stdout.is_empty(), "{partial:?}");
    assert!(partial.stderr.contains("clusterroles.rbac.authorization.k8s.io"), "{partial:?}");

    let whole = data.run(&["export", "--profile", "kubernetes"]).await;
    let import =
        run(&copy.flags(&["import", "-", "--profile", "kubernetes"]), whole.stdout.as_bytes())
            .await;
    assert!(import.status.success(), "{import:?}");
    let restored = copy.serve(BARE, async |it| it.client.get(view).await.expect(200)).await;
    for field in ["uid", "labels"] {
        assert_eq!(restored["metadata"][field], changed["metadata"][field]);
    }
}
