//! Going through a value and its schema side by side.

use apimachinery::field::FieldPath;
use serde_json::Value;

use super::Schema;

impl Schema {
    /// Calls `visit` for each object and list in `value` that has a schema, outermost first.
    pub(super) fn visit_containers(
        &self,
        value: &Value,
        path: &FieldPath<'_>,
        visit: &mut impl FnMut(&Schema, &Value, &FieldPath<'_>),
    ) {
        match value {
            Value::Object(fields) => {
                visit(self, value, path);
                for (name, value) in fields {
                    if let Some((member, path)) = self.member_at(name, path) {
                        member.visit_containers(value, &path, visit);
                    }
                }
            }
            Value::Array(items) => {
                visit(self, value, path);
                let Some(schema) = &self.items else { return };
                for (index, item) in items.iter().enumerate() {
                    schema.visit_containers(item, &path.index(index), visit);
                }
            }
            _ => {}
        }
    }

    /// The schema and the path of a member: `parent.field`, or `parent[key]` in a map.
    pub(crate) fn member_at<'a>(
        &self,
        name: &'a str,
        parent: &'a FieldPath<'a>,
    ) -> Option<(&Schema, FieldPath<'a>)> {
        match self.properties.get(name) {
            Some(property) => Some((property, parent.field(name))),
            None => Some((self.map_values()?, parent.key(name))),
        }
    }
}
