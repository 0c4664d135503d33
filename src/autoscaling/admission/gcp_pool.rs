//! The GCP provider's rules for a GCPManagedMachinePool.

use apimachinery::field::FieldError;
use apimachinery::{ApiError, Object};
use serde_json::Value;

use crate::catalog::Resource;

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

pub fn check(resource: &Resource, new: &Value, old: Option<&Value>) -> Result<(), ApiError> {
    let spec = &new["spec"];
    let mut errors = scaling_errors(&spec["scaling"]);
    match old {
        None => errors.extend(creation_errors(spec)),
        Some(old) => {
            errors.extend(IMMUTABLE.iter().filter_map(|path| change(spec, &old["spec"], path)))
        }
    }
    ApiError::check(resource.group_kind(), new.name(), &errors)
}

/// These fields are immutable, so they are checked only once.
fn creation_errors(spec: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let name = spec.text(&["nodePoolName"]);
    if name.len() > MAX_NAME_LENGTH {
        let detail = format!("node pool name cannot have more than {MAX_NAME_LENGTH} characters");
        errors.push(FieldError::invalid("spec.nodePoolName", name, detail));
    }
    for field in ["diskSizeGb", "localSsdCount", "maxPodsPerNode"] {
        if let Some(number @ ..0) = spec[field].as_i64() {
            errors.push(FieldError::invalid(
                format!("spec.{field}"),
                number,
                "must be non-negative",
            ));
        }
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

fn scaling_errors(scaling: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if scaling["enableAutoscaling"] == false {
        for field in ["minCount", "maxCount", "locationPolicy"]
            .into_iter()
            .filter(|field| !scaling[*field].is_null())
        {
            let detail = format!("{field} cannot be specified when autoscaling is disabled");
            errors.push(FieldError::forbidden(format!("spec.scaling.{field}"), detail));
        }
    }
    if let Some(min) = scaling["minCount"].as_i64() {
        if min < 0 {
            errors.push(FieldError::invalid(
                "spec.scaling.minCount",
                min,
                "must be greater or equal zero",
            ));
        }
        if let Some(max) = scaling["maxCount"].as_i64().filter(|&max| max < min) {
            errors.push(FieldError::invalid(
                "spec.scaling.maxCount",
                max,
                "must be greater than field spec.scaling.minCount",
            ));
        }
    }
    errors
}
