//! What the driver adds to the model: refusals, warnings, limits, and parts that are turned off.

use serde_json::json;

use super::{
    DEPLOYMENTS, EXAMPLE, MACHINE_SETS, MACHINES, NODES, PODS, advance, list, manual, names, pod,
    running, scale_web, start,
};
use crate::support::objects::merged;

#[tokio::test]
async fn a_write_on_a_manual_clock_is_answered_once_it_has_had_its_effect() {
    let (_server, client) = start(manual().load(EXAMPLE));
    advance(&client, 90).await;
    scale_web(&client, 5).await.expect(200);
    assert_eq!(running(&client).await, 5);
    client.delete(&format!("{DEPLOYMENTS}/web")).await.expect(200);
    assert_eq!(names(&client, PODS).await, [""; 0]);
}

#[tokio::test]
async fn a_deleted_pod_ends_without_waiting_for_its_grace_period() {
    let (_server, client) = start(manual().load(EXAMPLE));
    advance(&client, 90).await;
    client.post(PODS, &pod("bare")).await.expect(201);
    let marked = client.delete(&format!("{PODS}/bare")).await.expect(200);
    assert_eq!(marked["metadata"]["deletionGracePeriodSeconds"], 30);
    client.get(&format!("{PODS}/bare")).await.expect(404);
}

#[tokio::test]
async fn a_refused_write_is_reported_and_tried_again() {
    let (_server, client) = start(manual().load(EXAMPLE));
    let account = json!({"spec": {"template": {"spec": {"serviceAccountName": "robot"}}}});
    client.patch(&format!("{DEPLOYMENTS}/web"), &account).await.expect(200);
    advance(&client, 100).await;
    let events = list(&client, "/api/v1/events?fieldSelector=reason%3DFailedCreate").await;
    assert_eq!(events.len(), 1);
    assert!(
        events[0]["message"].as_str().unwrap().ends_with(r#"serviceaccount "robot" not found"#)
    );

    let robot = json!({"metadata": {"name": "robot"}});
    client.post("/api/v1/namespaces/default/serviceaccounts", &robot).await.expect(201);
    advance(&client, 100).await;
    let pods = list(&client, PODS).await;
    assert_eq!(
        Vec::from_iter(pods.iter().map(|pod| &pod["spec"]["serviceAccountName"])),
        ["robot"]
    );
}

#[tokio::test]
async fn a_resumed_job_starts_anew_as_validation_allows() {
    let (_server, client) = start(manual());
    let jobs = "/apis/batch/v1/namespaces/default/jobs";
    let template = merged(pod(""), json!({"spec": {"restartPolicy": "Never"}}));
    let job = json!({"metadata": {"name": "a"}, "spec": {"template": template}});
    client.post(jobs, &job).await.expect(201);
    for suspend in [true, false] {
        advance(&client, 30).await;
        client
            .patch(&format!("{jobs}/a"), &json!({"spec": {"suspend": suspend}}))
            .await
            .expect(200);
    }
    let status = &list(&client, jobs).await[0]["status"];
    assert_eq!(
        (&status["startTime"], &status["active"]),
        (&json!("2025-01-01T00:01:00Z"), &json!(1))
    );
}

#[tokio::test]
async fn what_is_not_simulated_gets_a_warning() {
    let (_server, client) = start(manual());
    let zoned = json!({
        "metadata": {"labels": {"topology.kubernetes.io/zone": "a"}},
        "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/a"}},
    });
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let autoscaler = json!({"spec": {"maxReplicas": 3, "scaleTargetRef": target}});
    let autoscalers = "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers";
    let sizeless =
        json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "spec": {}});
    for (path, object, cause) in [
        (autoscalers, autoscaler, "HorizontalPodAutoscaler is not simulated"),
        ("/api/v1/persistentvolumes", zoned, "volumes are not simulated"),
        (MACHINE_SETS, sizeless, "machine.openshift.io/vCPU"),
    ] {
        let reply = client.post(path, &merged(object, json!({"metadata": {"name": "a"}}))).await;
        reply.expect(201);
        let warnings = format!("{:?}", Vec::from_iter(reply.headers.get_all("warning")));
        assert!(warnings.contains(cause), "{warnings}");
    }
}

#[tokio::test]
async fn two_billion_replicas_are_refused_unless_somebody_else_is_to_make_them() {
    let (_server, client) = start(manual().load(EXAMPLE));
    let refusal = scale_web(&client, 2_000_000_000).await.expect(403);
    assert!(refusal["message"].as_str().unwrap().ends_with("limited to 150000 Pods"));
    let patch = json!({"spec": {"replicas": 5001}});
    let refusal = client.patch(&format!("{MACHINE_SETS}/workers"), &patch).await.expect(403);
    assert!(refusal["message"].as_str().unwrap().ends_with("limited to 5000 Machines"));

    let (_server, client) = start(manual().load(EXAMPLE).disable("workloads"));
    scale_web(&client, 2_000_000_000).await.expect(200);
    assert_eq!(names(&client, PODS).await, [""; 0]);
}

#[tokio::test]
async fn another_scheduler_and_autoscaler_can_take_their_places() {
    let (_server, client) =
        start(manual().load(EXAMPLE).disable("scheduler").disable("autoscaler"));
    scale_web(&client, 10).await.expect(200);
    advance(&client, 600).await;
    let nodes = names(&client, NODES).await;
    assert_eq!((nodes.len(), running(&client).await), (1, 0));

    let pod = names(&client, PODS).await.remove(0);
    let binding = json!({"metadata": {"name": pod}, "target": {"name": nodes[0]}});
    client.post(&format!("{PODS}/{pod}/binding"), &binding).await.expect(201);
    assert_eq!(running(&client).await, 1);
    let patch = json!({"spec": {"replicas": 3}});
    client.patch(&format!("{MACHINE_SETS}/workers/scale"), &patch).await.expect(200);
    assert_eq!(names(&client, MACHINES).await.len(), 3);
}
