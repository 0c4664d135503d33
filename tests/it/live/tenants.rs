//! Projects and service accounts, which only this profile has, as it has Machines.

use autoscaling_apiserver::Fixture;
use serde_json::json;

use super::{MACHINES, PODS, manual, names, pod, start};
use crate::support::objects::merged;

const PROJECTS: &str = "/apis/project.openshift.io/v1/projects";
const REQUESTS: &str = "/apis/project.openshift.io/v1/projectrequests";

#[tokio::test]
async fn the_default_profile_has_none_of_it() {
    let (_server, client) = start(Fixture::builder());
    for path in [PROJECTS, REQUESTS, MACHINES, "/why"] {
        assert_eq!(client.get(path).await.status, 404, "{path}");
    }
}

#[tokio::test]
async fn a_project_is_a_namespace_that_always_has_its_account() {
    let (_server, client) = start(manual());
    let request = json!({"metadata": {"name": "shop"}, "displayName": "The shop"});
    assert_eq!(client.post(REQUESTS, &request).await.expect(201)["kind"], "Project");
    client.post(REQUESTS, &request).await.expect(409);
    client.post(REQUESTS, &json!({"metadata": {"name": "No good"}})).await.expect(422);
    let namespace = client.get("/api/v1/namespaces/shop").await.expect(200);
    assert_eq!(namespace["metadata"]["annotations"]["openshift.io/display-name"], "The shop");

    let accounts = "/api/v1/namespaces/shop/serviceaccounts";
    client.delete(&format!("{accounts}/default")).await.expect(200);
    assert_eq!(names(&client, accounts).await, ["default"]);
    client.delete("/api/v1/namespaces/shop").await.expect(200);
    client.get("/api/v1/namespaces/shop").await.expect(404);
}

#[tokio::test]
async fn a_pod_gets_its_accounts_token_and_pull_secrets() {
    let (_server, client) = start(manual());
    let spec = client.post(PODS, &pod("a")).await.expect(201)["spec"].take();
    assert_eq!(spec["serviceAccountName"], "default");
    assert!(spec["volumes"][0]["name"].as_str().unwrap().starts_with("kube-api-access-"));
    assert_eq!(spec["containers"][0]["volumeMounts"][0]["name"], spec["volumes"][0]["name"]);

    let as_robot = merged(pod("b"), json!({"spec": {"serviceAccountName": "robot"}}));
    assert_eq!(
        client.post(PODS, &as_robot).await.expect(403)["message"],
        r#"pods "b" is forbidden: error looking up service account default/robot: serviceaccount "robot" not found"#
    );
    let robot = json!({
        "metadata": {"name": "robot"},
        "automountServiceAccountToken": false,
        "imagePullSecrets": [{"name": "key"}],
    });
    client.post("/api/v1/namespaces/default/serviceaccounts", &robot).await.expect(201);
    let spec = client.post(PODS, &as_robot).await.expect(201)["spec"].take();
    assert_eq!(
        (spec.get("volumes"), &spec["imagePullSecrets"]),
        (None, &robot["imagePullSecrets"])
    );
}

#[tokio::test]
async fn namespaces_are_listed_and_deleted_as_projects() {
    let (_server, client) = start(manual());
    client.post(REQUESTS, &json!({"metadata": {"name": "shop"}})).await.expect(201);
    assert_eq!(names(&client, PROJECTS).await, names(&client, "/api/v1/namespaces").await);
    let shop = format!("{PROJECTS}/shop");
    assert_eq!(client.get(&shop).await.expect(200)["kind"], "Project");
    client.delete(&format!("{PROJECTS}/default")).await.expect(403);
    client.delete(&shop).await.expect(200);
    client.get("/api/v1/namespaces/shop").await.expect(404);
}

#[tokio::test]
async fn a_loaded_project_is_the_namespace_of_what_is_in_it() {
    let metadata = json!({"name": "shop", "labels": {"team": "a"}});
    let project =
        json!({"apiVersion": "project.openshift.io/v1", "kind": "Project", "metadata": metadata});
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "shop"}});
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("shop.yaml"), format!("--- {map}\n--- {project}\n")).unwrap();
    let (_server, client) = start(manual().load(folder.path()));
    let labelled = json!({"metadata": {"labels": {"tier": "b"}}});
    let namespace = client.patch("/api/v1/namespaces/shop", &labelled).await.expect(200);
    let labels = &namespace["metadata"]["labels"];
    assert_eq!(
        json!([namespace["kind"], labels["team"], labels["tier"]]),
        json!(["Namespace", "a", "b"])
    );
}
