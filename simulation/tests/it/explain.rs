use autoscaling_apiserver_simulation::{Config, Kind, Misfit, Simulation};
use serde_json::{Value, json};

use crate::live::{Live, at, parse};
use crate::manifests::*;

fn assert_says(answer: &str, phrases: &[&str]) {
    println!("{answer}\n");
    assert!(phrases.iter().all(|phrase| answer.contains(phrase)), "{answer}");
}

fn unstepped(objects: &[Value]) -> Simulation {
    let mut simulation = Simulation::new(Config::default(), at(0));
    objects.iter().for_each(|object| simulation.observe(parse(object)));
    simulation
}

#[test]
fn why_a_pod_waits() {
    let mut live = Live::with([
        pool("a", 0),
        pool("fixed", 0),
        limits("a", 0, 1),
        pod("first", "3"),
        pod("second", "3"),
        pod("huge", "9"),
    ]);
    live.run_to(0);
    assert_says(
        &live.why(Kind::Pod, "first"),
        &["requests cpu 3", "no ClusterAutoscaler named default"],
    );
    live.apply(autoscaler().with("spec.scaleUp.newPodScaleUpDelay", json!("1m")));
    live.run_to(20);
    assert_says(
        &live.why(Kind::Pod, "first"),
        &["newPodScaleUpDelay is 1m0s", "00:01:00Z (in 40s)"],
    );
    live.run_to(80);
    assert_says(&live.why(Kind::Pod, "first"), &["pool a is being provisioned", "(in 10s)"]);
    assert_says(
        &live.why(Kind::MachineSet, "a"),
        &["1 Machine: being provisioned", "at maxReplicas"],
    );
    live.run_to(200);
    assert_says(&live.why(Kind::Pod, "first"), &["is running on the Node"]);
    assert_says(&live.why(Kind::Pod, "second"), &["1 Insufficient cpu", "maxReplicas is 1"]);
    assert_says(&live.why(Kind::Pod, "huge"), &["a: Insufficient cpu", "fixed isn't autoscaled"]);
    assert_says(&live.why(Kind::MachineSet, "fixed"), &["no MachineAutoscaler targets it"]);
    assert_eq!(live.simulation.why(Kind::Pod, "default", "nobody"), None);
}

#[test]
fn why_a_node_stays() {
    let settings =
        autoscaler().with("spec.scaleDown", json!({"unneededTime": "5m", "delayAfterAdd": "1h"}));
    let mut live = Live::with([
        pool("a", 0),
        limits("a", 0, 1),
        pod("busy", "3"),
        pod("bare", "100m"),
        settings,
    ]);
    live.run_to(100);
    let node = &live.names(Kind::Node)[0];
    assert_says(&live.why(Kind::Node, node), &["89% of its cpu", "scaleDown.utilizationThreshold"]);
    live.delete(Kind::Pod, "busy");
    live.run_to(1000);
    assert_says(
        &live.why(Kind::Node, node),
        &["default/bare has no controller", "safe-to-evict", "(in 10s)"],
    );
    live.delete(Kind::Pod, "bare");
    live.run_to(1070);
    assert_says(
        &live.why(Kind::Node, node),
        &["unneededTime is 5m0s", "(in 4m0s)", "delayAfterAdd is 1h0m0s"],
    );
    assert_says(&live.why(Kind::MachineSet, "a"), &["1 Node kept", "(in 4m0s)"]);
}

#[test]
fn a_workload_that_fits_no_pool_is_found_unless_a_size_is_unknown() {
    let mut objects = vec![
        pool("a", 0),
        workload("DaemonSet", "logs", 0, "1"),
        deployment("small", 1, "2"),
        deployment("large", 1, "3"),
    ];
    let found = unstepped(&objects).unplaceable();
    assert_eq!(found.iter().map(|each| &*each.name).collect::<Vec<_>>(), ["large"]);
    assert_eq!(found[0].pools, [("a".into(), vec![Misfit::Insufficient("cpu".into())])]);
    objects.push(pool("b", 0).with("metadata", json!({"annotations": null})));
    assert_eq!(unstepped(&objects).unplaceable(), []);
}

#[test]
fn a_budget_that_can_never_allow_an_eviction_is_found() {
    for (spec, is_stuck) in [
        (json!({"maxUnavailable": 0}), true),
        (json!({"minAvailable": "100%"}), true),
        (json!({"minAvailable": 2}), true),
        (json!({"minAvailable": "51%"}), true),
        (json!({"minAvailable": 1}), false),
        (json!({"maxUnavailable": "1%"}), false),
    ] {
        let stuck =
            unstepped(&[deployment("web", 2, "1"), budget("web", spec.clone())]).stuck_budgets();
        assert_eq!(stuck.len(), usize::from(is_stuck), "{spec}");
    }
}

#[test]
fn what_is_not_modelled_gets_a_warning() {
    let simulation = unstepped(&[
        autoscaler().with("spec", json!({"logVerbosity": 4, "expanders": ["Priority"]})),
        object("autoscaling/v2", "HorizontalPodAutoscaler", "default", "web", json!({})),
        object("v1", "PersistentVolume", "", "data", json!({"nodeAffinity": {}})),
        pool("a", 0)
            .with("metadata.annotations", json!({"autoscaling-apiserver/provision-time": "soon"})),
        job("work", "a while"),
        deployment("web", 1, "1").with("spec.template.spec.priorityClassName", json!("gold")),
    ]);
    let warnings: Vec<_> =
        simulation.warnings().into_iter().map(|warning| warning.message).collect();
    let topics = [
        "logVerbosity",
        "priority-expander",
        "HorizontalPodAutoscaler",
        "zone",
        "\"soon\"",
        "\"a while\"",
        "gold",
    ];
    assert_says(&warnings.join("\n"), &topics);
    assert_eq!(warnings.len(), topics.len());
}
