//! What the recorded scenarios don't show, by upstream's source.

use autoscaling_apiserver_simulation::{Kind, Refusal};
use serde_json::{Value, json};

use crate::live::{Live, at, count_by};
use crate::manifests::*;
use crate::store::text;

/// Runs to `seconds`, and returns each time at which a pool's replicas changed, with the new ones.
fn timeline(live: &mut Live, pool: &str, seconds: u64) -> Vec<(u64, i64)> {
    let (mut changes, mut last) = (Vec::new(), live.replicas(pool));
    while live.step(at(seconds)) {
        if live.replicas(pool) != last {
            last = live.replicas(pool);
            changes.push((live.store.now.since(at(0)).as_secs(), last));
        }
    }
    changes
}

/// Whether one of two Nodes goes, when each has a Pod of `workload`.
fn shrinks(workload: Value, settings: Value, others: &[Value]) -> bool {
    let mut live =
        Live::with([pool("a", 2), limits("a", 1, 2), workload].into_iter().chain(others.to_vec()));
    live.run_to(90);
    live.apply(autoscaler().with("spec", settings));
    live.run_to(600);
    live.replicas("a") == 1
}

fn status(live: &Live) -> Value {
    serde_saphyr::from_str(text(
        &live.get(Kind::ConfigMap, "cluster-autoscaler-status")["data"]["status"],
    ))
    .unwrap()
}

#[test]
fn each_blocker_and_its_way_out() {
    let web = || deployment("web", 2, "1");
    let scratch =
        || web().with("spec.template.spec.volumes", json!([{"name": "tmp", "emptyDir": {}}]));
    let annotated = |web: Value, key: &str, value: &str| {
        web.with(
            "spec.template.metadata.annotations",
            json!({format!("cluster-autoscaler.kubernetes.io/{key}"): value}),
        )
    };
    let none = || json!({});
    assert!(shrinks(web(), none(), &[]));
    assert!(!shrinks(web(), json!({"scaleDown": {"utilizationThreshold": "0.25"}}), &[]));
    assert!(!shrinks(scratch(), none(), &[]));
    assert!(shrinks(scratch(), json!({"skipNodesWithLocalStorage": false}), &[]));
    assert!(shrinks(annotated(scratch(), "safe-to-evict-local-volumes", "tmp"), none(), &[]));
    assert!(shrinks(annotated(scratch(), "safe-to-evict", "true"), none(), &[]));
    assert!(!shrinks(web().with("metadata.namespace", json!("kube-system")), none(), &[]));
    assert!(!shrinks(web(), none(), &[budget("web", json!({"minAvailable": 2}))]));
    assert!(shrinks(web(), none(), &[budget("web", json!({"minAvailable": 1}))]));

    let daemons = [workload("DaemonSet", "logs", 0, "1")];
    assert!(!shrinks(web(), none(), &daemons));
    assert!(shrinks(web(), json!({"ignoreDaemonsetsUtilization": true}), &daemons));
    let expendable = deployment("web", 2, "3").with("spec.template.spec.priority", json!(-11));
    assert!(shrinks(expendable.clone(), none(), &[]));
    assert!(!shrinks(expendable, json!({"podPriorityThreshold": -11}), &[]));

    let kept = json!({"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"});
    assert!(!shrinks(
        web(),
        none(),
        &[pool("a", 2).with("spec.template.spec.metadata.annotations", kept)]
    ));
    let patient = json!({"machine.openshift.io/autoscaling-options-scaledownunneededtime": "1h"});
    assert!(!shrinks(web(), none(), &[pool("a", 2).with("metadata.annotations", patient)]));
}

#[test]
fn a_system_pod_keeps_its_node_for_an_hour() {
    let system = deployment("dns", 2, "1").with("metadata.namespace", json!("kube-system"));
    let mut live = Live::with([pool("a", 2), limits("a", 1, 2), system, autoscaler()]);
    assert_eq!(timeline(&mut live, "a", 5000), [(3670, 1)]);
}

#[test]
fn ten_empty_nodes_go_at_once_and_the_delay_after_a_deletion_holds() {
    let settings = autoscaler().with("spec.scaleDown.delayAfterDelete", json!("1m"));
    let mut live = Live::with([pool("a", 15), limits("a", 0, 15), settings]);
    let changes = timeline(&mut live, "a", 600);
    assert_eq!((changes[9], changes[10], changes.len()), ((65, 5), (125, 4), 15));
}

#[test]
fn a_drain_evicts_only_as_fast_as_the_budget_allows() {
    let mut live = Live::with([pool("a", 1), limits("a", 0, 1), deployment("web", 3, "100m")]);
    live.run_to(20);
    [pool("b", 1), budget("web", json!({"maxUnavailable": 1}))]
        .into_iter()
        .for_each(|object| live.apply(object));
    live.run_to(100);
    live.apply(autoscaler());
    while live.step(at(300)) {
        assert!(
            live.all(Kind::Pod)
                .filter(|pod| pod["status"]["phase"] == "Running"
                    && pod["metadata"]["deletionTimestamp"].is_null())
                .count()
                >= 2
        );
    }
    assert_eq!((count_by(live.all(Kind::Node), "pool"), live.running()), ([("b", 1)].into(), 3));
}

