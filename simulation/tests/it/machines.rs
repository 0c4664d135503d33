use autoscaling_apiserver_simulation::{Config, Kind, Part};
use serde_json::{Value, json};

use crate::live::{Live, at, condition, parse};
use crate::manifests::*;

fn aws_pool(instance_type: &str) -> Value {
    let value = json!({"instanceType": instance_type, "placement": {"region": "us-east-1", "availabilityZone": "us-east-1a"}});
    pool("a", 1)
        .with("metadata", json!({"annotations": null}))
        .with("spec.template.spec.providerSpec.value", value)
}

fn only(live: &Live, kind: Kind) -> &Value {
    assert_eq!(live.all(kind).count(), 1);
    live.all(kind).next().unwrap()
}

#[test]
fn a_machine_passes_through_its_phases_and_becomes_a_node_of_its_size() {
    let reserved = json!({"autoscaling-apiserver/reserved": "cpu=1"});
    let mut live = Live::with([aws_pool("g4dn.xlarge").with("metadata.annotations", reserved)]);
    for (time, phase) in [(0, "Provisioning"), (179, "Provisioned"), (180, "Running")] {
        live.run_to(time);
        assert_eq!(only(&live, Kind::Machine)["status"]["phase"], phase);
    }
    let node = only(&live, Kind::Node);
    let allocatable = json!({"cpu": "3", "memory": "15260Mi", "nvidia.com/gpu": "1", "pods": "250", "ephemeral-storage": "120Gi"});
    assert_eq!(node["status"]["allocatable"], allocatable);
    assert_eq!(node["metadata"]["labels"]["topology.kubernetes.io/zone"], "us-east-1a");
    assert_eq!(node["metadata"]["labels"]["node-role.kubernetes.io/worker"], "");
    assert_eq!(
        only(&live, Kind::Machine)["metadata"]["labels"]["machine.openshift.io/instance-type"],
        "g4dn.xlarge"
    );
    assert_eq!(only(&live, Kind::MachineSet)["status"]["availableReplicas"], 1);

    live.patch(
        Kind::MachineSet,
        "a",
        json!({}).with("spec.template.spec.providerSpec.value.instanceType", json!("m7g.2xlarge")),
    );
    live.run_to(181);
    let annotations = &only(&live, Kind::MachineSet)["metadata"]["annotations"];
    assert_eq!(
        (&annotations["machine.openshift.io/vCPU"], &annotations["machine.openshift.io/GPU"]),
        (&json!("8"), &json!("0"))
    );
    assert_eq!(
        annotations["capacity.cluster-autoscaler.kubernetes.io/labels"],
        "kubernetes.io/arch=arm64"
    );
}

#[test]
fn an_unknown_size_names_the_annotations_and_is_mended_by_them() {
    let warnings = parse(&aws_pool("q9.vast")).warnings();
    assert!(
        warnings[0].contains("\"q9.vast\"")
            && warnings[0].contains("machine.openshift.io/memoryMb")
    );
    let mut live = Live::with([aws_pool("q9.vast")]);
    live.run_to(600);
    assert_eq!(
        (live.all(Kind::Node).count(), live.messages("SimulationWarning")),
        (0, vec![&*warnings[0]])
    );
    live.apply(pool("a", 1));
    live.run_to(601);
    assert_eq!(live.all(Kind::Node).count(), 1);
}

#[test]
fn the_delete_policy_picks_after_the_marked_machine() {
    for (policy, kept) in [("Oldest", 3), ("Newest", 0)] {
        let mut live = Live::with([pool("a", 0).with("spec.deletePolicy", json!(policy))]);
        let mut by_age = Vec::new();
        for replicas in 1..=4 {
            live.patch(Kind::MachineSet, "a", json!({"spec": {"replicas": replicas}}));
            live.run_to(replicas * 30);
            by_age.push(
                live.names(Kind::Machine).into_iter().find(|name| !by_age.contains(name)).unwrap(),
            );
        }
        live.patch(
            Kind::Machine,
            &by_age[1],
            json!({"metadata": {"annotations": {"machine.openshift.io/delete-machine": "yes"}}}),
        );
        live.patch(Kind::MachineSet, "a", json!({"spec": {"replicas": 3}}));
        live.run_to(200);
        assert!(!live.names(Kind::Node).contains(&by_age[1]));
        live.patch(Kind::MachineSet, "a", json!({"spec": {"replicas": 1}}));
        live.run_to(201);
        assert_eq!(live.names(Kind::Node), [by_age[kept].clone()], "{policy}");
    }
}

