//! The first half of a write: from what the client sent to the object that it asks for.

use std::collections::HashSet;
use std::sync::Arc;

use apimachinery::codec::json::{Decoded, room_after};
use apimachinery::codec::patch::{JsonPatch, merge};
use apimachinery::go::format_value;
use apimachinery::options::FieldValidation;
use apimachinery::{ApiError, Object, Subresource, time};
use openapi::managed::{Definition, FieldManager, Versions};
use openapi::{builtin, strategic};
use serde_json::Value;

use super::decode;
use super::translations::Translations;
use crate::catalog::{ObjectSchema, Request, Resource, Target};
use crate::runtime::LARGE_BYTES;

pub(super) const AFTER_ADMISSION: &str = " after mutating admission happens";

/// What a write asks for.
pub enum Change {
    /// An attempt works on a copy of the body, unless that can be parsed again for the next one.
    Create(Decoded, Option<BodyParser>),
    Replace(Decoded),
    /// A patch, and its own unknown and duplicate fields.
    Patch(Patch, Vec<String>),
}

/// Parses one request's body, each time anew.
pub type BodyParser = Arc<dyn Fn() -> Result<Decoded, ApiError> + Send + Sync>;

/// The sorts of patch.
pub enum Patch {
    Json(JsonPatch),
    Merge(Value),
    Strategic(Value),
    Apply(Value),
}

impl Change {
    /// Prunes the body and fills in its defaults.
    pub(super) fn decode(mut self, request: &Request) -> Result<Self, ApiError> {
        let (target, is_replace) = (&request.target, matches!(self, Self::Replace(_)));
        if let Self::Create(body, _) | Self::Replace(body) = &mut self {
            let taken = Decoded {
                value: body.value.take(),
                duplicates: std::mem::take(&mut body.duplicates),
            };
            body.value = decode::body(request, taken)?;
            adopt_namespace(target, &mut body.value)?;
            if is_replace {
                check_name(target, &body.value)?;
            }
        }
        Ok(self)
    }

    /// The change for another attempt.
    pub(super) fn renew(self, request: &Request) -> Result<Self, ApiError> {
        match self {
            Self::Create(_, Some(parse)) => Self::Create(parse()?, Some(parse)).decode(request),
            unused => Ok(unused),
        }
    }

    /// The object to create, if this is a create.
    pub(super) fn new_object(&self) -> Option<&Value> {
        match self {
            Self::Create(body, _) => Some(&body.value),
            Self::Replace(_) | Self::Patch(..) => None,
        }
    }

    /// Whether it holds so much that the write may take long.
    pub(super) fn is_large(&self) -> bool {
        match self {
            Self::Create(body, _) | Self::Replace(body) => {
                room_after(&body.value, LARGE_BYTES).is_none()
            }
            Self::Patch(Patch::Merge(patch) | Patch::Strategic(patch) | Patch::Apply(patch), _) => {
                room_after(patch, LARGE_BYTES).is_none()
            }
            Self::Patch(Patch::Json(patch), _) => patch.may_grow_beyond(LARGE_BYTES),
        }
    }
}

