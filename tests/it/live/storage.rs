//! Claims and volumes, which nothing binds, but which can be deleted.

use serde_json::json;

use super::{EXAMPLE, PODS, advance, manual, names, pod, start};
use crate::support::objects::merged;

const CLAIMS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";
const SETS: &str = "/apis/apps/v1/namespaces/default/statefulsets";

#[tokio::test]
async fn a_deleted_claim_stays_for_as_long_as_a_pod_uses_it() {
    let (_server, client) = start(manual().load(EXAMPLE));
    let size = json!({"requests": {"storage": "1Gi"}});
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": size}});
    let labels = json!({"app": "db"});
    let set = json!({"metadata": {"name": "db"}, "spec": {
        "replicas": 2,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod("")["spec"]},
        "volumeClaimTemplates": [claim],
    }});
    client.post(SETS, &set).await.expect(201);
    advance(&client, 90).await;
    client.delete(CLAIMS).await.expect(200);
    assert_eq!(names(&client, CLAIMS).await, ["data-db-0", "data-db-1"]);
    client.patch(&format!("{SETS}/db"), &json!({"spec": {"replicas": 1}})).await.expect(200);
    assert_eq!(names(&client, CLAIMS).await, ["data-db-0"]);
    client.delete(&format!("{SETS}/db")).await.expect(200);
    client.get(&format!("{PODS}/db-0")).await.expect(404);
    assert_eq!(names(&client, CLAIMS).await, [""; 0]);
}

#[tokio::test]
async fn a_deleted_volume_goes_and_then_the_class_that_it_named() {
    let (_server, client) = start(manual());
    let (volumes, classes) =
        ("/api/v1/persistentvolumes", "/apis/storage.k8s.io/v1/volumeattributesclasses");
    let named = || json!({"metadata": {"name": "a"}});
    let class = json!({"driverName": "disks", "parameters": {"iops": "3000"}});
    client.post(classes, &merged(named(), class)).await.expect(201);
    let spec = json!({
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": "disks", "volumeHandle": "a"},
        "volumeAttributesClassName": "a",
    });
    client.post(volumes, &merged(named(), json!({"spec": spec}))).await.expect(201);
    client.delete(classes).await.expect(200);
    assert_eq!(names(&client, classes).await, ["a"]);
    client.delete(volumes).await.expect(200);
    assert_eq!([names(&client, volumes).await, names(&client, classes).await].concat(), [""; 0]);
}
