//! Scale: the view of an object that `kubectl scale` and autoscalers use.

use std::sync::{Arc, LazyLock};

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{ApiError, Object, Subresource, go};
use openapi::managed;
use openapi::view::apps_v1::ReplicaSet;
use openapi::view::autoscaling_v1::{self, ScaleMut};
use openapi::view::meta_v1::PartialObjectMetadata;
use openapi::view::prelude::{Scalar, Struct, StructMut};
use serde::Deserialize;
use serde_json::Value;

use super::common::metadata;
use super::custom::{PrinterColumn, PrinterColumns};
use crate::catalog::{Column, Resource, ServedSubresource, Strategy, View, age_cell};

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

fn scale_of(object: &Value, wanted: i64, observed: i64, selector: &str) -> Value {
    let mut scale = RESOURCE.empty_object();
    let (mut view, parent) =
        (ScaleMut::of(&mut scale), PartialObjectMetadata::of(object).metadata());
    view.metadata().name().set(parent.name());
    view.metadata().namespace().set(parent.namespace());
    view.metadata().uid().set(parent.uid());
    view.metadata().resource_version().set(parent.resource_version());
    view.metadata().creation_timestamp().set(parent.creation_timestamp());
    // As in Go, a count that was stored before the subresource bounded it is cut to 32 bits.
    view.spec().replicas().set(wanted as i32);
    view.status().replicas().set(observed as i32);
    view.status().selector().set(selector);
    scale
}

/// `scale`, with those who manage the replicas that `object` has at `path`.
fn with_managers(mut scale: Value, object: &Value, path: &[&str]) -> Value {
    if let Some(entries) = managed::entries_for_scale(object, path) {
        scale.set(&["metadata", "managedFields"], entries);
    }
    scale
}

/// `object`, with the replicas of `scale` at `path`.
fn scaled(object: &Value, scale: &Value, path: &[&str]) -> Value {
    let mut object = object.clone();
    object.set(path, autoscaling_v1::Scale::of(scale).spec().replicas().value());
    if !scale.resource_version().is_empty() {
        object.copy_from(scale, &["metadata", "resourceVersion"]);
    }
    managed::merge_scale_entries(&mut object, scale, path);
    object
}

fn subresource(body: Arc<Resource>, view: impl View + 'static) -> ServedSubresource {
    ServedSubresource { name: Subresource::Scale, body: Some(body), view: Some(Arc::new(view)) }
}

struct BuiltInScale;

impl Strategy for BuiltInScale {
    fn columns(&self) -> Vec<Column> {
        vec![
            Column { format: String::new(), ..Column::name() },
            Column::typed("integer", "Desired", "How many Pods it wants."),
            Column::typed("integer", "Available", "How many Pods it has."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let scale = autoscaling_v1::Scale::of(object);
        let [wanted, observed] =
            [scale.spec().replicas(), scale.status().replicas()].map(Scalar::value);
        vec![object.name().into(), wanted.into(), observed.into(), age_cell(object, now)]
    }
}

/// The Scale of a built-in workload, given a way to print its selector.
pub struct Replicas(pub fn(&Value) -> String);

impl Replicas {
    pub fn subresource(self) -> ServedSubresource {
        subresource(Resource::body("autoscaling/v1", "Scale", BuiltInScale).into(), self)
    }

    fn build(&self, object: &Value) -> Value {
        // All of them keep their counts where a ReplicaSet does.
        let set = ReplicaSet::of(object);
        let (wanted, observed) = (set.spec().replicas().or_zero(), set.status().replicas());
        scale_of(object, wanted.value(), observed.value(), &self.0(object))
    }
}

impl View for Replicas {
    fn read(&self, object: &Value) -> Result<Value, ApiError> {
        Ok(self.build(object))
    }

    fn read_for_update(&self, object: &Value) -> Value {
        with_managers(self.build(object), object, REPLICAS)
    }

    fn write(&self, object: &Value, scale: &Value) -> Result<Value, ApiError> {
        let mut errors = metadata::errors(scale, true, dns1123_subdomain);
        errors.extend(autoscaling_v1::Scale::of(scale).spec().replicas().non_negative());
        ApiError::check(RESOURCE.group_kind(), object.name(), &errors)?;
        Ok(scaled(object, scale, REPLICAS))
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
        with_managers(self.build(object, object.at(&path).as_i64().unwrap_or(UNSET)), object, &path)
    }

    fn write(&self, object: &Value, scale: &Value) -> Result<Value, ApiError> {
        let replicas = autoscaling_v1::Scale::of(scale).spec().replicas().value();
        if replicas == UNSET {
            let message = format!("the spec replicas field {:?} cannot be empty", self.wanted);
            return Err(ApiError::bad_request(message));
        }
        Ok(scaled(object, scale, &keys(&self.wanted)))
    }
}

impl ScalePaths {
    /// The `scale` subresource of a kind with these paths.
    pub fn subresource(self) -> ServedSubresource {
        subresource(RESOURCE.clone(), self)
    }

    fn build(&self, object: &Value, replicas: i64) -> Value {
        let observed = object.at(&keys(&self.observed)).as_i64().unwrap_or_default();
        let selector = self.selector.as_deref().map_or("", |path| object.text(&keys(path)));
        scale_of(object, replicas, observed, selector)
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
    let (shown, found) = (go::format_value(value), go::type_name(value));
    format!("{path} accessor error: {shown} is of the type {found}, expected {expected}")
}
