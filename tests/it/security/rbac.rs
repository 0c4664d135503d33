//! What the transcripts can't show of RBAC: real credentials, and the routes that are ours alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Files;
use crate::support::{Client, Process, eventually, run};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
const WHO_AM_I: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const ADMIN: &str = "Bearer root";
const GUEST: &str = "Bearer guest";

async fn start(profile: &str, files: &Files) -> Process {
    let tokens = files.write("tokens.csv", "root,admin,1,system:masters\nguest,guest,2\n");
    let flags = ["--profile", profile, "--authorization-mode=RBAC", "--token-auth-file", &tokens];
    Process::start(&[&flags[..], &["--in-memory", "--fixture"]].concat()).await
}

/// Every path of every resource that discovery lists.
async fn resource_paths(client: &Client) -> BTreeSet<String> {
    let get = async |path: &str| client.get(path).header("authorization", ADMIN).await.expect(200);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut roots = vec!["/api/v1".to_owned()];
    for group in get("/apis").await["groups"].as_array().unwrap() {
        let versions = group["versions"].as_array().unwrap().iter();
        roots.extend(versions.map(|it| format!("/apis/{}", text(&it["groupVersion"]))));
    }
    let mut paths = BTreeSet::new();
    for root in roots {
        for resource in get(&root).await["resources"].as_array().unwrap() {
            let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
            let name = text(&resource["name"]);
            paths.extend(match name.split_once('/') {
                Some((name, sub)) => vec![format!("{root}{scope}/{name}/default/{sub}")],
                None if resource["verbs"] == json!(["create"]) => {
                    vec![format!("{root}{scope}/{name}")]
                }
                None => vec![
                    format!("{root}/{name}"),
                    format!("{root}/watch/{name}"),
                    format!("{root}{scope}/{name}"),
                    format!("{root}{scope}/{name}/default"),
                ],
            });
        }
    }
    paths
}

#[tokio::test]
async fn a_user_without_rights_gets_only_what_the_default_roles_give() {
    let server = start("cluster", &Files::new()).await;
    let public = "/healthz /livez /readyz /version /version/";
    let discovery =
        "/api /api/v1 /apis /apis/apps /apis/apps/v1 /openapi/v3 /openapi/v3/apis/node.k8s.io/v1";
    let private = "/ /metrics /metrics/ //metrics /%6Detrics /healthz/ping /readyz/storage /livez/ \
                   /fixture/reset /fixture/faults /fixture/requests /fixture/clock /fixture/settle \
                   /why /why/pods/default/a /why/nodes/a /api/v1/pods?watch=1 \
                   /apis/project.openshift.io/v1/projectrequests";
    let reviews = format!(
        "{WHO_AM_I} /apis/authorization.k8s.io/v1/selfsubjectaccessreviews \
         /apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
    );
    let mut paths = resource_paths(&server.client).await;
    assert!(paths.len() > 200, "{paths:?}");
    paths.extend([public, discovery, private].join(" ").split(' ').map(String::from));

    let routes = |method: &str, paths: &str| -> BTreeSet<_> {
        paths.split(' ').map(|path| format!("{method} {path}")).collect()
    };
    let anonymous = routes("GET", public);
    let guest = &(&anonymous | &routes("GET", discovery)) | &routes("POST", &reviews);
    for (credentials, expected) in [("", anonymous), (GUEST, guest)] {
        let mut not_refused = BTreeSet::new();
        for path in &paths {
            for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
                let request = server.client.request(method, path);
                if request.header("authorization", credentials).await.status != 403 {
                    not_refused.insert(format!("{method} {path}"));
                }
            }
        }
        assert_eq!(not_refused, expected);
    }
    server.client.get("/version").header("authorization", "Bearer wrong").await.expect(401);
}

