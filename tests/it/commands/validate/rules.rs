//! The warnings of `validate`, each where it is due and where it can't know.

use serde_json::{Value, json};

use super::{cluster_autoscaler, machine_set, validate};
use crate::commands::succeeded;
use crate::support::objects::{autoscaler, merged};
use crate::support::run;

/// Each warning as `line field rule`, with an object to a line.
async fn warnings(flags: &[&str], objects: &[Value]) -> Vec<String> {
    rules_in(&succeeded(validate(&[flags, &["-o", "json"]].concat(), objects).await))
}

fn rules_in(report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    let describe =
        |it: &Value| format!("{} {} {}", it["line"], it["field"], it["rule"]).replace('"', "");
    report["warnings"].as_array().unwrap().iter().map(describe).collect()
}

/// A ClusterAutoscaler, a MachineAutoscaler for 1 to 4 and its MachineSet, with these specs merged in.
fn cluster(specs: [Value; 3]) -> Vec<Value> {
    let objects = [cluster_autoscaler(), autoscaler("a"), machine_set("a")].into_iter().zip(specs);
    objects.map(|(object, spec)| merged(object, json!({"spec": spec}))).collect()
}

fn with_machine(machine: Value) -> Value {
    json!({"template": {"spec": machine}})
}

const NONE: [&str; 0] = [];

#[tokio::test]
async fn an_autoscaler_needs_its_namespace_and_a_cluster_autoscaler() {
    let placed = |object| merged(object, json!({"metadata": {"namespace": "pools"}}));
    let objects = [cluster_autoscaler(), placed(autoscaler("a")), placed(machine_set("a"))];
    assert_eq!(warnings(&[], &objects).await, ["2 metadata.namespace wrong-namespace"]);
    assert_eq!(warnings(&["--operator-namespace", "pools"], &objects).await, NONE);

    let pool = [autoscaler("a"), machine_set("a")];
    assert_eq!(warnings(&[], &pool).await, ["1  no-cluster-autoscaler"]);
    assert_eq!(warnings(&[], &pool[..1]).await, ["1 spec.scaleTargetRef missing-target"]);

    let broken = format!("kind: ClusterAutoscaler\n\tspec:\n--- {}\n--- {}", pool[0], pool[1]);
    let exit = run(&["validate", "-"], broken.as_bytes()).await;
    assert!(exit.stderr.ends_with("1 fault, 0 warnings\n"), "{exit:?}");
}

#[tokio::test]
async fn minimums_are_added_up_against_each_limit() {
    // Two Nodes of 4 cores and 16 GiB.
    let limited = |nodes, cores, memory| {
        let limits = json!({"maxNodesTotal": nodes, "cores": {"min": 0, "max": cores}, "memory": {"min": 0, "max": memory}});
        cluster([json!({"resourceLimits": limits}), json!({"minReplicas": 2}), json!({})])
    };
    assert_eq!(warnings(&[], &limited(2, 8, 32)).await, NONE);
    let expected = ["cores.max", "maxNodesTotal", "memory.max"]
        .map(|field| format!("1 spec.resourceLimits.{field} minimums-exceed-limit"));
    assert_eq!(warnings(&[], &limited(1, 7, 31)).await, expected);

    let twice = [limited(2, 8, 32), limited(2, 8, 32)].concat();
    assert_eq!(warnings(&[], &twice).await, NONE);
    let overlays = [limited(1, 7, 31), limited(9, 99, 999)].concat();
    assert_eq!(warnings(&[], &overlays).await, NONE);
}

