//! Small objects, to be changed with `with`.

use serde_json::{Value, json};

pub const MACHINE_API: &str = "openshift-machine-api";

pub trait With {
    /// Merges `patch` in at a dotted path.
    fn with(self, path: &str, patch: Value) -> Value;
}

impl With for Value {
    fn with(mut self, path: &str, patch: Value) -> Value {
        json_patch::merge(path.split('.').fold(&mut self, |value, key| &mut value[key]), &patch);
        self
    }
}

pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

/// Nodes with 3500m to give, which take 20 s to join.
pub fn pool(name: &str, replicas: i32) -> Value {
    let labels = json!({"labels": {"pool": name}});
    let spec = json!({
        "replicas": replicas,
        "selector": {"matchLabels": {"pool": name}},
        "template": {"metadata": labels, "spec": {"metadata": labels}},
    });
    let annotations = json!({
        "machine.openshift.io/vCPU": "4",
        "machine.openshift.io/memoryMb": "16384",
        "autoscaling-apiserver/provision-time": "20s",
    });
    object("machine.openshift.io/v1beta1", "MachineSet", MACHINE_API, name, spec)
        .with("metadata.annotations", annotations)
}

pub fn zoned_pool(name: &str, replicas: i32, zone: &str) -> Value {
    pool(name, replicas)
        .with("spec.template.spec.metadata.labels", json!({"topology.kubernetes.io/zone": zone}))
}

pub fn limits(pool: &str, min: i32, max: i32) -> Value {
    let spec = json!({"minReplicas": min, "maxReplicas": max, "scaleTargetRef": {"kind": "MachineSet", "name": pool}});
    object("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", MACHINE_API, pool, spec)
}

/// One that removes a Node after 30 s.
pub fn autoscaler() -> Value {
    let spec =
        json!({"scaleDown": {"enabled": true, "unneededTime": "30s", "delayAfterAdd": "10s"}});
    object("autoscaling.openshift.io/v1", "ClusterAutoscaler", "", "default", spec)
}

fn template(app: &str, cpu: &str) -> Value {
    let container = json!({"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu, "memory": "256Mi"}}});
    json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}})
}

pub fn pod(name: &str, cpu: &str) -> Value {
    object("v1", "Pod", "default", name, template(name, cpu)["spec"].take())
        .with("metadata.labels", json!({"app": name}))
}

pub fn workload(kind: &str, name: &str, replicas: i32, cpu: &str) -> Value {
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template(name, cpu)});
    object("apps/v1", kind, "default", name, spec)
}

pub fn deployment(name: &str, replicas: i32, cpu: &str) -> Value {
    workload("Deployment", name, replicas, cpu)
}

pub fn job(name: &str, run_time: &str) -> Value {
    let template = template(name, "100m")
        .with("metadata.annotations", json!({"autoscaling-apiserver/run-time": run_time}));
    object("batch/v1", "Job", "default", name, json!({"template": template}))
}

pub fn budget(app: &str, spec: Value) -> Value {
    object("policy/v1", "PodDisruptionBudget", "default", app, spec)
        .with("spec.selector.matchLabels", json!({"app": app}))
}

pub fn pod_term(app: &str, key: &str) -> Value {
    let term = json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key});
    json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]})
}

pub fn spread(app: &str, key: &str) -> Value {
    json!([{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": app}}}])
}
