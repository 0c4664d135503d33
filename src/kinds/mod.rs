//! What is special about a kind. The write path is the same for all; it asks a [`Strategy`].

mod config_map;
pub mod custom;
pub mod definition;
mod event;
mod lease;
pub mod namespace;
mod payload;
pub mod review;
pub mod scale;
mod secret;
mod table;

use apimachinery::field::FieldError;
use apimachinery::validation::NameRule;
use apimachinery::{Object, Subresource};
use openapi::builtin::BuiltinType;
use openapi::schema::Schema;
use serde_json::Value;

pub use self::table::Column;
use crate::catalog::Resource;

/// The resources that are Go structs upstream, in the order that discovery lists their groups.
pub fn built_in() -> Vec<Resource> {
    vec![
        config_map::resource(),
        event::core_resource(),
        namespace::resource(),
        secret::resource(),
        event::events_resource(),
        review::identity_resource(),
        review::access_resource(),
        review::rules_resource(),
        definition::resource(),
        lease::resource(),
    ]
}

pub fn is_built_in_group(group: &str) -> bool {
    built_in().iter().any(|resource| resource.group == group)
}

/// What describes the fields of a kind.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Builtin(&'static BuiltinType),
    Custom(&'a custom::VersionSchema),
}

impl<'a> Shape<'a> {
    pub fn schema(self) -> &'a Schema {
        match self {
            Self::Builtin(r#type) => r#type.schema(),
            Self::Custom(version) => version.schema(),
        }
    }

    /// Drops what the kind can't hold, and returns the paths of the unknown fields.
    pub fn coerce(self, object: &mut Value) -> Result<Vec<String>, String> {
        match self {
            Self::Builtin(r#type) => r#type.normalize(object).map_err(|error| error.to_string()),
            Self::Custom(version) => version.coerce(object),
        }
    }
}

/// The ways in which kinds differ that need no code.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// A PUT of a missing object creates it.
    pub create_on_update: bool,
    /// A PUT needs no resourceVersion.
    pub unconditional_update: bool,
    /// Deleting an object never waits for its dependents.
    pub ignores_propagation: bool,
}

/// The hooks of one kind in one version. `part` is the subresource that is written, if any.
pub trait Strategy: Send + Sync {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    /// Fills in defaults, right after decoding.
    fn apply_defaults(&self, _object: &mut Value) {}

    /// Sets what the server owns in a new object.
    fn prepare_create(&self, _object: &mut Value) {}

    /// Undoes the changes that a write to `part` may not make.
    fn prepare_update(&self, _part: Option<Subresource>, _new: &mut Value, _old: &Value) {}

    /// The fields that a write to `part` can't come to own.
    fn reset_fields(&self, _part: Option<Subresource>) -> &'static [&'static [&'static str]] {
        &[]
    }

    fn validate_create(&self, _object: &Value) -> Vec<FieldError> {
        Vec::new()
    }

    fn validate_update(
        &self,
        _part: Option<Subresource>,
        _new: &Value,
        _old: &Value,
        _warnings: &mut Vec<String>,
    ) -> Vec<FieldError> {
        Vec::new()
    }

    fn warnings(&self, _new: &Value, _old: Option<&Value>) -> Vec<String> {
        Vec::new()
    }

    /// Starts a deletion that takes more than one step, and says whether this kind has such.
    fn begin_deletion(&self, _object: &mut Value) -> bool {
        false
    }

    /// Whether something other than `metadata.finalizers` keeps the object.
    fn holds_deletion(&self, _object: &Value) -> bool {
        false
    }

    /// Whether the object only stands in until a user brings their own.
    fn is_placeholder(&self, _object: &Value) -> bool {
        false
    }

    /// From the served form to the stored one.
    fn convert_for_storage(&self, _object: &mut Value) {}

    /// From the stored form to the served one.
    fn convert_for_serving(&self, _object: &mut Value) {}

    /// Whether a field selector may name `label`. The error is the client's message.
    fn check_field_label(&self, label: &str) -> Result<(), String> {
        match label {
            "metadata.name" | "metadata.namespace" => Ok(()),
            _ => Err(format!(
                r#"{} is not a known field selector: only "metadata.name", "metadata.namespace""#,
                apimachinery::go::quote(label)
            )),
        }
    }

    /// What a field selector sees for `label`.
    fn field_value(&self, object: &Value, label: &str) -> String {
        value_at_label(object, label)
    }

    fn columns(&self) -> Vec<Column> {
        Vec::new()
    }

    fn cells(&self, _object: &Value) -> Vec<Value> {
        Vec::new()
    }
}

fn value_at_label(object: &Value, label: &str) -> String {
    match label.split('.').fold(object, |value, key| &value[key]) {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn supports_label(label: &str, supported: bool) -> Result<(), String> {
    if supported { Ok(()) } else { Err(format!("field label not supported: {label}")) }
}

/// The metadata rules of the core group, which is stricter about finalizers than the others.
fn validate_core_metadata(object: &Value, namespaced: bool, name: NameRule) -> Vec<FieldError> {
    let mut errors = apimachinery::validation::metadata(&object["metadata"], namespaced, name);
    errors.extend(validate_core_finalizers(object));
    errors
}

fn validate_core_metadata_update(new: &Value, old: &Value) -> Vec<FieldError> {
    let mut errors = apimachinery::validation::metadata_update(&new["metadata"], &old["metadata"]);
    errors.extend(validate_core_finalizers(new));
    errors
}

fn validate_core_finalizers(object: &Value) -> impl Iterator<Item = FieldError> {
    let finalizers = object.finalizers().into_iter().enumerate();
    finalizers.filter_map(|(index, name)| {
        unqualified_finalizer(name, || format!("metadata.finalizers[{index}]"))
    })
}

fn is_qualified_finalizer(name: &str) -> bool {
    name.contains('/') || ["kubernetes", "orphan", "foregroundDeletion"].contains(&name)
}

fn unqualified_finalizer(name: &str, field: impl FnOnce() -> String) -> Option<FieldError> {
    let detail = "name is neither a standard finalizer name nor is it fully qualified";
    (!is_qualified_finalizer(name)).then(|| FieldError::invalid(field(), name, detail))
}
