//! Which requests a webhook gets, and what it is told of them.

use serde_json::{Value, json};

use super::server::{Webhook, allow};
use super::{MUTATING, Stage, VALIDATING, config_map, message, rule};
use crate::support::objects::merged;

async fn stage() -> Stage {
    Stage::new(Webhook::start(|_, _| allow()).await).await
}

fn sorted_paths(stage: &Stage) -> Vec<String> {
    let mut paths = stage.webhook.take_paths();
    paths.sort();
    paths
}

#[tokio::test]
async fn a_review_describes_the_request() {
    let stage = stage().await;
    stage.configure(MUTATING, &[("m", json!({}))]).await;
    stage
        .configure(VALIDATING, &[("v", json!({"admissionReviewVersions": ["v9", "v1beta1"]}))])
        .await;
    let (client, maps) = (&stage.client, stage.path("configmaps"));
    let calls = || <[Value; 2]>::try_from(stage.webhook.take_requests()).unwrap();

    let generated = json!({"metadata": {"generateName": "a-"}});
    let created =
        client.post(&format!("{maps}?dryRun=All&fieldManager=me"), &generated).await.expect(201);
    let [mut first, second] = calls();
    assert_eq!(second["name"], created["metadata"]["name"]);
    assert_eq!(second["object"]["metadata"]["uid"], created["metadata"]["uid"]);
    assert_ne!(first["uid"].take(), second["uid"]);
    assert_eq!(first["userInfo"].take()["username"], "admin");
    let kind = json!({"group": "", "version": "v1", "kind": "ConfigMap"});
    let resource = json!({"group": "", "version": "v1", "resource": "configmaps"});
    assert_eq!(first["object"].take()["kind"], "ConfigMap");
    let expected = json!({
        "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
        "namespace": stage.namespace, "operation": "CREATE", "dryRun": true,
        "options": {"apiVersion": "meta.k8s.io/v1", "kind": "CreateOptions", "dryRun": ["All"], "fieldManager": "me"},
        "uid": null, "userInfo": null, "object": null, "oldObject": null,
    });
    assert_eq!(first, expected);

    client.apply(&format!("{maps}/a"), "me", &config_map("a")).await.expect(201);
    assert_eq!(calls().map(|it| it["operation"].clone()), ["CREATE", "CREATE"]);
    client.patch(&format!("{maps}/a"), &json!({"data": {"a": "2"}})).await.expect(200);
    let [_, update] = calls();
    assert_eq!([&update["oldObject"]["data"]["a"], &update["object"]["data"]["a"]], ["1", "2"]);
    assert_eq!(update["options"], json!({"apiVersion": "meta.k8s.io/v1", "kind": "UpdateOptions"}));

    client.delete(&format!("{maps}/a?propagationPolicy=Background&dryRun=All")).await.expect(200);
    let [delete, _] = calls();
    assert_eq!([&delete["operation"], &delete["name"]], ["DELETE", "a"]);
    assert_eq!(
        (&delete["object"], &delete["oldObject"]["data"]),
        (&Value::Null, &json!({"a": "2"}))
    );
    assert_eq!(delete["options"]["propagationPolicy"], "Background");
    client.delete(&maps).await.expect(200);
    let [_, each] = calls();
    assert_eq!(
        (&each["name"], &each["oldObject"]["metadata"]["name"]),
        (&Value::Null, &json!("a"))
    );
}

#[tokio::test]
async fn rules_pick_resources_subresources_and_scopes() {
    let stage = stage().await;
    let scoped = |scope| {
        let mut rules = rule("", "*", "*");
        rules["rules"][0]["scope"] = json!(scope);
        merged(rules, json!({"objectSelector": {"matchLabels": {"stage": stage.namespace}}}))
    };
    let hooks = [
        ("cluster", scoped("Cluster")),
        ("namespaced", scoped("Namespaced")),
        ("parts", rule("", "v1", "replicationcontrollers/*")),
        ("scale", rule("*", "*", "*/scale")),
    ];
    stage.configure(VALIDATING, &hooks).await;
    let (client, controllers) = (&stage.client, stage.path("replicationcontrollers"));

    let labels = json!({"stage": stage.namespace});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    client
        .post(&controllers, &json!({"metadata": {"name": "a"}, "spec": {"template": template}}))
        .await
        .expect(201);
    assert_eq!(sorted_paths(&stage), ["namespaced", "parts"]);
    client
        .patch(&format!("{controllers}/a/status"), &json!({"status": {"replicas": 1}}))
        .await
        .expect(200);
    assert_eq!(sorted_paths(&stage), ["parts"]);

    client
        .patch(&format!("{controllers}/a/scale"), &json!({"spec": {"replicas": 3}}))
        .await
        .expect(200);
    let [scale, _] = <[Value; 2]>::try_from(stage.webhook.take_requests()).unwrap();
    assert_eq!(scale["kind"], json!({"group": "autoscaling", "version": "v1", "kind": "Scale"}));
    assert_eq!([&scale["subResource"], &scale["object"]["kind"]], ["scale", "Scale"]);

    let annotate = json!({"metadata": {"annotations": {"a": "b"}}});
    client.patch(&format!("/api/v1/namespaces/{}", stage.namespace), &annotate).await.expect(200);
    let [(path, request)] = <[_; 1]>::try_from(stage.webhook.take_calls()).unwrap();
    assert_eq!((&*path, &request["namespace"]), ("cluster", &json!(stage.namespace)));
}

#[tokio::test]
async fn selectors_and_conditions_narrow_the_rules() {
    let stage = stage().await;
    let conditions = |expressions: &[&str]| {
        let each = expressions.iter().zip(1..);
        let each = each.map(|(it, number)| json!({"name": format!("c{number}"), "expression": it}));
        json!({"matchConditions": Vec::from_iter(each)})
    };
    let faulty = "object.data.b == '1'";
    let hooks = [
        ("elsewhere", json!({"namespaceSelector": {"matchLabels": {"other": "yes"}}})),
        ("labelled", json!({"objectSelector": {"matchLabels": {"a": "b"}}})),
        ("allowed", conditions(&["authorizer.requestResource.check('get').allowed()"])),
        ("lenient", merged(conditions(&[faulty]), json!({"failurePolicy": "Ignore"}))),
        ("strict", conditions(&[faulty, "request.name == 'faulty'"])),
    ];
    stage.configure(VALIDATING, &hooks).await;

    stage.create_config_map("a").await.expect(201);
    assert_eq!(sorted_paths(&stage), ["allowed"]);
    // The new object has the label, and then the old one.
    for label in [json!("b"), Value::Null] {
        let patch = json!({"metadata": {"labels": {"a": label}}});
        stage.client.patch(&stage.path("configmaps/a"), &patch).await.expect(200);
        assert_eq!(sorted_paths(&stage), ["allowed", "labelled"]);
    }
    assert_eq!(
        message(&stage.create_config_map("faulty").await, 403),
        format!(
            r#"configmaps "faulty" is forbidden: expression '{faulty}' resulted in error: no such key: b"#
        )
    );
}
