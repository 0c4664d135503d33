//! The GCP provider's rules for a GCPManagedMachinePool.

use apimachinery::field::FieldError;
use apimachinery::{ApiError, Object};
use serde::Deserialize;
use serde_json::Value;

use super::Webhook;
use crate::autoscaling::types;
use crate::catalog::Request;

pub(super) const WEBHOOK: Webhook = Webhook {
    name: "vgcpmanagedmachinepool.kb.io",
    group: "infrastructure.cluster.x-k8s.io",
    kind: "GCPManagedMachinePool",
    check,
};

const MAX_NAME_LENGTH: usize = 40;
const IMMUTABLE: [&[&str]; 14] = [
    &["instanceType"],
    &["nodePoolName"],
    &["machineType"],
    &["diskSizeGb"],
    &["diskType"],
    &["localSsdCount"],
    &["management"],
    &["maxPodsPerNode"],
    &["nodeNetwork", "podRangeName"],
    &["nodeNetwork", "createPodRange"],
    &["nodeNetwork", "podRangeCidrBlock"],
    &["nodeSecurity"],
    &["preemptible"],
    &["spot"],
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_pool_name: String,
    disk_size_gb: i64,
    local_ssd_count: i64,
    max_pods_per_node: i64,
    scaling: Scaling,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scaling {
    enable_autoscaling: Option<bool>,
    min_count: Option<i64>,
    max_count: Option<i64>,
    location_policy: Option<String>,
}

fn check(request: &Request, new: &Value, old: Option<&Value>) -> Result<(), ApiError> {
    let spec: Spec = types::read(&new["spec"]);
    let mut errors = scaling_errors(&spec.scaling);
    match old {
        None => errors.extend(creation_errors(&spec)),
        Some(old) => errors
            .extend(IMMUTABLE.iter().filter_map(|path| change(&new["spec"], &old["spec"], path))),
    }
    ApiError::check(request.target.resource.group_kind(), new.name(), &errors)
}

/// These fields are immutable, so they are checked only once.
fn creation_errors(spec: &Spec) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if spec.node_pool_name.len() > MAX_NAME_LENGTH {
        let detail = format!("node pool name cannot have more than {MAX_NAME_LENGTH} characters");
        errors.push(FieldError::invalid("spec.nodePoolName", &*spec.node_pool_name, detail));
    }
    for (field, number) in [
        ("spec.diskSizeGb", spec.disk_size_gb),
        ("spec.localSsdCount", spec.local_ssd_count),
        ("spec.maxPodsPerNode", spec.max_pods_per_node),
    ] {
        errors.extend(
            (number < 0).then(|| FieldError::invalid(field, number, "must be non-negative")),
        );
    }
    errors
}

fn change(new: &Value, old: &Value, path: &[&str]) -> Option<FieldError> {
    let detail = match (significant(old, path), significant(new, path)) {
        (old, new) if old == new => return None,
        (Value::Null, _) => "field is immutable, unable to assign a value if it was already empty",
        (_, Value::Null) => {
            "field is immutable, unable to set an empty value if it was already set"
        }
        _ => "field is immutable",
    };
    Some(FieldError::invalid(format!("spec.{}", path.join(".")), new.at(path).clone(), detail))
}

/// A field as the provider's Go type sees it, where some zero values are the same as none.
fn significant(spec: &Value, path: &[&str]) -> Value {
    let mut value = spec.at(path).clone();
    match (path, &mut value) {
        (["nodePoolName"], Value::String(name)) if name.is_empty() => Value::Null,
        (["management"], Value::Object(fields)) => {
            fields.retain(|_, field| *field != false);
            value
        }
        (["nodeSecurity"], Value::Object(fields)) => {
            fields.retain(|_, field| field.as_object().is_none_or(|inner| !inner.is_empty()));
            if fields.is_empty() { Value::Null } else { value }
        }
        _ => value,
    }
}

fn scaling_errors(scaling: &Scaling) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if scaling.enable_autoscaling == Some(false) {
        let fields = [
            scaling.min_count.and(Some("minCount")),
            scaling.max_count.and(Some("maxCount")),
            scaling.location_policy.as_ref().and(Some("locationPolicy")),
        ];
        for field in fields.into_iter().flatten() {
            let detail = format!("{field} cannot be specified when autoscaling is disabled");
            errors.push(FieldError::forbidden(format!("spec.scaling.{field}"), detail));
        }
    }
    if let Some(min) = scaling.min_count {
        if min < 0 {
            errors.push(FieldError::invalid(
                "spec.scaling.minCount",
                min,
                "must be greater or equal zero",
            ));
        }
        if let Some(max) = scaling.max_count.filter(|&max| max < min) {
            errors.push(FieldError::invalid(
                "spec.scaling.maxCount",
                max,
                "must be greater than field spec.scaling.minCount",
            ));
        }
    }
    errors
}
