//! The log and `/metrics`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, merged};
use crate::support::{Process, eventually};

/// The log of a server that has loaded a manifest and answered a request, both with line breaks.
async fn log_with(flags: &[&str]) -> String {
    let manifest =
        json!({"apiVersion": "v1", "kind": "A\nforged\u{1b}[2J", "metadata": {}}).to_string();
    let flags = [&["--in-memory", "--load", "-"], flags].concat();
    let server = Process::start_with_input(&flags, Some(manifest.as_bytes())).await;
    server.client.get(&autoscaler_path("a%0Aforged%1B")).await.expect(404);
    server.stop(Signal::TERM).await.stderr
}

#[tokio::test]
async fn users_text_stays_on_its_line() {
    let log = log_with(&["--log-level", "debug"]).await;
    assert_eq!(log.lines().filter(|line| line.contains(r"\nforged")).count(), 2, "{log}");
    assert!(!log.contains("\nforged") && !log.contains('\u{1b}'), "{log}");
}

#[tokio::test]
async fn requests_are_not_logged_by_default() {
    let log = log_with(&[]).await;
    assert!(log.contains("ready") && !log.contains("404"), "{log}");
}

#[tokio::test]
async fn the_json_log_has_an_object_for_each_request() {
    let log = log_with(&["--log-level", "debug", "--log-format", "json"]).await;
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let requests: Vec<_> = lines.iter().filter(|line| line["message"] == "request").collect();
    let [request] = requests[..] else { panic!("{log}") };
    let expected = json!({"user": "admin", "verb": "get", "resource": "machineautoscalers", "name": "a\nforged\u{1b}", "code": 404});
    assert_eq!(&merged(request.clone(), expected), request);
    assert!(request["duration_ms"].is_number());
}

#[tokio::test]
async fn metrics_count_requests_and_objects_and_take_no_label_from_a_client() {
    let server = Process::start(&["--in-memory"]).await;
    for name in ["a", "b"] {
        server.client.post(AUTOSCALERS, &autoscaler(name)).await.expect(201);
    }
    assert_eq!(server.client.get("/apis/invented/v1/inventeds").await.status, 404);
    let metrics = server.client.get("/metrics").await.text();
    for parts in [
        ["apiserver_request_total{", r#"code="201""#, r#"verb="POST""#],
        [
            "apiserver_request_duration_seconds_count{",
            r#"resource="machineautoscalers""#,
            r#"verb="POST""#,
        ],
        ["apiserver_storage_objects{", "machineautoscalers", "autoscaling.openshift.io"],
    ] {
        let line = metrics.lines().find(|line| parts.iter().all(|part| line.contains(part)));
        assert!(line.is_some_and(|line| line.ends_with("} 2")), "{parts:?} in\n{metrics}");
    }
    assert!(!metrics.contains("invented"), "{metrics}");
}

#[tokio::test]
async fn metrics_have_the_labels_of_kube_apiserver_and_forget_a_deleted_definition() {
    let server = Process::start(&["--in-memory"]).await;
    let client = &server.client;
    client.apply(&autoscaler_path("a"), "test", &autoscaler("a")).await.expect(201);
    client.get(&format!("{AUTOSCALERS}?fieldSelector=metadata.name=a")).await.expect(200);
    let metrics = client.get("/metrics").await.text();
    let labels = r#"component="apiserver",dry_run="",group="autoscaling.openshift.io",resource="machineautoscalers",scope="resource",subresource="""#;
    for series in [
        format!(
            r#"apiserver_request_total{{code="201",{labels},verb="APPLY",version="v1beta1"}} 1"#
        ),
        format!(
            r#"apiserver_request_sli_duration_seconds_count{{{labels},verb="GET",version="v1beta1"}} 1"#
        ),
    ] {
        assert!(metrics.contains(&series), "{series} in\n{metrics}");
    }

    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let spec = json!({
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let definition = json!({"metadata": {"name": "widgets.example.com"}, "spec": spec});
    client.post(definitions, &definition).await.expect(201);
    client.get("/apis/example.com/v1/widgets").await.expect(200);
    let has_series = async || client.get("/metrics").await.text().contains(r#"resource="widgets""#);
    assert!(has_series().await);
    client.delete(&format!("{definitions}/widgets.example.com")).await.expect(200);
    let is_forgotten = async || (!has_series().await).then_some(());
    eventually("its series are gone", is_forgotten).await;
}