#[test]
fn a_deleted_machine_waits_for_its_hooks_and_its_budget() {
    let hook = json!([{"name": "backup", "owner": "me"}]);
    let mut live = Live::with([
        pool("a", 1),
        deployment("web", 2, "1"),
        budget("web", json!({"minAvailable": 1})),
    ]);
    live.run_to(20);
    let name = &live.names(Kind::Machine)[0];
    live.patch(
        Kind::Machine,
        name,
        json!({"spec": {"lifecycleHooks": {"preDrain": hook, "preTerminate": hook}}}),
    );
    live.patch(Kind::MachineSet, "a", json!({"spec": {"replicas": 0}}));
    live.run_to(100);
    assert_eq!(
        (condition(live.get(Kind::Machine, name), "Drainable"), live.running()),
        (("False", "HookPresent"), 2)
    );

    live.patch(Kind::Machine, name, json!({"spec": {"lifecycleHooks": {"preDrain": null}}}));
    live.run_to(200);
    assert_eq!(
        (condition(live.get(Kind::Machine, name), "Drained"), live.running()),
        (("False", "DrainError"), 1)
    );
    assert!(live.why(Kind::Node, name).contains("disruption budget"));

    live.patch(Kind::MachineSet, "a", json!({"spec": {"replicas": 1}}));
    live.run_to(225);
    assert_eq!(
        (
            condition(live.get(Kind::Machine, name), "Drained").0,
            live.running(),
            live.all(Kind::Node).count()
        ),
        ("True", 2, 2)
    );
    live.patch(Kind::Machine, name, json!({"spec": {"lifecycleHooks": null}}));
    live.run_to(226);
    assert_eq!((live.all(Kind::Machine).count(), live.all(Kind::Node).count()), (1, 1));
}

#[test]
fn a_restart_after_any_step_loses_and_doubles_nothing() {
    let mut live = Live::with([
        pool("a", 2),
        deployment("web", 3, "1"),
        workload("DaemonSet", "logs", 0, "10m"),
    ]);
    for stop in 0..200 {
        if stop == 100 {
            live.delete(Kind::Machine, &live.names(Kind::Machine)[0]);
        }
        let writes = live.store.writes;
        while live.store.writes == writes && live.step(at(stop)) {}
        live.restart();
    }
    live.run_to(300);
    assert_eq!(
        [Kind::Machine, Kind::Node, Kind::Pod].map(|kind| live.all(kind).count()),
        [2, 2, 5]
    );
    assert_eq!(live.running(), 5);
    let writes = live.store.writes;
    live.restart();
    live.run_to(400);
    assert_eq!(live.store.writes, writes, "a cluster at rest is as the model would have it");
}

#[test]
fn a_node_that_is_not_ready_loses_its_pods_after_five_minutes() {
    let mut live = Live::with([pool("a", 1), pod("bare", "1")]);
    live.run_to(100);
    live.patch(
        Kind::Node,
        &live.names(Kind::Node)[0],
        json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}),
    );
    live.run_to(399);
    assert_eq!(live.running(), 1);
    live.run_to(400);
    assert_eq!(live.running(), 0);
}

#[test]
fn a_disabled_part_writes_nothing() {
    let mut live = Live::new(Config { disabled: Part::ALL.into(), ..Config::default() });
    [pool("a", 1), limits("a", 2, 3), autoscaler(), deployment("web", 2, "1"), pod("bare", "1")]
        .into_iter()
        .for_each(|object| live.apply(object));
    live.run_to(1000);
    assert_eq!((live.store.writes, live.simulation.next_due()), (0, None));
}
