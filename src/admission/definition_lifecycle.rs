//! A kind whose CustomResourceDefinition is terminating takes no new objects.

use serde_json::Value;

use super::forbidden;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

pub struct DefinitionLifecycle;

impl Plugin for DefinitionLifecycle {
    fn handles(&self, Attributes { request, operation, .. }: &Attributes) -> bool {
        *operation == Operation::Create
            && !request.is_restore()
            && request.target.resource.definition.as_ref().is_some_and(|origin| origin.terminating)
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        let why = "create not allowed while custom resource definition is terminating";
        Err(forbidden(attributes, new.as_deref(), why)).into()
    }
}
