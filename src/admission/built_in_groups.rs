//! A CustomResourceDefinition may not take a group that the profile has built in.

use apimachinery::field::FieldError;
use apimachinery::{ApiError, Object};
use serde_json::Value;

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
        if !attributes.registry.catalog().is_built_in(name.split_once('.').unwrap_or_default().1) {
            return MaybeReady::ok(());
        }
        let detail = "the kinds of this group are built in and cannot be replaced";
        let kind = attributes.request.target.resource.group_kind();
        Err(ApiError::invalid(kind, name, &[FieldError::forbidden("spec.group", detail)])).into()
    }
}
