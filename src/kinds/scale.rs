//! Scale: the view of an object that `kubectl scale` and autoscalers use.

use std::sync::{Arc, LazyLock};

use openapi::field::FieldError;
use openapi::managed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Strategy;
use crate::catalog::Resource;
use crate::meta::{ApiError, Object};

/// Stands for a missing replica count while a patch runs, so that a patch to 0 shows as a change.
const UNSET: i64 = i32::MIN as i64;
const REPLICAS: &[&str] = &["spec", "replicas"];

/// How to decode a Scale. It is in no catalog, as it has no path of its own.
pub static RESOURCE: LazyLock<Arc<Resource>> =
    LazyLock::new(|| Arc::new(Resource::built_in("autoscaling/v1", "Scale", "scales", Scale)));

struct Scale;

impl Strategy for Scale {}

/// Where a custom kind keeps what a Scale shows, as paths like `.spec.replicas`.
#[derive(Clone, Debug, Deserialize)]
pub struct ScalePaths {
    #[serde(rename = "specReplicasPath")]
    wanted: String,
    #[serde(rename = "statusReplicasPath")]
    observed: String,
    #[serde(rename = "labelSelectorPath")]
    selector: Option<String>,
}

fn keys(path: &str) -> Vec<&str> {
    path.trim_start_matches('.').split('.').collect()
}

impl ScalePaths {
    /// The Scale that a client reads.
    pub fn view(&self, object: &Value) -> Result<Value, ApiError> {
        let missing = || {
            ApiError::internal(format!("the spec replicas field {:?} does not exist", self.wanted))
        };
        let replicas = object.at(&keys(&self.wanted)).as_i64().ok_or_else(missing)?;
        Ok(self.build(object, replicas))
    }

    /// The Scale that a write starts from.
    pub fn view_for_update(&self, object: &Value) -> Value {
        let path = keys(&self.wanted);
        let mut scale = self.build(object, object.at(&path).as_i64().unwrap_or(UNSET));
        if let Some(entries) = managed::entries_for_scale(object, &path) {
            scale.set(&["metadata", "managedFields"], entries);
        }
        scale
    }

    fn build(&self, object: &Value, replicas: i64) -> Value {
        let observed = object.at(&keys(&self.observed)).as_i64().unwrap_or_default();
        let mut scale = json!({
            "kind": "Scale", "apiVersion": "autoscaling/v1", "spec": {}, "status": {"replicas": observed},
        });
        for field in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
            scale.copy_from(object, &["metadata", field]);
        }
        if replicas != 0 {
            scale.set(REPLICAS, replicas);
        }
        let selector = self.selector.as_deref().map(|path| object.text(&keys(path)));
        if let Some(selector) = selector.filter(|selector| !selector.is_empty()) {
            scale.set(&["status", "selector"], selector);
        }
        scale
    }

    /// `object`, with the change that a written Scale asks for.
    pub fn write_through(&self, object: &Value, scale: &Value) -> Result<Value, ApiError> {
        let replicas = scale.at(REPLICAS).as_i64().unwrap_or_default();
        if replicas == UNSET {
            let message = format!("the spec replicas field {:?} cannot be empty", self.wanted);
            return Err(ApiError::bad_request(message));
        }
        let (mut object, path) = (object.clone(), keys(&self.wanted));
        object.set(&path, replicas);
        if !scale.resource_version().is_empty() {
            object.copy_from(scale, &["metadata", "resourceVersion"]);
        }
        managed::merge_scale_entries(&mut object, scale, &path);
        Ok(object)
    }

    pub(super) fn spec_errors(&self, object: &Value) -> Option<FieldError> {
        replicas_error(object, &self.wanted)
    }

    pub(super) fn status_errors(&self, object: &Value) -> impl Iterator<Item = FieldError> {
        let selector = self.selector.as_deref().and_then(|path| match object.at(&keys(path)) {
            Value::Null | Value::String(_) => None,
            other => Some(FieldError::invalid(path, "", wrong_type(path, other, "string"))),
        });
        replicas_error(object, &self.observed).into_iter().chain(selector)
    }
}

fn replicas_error(object: &Value, path: &str) -> Option<FieldError> {
    let value = object.at(&keys(path));
    let Some(replicas) = value.as_i64() else {
        return (!value.is_null())
            .then(|| FieldError::invalid(path, 0, wrong_type(path, value, "int64")));
    };
    let detail = match replicas {
        ..0 => "should be a non-negative integer",
        0..=0x7fff_ffff => return None,
        _ => "should be less than or equal to 2147483647",
    };
    Some(FieldError::invalid(path, replicas, detail))
}

fn wrong_type(path: &str, value: &Value, expected: &str) -> String {
    let (shown, found) = match value {
        Value::String(text) => (text.clone(), "string"),
        Value::Bool(_) => (value.to_string(), "bool"),
        Value::Number(number) => {
            (value.to_string(), if number.is_f64() { "float64" } else { "int64" })
        }
        Value::Array(_) => (value.to_string(), "[]interface {}"),
        _ => (value.to_string(), "map[string]interface {}"),
    };
    format!("{path} accessor error: {shown} is of the type {found}, expected {expected}")
}
