//! The first half of a write: from what the client sent to the object that it asks for.

use std::collections::HashSet;

use apimachinery::codec::json::Decoded;
use apimachinery::codec::patch::{JsonPatch, merge};
use apimachinery::go::format_value;
use apimachinery::options::{FieldValidation, WriteOptions};
use apimachinery::{ApiError, Object, Subresource};
use openapi::managed::FieldManager;
use openapi::{builtin, strategic};
use serde_json::Value;

use super::{Target, blanks, decode};
use crate::kinds::Shape;

/// What a write asks for.
pub enum Change {
    Create(Decoded),
    Replace(Decoded),
    /// A patch, and its own unknown and duplicate fields.
    Patch(Patch, Vec<String>),
    /// A create that keeps what only a server can set, such as the uid and the status.
    Restore(Decoded),
    /// A restore of an object that was once accepted, and that today's rules may no longer allow.
    Import(Decoded),
}

/// The sorts of patch.
pub enum Patch {
    Json(JsonPatch),
    Merge(Value),
    Strategic(Value),
    Apply(Value),
}

impl Change {
    /// Decodes the body, which needs doing only once however often the write is retried.
    pub(super) fn decode(
        mut self,
        target: &Target,
        options: &WriteOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ApiError> {
        let is_replace = matches!(self, Self::Replace(_));
        if let Self::Create(body) | Self::Replace(body) | Self::Restore(body) | Self::Import(body) =
            &mut self
        {
            let taken = Decoded {
                value: body.value.take(),
                duplicates: std::mem::take(&mut body.duplicates),
            };
            body.value = decode::body(target.form(), taken, options.validation, warnings)?;
            adopt_namespace(target, &mut body.value)?;
            if is_replace {
                check_name(target, &body.value)?;
            }
        }
        Ok(self)
    }

    /// The object to create, if this is a create of any sort.
    pub(super) fn new_object(&self) -> Option<&Value> {
        match self {
            Self::Create(body) | Self::Restore(body) | Self::Import(body) => Some(&body.value),
            Self::Replace(_) | Self::Patch(..) => None,
        }
    }
}

/// Builds candidates for one attempt at a write.
pub(super) struct Builder<'a> {
    pub target: &'a Target,
    pub options: &'a WriteOptions,
    pub now: &'a str,
    pub warnings: &'a mut Vec<String>,
    /// Whether the candidate, once it is built, had [`blanks`].
    pub had_blanks: bool,
}

impl<'a> Builder<'a> {
    pub fn new(
        target: &'a Target,
        options: &'a WriteOptions,
        now: &'a str,
        warnings: &'a mut Vec<String>,
    ) -> Self {
        Self { target, options, now, warnings, had_blanks: false }
    }

    /// `object`, with its changes from `live` put down to this write's manager.
    pub fn track(&mut self, live: &Value, mut object: Value) -> Value {
        self.drop_repeated_owners(&mut object, "");
        self.field_manager().update(live, &mut object, &self.options.manager);
        object
    }

    pub fn patch(
        &mut self,
        live: &Value,
        patch: &Patch,
        faults: &[String],
    ) -> Result<Value, ApiError> {
        let form = self.target.form();
        let schema = form.shape().schema();
        let edit: &dyn Fn(&mut Value) -> Result<(), ApiError> = match patch {
            Patch::Apply(patch) => return self.apply(live, patch, faults),
            Patch::Json(patch) => &move |object| patch.apply(object),
            Patch::Merge(patch) => &move |object| {
                merge(object, patch);
                Ok(())
            },
            Patch::Strategic(patch) => &move |object| Ok(strategic::merge(schema, object, patch)?),
        };
        let patched = || {
            let mut object = live.clone();
            edit(&mut object).map(|()| object)
        };
        // Decoding prunes, so the refusal needs the patch's result anew.
        let shown = || match patch {
            Patch::Strategic(patch) => format_value(patch),
            _ => patched().unwrap_or_default().to_string(),
        };
        let (faults, validation) = (faults.to_vec(), self.options.validation);
        let mut object =
            decode::patched(form, patched()?, faults, validation, self.warnings, shown)?;
        self.drop_repeated_owners(&mut object, " after mutating admission happens");
        let object = self.track(live, object);
        self.addressed(object)
    }