#[tokio::test]
async fn a_machine_set_is_held_against_its_limits_and_what_a_node_needs() {
    let taint = |effect| with_machine(json!({"taints": [{"key": "a", "effect": effect}]}));
    let sized = |name| with_machine(json!({"providerSpec": {"value": {"instanceType": name}}}));
    for (min, spec, expected) in [
        (1, json!({"replicas": 4}), None),
        (1, json!({"replicas": 5}), Some("spec.replicas replicas-outside-limits")),
        (3, json!({"replicas": 2}), Some("spec.replicas replicas-outside-limits")),
        (3, json!({"replicas": null}), None),
        (1, taint("NoExecute"), None),
        (1, taint("noschedule"), Some("spec.template.spec.taints[0].effect bad-taint-effect")),
        (
            1,
            with_machine(json!({"providerSpec": null})),
            Some("spec.template.spec.providerSpec no-provider-spec"),
        ),
        (0, sized("m6i.large"), None),
        (1, sized("unheard-of"), None),
        (0, sized("unheard-of"), Some("spec.template.spec.providerSpec unknown-size")),
    ] {
        let objects = cluster([json!({}), json!({"minReplicas": min}), spec.clone()]);
        let expected = Vec::from_iter(expected.map(|warning| format!("3 {warning}")));
        assert_eq!(warnings(&[], &objects).await, expected, "{min} {spec}");
    }
}

#[tokio::test]
async fn the_priority_expander_needs_a_config_map_whose_patterns_match() {
    let bare = cluster([json!({"expanders": ["Priority"]}), json!({}), json!({})]);
    assert_eq!(warnings(&[], &bare).await, ["1 spec.expanders no-priority-config"]);
    assert_eq!(warnings(&[], &bare[..1]).await, NONE);
    for (priorities, expected) in [
        ("10: ['.*a$']", None),
        ("10: ['.*a$', '^a$']", Some("4 data.priorities unmatched-priority")),
        ("high: ['.*']", Some("4 data.priorities no-priority-config")),
    ] {
        let metadata = json!({"name": "cluster-autoscaler-priority-expander"});
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"priorities": priorities}});
        assert_eq!(warnings(&[], &[&bare[..], &[map]].concat()).await, expected.as_slice());
    }
}

#[tokio::test]
async fn a_gpu_limit_needs_a_pool_with_its_label() {
    let gpus = ["t4", "a10"].map(|name| json!({"type": name, "min": 0, "max": 2}));
    let label = with_machine(json!({"metadata": {"labels": {"cluster-api/accelerator": "t4"}}}));
    let mut objects = cluster([json!({"resourceLimits": {"gpus": gpus}}), json!({}), label]);
    assert_eq!(
        warnings(&[], &objects).await,
        ["1 spec.resourceLimits.gpus[1].type unmatched-gpu-limit"]
    );
    objects.push(autoscaler("elsewhere"));
    assert_eq!(warnings(&[], &objects).await, ["4 spec.scaleTargetRef missing-target"]);
}

#[tokio::test]
async fn only_a_near_miss_of_a_served_group_is_a_warning() {
    for (group, is_near) in [
        ("autoscaling.openshift.com", true),
        ("autoscaling.opneshift.io", true),
        ("Autoscaling.OpenShift.io", true),
        ("autoscaling.example.com", false),
    ] {
        let typed = merged(cluster_autoscaler(), json!({"apiVersion": format!("{group}/v1")}));
        let exit = validate(&[], &[typed, machine_set("a")]).await;
        let warning = "did you mean autoscaling.openshift.io/v1? [misspelled-group]";
        assert_eq!(exit.stderr.contains(warning), is_near, "{exit:?}");
        succeeded(exit);
    }
}

#[tokio::test]
async fn what_kustomize_may_still_change_is_left_in_peace() {
    let folder = tempfile::tempdir().unwrap();
    let mut objects =
        cluster([json!({"expanders": ["Priority"]}), json!({}), json!({"replicas": 9})]);
    objects[1]["metadata"]["namespace"] = "replaced".into();
    objects[2]["metadata"]["namespace"] = "replaced".into();
    let text: String = objects.iter().map(|object| format!("{object}\n")).collect();
    std::fs::write(folder.path().join("objects.json"), text).unwrap();
    let with = async |kustomization: &str| {
        std::fs::write(
            folder.path().join("kustomization.yaml"),
            format!("resources: [objects.json]\n{kustomization}"),
        )
        .unwrap();
        let arguments = ["validate", folder.path().to_str().unwrap(), "-o", "json"];
        rules_in(&succeeded(run(&arguments, b"").await))
    };
    let (no_map, replicas) =
        ("1 spec.expanders no-priority-config", "3 spec.replicas replicas-outside-limits");
    assert_eq!(with("patches:").await, [no_map, "2 metadata.namespace wrong-namespace"]);
    assert_eq!(with("namespace: openshift-machine-api").await, [no_map, replicas]);
    let all = "namespace: openshift-machine-api
configMapGenerator: [{name: cluster-autoscaler-priority-expander}]
patches: [{target: {kind: MachineSet}, patch: '[{op: remove, path: /spec/replicas}]'}]";
    assert_eq!(with(all).await, NONE);
}

