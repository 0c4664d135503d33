//! The limits on what the rules of a schema are estimated to cost.

use std::cmp::Reverse;

use apimachinery::field::{FieldError, FieldPath};

use super::declare::bound;
use crate::schema::{Schema, Type};

/// For one expression, on all the values that it may run on.
const EXPRESSION_LIMIT: u64 = 10_000_000;
const SCHEMA_LIMIT: u64 = 100_000_000;
/// How many expressions are named when a schema passes its limit.
const MAX_NAMED: usize = 4;

/// The costs of a schema's expressions so far.
#[derive(Default)]
pub struct Costs {
    total: u64,
    /// Each that takes a hundredth of the schema's limit or more, with its field.
    large: Vec<(u64, String)>,
}

impl Costs {
    /// Adds the cost of the `rule` or `messageExpression` of the entry at `entry`, and returns its
    /// fault if it is too much by itself.
    pub fn add(&mut self, entry: &FieldPath, field: &str, cost: u64) -> Option<FieldError> {
        let path = entry.field(field);
        self.total = self.total.saturating_add(cost);
        if cost >= SCHEMA_LIMIT / 100 {
            self.large.push((cost, path.into()));
        }
        excess(&path, &format!("estimated {field} cost"), cost, EXPRESSION_LIMIT)
    }

    /// The faults of the schema at `path`, if its expressions are too much together.
    pub fn finish(mut self, path: &FieldPath) -> Vec<FieldError> {
        let what = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
        let Some(fault) = excess(path, what, self.total, SCHEMA_LIMIT) else { return Vec::new() };
        self.large.sort_by_key(|(cost, _)| Reverse(*cost));
        let detail = "contributed to estimated rule cost total exceeding cost limit for entire \
                      OpenAPIv3 schema";
        let named = self.large.into_iter().take(MAX_NAMED);
        named.map(|(_, field)| FieldError::forbidden(field, detail)).chain([fault]).collect()
    }
}

/// How many values each member of `schema` stands for, unless nothing bounds that.
pub fn multiplicity(schema: &Schema) -> Option<u64> {
    match schema.r#type {
        Some(Type::Array) => bound(schema.max_items),
        Some(Type::Object) if schema.additional_properties.is_some() => {
            bound(schema.max_properties)
        }
        _ => Some(1),
    }
}

fn excess(path: &FieldPath, what: &str, cost: u64, limit: u64) -> Option<FieldError> {
    let factor = match cost as f64 / limit as f64 {
        _ if cost <= limit => return None,
        factor @ ..1.5 => format!("{factor:.6}"),
        factor @ ..=100.0 => format!("{factor:.1}"),
        _ => "more than 100".to_owned(),
    };
    let detail = format!(
        "{what} exceeds budget by factor of {factor}x (try simplifying the rule, or adding \
         maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared)"
    );
    Some(FieldError::forbidden(*path, detail))
}
