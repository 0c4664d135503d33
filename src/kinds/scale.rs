//! Scale: the view of an object that `kubectl scale` and autoscalers use.

use std::sync::{Arc, LazyLock};

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::{ApiError, Object, Subresource, go};
use openapi::managed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::custom::{PrinterColumn, PrinterColumns};
use crate::catalog::{Column, Resource, ServedSubresource, Strategy, View};

/// Stands for a missing replica count while a patch runs, so that a patch to 0 shows as a change.
const UNSET: i64 = i32::MIN as i64;
const REPLICAS: &[&str] = &["spec", "replicas"];

/// How to decode a Scale. It is in no catalog, as it has no path of its own.
static RESOURCE: LazyLock<Arc<Resource>> = LazyLock::new(|| {
    let columns = PrinterColumns::new(vec![
        PrinterColumn::new("Desired", "integer", ".spec.replicas"),
        PrinterColumn::new("Available", "integer", ".status.replicas"),
        PrinterColumn::age(),
    ]);
    Arc::new(Resource::body("autoscaling/v1", "Scale", Scale(columns)))
});

struct Scale(PrinterColumns);

impl Strategy for Scale {
    fn columns(&self) -> Vec<Column> {
        self.0.definitions()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        self.0.cells(object, now)
    }
}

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

impl View for ScalePaths {
    fn read(&self, object: &Value) -> Result<Value, ApiError> {
        let missing = || {
            ApiError::internal(format!("the spec replicas field {:?} does not exist", self.wanted))
        };
        let replicas = object.at(&keys(&self.wanted)).as_i64().ok_or_else(missing)?;
        Ok(self.build(object, replicas))
    }

    fn read_for_update(&self, object: &Value) -> Value {
        let path = keys(&self.wanted);
        let mut scale = self.build(object, object.at(&path).as_i64().unwrap_or(UNSET));
        if let Some(entries) = managed::entries_for_scale(object, &path) {
            scale.set(&["metadata", "managedFields"], entries);
        }
        scale
    }

    fn write(&self, object: &Value, scale: &Value) -> Result<Value, ApiError> {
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
}

impl ScalePaths {
    /// The `scale` subresource of a kind with these paths.
    pub fn subresource(self) -> ServedSubresource {
        let (body, view) = (Some(RESOURCE.clone()), Arc::new(self));
        ServedSubresource { name: Subresource::Scale, body, view: Some(view) }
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

    pub(super) fn spec_errors(&self, object: &Value) -> Option<FieldError> {
        replicas_error(object, &self.wanted)
    }

    pub(super) fn status_errors(&self, object: &Value) -> impl Iterator<Item = FieldError> {
        let selector = self.selector.as_deref().and_then(|path| {
            let why = read(object, path, "string", Value::as_str).err()?;
            Some(FieldError::invalid(path, "", why))
        });
        replicas_error(object, &self.observed).into_iter().chain(selector)
    }
}

fn replicas_error(object: &Value, path: &str) -> Option<FieldError> {
    let replicas = match read(object, path, "int64", Value::as_i64) {
        Ok(replicas) => replicas?,
        Err(why) => return Some(FieldError::invalid(path, 0, why)),
    };
    let detail = match replicas {
        ..0 => "should be a non-negative integer",
        0..=0x7fff_ffff => return None,
        _ => "should be less than or equal to 2147483647",
    };
    Some(FieldError::invalid(path, replicas, detail))
}

/// The value at `path`, if there is one. Anything there, or on the way, of another type is a fault.
fn read<'a, T>(
    object: &'a Value,
    path: &str,
    expected: &str,
    convert: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, String> {
    let mut value = object;
    for key in keys(path) {
        value = match value {
            Value::Object(fields) if fields.contains_key(key) => &fields[key],
            Value::Object(_) | Value::Null => return Ok(None),
            other => return Err(wrong_type(path, other, "map[string]interface{}")),
        };
    }
    convert(value).map(Some).ok_or_else(|| wrong_type(path, value, expected))
}

fn wrong_type(path: &str, value: &Value, expected: &str) -> String {
    let found = match value {
        Value::Null => "<nil>",
        Value::String(_) => "string",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_i64() => "int64",
        Value::Number(_) => "float64",
        Value::Array(_) => "[]interface {}",
        Value::Object(_) => "map[string]interface {}",
    };
    let shown = go::format_value(value);
    format!("{path} accessor error: {shown} is of the type {found}, expected {expected}")
}
