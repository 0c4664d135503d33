//! Dropping what a schema has no place for.

use apimachinery::field::FieldPath;
use serde_json::Value;

use super::{RESOURCE_FIELDS, Schema};

impl Schema {
    /// Drops from a resource the fields that this schema doesn't know, and the nulls that are
    /// neither allowed nor about to be replaced by a default.
    ///
    /// Returns the paths of the unknown fields, sorted. `apiVersion`, `kind` and `metadata` stay.
    pub fn prune(&self, resource: &mut Value) -> Vec<String> {
        self.prune_value(resource, true)
    }

    /// Prunes the value of any one node.
    pub(crate) fn prune_value(&self, value: &mut Value, is_resource: bool) -> Vec<String> {
        let mut unknown = Vec::new();
        let within = Within { resource: is_resource, preserving_list: false };
        prune(Some(self), value, within, &FieldPath::EMPTY, &mut unknown);
        unknown.sort_unstable();
        unknown
    }

    fn drops_null(&self) -> bool {
        !self.nullable && self.default.is_none()
    }
}

/// What a value's surroundings add to its own schema.
#[derive(Clone, Copy, Default)]
struct Within {
    resource: bool,
    /// A list that preserves unknown fields does so in its items.
    preserving_list: bool,
}

fn prune(
    schema: Option<&Schema>,
    value: &mut Value,
    within: Within,
    path: &FieldPath<'_>,
    unknown: &mut Vec<String>,
) {
    let preserve = within.preserving_list || schema.is_some_and(|it| it.preserve_unknown_fields);
    match value {
        Value::Object(fields) => {
            let is_resource = within.resource || schema.is_some_and(|it| it.embedded_resource);
            let is_map = schema.is_some_and(|it| it.additional_properties.is_some());
            fields.retain(|name, value| {
                let member = schema.and_then(|schema| schema.member(name));
                if value.is_null() && member.is_some_and(Schema::drops_null) {
                    return false;
                }
                if is_resource && RESOURCE_FIELDS.contains(&name.as_str()) {
                    return true;
                }
                if member.is_some() || is_map {
                    prune(member, value, Within::default(), &path.field(name), unknown);
                } else if !preserve {
                    unknown.push(path.field(name).into());
                    return false;
                }
                true
            });
        }
        Value::Array(items) => {
            let schema = schema.and_then(|schema| schema.items.as_deref());
            let within = Within { resource: false, preserving_list: preserve };
            for (index, item) in items.iter_mut().enumerate() {
                prune(schema, item, within, &path.index(index), unknown);
            }
        }
        _ => {}
    }
}
