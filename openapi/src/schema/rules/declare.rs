//! What a rule can see of a value, given its schema.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use cel::{Declaration, Identity, Layout};

use crate::schema::{ListType, Schema, Type};

/// A value that its schema doesn't bound is taken to fill a request of this size.
const REQUEST_BYTES: u64 = 3 << 20;
/// The same, less the quotes or brackets around it.
const CONTENT_BYTES: u64 = REQUEST_BYTES - 2;

/// The fields that every resource has, whatever its schema says.
static RESOURCE: LazyLock<Schema> = LazyLock::new(|| {
    let string = || Schema { r#type: Some(Type::String), ..Schema::default() };
    let object = |fields: Vec<(&str, Schema)>| Schema {
        r#type: Some(Type::Object),
        properties: fields
            .into_iter()
            .map(|(name, field)| (name.to_owned(), field.into()))
            .collect(),
        ..Schema::default()
    };
    let metadata = object(vec![("name", string()), ("generateName", string())]);
    object(vec![("apiVersion", string()), ("kind", string()), ("metadata", metadata)])
});

/// The declaration of a value, which may be a whole resource.
pub fn declare(schema: &Schema, is_resource: bool) -> Arc<Declaration> {
    measured(schema, is_resource).0
}

/// How many values of this schema fit in one request.
pub fn most_in_a_request(schema: &Schema, is_resource: bool) -> u64 {
    REQUEST_BYTES / (measured(schema, is_resource).1 + 1)
}

/// A declaration, and the fewest bytes that such a value takes in JSON.
fn measured(schema: &Schema, is_resource: bool) -> (Arc<Declaration>, u64) {
    let nested = |schema: &Schema| measured(schema, schema.embedded_resource);
    let (layout, max_size, least_bytes) = match (schema.r#type, &schema.items, schema.map_values())
    {
        _ if schema.int_or_string => (Layout::IntOrString, max_text(schema), 1),
        (Some(Type::Boolean), ..) => (Layout::Bool, 0, 4),
        (Some(Type::Integer), ..) => (Layout::Int, 0, 1),
        (Some(Type::Number), ..) => (Layout::Double, 0, 1),
        (Some(Type::String), ..) => string(schema),
        (Some(Type::Array), Some(items), _) => {
            let (items, each) = nested(items);
            let most = bound(schema.max_items).unwrap_or(CONTENT_BYTES / (each + 1));
            (Layout::List(items, identity(schema)), most, 2)
        }
        (Some(Type::Object), _, Some(values)) => {
            let (values, each) = nested(values);
            let most = bound(schema.max_properties).unwrap_or(CONTENT_BYTES / (each + 6));
            (Layout::Map(values), most, 2)
        }
        (Some(Type::Object), ..) => object(schema, is_resource),
        (Some(Type::Array) | None, ..) => (Layout::Opaque, 0, 0),
    };
    (Arc::new(Declaration { layout, nullable: schema.nullable, max_size }), least_bytes)
}

fn string(schema: &Schema) -> (Layout, u64, u64) {
    match schema.format.as_deref() {
        Some("byte") => (Layout::Bytes, bound(schema.max_length).unwrap_or(CONTENT_BYTES), 2),
        Some("duration") => (Layout::Duration, 32, 3),
        Some("date") => (Layout::Date, 12, 12),
        Some("date-time") => (Layout::DateTime, 32, 21),
        _ if schema.max_length.is_none() && !schema.r#enum.is_empty() => {
            let longest = schema.r#enum.iter().filter_map(|it| it.as_str()).map(str::len).max();
            (Layout::String, longest.unwrap_or(0) as u64, 2)
        }
        _ => (Layout::String, max_text(schema), 2),
    }
}

/// `maxLength` counts characters, which take up to four bytes.
fn max_text(schema: &Schema) -> u64 {
    bound(schema.max_length).map_or(CONTENT_BYTES, |length| length.wrapping_mul(4))
}

fn object(schema: &Schema, is_resource: bool) -> (Layout, u64, u64) {
    let mut properties: BTreeMap<_, _> = schema.properties.iter().collect();
    if is_resource && !declares(schema, &RESOURCE) {
        properties.extend(&RESOURCE.properties);
    }
    let (mut fields, mut least_bytes) = (BTreeMap::new(), 2);
    for (name, property) in properties {
        let (field, bytes) = measured(property, property.embedded_resource);
        if field.has_type() && property.default.is_none() && schema.required.contains(name) {
            least_bytes += (name.len() + r#""":,"#.len()) as u64 + bytes;
        }
        fields.insert(name.clone(), field);
    }
    (Layout::Object(fields), 0, least_bytes)
}

/// Whether `schema` has every field of `wanted`, with the same type.
fn declares(schema: &Schema, wanted: &Schema) -> bool {
    schema.r#type == wanted.r#type
        && wanted.properties.iter().all(|(name, wanted)| {
            schema.properties.get(name).is_some_and(|field| declares(field, wanted))
        })
}

fn identity(list: &Schema) -> Identity {
    match list.list_type {
        Some(ListType::Set) => Identity::Value,
        Some(ListType::Map) => Identity::Keys(list.list_map_keys.clone()),
        Some(ListType::Atomic) | None => Identity::Position,
    }
}

/// The value of a keyword such as `maxItems`.
pub fn bound(keyword: Option<i64>) -> Option<u64> {
    keyword.map(|most| most.max(0).cast_unsigned())
}
