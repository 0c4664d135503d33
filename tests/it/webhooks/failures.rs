//! Denials, and webhooks that don't work.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::server::{Answer, Webhook, allow, patch};
use super::{MUTATING, Stage, VALIDATING, configuration, hook, message, path_of, warnings};
use crate::ca::TestCa;
use crate::support::objects::merged;
use crate::support::{Process, eventually};

const DENIED: &str = r#"admission webhook "a.example.com" denied the request"#;
const FAILED: &str = r#"Internal error occurred: failed calling webhook "a.example.com": "#;

/// Answers as the object's name says.
fn by_name(_: &str, request: &Value) -> Answer {
    let deny = |status| Answer::Response(json!({"allowed": false, "status": status}));
    match request["name"].as_str().unwrap() {
        "silent" => Answer::Response(json!({"warnings": ["careful"]})),
        "reason" => deny(json!({"code": 200, "reason": "TooBig"})),
        "invalid" => deny(json!({"code": 422, "reason": "Invalid", "message": "no", "details": {
            "name": "n", "retryAfterSeconds": 0, "causes": [{"reason": "Own", "field": "f"}],
        }})),
        "crash" => Answer::Raw(500, "it broke\n"),
        "missing" => Answer::Raw(404, "404 page not found"),
        "empty" => Answer::Raw(200, "{}"),
        "stranger" => Answer::Response(json!({"allowed": true, "uid": "other"})),
        "untyped" => Answer::Response(json!({"allowed": true, "patch": "W10="})),
        "astray" => patch(json!([{"op": "add", "path": "/spec/a", "value": 1}])),
        "absent" => patch(json!([{"op": "remove", "path": "/data/b"}])),
        "moved" => patch(json!([{"op": "add", "path": "/metadata/namespace", "value": "default"}])),
        "slow" => Answer::Never,
        _ => allow(),
    }
}

