//! Lists that expire, lists longer than one chunk, and objects with very long lists in them.

use serde_json::{Map, Value, json};

use super::{create, start};
use crate::support::objects::{
    AUTOSCALERS, autoscaler, autoscaler_path, items, merged, name, version,
};

#[tokio::test]
async fn an_expired_version_is_gone_only_for_an_exact_list() {
    let (server, client) = start();
    let old = version(&create(&client, "a").await);
    create(&client, "b").await;
    server.compact();
    for (query, status) in [
        ("resourceVersionMatch=Exact", 410),
        ("limit=1", 410),
        ("resourceVersionMatch=NotOlderThan", 200),
        ("", 200),
    ] {
        client.get(&format!("{AUTOSCALERS}?resourceVersion={old}&{query}")).await.expect(status);
    }
}

#[tokio::test]
async fn an_expired_token_offers_one_that_goes_on_in_the_present() {
    let (server, client) = start();
    create(&client, "a").await;
    create(&client, "b").await;
    let after = |answer: &Value| {
        format!("{AUTOSCALERS}?continue={}", answer["metadata"]["continue"].as_str().unwrap())
    };
    let first = client.get(&format!("{AUTOSCALERS}?limit=1")).await.expect(200);
    create(&client, "c").await;
    server.compact();

    let expired = client.get(&after(&first)).await.expect(410);
    assert_eq!(expired["reason"], "Expired");
    let rest = client.get(&after(&expired)).await.expect(200);
    assert_eq!(Vec::from_iter(items(&rest).iter().map(name)), ["b", "c"]);
}

/// The objects in a list or a Table. A Table's cells are left out, since its ages move on.
fn members(list: &Value) -> Vec<Value> {
    match list["rows"].as_array() {
        Some(rows) => rows.iter().map(|row| row["object"].clone()).collect(),
        None => items(list).to_vec(),
    }
}

#[tokio::test]
async fn a_long_list_is_whole_in_every_view_and_format() {
    const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
    let (_server, client) = start();
    let names = Vec::from_iter((0..9).map(|index| format!("n{index}")));
    for name in &names {
        let metadata = json!({"name": name, "annotations": {"padding": "x".repeat(50_000)}});
        let object = json!({"metadata": metadata});
        client.post(CONFIG_MAPS, &object).await.expect(201);
        client.post(AUTOSCALERS, &merged(autoscaler(name), object)).await.expect(201);
    }

    for collection in [AUTOSCALERS, CONFIG_MAPS] {
        for view in
            ["", ";as=PartialObjectMetadataList;v=v1;g=meta.k8s.io", ";as=Table;v=v1;g=meta.k8s.io"]
        {
            let ask = |format: &str, query: &str| {
                let accept = format!("application/{format}{view}");
                client.get(&format!("{collection}{query}")).header("accept", &accept)
            };
            let objects = members(&ask("json", "").await.expect(200));
            assert_eq!(Vec::from_iter(objects.iter().map(name)), names, "{collection}{view}");

            let pretty = ask("json", "?pretty=true").await;
            assert!(pretty.text().starts_with("{\n  \""), "{collection}{view}");
            assert!(members(&pretty.json()) == objects, "{collection}{view}");

            let yaml = ask("yaml", "").await;
            assert_eq!(yaml.headers["content-type"], "application/yaml");
            let yaml: Value = serde_saphyr::from_str(&yaml.text()).unwrap();
            assert!(members(&yaml) == objects, "{collection}{view}");
        }
    }
}

#[tokio::test]
async fn thousands_of_labels_and_finalizers_pass_through_every_write() {
    const COUNT: usize = 5_000;
    let (_server, client) = start();
    let labels: Map<_, _> = (0..COUNT).map(|index| (format!("l{index}"), json!("v"))).collect();
    let finalizers = Vec::from_iter((0..COUNT).map(|index| format!("a.example/f{index}")));
    let metadata = json!({"labels": labels, "finalizers": finalizers});
    let object = merged(autoscaler("a"), json!({"metadata": metadata}));
    let path = autoscaler_path("a");

    client.post(AUTOSCALERS, &object).await.expect(201);
    client.apply(&path, "other", &object).await.expect(200);
    let marked = client.delete(&path).await.expect(200);
    assert!(marked["metadata"]["labels"] == metadata["labels"]);
    assert!(marked["metadata"]["finalizers"] == metadata["finalizers"]);
    client.patch(&path, &json!({"metadata": {"finalizers": null}})).await.expect(200);
    client.get(&path).await.expect(404);
}
