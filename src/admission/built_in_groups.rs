//! A CustomResourceDefinition may not take a group that the profile has built in, nor the keys
//! of objects that a larger profile has left.

use apimachinery::field::FieldError;
use apimachinery::{ApiError, Object};
use serde_json::Value;

use crate::catalog::Storage;
use crate::kinds::definition;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

pub struct BuiltInGroups;

impl Plugin for BuiltInGroups {
    fn handles(&self, Attributes { request, operation, .. }: &Attributes) -> bool {
        *operation == Operation::Create
            && request.target.resource.storage.prefix == definition::PREFIX
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        // A valid definition is named `plural.group`.
        let name = new.map_or("", Object::name);
        let (plural, group) = name.split_once('.').unwrap_or_default();
        let (catalog, snapshot) =
            (attributes.registry.catalog(), attributes.registry.store().snapshot());
        let prefix = Storage::prefix_of(group, plural);
        let is_taken = openapi::builtin::resources()
            .any(|it| it.group() == group && it.plural() == plural)
            && catalog.owner_of_key(&prefix).is_none()
            && snapshot.scan(&prefix, None).next().is_some();
        let detail = match (catalog.is_built_in(group), is_taken) {
            (true, _) => "the kinds of this group are built in and cannot be replaced",
            (_, true) => "the store has built-in objects of this resource, from another profile",
            _ => return MaybeReady::ok(()),
        };
        let kind = attributes.request.target.resource.group_kind();
        Err(ApiError::invalid(kind, name, &[FieldError::forbidden("spec.group", detail)])).into()
    }
}
