use std::collections::BTreeMap;

use autoscaling_apiserver_simulation::{Config, Kind, Part, Refusal};
use serde_json::json;

use crate::live::{Live, count_by};
use crate::manifests::*;
use crate::store::text;

const ZONE: &str = "topology.kubernetes.io/zone";
const HOSTNAME: &str = "kubernetes.io/hostname";

/// How many of an app's Pods are on Nodes with each value of a label.
fn placement<'a>(live: &'a Live, app: &str, label: &str) -> BTreeMap<&'a str, usize> {
    let pods = live.all(Kind::Pod).filter(|pod| pod["metadata"]["labels"]["app"] == app);
    count_by(
        pods.filter_map(|pod| Some(live.get(Kind::Node, pod["spec"]["nodeName"].as_str()?))),
        label,
    )
}

fn refusal<'a>(live: &'a Live, pod: &str) -> &'a str {
    text(&live.get(Kind::Pod, pod)["status"]["conditions"][0]["message"])
}

#[test]
fn a_pod_that_fits_nowhere_gets_upstreams_message() {
    let tainted = pool("b", 1).with(
        "spec.template.spec.taints",
        json!([{"key": "k", "value": "v", "effect": "NoSchedule"}]),
    );
    let mut live = Live::with([pool("a", 2), tainted, pod("early", "1")]);
    live.run_to(0);
    assert_eq!(refusal(&live, "early"), "no nodes available to schedule pods");
    live.run_to(20);
    live.apply(deployment("web", 2, "2"));
    live.run_to(21);
    live.apply(pod("late", "2"));
    live.run_to(22);
    assert_eq!(
        refusal(&live, "late"),
        "0/3 nodes are available: 1 node(s) had untolerated taint {k: v}, 2 Insufficient cpu. preemption: 0/3 nodes \
         are available: 1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod."
    );
    assert_eq!(live.messages("FailedScheduling").last(), Some(&refusal(&live, "late")));
}

#[test]
fn replicas_spread_over_nodes_and_zones_by_default() {
    let mut live =
        Live::with([zoned_pool("a", 2, "1"), zoned_pool("b", 2, "2"), deployment("web", 8, "10m")]);
    live.run_to(20);
    assert_eq!(placement(&live, "web", HOSTNAME).into_values().collect::<Vec<_>>(), [2; 4]);
}

#[test]
fn a_hard_spread_holds_pods_back_until_the_emptiest_zone_has_room() {
    let web = deployment("web", 6, "2")
        .with("spec.template.spec.topologySpreadConstraints", spread("web", ZONE));
    let mut live =
        Live::with([zoned_pool("a", 5, "1"), zoned_pool("b", 1, "2"), pool("c", 1), web]);
    live.run_to(20);
    assert_eq!(placement(&live, "web", "pool"), [("a", 2), ("b", 1)].into());
    assert!(live.messages("FailedScheduling").last().unwrap().contains(
        "1 node(s) didn't match pod topology spread constraints (missing required label)"
    ));
    live.patch(Kind::MachineSet, "b", json!({"spec": {"replicas": 3}}));
    live.run_to(40);
    assert_eq!(placement(&live, "web", "pool"), [("a", 3), ("b", 3)].into());
}

#[test]
fn affinity_waits_for_its_peer_and_anti_affinity_binds_both_ways() {
    let near = pod("near", "10m").with("spec.affinity.podAffinity", pod_term("db", ZONE));
    let mut live = Live::with([zoned_pool("a", 1, "1"), zoned_pool("b", 1, "2"), near]);
    live.run_to(20);
    assert!(refusal(&live, "near").contains("2 node(s) didn't match pod affinity rules"));
    let db = pod("db", "3").with("spec.affinity.podAntiAffinity", pod_term("shunned", ZONE));
    live.apply(db.with("spec.nodeSelector.pool", json!("b")));
    live.run_to(21);
    assert_eq!(placement(&live, "near", "pool"), [("b", 1)].into());
    live.apply(pod("shunned", "10m").with("spec.nodeSelector.pool", json!("b")));
    live.run_to(22);
    assert!(
        refusal(&live, "shunned")
            .contains("1 node(s) didn't satisfy existing pods anti-affinity rules")
    );
    live.delete(Kind::Pod, "db");
    live.run_to(23);
    assert_eq!(placement(&live, "shunned", "pool"), [("b", 1)].into());
}

#[test]
fn a_host_port_is_taken_once() {
    let container = json!([{"name": "main", "ports": [{"containerPort": 80, "hostPort": 80}]}]);
    let mut live = Live::with([
        pool("a", 2),
        deployment("web", 3, "1").with("spec.template.spec.containers", container),
    ]);
    live.run_to(20);
    assert_eq!(live.running(), 2);
    assert!(
        live.messages("FailedScheduling")
            .last()
            .unwrap()
            .contains("2 node(s) didn't have free ports")
    );
}