const CLUSTER: [&str; 2] = ["--profile", "cluster"];

/// A Deployment with two replicas, whose Pods have this merged into their spec.
fn deployment(cpu: &str, pod: Value) -> Value {
    let container = json!({"name": "web", "image": "web", "resources": {"requests": {"cpu": cpu}}});
    let (labels, pod) = (json!({"app": "web"}), merged(json!({"containers": [container]}), pod));
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let spec = json!({"replicas": 2, "selector": {"matchLabels": labels}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})
}

#[tokio::test]
async fn a_workload_must_fit_some_pool_of_a_whole_cluster() {
    let pools = cluster([json!({}), json!({}), json!({})]);
    let on = |label: &str| json!({"nodeSelector": {label: ""}});
    for (cpu, pod, fits) in [
        ("3", json!({}), true),
        // The Node has four cores, but keeps half of one for itself.
        ("4", json!({}), false),
        ("1", on("example.com/fast"), false),
        ("1", on("node-role.kubernetes.io/worker"), true),
        ("1", on("node-role.kubernetes.io/control-plane"), true),
    ] {
        let objects = [&pools[..], &[deployment(cpu, pod.clone())]].concat();
        let expected = (!fits).then_some("4 spec workload-fits-no-pool");
        assert_eq!(warnings(&CLUSTER, &objects).await, expected.as_slice(), "{cpu} {pod}");
    }
    assert_eq!(warnings(&CLUSTER, &[machine_set("a"), deployment("64", json!({}))]).await, NONE);
}

#[tokio::test]
async fn a_budget_must_allow_an_eviction_at_some_size() {
    let budget = |spec| {
        let spec = merged(json!({"selector": {"matchLabels": {"app": "web"}}}), spec);
        json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": spec})
    };
    let (web, stuck) = (deployment("1", json!({})), ["1 spec budget-blocks-eviction"]);
    let (all, one) = (budget(json!({"minAvailable": 2})), budget(json!({"minAvailable": 1})));
    assert_eq!(warnings(&CLUSTER, &[budget(json!({"maxUnavailable": 0}))]).await, stuck);
    assert_eq!(warnings(&CLUSTER, &[all.clone(), web.clone()]).await, stuck);
    assert_eq!(warnings(&CLUSTER, &[one, web.clone()]).await, NONE);

    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"maxReplicas": 5, "scaleTargetRef": target});
    let scaler = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec});
    assert_eq!(warnings(&CLUSTER, &[all, web, scaler]).await, NONE);
}

#[tokio::test]
async fn a_base_may_lack_what_its_overlay_fills_in() {
    let folder = tempfile::tempdir().unwrap();
    let unlabelled = json!({"spec": {"selector": null, "template": {"metadata": null}}});
    let base = [
        merged(deployment("1", json!({})), unlabelled),
        merged(autoscaler("a"), json!({"spec": {"minReplicas": null, "maxReplicas": null}})),
    ];
    let overlay = "resources: [../base]
commonLabels: {app: web}
patches: [{target: {kind: MachineAutoscaler}, patch: '[{op: add, path: /spec/maxReplicas, value: 3}]'}]";
    for (name, text) in [
        ("base/objects.json", format!("{}\n{}", base[0], base[1])),
        ("base/kustomization.yaml", "resources: [objects.json]".into()),
        ("overlay/kustomization.yaml", overlay.into()),
    ] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let exit =
        run(&["validate", folder.path().to_str().unwrap(), "--profile", "cluster"], b"").await;
    let faults: Vec<_> = exit.stdout.lines().map(|line| line.split_once(": ").unwrap().1).collect();
    assert_eq!(faults, ["spec.minReplicas: Required value"]);
}