    fn apply(&mut self, live: &Value, patch: &Value, faults: &[String]) -> Result<Value, ApiError> {
        let form = self.target.form();
        let force = self.options.force || form.strategy().is_placeholder(live);
        let mut object = self.field_manager().apply(live, patch, &self.options.manager, force)?;
        if let (Some(fault), FieldValidation::Strict) = (faults.first(), self.options.validation) {
            let message =
                format!("error strict decoding YAML: error converting YAML to JSON: {fault}");
            return Err(ApiError::bad_request(message));
        }
        decode::report(faults.to_vec(), self.options.validation, self.warnings)
            .map_err(ApiError::bad_request)?;
        if form.is_custom() && self.target.part.is_none() {
            self.had_blanks = blanks::any_in(&object["metadata"]);
        }
        // Nothing is pruned from a custom kind here, so a null that apply has left meets validation.
        let typed = match form.shape() {
            Shape::Builtin(r#type) => r#type.normalize(&mut object),
            Shape::Custom(_) => object
                .get_mut("metadata")
                .map_or(Ok(Vec::new()), |each| builtin::object_meta().normalize(each)),
        };
        typed.map_err(|why| {
            ApiError::unclassified(format!("failed to convert new object to proper version: {why}"))
        })?;
        // Only in another version than the stored one can the live object lack a default.
        if form.is_stored_version() || !is_same_but_for_managers(live, &object) {
            form.strategy().apply_defaults(&mut object);
        }
        self.addressed(object)
    }

    fn addressed(&self, mut object: Value) -> Result<Value, ApiError> {
        adopt_namespace(self.target, &mut object)?;
        check_name(self.target, &object).map(|()| object)
    }

    fn field_manager(&self) -> FieldManager<'_> {
        let (form, part) = (self.target.form(), self.target.part);
        FieldManager {
            schema: form.shape().schema(),
            api_version: &form.api_version,
            subresource: part.map_or("", Subresource::as_str),
            reset_fields: form.strategy().reset_fields(part),
            now: self.now,
        }
    }

    fn drop_repeated_owners(&mut self, object: &mut Value, when: &str) {
        if object.owner_references().len() < 2 {
            return;
        }
        let mut seen = HashSet::new();
        let (kept, repeated): (Vec<_>, Vec<_>) = object
            .owner_references()
            .iter()
            .cloned()
            .partition(|owner| seen.insert(owner.to_string()));
        if !repeated.is_empty() {
            let uids: Vec<_> = repeated.iter().map(|owner| owner.text(&["uid"])).collect();
            self.warnings.push(format!(
                ".metadata.ownerReferences contains duplicate entries{when}; API server dedups owner references in 1.20+, \
                 and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {}",
                uids.join(", ")
            ));
            object.set(&["metadata", "ownerReferences"], kept);
        }
    }
}

fn is_same_but_for_managers(live: &Value, new: &Value) -> bool {
    let mut new = new.clone();
    new.copy_from(live, &["metadata", "managedFields"]);
    new == *live
}

fn adopt_namespace(target: &Target, object: &mut Value) -> Result<(), ApiError> {
    match (object.namespace(), target.namespace.as_str()) {
        (_, "") => drop(object.unset(&["metadata", "namespace"])),
        ("", namespace) => object.set(&["metadata", "namespace"], namespace),
        (given, namespace) if given == namespace => {}
        _ => {
            let message = "the namespace of the provided object does not match the namespace sent on the request";
            return Err(ApiError::bad_request(message));
        }
    }
    Ok(())
}

fn check_name(target: &Target, object: &Value) -> Result<(), ApiError> {
    let wanted = &target.name;
    Err(ApiError::bad_request(match object.name() {
        name if name == wanted => return Ok(()),
        "" => format!(
            "the name of the object ({wanted} based on URL) was undeterminable: name must be provided"
        ),
        name => {
            format!("the name of the object ({name}) does not match the name on the URL ({wanted})")
        }
    }))
}