/// Builds candidates for one attempt at a write.
pub(super) struct Builder<'a> {
    pub request: &'a Request,
    /// The request's time, as objects have it.
    pub now: String,
    is_apply: bool,
    /// An apply left something in a custom object's `metadata` that no read would show.
    pub coerced_metadata: bool,
    /// Present for an update of a kind that a webhook converts.
    pub translations: Option<Translations<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            now: time::format(request.now),
            is_apply: false,
            coerced_metadata: false,
            translations: None,
        }
    }

    /// `object`, with its changes from `live` put down to this write's manager.
    pub fn track(&mut self, live: &Value, mut object: Value) -> Value {
        drop_repeated_owners(self.request, &mut object, "");
        self.field_manager().update(live, &mut object, &self.request.options.manager);
        object
    }

    pub fn patch(
        &mut self,
        live: &Value,
        patch: &Patch,
        faults: &[String],
    ) -> Result<Value, ApiError> {
        let resource = self.request.target.body_resource();
        let schema = resource.schema.structural();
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

        let is_converted = matches!(patch, Patch::Strategic(_));
        let mut object =
            decode::patched(self.request, patched()?, faults.to_vec(), is_converted, shown)?;
        drop_repeated_owners(self.request, &mut object, AFTER_ADMISSION);
        let object = self.track(live, object);
        self.addressed(object)
    }

    fn apply(&mut self, live: &Value, patch: &Value, faults: &[String]) -> Result<Value, ApiError> {
        let resource = self.request.target.body_resource();
        let force = self.request.options.force || resource.strategy.is_placeholder(live);
        let mut object =
            self.field_manager().apply(live, patch, &self.request.options.manager, force)?;
        if let (Some(fault), FieldValidation::Strict) =
            (faults.first(), self.request.options.validation)
        {
            let message =
                format!("error strict decoding YAML: error converting YAML to JSON: {fault}");
            return Err(ApiError::bad_request(message));
        }
        decode::report(self.request, faults.to_vec()).map_err(ApiError::bad_request)?;
        self.is_apply = true;
        // Nothing is pruned from a custom kind here, so a null that apply has left meets validation.
        let typed = match resource.schema {
            ObjectSchema::Builtin(r#type) => r#type.normalize(&mut object).map(|_| false),
            ObjectSchema::Custom(_) => coerce_metadata(&mut object),
        };
        let coerced = typed.map_err(|why| {
            ApiError::unclassified(match resource.is_custom() {
                true => format!("failed to convert new object to proper version: {why}"),
                false => {
                    let Resource { group, version, kind, .. } = &**resource;
                    let (namespace, name) = (patch.namespace(), patch.name());
                    let r#type = format!("{group}/{version}, Kind={kind}");
                    format!(
                        "failed to convert new object ({namespace}/{name}; {type}) to proper version: \
                         unable to convert unstructured object to {type}: {}",
                        decode::as_converted(why.to_string())
                    )
                }
            })
        })?;
        self.coerced_metadata = coerced && self.request.target.subresource.is_none();
        // Only in another version than the stored one can the live object lack a default.
        if resource.is_stored_version() || !is_same_but_for_managers(live, &object) {
            resource.strategy.apply_defaults(&mut object);
        }
        self.addressed(object)
    }

    /// Coerces the embedded resources of an applied object, and says whether that changed any. As
    /// upstream, this comes last, so what they had until now counts toward the generation.
    pub fn coerce_embedded(&self, object: &mut Value) -> Result<bool, ApiError> {
        let resource = &self.request.target.resource;
        let custom = resource.custom().filter(|custom| self.is_apply && custom.served.embeds());
        let Some(custom) = custom else { return Ok(false) };
        let applied = object.clone();
        match custom.served.schema().coerce_embedded(object) {
            Ok(_) => Ok(*object != applied),
            Err(error) => Err(ApiError::invalid(resource.group_kind(), object.name(), &[error])),
        }
    }

    fn addressed(&self, mut object: Value) -> Result<Value, ApiError> {
        adopt_namespace(&self.request.target, &mut object)?;
        check_name(&self.request.target, &object).map(|()| object)
    }

    fn field_manager(&self) -> FieldManager<'_> {
        let (resource, subresource) =
            (self.request.target.body_resource(), self.request.target.subresource);
        FieldManager {
            schema: resource.schema.structural(),
            api_version: &resource.api_version,
            subresource: subresource.map_or("", Subresource::as_str),
            reset_fields: resource.strategy.reset_fields(subresource),
            definition: resource.custom().map(|it| it as &dyn Definition),
            versions: self.translations.as_ref().map(|it| it as &dyn Versions),
            now: &self.now,
            is_view_of_custom: self.request.target.view().is_some()
                && self.request.target.resource.is_custom(),
        }
    }
}

pub(super) fn drop_repeated_owners(request: &Request, object: &mut Value, when: &str) {
    if object.owner_references().len() < 2 {
        return;
    }
    let mut seen = HashSet::new();
    let (kept, repeated): (Vec<_>, Vec<_>) =
        object.owner_references().iter().cloned().partition(|owner| seen.insert(owner.to_string()));
    if !repeated.is_empty() {
        let uids: Vec<_> = repeated.iter().map(|owner| owner.text(&["uid"])).collect();
        request.warnings.push(format!(
                ".metadata.ownerReferences contains duplicate entries{when}; API server dedups owner references in 1.20+, \
                 and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {}",
                uids.join(", ")
            ));
        object.set(&["metadata", "ownerReferences"], kept);
    }
}

/// Normalizes `metadata`, and says whether that changed a field that the server doesn't set anyway.
fn coerce_metadata(object: &mut Value) -> Result<bool, builtin::TypeError> {
    const SET_LATER: [&str; 7] = [
        "creationTimestamp",
        "generation",
        "managedFields",
        "namespace",
        "resourceVersion",
        "selfLink",
        "uid",
    ];
    let Some(metadata) = object.get_mut("metadata") else { return Ok(false) };
    let fields = metadata.as_object().into_iter().flatten();
    let own = fields.filter(|(name, _)| !SET_LATER.contains(&name.as_str()));
    let applied: Vec<_> = own.map(|(name, value)| (name.clone(), value.clone())).collect();
    builtin::object_meta().normalize(metadata)?;
    Ok(applied.iter().any(|(name, value)| metadata.get(name) != Some(value)))
}

fn is_same_but_for_managers(live: &Value, new: &Value) -> bool {
    let mut new = new.clone();
    new.copy_from(live, &["metadata", "managedFields"]);
    new == *live
}

pub(super) fn adopt_namespace(target: &Target, object: &mut Value) -> Result<(), ApiError> {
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