#[tokio::test]
async fn a_denial_is_the_webhooks_own_status_whatever_the_failure_policy() {
    let stage = Stage::new(Webhook::start(by_name).await).await;
    stage.configure(VALIDATING, &[("a", json!({"failurePolicy": "Ignore"}))]).await;
    let status = |rest| {
        merged(
            json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}),
            rest,
        )
    };

    let silent = stage.create_config_map("silent").await;
    let expected = json!({"code": 400, "message": format!("{DENIED} without explanation")});
    assert_eq!(silent.expect(400), status(expected));
    assert_eq!(warnings(&silent), [r#"299 - "careful""#]);
    let expected = json!({"code": 400, "reason": "TooBig", "message": format!("{DENIED}: TooBig")});
    assert_eq!(stage.create_config_map("reason").await.expect(400), status(expected));
    let expected = json!({"code": 422, "reason": "Invalid", "message": format!("{DENIED}: no"),
        "details": {"name": "n", "causes": [{"reason": "Own", "field": "f"}]}});
    assert_eq!(stage.create_config_map("invalid").await.expect(422), status(expected));

    for ignored in ["crash", "empty", "stranger", "astray"] {
        stage.create_config_map(ignored).await.expect(201);
    }
}

#[tokio::test]
async fn a_bad_answer_fails_the_request() {
    let stage = Stage::new(Webhook::start(by_name).await).await;
    stage.configure(MUTATING, &[("a", json!({}))]).await;
    let (call, invalid) = ("failed to call webhook", "received invalid webhook response");
    for (name, stage_of_call, why) in [
        (
            "crash",
            call,
            r#"an error on the server ("it broke") has prevented the request from succeeding"#,
        ),
        ("missing", call, "the server could not find the requested resource"),
        ("empty", invalid, "webhook response was absent"),
        ("stranger", invalid, "expected response.uid="),
        ("untyped", invalid, "webhook returned response.patch but not response.patchType"),
    ] {
        let found = message(&stage.create_config_map(name).await, 500);
        assert!(found.starts_with(&format!("{FAILED}{stage_of_call}: {why}")), "{found}");
    }
    for (name, why) in [
        ("astray", r#"add operation does not apply: doc is missing path: "/spec/a""#),
        ("absent", "error in remove for path: '/data/b': Unable to remove nonexistent key: b"),
    ] {
        let found = message(&stage.create_config_map(name).await, 500);
        assert_eq!(found, format!("Internal error occurred: {why}: missing value"));
    }
    assert_eq!(
        message(&stage.create_config_map("moved").await, 400),
        "the namespace of the provided object does not match the namespace sent on the request"
    );
}

#[tokio::test]
async fn a_webhook_that_cannot_be_reached_fails_the_request() {
    let stage = Stage::new(Webhook::start(by_name).await).await;
    // Bound and not listening, so that it refuses and nobody else can take it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (open, closed) = (stage.webhook.address, closed.local_addr().unwrap());
    let cases = [
        ("slow", json!({}), format!(r#"{open}/slow?timeout=1s": context deadline exceeded"#)),
        (
            "closed",
            json!({"url": format!("https://{closed}")}),
            format!(r#"{closed}/?timeout=30s": dial tcp {closed}: connect: connection refused"#),
        ),
        (
            "untrusted",
            json!({"caBundle": STANDARD.encode(TestCa::new().pem())}),
            format!(
                r#"{open}/untrusted?timeout=30s": tls: failed to verify certificate: x509: certificate signed by unknown authority"#
            ),
        ),
        (
            "service",
            json!({"url": null, "service": {"namespace": "system", "name": "hooks", "path": "/x"}}),
            r#"hooks.system.svc:443/x?timeout=30s": service "hooks" not found"#.into(),
        ),
    ];
    let hooks = cases.each_ref().map(|(name, client_config, _)| {
        let only = json!([{"name": "own", "expression": format!("request.name == '{name}'")}]);
        let seconds = if *name == "slow" { 1 } else { 30 };
        (*name, json!({"clientConfig": client_config, "matchConditions": only, "timeoutSeconds": seconds}))
    });
    stage.configure(VALIDATING, &hooks).await;
    for (name, _, why) in cases {
        let found = message(&stage.create_config_map(name).await, 500);
        let expected =
            format!(r#""{name}.example.com": failed to call webhook: Post "https://{why}"#);
        assert!(found.contains(&expected), "{found}");
    }
}

#[tokio::test]
async fn a_slow_webhook_holds_up_only_its_own_request() {
    let stage = Stage::new(Webhook::start(by_name).await).await;
    stage.configure(VALIDATING, &[("a", json!({})), ("b", json!({}))]).await;
    let others = async {
        let mut waiting = 0;
        eventually("both webhooks are waited for at once", async || {
            waiting += stage.webhook.take_calls().len();
            (waiting == 2).then_some(())
        })
        .await;
        stage.create_config_map("quick").await.expect(201);
    };
    tokio::select! {
        reply = stage.create_config_map("slow") => panic!("{reply:?}"),
        () = others => {}
    }
}

#[tokio::test]
async fn a_flag_puts_an_address_behind_a_service() {
    let webhook = Webhook::start(by_name).await;
    let [hooks, other] =
        ["hooks", "other"].map(|name| format!("system/{name}={}", webhook.address));
    let flags = ["--webhook-service", &hooks, "--webhook-service", &other];
    let server =
        Process::start(&[&["--in-memory", "--profile", "kubernetes"], &flags[..]].concat()).await;
    let create = async |service: &str| {
        let service = json!({"namespace": "system", "name": service, "path": "/check"});
        let config = json!({"service": service, "caBundle": STANDARD.encode(webhook.ca.pem())});
        let object = configuration(VALIDATING, "a", vec![hook("a", config)]);
        server.client.apply(&format!("{}/a", path_of(VALIDATING)), "test", &object).await;
        server
            .client
            .post("/api/v1/namespaces/default/configmaps", &super::config_map("reason"))
            .await
    };
    assert_eq!(message(&create("hooks").await, 400), format!("{DENIED}: TooBig"));
    assert_eq!(webhook.take_paths(), ["check"]);
    // The certificate must be the Service's.
    let found = message(&create("other").await, 500);
    assert!(found.contains("x509: ") && found.contains("hooks.system.svc"), "{found}");
}

#[tokio::test]
async fn without_a_bundle_the_systems_authorities_are_trusted() {
    let webhook = Webhook::start(by_name).await;
    let folder = tempfile::TempDir::new().unwrap();
    let roots = folder.path().join("roots.pem");
    let hooks = vec![hook("a", json!({"url": format!("https://{}", webhook.address)}))];
    let object = configuration(VALIDATING, "a", hooks);
    for (trusted, code, ending) in [
        (webhook.ca.pem(), 400, "denied the request: TooBig"),
        (TestCa::new().pem(), 500, "x509: certificate signed by unknown authority"),
        (String::new(), 500, "x509: certificate signed by unknown authority"),
    ] {
        std::fs::write(&roots, trusted).unwrap();
        let variables = [("SSL_CERT_FILE", &*roots), ("SSL_CERT_DIR", folder.path())];
        let flags = ["--in-memory", "--profile", "kubernetes"];
        let server = Process::start_with_variables(&flags, &variables).await;
        server.client.post(&path_of(VALIDATING), &object).await.expect(201);
        let path = "/api/v1/namespaces/default/configmaps";
        let found = message(&server.client.post(path, &super::config_map("reason")).await, code);
        assert!(found.ends_with(ending), "{found}");
    }
}
