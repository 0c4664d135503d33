//! Kubernetes' own admission plugins, a file each. A profile lists those that it runs.

mod built_in_groups;
mod definition_lifecycle;
mod namespace_lifecycle;

use apimachinery::{ApiError, Object};
use serde_json::Value;

pub use self::built_in_groups::BuiltInGroups;
pub use self::definition_lifecycle::DefinitionLifecycle;
pub use self::namespace_lifecycle::NamespaceLifecycle;
use crate::registry::Attributes;

/// A plugin's refusal, which names the object as well as it can.
fn forbidden(
    attributes: &Attributes,
    new: Option<&Value>,
    why: impl std::fmt::Display,
) -> ApiError {
    let target = &attributes.request.target;
    let own = new.into_iter().flat_map(|new| [new.name(), new.text(&["metadata", "generateName"])]);
    let name = [&*target.name].into_iter().chain(own).find(|name| !name.is_empty());
    ApiError::forbidden(target.resource.group_resource(), name.unwrap_or_default(), why)
}
