//! Tokens and client certificates.

use rustix::process::Signal;
use serde_json::json;

use super::Files;
use super::https::Https;
use crate::ca::TestCa;
use crate::support::Process;
use crate::support::objects::{AUTOSCALERS, autoscaler_path};

const TOKENS: &str = "right-secret,alice,1001,\"developers,testers\"\n";

#[tokio::test]
async fn everything_but_health_needs_a_token_and_none_is_logged() {
    let files = Files::new();
    let tokens = files.write("tokens.csv", TOKENS);
    let flags = ["--in-memory", "--fixture", "--token-auth-file", &tokens, "--log-level", "debug"];
    let server = Process::start(&flags).await;
    let unauthorized = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {},
        "status": "Failure", "message": "Unauthorized", "reason": "Unauthorized", "code": 401,
    });
    let (object, watch) = (autoscaler_path("a"), format!("{AUTOSCALERS}?watch=true"));
    let reads = [
        "/",
        "/version",
        "/api",
        "/apis",
        "/openapi/v2",
        "/openapi/v3",
        "/metrics",
        "/nothing",
        &watch,
        &object,
    ];
    let writes = [
        ("POST", AUTOSCALERS),
        ("PUT", &object),
        ("PATCH", &object),
        ("DELETE", AUTOSCALERS),
        ("POST", "/fixture/reset"),
    ];
    for (method, path) in reads.map(|path| ("GET", path)).into_iter().chain(writes) {
        let request = || server.client.request(method, path);
        assert_eq!(request().await.expect(401), unauthorized);
        for credentials in
            ["Bearer wrong-secret", "Bearer right-secre", "Bearer ", "Basic right-secret"]
        {
            assert_eq!(
                request().header("authorization", credentials).await.expect(401),
                unauthorized
            );
        }
        assert_eq!(request().header("x-remote-user", "admin").await.expect(401), unauthorized);
    }
    for path in ["/healthz", "/livez", "/readyz"] {
        assert_eq!(server.client.get(path).await.text(), "ok");
    }
    // With credentials asked for, any name may lead here.
    let request = server.client.get(AUTOSCALERS).header("host", "example.com");
    request.header("authorization", "Bearer right-secret").await.expect(200);

    let log = server.stop(Signal::TERM).await.stderr;
    assert!(log.contains("user=\"alice\"") && !log.contains("-secre"), "{log}");
}

#[tokio::test]
async fn a_certificate_or_a_token_names_the_user() {
    let (files, authority) = (Files::new(), TestCa::new());
    let (ca, tokens) = (files.write("ca.crt", &authority.pem()), files.write("tokens.csv", TOKENS));
    let kubeconfig = files.path("kubeconfig");
    let flags = [
        "--in-memory",
        "--tls",
        "--kubeconfig-out",
        &kubeconfig,
        "--client-ca-file",
        &ca,
        "--token-auth-file",
        &tokens,
    ];
    let server = Process::start(&flags).await;
    let nobody = Https { token: None, ..Https::from_kubeconfig(&kubeconfig) };
    assert_eq!(nobody.who_am_i(&server).await, Err(401));

    let bob = authority.issue_with("bob", |params| {
        params.distinguished_name.push(rcgen::DnType::OrganizationName, "team");
    });
    let bob = Https { identity: Some(bob), ..nobody.clone() };
    let user = bob.who_am_i(&server).await.unwrap();
    assert_eq!(user["username"], "bob");
    assert_eq!(user["groups"], json!(["team", "system:authenticated"]));

    let stranger = Https { identity: Some(TestCa::new().issue("bob")), ..nobody };
    assert_eq!(stranger.who_am_i(&server).await, Err(401));
    let alice = Https { token: Some("right-secret".into()), ..stranger };
    let groups = ["developers", "testers", "system:authenticated"];
    let expected = json!({"username": "alice", "uid": "1001", "groups": groups});
    assert_eq!(alice.who_am_i(&server).await, Ok(expected));
}
