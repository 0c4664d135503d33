//! What is special about a kind. The write path is the same for all, and asks these traits.

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use apimachinery::options::DeleteOptions;
use apimachinery::time::Time;
use apimachinery::{ApiError, Subresource};
use serde_json::Value;

use super::{Column, Request, value_at_label};
use crate::runtime::MaybeReady;

/// The rules of one kind in one version.
pub trait Strategy: Send + Sync {
    /// The warning that every request for it gets.
    fn deprecation(&self) -> Option<&'static str> {
        None
    }

    /// Whether a PUT of a missing object creates it.
    fn allows_create_on_update(&self) -> bool {
        false
    }

    /// Whether a PUT may leave out the resourceVersion.
    fn allows_unconditional_update(&self) -> bool {
        false
    }

    /// Whether a delete may wait for the object's dependents, or orphan them.
    fn supports_garbage_collection(&self) -> bool {
        true
    }

    /// Whether a delete that names no propagation orphans the object's dependents.
    fn orphans_by_default(&self) -> bool {
        false
    }

    /// Whether even a small object may take long to validate.
    fn is_costly(&self) -> bool {
        false
    }

    /// Fills in defaults, right after decoding.
    fn apply_defaults(&self, _object: &mut Value) {}

    /// Sets what the server owns in a new object.
    fn prepare_for_create(&self, _request: &Request, _object: &mut Value) {}

    /// Undoes the changes that a write to the request's subresource, or to none, may not make.
    fn prepare_for_update(&self, _request: &Request, _new: &mut Value, _old: &Value) {}

    /// The fields that a write to `subresource` can't come to own.
    fn reset_fields(
        &self,
        _subresource: Option<Subresource>,
    ) -> &'static [&'static [&'static str]] {
        &[]
    }

    fn validate(&self, _object: &Value) -> Vec<FieldError> {
        Vec::new()
    }

    fn validate_update(&self, _request: &Request, _new: &Value, _old: &Value) -> Vec<FieldError> {
        Vec::new()
    }

    /// Advice on a valid object. A write to a subresource gets none.
    fn warnings(&self, _new: &Value, _old: Option<&Value>) -> Vec<String> {
        Vec::new()
    }

    /// Refuses a delete, or warns about it. For a collection it runs once, with no name.
    fn check_delete(&self, _request: &Request, _options: &DeleteOptions) -> Result<(), ApiError> {
        Ok(())
    }

    /// The seconds that a delete gives the object to shut down, if this kind is deleted gracefully.
    fn grace_period(&self, _object: &Value, _asked: Option<i64>) -> Option<i64> {
        None
    }

    /// Starts a deletion that takes more than one step, and says whether this kind has such.
    fn begin_deletion(&self, _request: &Request, _object: &mut Value) -> bool {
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

    /// Whether a field selector may name `label`. The error is the client's message.
    fn check_field_label(&self, label: &str) -> Result<(), String> {
        match label {
            "metadata.name" | "metadata.namespace" => Ok(()),
            _ => Err(format!(
                r#"{} is not a known field selector: only "metadata.name", "metadata.namespace""#,
                quote(label)
            )),
        }
    }

    /// What a field selector sees for `label`, unless that is just the field of that name.
    fn derived_field(&self, _label: &str) -> Option<fn(&Value) -> String> {
        None
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::typed("date", "Created At", "When the object was created.")]
    }

    fn cells(&self, object: &Value, _now: Time) -> Vec<Value> {
        ["metadata.name", "metadata.creationTimestamp"]
            .map(|label| value_at_label(object, label).into())
            .into()
    }

    /// Whether an annotation only stands for a field, so that the metadata alone doesn't show it.
    fn is_derived_annotation(&self, _key: &str) -> bool {
        false
    }

    /// The `conditions` of the object's row in a table.
    fn row_conditions(&self, _object: &Value) -> Vec<Value> {
        Vec::new()
    }
}

/// A subresource that shows a stored object as another kind, as `scale` does.
pub trait View: Send + Sync {
    /// What a client reads.
    fn read(&self, object: &Value) -> Result<Value, ApiError>;

    /// What a patch or an apply starts from.
    fn read_for_update(&self, object: &Value) -> Value;

    /// `object`, with the change that `written` asks for.
    fn write(&self, object: &Value, written: &Value) -> Result<Value, ApiError>;
}

/// The two versions that a resource has to do with.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Served,
    Stored,
}

/// Turns objects of a resource from one version into another.
pub trait Conversion: Send + Sync {
    fn convert<'a>(&'a self, objects: &'a mut [Value], to: Version) -> MaybeReady<'a>;

    /// Whether it may wait or fail. A list is then converted whole, before any of it is sent.
    fn is_remote(&self) -> bool {
        false
    }
}

/// A function of one object is a conversion that never waits.
impl<F: Fn(&mut Value, Version) + Send + Sync> Conversion for F {
    fn convert<'a>(&'a self, objects: &'a mut [Value], to: Version) -> MaybeReady<'a> {
        objects.iter_mut().for_each(|object| self(object, to));
        MaybeReady::ok(())
    }
}
