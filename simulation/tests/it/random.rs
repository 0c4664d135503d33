//! Seeded random clusters and loads.

use autoscaling_apiserver_simulation::Kind;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::manifests::*;

pub struct Case {
    pub objects: Vec<Value>,
    /// When which workload gets how many replicas, in the order of time.
    pub scalings: Vec<(u64, Kind, String, i32)>,
    pub max_replicas: Vec<(String, i32, i32)>,
    pub max_nodes: usize,
    pub max_cores: i64,
    /// Whether a pool fails, so that the autoscaler tries it again for ever.
    pub fails: bool,
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn random_pool(rng: &mut Rng, name: &str, replicas: i32, failure: &str) -> Value {
    let annotations = json!({
        "machine.openshift.io/vCPU": pick(rng, &["4", "4", "8"]),
        "autoscaling-apiserver/provision-time": pick(rng, &["0s", "20s", "45s", "3m"]),
        "autoscaling-apiserver/failure": failure,
    });
    zoned_pool(name, replicas, pick(rng, &["1", "2"])).with("metadata.annotations", annotations)
}

fn random_pod_spec(rng: &mut Rng, app: &str) -> Value {
    let key = pick(rng, &["kubernetes.io/hostname", "topology.kubernetes.io/zone"]);
    match rng.u8(..10) {
        0 => json!({"affinity": {"podAntiAffinity": pod_term(app, "kubernetes.io/hostname")}}),
        1 => json!({"topologySpreadConstraints": spread(app, key)}),
        2 => json!({"nodeSelector": {"pool": "p0"}}),
        3 => json!({"volumes": [{"name": "tmp", "emptyDir": {}}]}),
        4 => json!({"priority": pick(rng, &[-20, -1])}),
        5 => json!({"affinity": {"podAffinity": pod_term("w0", "topology.kubernetes.io/zone")}}),
        _ => json!({}),
    }
}

pub fn case(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let mut case = Case {
        objects: Vec::new(),
        scalings: Vec::new(),
        max_replicas: Vec::new(),
        max_nodes: rng.usize(4..14),
        max_cores: rng.i64(24..80),
        fails: false,
    };
    for name in (0..rng.u8(1..4)).map(|index| format!("p{index}")) {
        let (min, max) = (rng.i32(0..2), rng.i32(2..7));
        let failure = if min == 0 && rng.u8(..5) == 0 {
            pick(rng, &["InsufficientCapacity", "NeverJoins"])
        } else {
            ""
        };
        case.fails |= !failure.is_empty();
        case.objects.extend([random_pool(rng, &name, min, failure), limits(&name, min, max)]);
        case.max_replicas.push((name, min, max));
    }
    case.objects.push(autoscaler().with(
        "spec",
        json!({
            "resourceLimits": {"maxNodesTotal": case.max_nodes, "cores": {"min": 0, "max": case.max_cores}},
            "scaleDown": {"unneededTime": pick(rng, &["0s", "30s", "4m"]), "delayAfterAdd": pick(rng, &["10s", "3m"])},
            "maxNodeProvisionTime": "5m",
            "expanders": [pick(rng, &["LeastWaste", "Random"])],
            "balanceSimilarNodeGroups": rng.bool(),
            "balancingIgnoredLabels": ["pool"],
        }),
    ));
    if rng.bool() {
        case.objects.push(workload("DaemonSet", "logs", 0, "200m"));
    }
    for name in (0..rng.u8(1..5)).map(|index| format!("w{index}")) {
        let kind = pick(rng, &[Kind::Deployment, Kind::Deployment, Kind::StatefulSet]);
        let cpu = pick(rng, &["100m", "500m", "1", "1500m", "3"]);
        let spec = random_pod_spec(rng, &name);
        // Preemption may break a budget, so a workload has a low priority or a budget.
        if spec["priority"].is_null() && rng.bool() {
            case.objects.push(budget(&name, json!({"maxUnavailable": rng.u8(..3)})));
        }
        case.objects.push(workload(kind.name(), &name, 0, cpu).with("spec.template.spec", spec));
        for _ in 0..rng.u8(1..4) {
            case.scalings.push((rng.u64(..1500), kind, name.clone(), rng.i32(0..12)));
        }
    }
    case.scalings.sort();
    case
}