#[test]
fn a_pod_that_comes_after_the_taint_saves_an_empty_node() {
    let mut live = Live::with([pool("a", 1), limits("a", 0, 1), autoscaler()]);
    live.run_to(61);
    let node = &live.names(Kind::Node)[0];
    assert_eq!(live.get(Kind::Node, node)["spec"]["unschedulable"], true);
    live.apply(pod("late", "1").with("spec.nodeName", json!(node)));
    live.run_to(600);
    assert_eq!((live.replicas("a"), live.messages("ScaleDownFailed").len()), (1, 1));
    assert_eq!(live.get(Kind::Node, node)["spec"]["taints"], json!([]));
}

#[test]
fn a_restart_takes_off_the_taints_of_a_deletion_that_it_cut_short() {
    let mut live = Live::with([pool("a", 1), limits("a", 0, 1), autoscaler()]);
    live.run_to(61);
    live.restart();
    live.run_to(62);
    assert_eq!(live.all(Kind::Node).next().unwrap()["spec"]["taints"], json!([]));
    assert_eq!(timeline(&mut live, "a", 600), [(116, 0)]);
}

#[test]
fn the_backoff_doubles_up_to_half_an_hour() {
    let failing = pool("a", 0).with(
        "metadata.annotations",
        json!({"autoscaling-apiserver/failure": "InsufficientCapacity"}),
    );
    let mut live = Live::with([failing, limits("a", 0, 3), pod("web", "1"), autoscaler()]);
    let tries: Vec<_> = timeline(&mut live, "a", 6000)
        .into_iter()
        .filter(|(_, replicas)| *replicas == 1)
        .map(|(time, _)| time)
        .collect();
    assert_eq!(
        tries.windows(2).map(|pair| pair[1] - pair[0] - 20).collect::<Vec<_>>(),
        [300, 600, 1200, 1800, 1800]
    );
    assert_eq!(
        status(&live)["nodeGroups"][0]["scaleUp"]["backoffInfo"]["errorCode"],
        "ProvisioningFailed"
    );
}

#[test]
fn a_refused_scale_up_backs_off() {
    let mut live = Live::with([pool("a", 0), limits("a", 0, 3), pod("web", "1"), autoscaler()]);
    live.store.admission = Some(Box::new(|request| match (request.kind, request.manager) {
        (Kind::MachineSet, "cluster-autoscaler") => {
            Err(Refusal { code: 403, message: "frozen".into() })
        }
        _ => Ok(()),
    }));
    live.run_to(100);
    assert_eq!(
        live.messages("FailedToScaleUpGroup"),
        ["Scale-up failed for group MachineSet/openshift-machine-api/a: frozen"]
    );
    live.store.admission = None;
    assert_eq!(timeline(&mut live, "a", 400), [(320, 1)]);
}

#[test]
fn a_node_with_a_startup_taint_counts_as_still_coming() {
    let tainted = pool("a", 0)
        .with("spec.template.spec.taints", json!([{"key": "warming", "effect": "NoSchedule"}]));
    let mut live = Live::with([
        tainted,
        limits("a", 0, 3),
        pod("web", "1"),
        autoscaler().with("spec.startupTaints", json!(["warming"])),
    ]);
    assert_eq!(timeline(&mut live, "a", 600), [(10, 1)]);
    live.patch(Kind::Node, &live.names(Kind::Node)[0], json!({"spec": {"taints": null}}));
    live.run_to(601);
    assert_eq!(live.running(), 1);
}

#[test]
fn a_spread_over_zones_grows_the_pool_of_each() {
    let web = deployment("web", 6, "3").with(
        "spec.template.spec.topologySpreadConstraints",
        spread("web", "topology.kubernetes.io/zone"),
    );
    let mut live = Live::with([
        zoned_pool("a", 1, "1"),
        zoned_pool("b", 1, "2"),
        limits("a", 1, 9),
        limits("b", 1, 9),
        web,
    ]);
    live.run_to(90);
    live.apply(autoscaler());
    live.run_to(600);
    assert_eq!((live.replicas("a"), live.replicas("b"), live.running()), (3, 3, 6));
}

#[test]
fn the_status_and_the_events_are_written_only_when_they_change() {
    let mut live =
        Live::with([pool("a", 0), limits("a", 0, 2), deployment("web", 3, "3"), autoscaler()]);
    live.run_to(15);
    assert_eq!(status(&live)["clusterWide"]["scaleUp"]["status"], "InProgress");
    assert_eq!(
        live.messages("TriggeredScaleUp"),
        ["pod triggered scale-up: [{MachineSet/openshift-machine-api/a 0->2 (max: 2)}]"; 2]
    );
    live.run_to(700);
    let health = &status(&live)["nodeGroups"][0]["health"];
    assert_eq!(
        (&health["nodeCounts"]["registered"]["ready"], &health["cloudProviderTarget"]),
        (&json!(2), &json!(2))
    );
    assert_eq!(
        live.messages("NotTriggerScaleUp"),
        ["pod didn't trigger scale-up: 1 max node group size reached"]
    );
    assert_eq!(live.simulation.next_due(), None);
    live.delete(Kind::ClusterAutoscaler, "default");
    live.run_to(701);
    assert_eq!(live.all(Kind::ConfigMap).count(), 0);
}

#[test]
fn it_stops_while_most_nodes_are_unready() {
    let mut live = Live::with([pool("a", 4), limits("a", 0, 9)]);
    live.run_to(1000);
    for node in live.names(Kind::Node) {
        live.patch(
            Kind::Node,
            &node,
            json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}),
        );
    }
    [autoscaler(), pod("web", "1")].into_iter().for_each(|object| live.apply(object));
    assert_eq!(timeline(&mut live, "a", 5000), []);
    assert_eq!(live.messages("ClusterUnhealthy"), ["Cluster is unhealthy"]);
}