#[tokio::test]
async fn each_part_of_an_impersonation_needs_its_own_right() {
    let server = start("kubernetes", &Files::new()).await;
    let metadata = json!({"name": "as-jane"});
    let rule = json!({"verbs": ["impersonate"], "apiGroups": [""], "resources": ["users"], "resourceNames": ["jane"]});
    let binding = json!({
        "metadata": metadata,
        "roleRef": {"kind": "ClusterRole", "name": "as-jane"},
        "subjects": [{"kind": "User", "name": "guest"}],
    });
    for (plural, object) in [
        ("clusterroles", json!({"metadata": metadata, "rules": [rule]})),
        ("clusterrolebindings", binding),
    ] {
        let request = server.client.post(&format!("{RBAC}/{plural}"), &object);
        request.header("authorization", ADMIN).await.expect(201);
    }

    let as_guest = || server.client.post(WHO_AM_I, &json!({})).header("authorization", GUEST);
    let review = as_guest().header("impersonate-user", "jane").await.expect(201);
    assert_eq!(review["status"]["userInfo"]["username"], "jane");
    for (user, header, value, resource) in [
        ("admin", "accept", "*/*", "users"),
        ("system:serviceaccount:default:jane", "accept", "*/*", "serviceaccounts"),
        ("jane", "impersonate-group", "system:masters", "groups"),
        ("jane", "impersonate-uid", "1", "uids"),
        ("jane", "impersonate-extra-scope", "all", "userextras/scope"),
    ] {
        let reply = as_guest().header("impersonate-user", user).header(header, value).await;
        let expected = format!(r#"User "guest" cannot impersonate resource "{resource}""#);
        assert!(reply.expect(403)["message"].as_str().unwrap().contains(&expected), "{reply:?}");
    }
    as_guest().header("impersonate-group", "system:masters").await.expect(500);
}

#[tokio::test]
async fn a_token_outlives_a_restart_but_not_its_account() {
    let files = Files::new();
    let data = files.path("data");
    let flags = ["--profile=kubernetes", "--authorization-mode=RBAC", "--data-dir", &data];
    let server = Process::start(&flags).await;
    let account = json!({"metadata": {"name": "robot"}});
    server.client.post(ACCOUNTS, &account).await.expect(201);
    let issue = async |spec: Value| {
        let path = format!("{ACCOUNTS}/robot/token");
        let answer = server.client.post(&path, &json!({"spec": spec})).await.expect(201);
        answer["status"]["token"].as_str().unwrap().to_owned()
    };
    let (token, foreign) = (issue(json!({})).await, issue(json!({"audiences": ["vault"]})).await);
    server.stop(rustix::process::Signal::TERM).await;

    let server = Process::start(&flags).await;
    let who = |token: &str| {
        server.client.post(WHO_AM_I, &json!({})).header("authorization", &format!("Bearer {token}"))
    };
    let user = &who(&token).await.expect(201)["status"]["userInfo"];
    assert_eq!(user["username"], "system:serviceaccount:default:robot");
    who(&foreign).await.expect(401);
    let [(signed, _), (_, other)] = [&token, &foreign].map(|it| it.rsplit_once('.').unwrap());
    who(&format!("{signed}.{other}")).await.expect(401);

    server.client.delete(&format!("{ACCOUNTS}/robot")).await.expect(200);
    server.client.post(ACCOUNTS, &account).await.expect(201);
    who(&token).await.expect(401);
}

#[tokio::test]
async fn a_live_cluster_aggregates_roles() {
    let server =
        Process::start(&["--in-memory", "--profile=cluster", "--authorization-mode=RBAC"]).await;
    let role = json!({
        "metadata": {"name": "widgets", "labels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}},
        "rules": [{"verbs": ["get"], "apiGroups": ["example.com"], "resources": ["widgets"]}],
    });
    let admin_has = async |text: &str| {
        server.client.get(&format!("{RBAC}/clusterroles/admin")).await.text().contains(text)
    };
    server.client.post(&format!("{RBAC}/clusterroles"), &role).await.expect(201);
    eventually("admin has it through view and edit", async || {
        admin_has("widgets").await.then_some(())
    })
    .await;
    server.client.delete(&format!("{RBAC}/clusterroles/widgets")).await.expect(200);
    eventually("admin loses it", async || (!admin_has("widgets").await).then_some(())).await;
    assert!(admin_has("deployments").await);
}

#[tokio::test]
async fn the_default_profile_has_no_roles_to_enforce() {
    let exit = run(&["--in-memory", "--authorization-mode=RBAC"], b"").await;
    assert_eq!(
        exit.stderr,
        "error: RBAC and service accounts need --profile kubernetes or cluster\n"
    );
}