#[test]
fn a_taken_port_hides_that_the_node_is_too_small() {
    let with_port = |name, cpu| {
        let mut pod = pod(name, cpu);
        pod["spec"]["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 80}]);
        pod
    };
    let mut live = Live::with([pool("a", 1), with_port("first", "1")]);
    live.run_to(20);
    live.apply(with_port("huge", "64"));
    live.run_to(21);
    assert!(refusal(&live, "huge").ends_with("1 No preemption victims found for incoming pod."));
}

#[test]
fn soft_taints_and_preferences_steer_a_pod() {
    let shy = pool("a", 1)
        .with("spec.template.spec.taints", json!([{"key": "k", "effect": "PreferNoSchedule"}]));
    let wish = json!([{"weight": 1, "preference": {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["c"]}]}}]);
    let picky = deployment("picky", 3, "1").with(
        "spec.template.spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution",
        wish,
    );
    let mut live = Live::with([shy, pool("b", 1), pool("c", 1), picky]);
    live.run_to(20);
    live.apply(deployment("plain", 3, "1"));
    live.run_to(21);
    assert_eq!(placement(&live, "picky", "pool"), [("c", 3)].into());
    assert_eq!(placement(&live, "plain", "pool"), [("b", 3)].into());
}

#[test]
fn preemption_takes_the_fewest_pods_and_spares_a_budget() {
    let on = |pool: &str, name: &str| {
        deployment(name, 3, "1").with("spec.template.spec.nodeSelector.pool", json!(pool))
    };
    let mut live = Live::with([pool("a", 1), pool("b", 1), on("a", "guarded"), on("b", "free")]);
    live.apply(budget("guarded", json!({"maxUnavailable": 0})));
    live.run_to(20);
    live.apply(pod("meek", "1").with("spec", json!({"priority": 20, "preemptionPolicy": "Never"})));
    live.run_to(21);
    assert!(
        refusal(&live, "meek").ends_with("preemption: not eligible due to preemptionPolicy=Never.")
    );
    live.delete(Kind::Pod, "meek");
    live.apply(pod("urgent", "1").with("spec.priority", json!(10)));
    live.run_to(22);
    assert_eq!(placement(&live, "urgent", "pool"), [("b", 1)].into());
    assert_eq!(live.messages("Preempted").len(), 1);
}

#[test]
fn a_preemptor_that_loses_its_place_gets_a_new_node() {
    let mut live = Live::new(Config { disabled: vec![Part::Kubelet], ..Config::default() });
    [pool("a", 1), limits("a", 1, 2), pod("low", "3")]
        .into_iter()
        .for_each(|object| live.apply(object));
    live.run_to(20);
    live.apply(pod("middle", "3").with("spec.priority", json!(1)));
    live.run_to(21);
    assert!(live.get(Kind::Pod, "middle")["status"]["nominatedNodeName"].is_string());
    live.delete(Kind::Pod, "low");
    live.apply(pod("high", "3").with("spec.priority", json!(2)));
    live.apply(autoscaler());
    live.run_to(60);
    assert_eq!(placement(&live, "middle", "pool"), [("a", 1)].into());
    assert_eq!(live.replicas("a"), 2);
}

#[test]
fn gated_pods_and_those_of_another_scheduler_are_left_alone() {
    let gated = pod("gated", "1").with("spec.schedulingGates", json!([{"name": "wait"}]));
    let mut live = Live::with([
        pool("a", 1),
        gated,
        pod("foreign", "1").with("spec.schedulerName", json!("mine")),
    ]);
    live.run_to(30);
    assert!(
        live.all(Kind::Pod).all(|pod| pod["status"].is_null() && pod["spec"]["nodeName"].is_null())
    );
    live.patch(Kind::Pod, "gated", json!({"spec": {"schedulingGates": null}}));
    live.run_to(31);
    assert_eq!(live.running(), 1);
}

#[test]
fn a_refused_binding_holds_up_no_other_pod_and_is_tried_again() {
    let twin = |name| pod("twin", "1").with("metadata.name", json!(name));
    let mut live = Live::with([pool("a", 1), twin("first"), twin("second")]);
    live.store.admission = Some(Box::new(|request| match (request.subresource, &*request.name) {
        (Some("binding"), "first") => Err(Refusal { code: 403, message: "no".into() }),
        _ => Ok(()),
    }));
    live.run_to(25);
    assert_eq!(live.running(), 1);
    live.store.admission = None;
    live.run_to(30);
    assert_eq!(live.running(), 2);
}
