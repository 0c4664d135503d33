//! What `--profile kubernetes` does that no transcript can show.

mod handover;

use serde_json::json;
use tempfile::NamedTempFile;

use crate::support::Process;
use crate::support::objects::{items, name, version};

const BARE: &[&str] = &["--profile", "kubernetes", "--in-memory"];
const TOKEN_REVIEWS: &str = "/apis/authentication.k8s.io/v1/tokenreviews";

#[tokio::test]
async fn the_initial_objects_are_stored_as_a_write_would_store_them() {
    let server = Process::start(BARE).await;
    for collection in [
        "apiregistration.k8s.io/v1/apiservices",
        "flowcontrol.apiserver.k8s.io/v1/flowschemas",
        "flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations",
        "rbac.authorization.k8s.io/v1/clusterrolebindings",
        "rbac.authorization.k8s.io/v1/clusterroles",
        "rbac.authorization.k8s.io/v1/namespaces/kube-system/rolebindings",
        "rbac.authorization.k8s.io/v1/namespaces/kube-system/roles",
    ] {
        let list = server.client.get(&format!("/apis/{collection}")).await.expect(200);
        assert!(items(&list).len() > 5, "{collection}");
        for object in items(&list) {
            let path = format!("/apis/{collection}/{}", name(object));
            let written = server.client.put(&path, object).await.expect(200);
            assert_eq!(version(&written), version(object), "{path}");
        }
    }
}

#[tokio::test]
async fn what_needs_a_kubelet_says_that_there_is_none() {
    let server = Process::start(BARE).await;
    let pods = "/api/v1/namespaces/default/pods";
    let pod = json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    server.client.post(pods, &pod).await.expect(201);
    for (method, path) in [
        ("GET", format!("{pods}/web/log?follow=true")),
        ("POST", format!("{pods}/web/exec?command=ls")),
        ("GET", format!("{pods}/web/attach")),
        ("POST", format!("{pods}/web/portforward")),
        ("PUT", format!("{pods}/web:80/proxy/some/page")),
        ("GET", "/api/v1/namespaces/default/services/https:kubernetes:443/proxy".into()),
    ] {
        let status = server.client.request(method, &path).await.expect(503);
        assert!(status["message"].as_str().unwrap().contains("no kubelet"), "{path}: {status}");
    }
    let missing = server.client.get(&format!("{pods}/other/log")).await.expect(404);
    assert_eq!(missing["message"], r#"pods "other" not found"#);
    server.client.get("/api/v1/namespaces/default/services/kubernetes/log").await.expect(404);
}

#[tokio::test]
async fn a_token_review_says_whom_the_server_would_let_in() {
    let review = |token| json!({"spec": {"token": token}});
    let open = Process::start(&["--in-memory"]).await;
    let anybody = open.client.post(TOKEN_REVIEWS, &review("any")).await.expect(201);
    assert_eq!(anybody["status"]["user"]["username"], "admin");

    let tokens = NamedTempFile::new().unwrap();
    std::fs::write(&tokens, "first,alice,1\nsecond,bob,2,staff\n").unwrap();
    let closed =
        Process::start(&["--in-memory", "--token-auth-file", tokens.path().to_str().unwrap()])
            .await;
    let ask = async |token| {
        let request = closed.client.post(TOKEN_REVIEWS, &review(token));
        request.header("Authorization", "Bearer first").await.expect(201)["status"].take()
    };
    let bob = json!({"username": "bob", "uid": "2", "groups": ["staff", "system:authenticated"]});
    assert_eq!(ask("second").await["user"], bob);
    assert_eq!(ask("any").await, json!({"user": {}, "error": "invalid bearer token"}));
}
