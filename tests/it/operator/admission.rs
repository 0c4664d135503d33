//! Each rule of the webhooks, at its boundary.

use autoscaling_apiserver::Fixture;
use serde_json::{Value, json};

use super::gcp_pool;
use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, merged};
use crate::support::{Client, Process, Reply};

const CLUSTER_AUTOSCALERS: &str = "/apis/autoscaling.openshift.io/v1/clusterautoscalers";
const POOLS: &str =
    "/apis/infrastructure.cluster.x-k8s.io/v1beta1/namespaces/default/gcpmanagedmachinepools";

fn start() -> (Fixture, Client) {
    let fixture = Fixture::start().unwrap();
    let client = Client::new(fixture.url());
    (fixture, client)
}

fn cluster_autoscaler(name: &str, spec: Value) -> Value {
    let api_version = "autoscaling.openshift.io/v1";
    json!({"apiVersion": api_version, "kind": "ClusterAutoscaler", "metadata": {"name": name}, "spec": spec})
}

/// What the operator's webhook said, or nothing if it agreed.
fn objection(reply: &Reply) -> String {
    if reply.status < 300 {
        return String::new();
    }
    let status = reply.expect(403);
    status["message"].as_str().unwrap().split_once("denied the request: ").unwrap().1.into()
}

/// The causes of a refusal, as `field: message`.
fn causes(reply: &Reply) -> Vec<String> {
    if reply.status < 300 {
        return Vec::new();
    }
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let describe = |cause: &Value| text(&cause["field"]) + ": " + &text(&cause["message"]);
    reply.expect(422)["details"]["causes"].as_array().unwrap().iter().map(describe).collect()
}

#[tokio::test]
async fn a_machine_autoscaler_needs_max_at_least_min_in_every_kind_of_write() {
    let (_fixture, client) = start();
    let with_min = |min| merged(autoscaler("a"), json!({"spec": {"minReplicas": min}}));
    let path = autoscaler_path("a");
    let stored = client.post(AUTOSCALERS, &with_min(4)).await.expect(201);
    for request in [
        client.post(AUTOSCALERS, &with_min(5)),
        client.put(&path, &merged(stored, json!({"spec": {"maxReplicas": 3}}))),
        client.apply(&format!("{path}?force=true"), "test", &with_min(5)),
        client.patch(&format!("{path}?dryRun=All"), &with_min(5)),
    ] {
        assert_eq!(objection(&request.await), "max replicas must be greater than or equal to min");
    }
}

#[tokio::test]
async fn the_rules_of_a_cluster_autoscaler() {
    let (_fixture, client) = start();
    let check = async |name: &str, spec: Value, expected: &str| {
        let path = format!("{CLUSTER_AUTOSCALERS}?dryRun=All");
        let reply = client.post(&path, &cluster_autoscaler(name, spec.clone())).await;
        assert_eq!(objection(&reply), expected, "{spec}");
    };
    let order = "Max must be greater than or equal to Min";
    let sign = "Min and Max must be greater than zero";

    for (field, name) in [("cores", "Cores"), ("memory", "Memory")] {
        let range = |min, max| json!({"resourceLimits": {field: {"min": min, "max": max}}});
        check("default", range(0, 0), "").await;
        check("default", range(2, 1), &format!("ResourceLimits.{name}: {order}")).await;
        check("default", range(0, -1), &format!("ResourceLimits.{name}: [{sign}, {order}]")).await;
    }
    let gpu = |r#type, min| json!({"type": r#type, "min": min, "max": 1});
    let gpus = json!({"resourceLimits": {"gpus": [gpu("a", 1), gpu("b", 2)]}});
    check("default", gpus, &format!("ResourceLimits.GPUS.b: {order}")).await;

    for (block, field, name) in [
        ("scaleDown", "delayAfterAdd", "ScaleDown.DelayAfterAdd"),
        ("scaleDown", "delayAfterDelete", "ScaleDown.DelayAfterDelete"),
        ("scaleDown", "delayAfterFailure", "ScaleDown.DelayAfterFailure"),
        ("scaleDown", "unneededTime", "ScaleDown.UnneededTime"),
        ("scaleUp", "newPodScaleUpDelay", "ScaleUp.NewPodScaleUpDelay"),
    ] {
        let delay =
            |text| merged(json!({"scaleDown": {"enabled": false}}), json!({block: {field: text}}));
        check("default", delay("0s"), "").await;
        check("default", delay("-1ns"), &format!("{name}: cannot use a negative time")).await;
        check("default", delay("soon"), &format!(r#"{name}: time: invalid duration "soon""#)).await;
    }

    let threshold = |text| json!({"scaleDown": {"enabled": true, "utilizationThreshold": text}});
    let between = "ScaleDown.UtilizationThreshold must be a value between 0 and 1.";
    let float = "ScaleDown.UtilizationThreshold must be a string representing float value.";
    check("default", threshold("0.999"), "").await;
    for outside in ["0.0", "001", "-0.5"] {
        check("default", threshold(outside), between).await;
    }
    check("default", threshold("0,5"), &format!("[{float}, {between}]")).await;

    let cores = json!({"resourceLimits": {"maxNodesTotal": 0, "cores": {"min": 2, "max": 1}}});
    let name = r#"Name "x" is invalid, only "default" is allowed"#;
    let all = format!("[{name}, ResourceLimits.Cores: {order}, {between}]");
    check("x", merged(cores, threshold("0.0")), &all).await;
}

#[tokio::test]
async fn a_gpu_type_that_is_no_label_value_gets_only_a_warning() {
    let (_fixture, client) = start();
    let gpus = ["t4", "nvidia.com/gpu"].map(|r#type| json!({"type": r#type, "min": 0, "max": 1}));
    let object = cluster_autoscaler("default", json!({"resourceLimits": {"gpus": gpus}}));
    let reply = client.post(CLUSTER_AUTOSCALERS, &object).await;
    reply.expect(201);
    let warnings: Vec<_> = reply.headers.get_all("warning").iter().collect();
    let [warning] = warnings[..] else { panic!("{warnings:?}") };
    assert!(warning.to_str().unwrap().contains("poorly formed value: nvidia.com/gpu, errors: "));
}

#[tokio::test]
async fn the_rules_of_a_new_gcp_pool() {
    let (_fixture, client) = start();
    let check = async |spec: Value, expected: &[&str]| {
        let reply = client.post(&format!("{POOLS}?dryRun=All"), &gcp_pool("a", spec.clone())).await;
        assert_eq!(causes(&reply), expected, "{spec}");
    };
    check(json!({"nodePoolName": "x".repeat(40), "diskSizeGb": 0, "localSsdCount": 0}), &[]).await;
    let name = "x".repeat(41);
    let too_long = format!(
        r#"spec.nodePoolName: Invalid value: "{name}": node pool name cannot have more than 40 characters"#
    );
    check(json!({"nodePoolName": name}), &[&too_long]).await;
    let negative = [
        "spec.diskSizeGb: Invalid value: -1: must be non-negative",
        "spec.localSsdCount: Invalid value: -2: must be non-negative",
    ];
    check(json!({"diskSizeGb": -1, "localSsdCount": -2}), &negative).await;

    check(json!({"scaling": {"minCount": 0, "maxCount": 0}}), &[]).await;
    let counts = [
        "spec.scaling.minCount: Invalid value: -1: must be greater or equal zero",
        "spec.scaling.maxCount: Invalid value: -2: must be greater than field spec.scaling.minCount",
    ];
    check(json!({"scaling": {"minCount": -1, "maxCount": -2}}), &counts).await;
    check(json!({"scaling": {"enableAutoscaling": false}}), &[]).await;
    for (field, value) in
        [("minCount", json!(0)), ("maxCount", json!(1)), ("locationPolicy", json!("any"))]
    {
        let forbidden = format!(
            "spec.scaling.{field}: Forbidden: {field} cannot be specified when autoscaling is disabled"
        );
        check(json!({"scaling": {"enableAutoscaling": false, field: value}}), &[&forbidden]).await;
    }
}

#[tokio::test]
async fn an_immutable_field_of_a_gcp_pool_can_be_neither_changed_nor_set_nor_removed() {
    let (_fixture, client) = start();
    client.post(POOLS, &gcp_pool("bare", json!({}))).await.expect(201);
    let fields = [
        ("instanceType", json!("a"), json!("b")),
        ("nodePoolName", json!("a"), json!("b")),
        ("machineType", json!("a"), json!("b")),
        ("diskSizeGb", json!(10), json!(20)),
        ("diskType", json!("pd-ssd"), json!("pd-standard")),
        ("localSsdCount", json!(0), json!(1)),
        ("management", json!({"autoRepair": true}), json!({"autoRepair": false})),
        ("maxPodsPerNode", json!(8), json!(9)),
        ("nodeSecurity", json!({"sandboxType": "a"}), json!({"sandboxType": "b"})),
        ("preemptible", json!(false), json!(true)),
        ("spot", json!(true), json!(false)),
        ("nodeNetwork.podRangeName", json!("a"), json!("b")),
        ("nodeNetwork.createPodRange", json!(true), json!(false)),
        ("nodeNetwork.podRangeCidrBlock", json!("10.0.0.0/8"), json!("10.0.0.0/9")),
    ];
    for (index, (field, first, second)) in fields.into_iter().enumerate() {
        let spec =
            |value: &Value| field.rsplit('.').fold(value.clone(), |inner, key| json!({key: inner}));
        let name = format!("pool-{index}");
        client.post(POOLS, &gcp_pool(&name, spec(&first))).await.expect(201);
        for (pool, value, ending) in [
            (&*name, &second, "field is immutable"),
            (&*name, &Value::Null, "unable to set an empty value if it was already set"),
            ("bare", &first, "unable to assign a value if it was already empty"),
        ] {
            let reply =
                client.patch(&format!("{POOLS}/{pool}"), &json!({"spec": spec(value)})).await;
            let [cause] = &causes(&reply)[..] else { panic!("{field}: {}", reply.text()) };
            assert!(
                cause.starts_with(&format!("spec.{field}: ")) && cause.ends_with(ending),
                "{cause}"
            );
        }
    }
}

#[tokio::test]
async fn the_other_fields_of_a_gcp_pool_can_change() {
    let (_fixture, client) = start();
    let path = format!("{POOLS}/a");
    client
        .post(POOLS, &gcp_pool("a", json!({"management": {"autoRepair": false}})))
        .await
        .expect(201);
    let free =
        json!({"diskSizeGB": 20, "nodeNetwork": {"tags": ["a"]}, "scaling": {"minCount": 2}});
    client.patch(&path, &json!({"spec": free})).await.expect(200);
    // How a Go client writes the same values back.
    let same = json!({"management": {"autoRepair": null}, "nodeSecurity": {"serviceAccount": {}}});
    client.patch(&path, &json!({"spec": same})).await.expect(200);
    client.patch(&path, &json!({"spec": {"scaling": {"maxCount": 1}}})).await.expect(422);
}

#[tokio::test]
async fn no_operator_switches_off_every_rule_but_the_schemas() {
    let server = Process::start(&["--in-memory", "--no-operator"]).await;
    let client = &server.client;
    let with_max =
        |max| merged(autoscaler("a"), json!({"spec": {"minReplicas": 9, "maxReplicas": max}}));
    client.post(AUTOSCALERS, &with_max(0)).await.expect(422);
    client.post(AUTOSCALERS, &with_max(1)).await.expect(201);
    client.post(CLUSTER_AUTOSCALERS, &cluster_autoscaler("x", json!({}))).await.expect(201);
    client.post(POOLS, &gcp_pool("a", json!({"diskSizeGb": -1}))).await.expect(201);
    client.patch(&format!("{POOLS}/a"), &json!({"spec": {"spot": true}})).await.expect(200);
}

const MACHINE_SETS: &str = "/apis/machine.openshift.io/v1beta1/namespaces/default/machinesets";
const MISMATCH: &str = "`selector` does not match template `labels`";

fn machine_set(selector: Value, labels: Value) -> Value {
    let spec = json!({"selector": selector, "template": {"metadata": {"labels": labels}}});
    let api_version = "machine.openshift.io/v1beta1";
    json!({"apiVersion": api_version, "kind": "MachineSet", "metadata": {"name": "a"}, "spec": spec})
}

#[tokio::test]
async fn a_machine_sets_selector_matches_its_template_and_never_changes() {
    let (_fixture, client) = start();
    let (labels, path) = (json!({"pool": "a"}), format!("{MACHINE_SETS}/a"));
    let expression =
        |operator| json!({"matchExpressions": [{"key": "pool", "operator": operator}]});
    let field = "spec.template.metadata.labels: Invalid value";
    for (selector, labels, expected) in [
        (
            json!({"matchLabels": labels}),
            json!({"pool": "b"}),
            format!(r#"{field}: {{"pool":"b"}}: {MISMATCH}"#),
        ),
        (expression("Exists"), Value::Null, format!("{field}: null: {MISMATCH}")),
        (expression("DoesNotExist"), Value::Null, String::new()),
    ] {
        let reply = client
            .post(&format!("{MACHINE_SETS}?dryRun=All"), &machine_set(selector, labels))
            .await;
        assert_eq!(objection(&reply), expected);
    }
    let reply = client.post(MACHINE_SETS, &machine_set(expression("Like"), Value::Null)).await;
    assert!(objection(&reply).ends_with(r#""Like" is not a valid label selector operator"#));

    client
        .post(MACHINE_SETS, &machine_set(json!({"matchLabels": labels}), labels))
        .await
        .expect(201);
    let status = client.patch(&path, &json!({"spec": {"selector": null}})).await.expect(403);
    let message = r#"admission webhook "validation.machineset.machine.openshift.io" denied the request: spec.selector: Forbidden: selector is immutable"#;
    assert_eq!(status["message"], message);
    let relabel = json!({"spec": {"template": {"metadata": {"labels": {"pool": "b"}}}}});
    assert!(objection(&client.patch(&path, &relabel).await).ends_with(MISMATCH));
}

#[tokio::test]
async fn a_machine_set_that_was_stored_with_a_mismatch_stays_usable() {
    let folder = tempfile::TempDir::new().unwrap();
    let directory = folder.path().join("data").display().to_string();
    let stored = machine_set(json!({"matchLabels": {"pool": "a"}}), json!({"pool": "b"}));
    let stored = merged(stored, json!({"metadata": {"uid": "1"}})).to_string();
    let import =
        crate::support::run(&["import", "-", "--data-dir", &directory], stored.as_bytes()).await;
    assert!(import.status.success(), "{import:?}");

    let server = Process::start(&["--data-dir", &directory]).await;
    let (client, path) = (&server.client, format!("{MACHINE_SETS}/a"));
    client.patch(&path, &json!({"spec": {"replicas": 2}})).await.expect(200);
    client.patch(&format!("{path}/scale"), &json!({"spec": {"replicas": 3}})).await.expect(200);
    client.patch(&path, &json!({"metadata": {"annotations": {"a": "b"}}})).await.expect(200);
    client.delete(&path).await.expect(200);
}
