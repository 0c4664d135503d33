//! A schema as data.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

/// One node of a structural schema. Fields are named after their OpenAPI keywords, less any
/// `x-kubernetes-`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
#[allow(missing_docs, reason = "each field is the OpenAPI keyword of its name")]
pub struct Schema {
    pub r#type: Option<Type>,
    pub format: Option<String>,
    pub nullable: bool,
    pub default: Option<Value>,

    /// Shared, so that the many built-in kinds that hold a Pod need only one schema of it.
    pub properties: BTreeMap<String, Arc<Schema>>,
    pub additional_properties: Option<Additional>,
    pub items: Option<Box<Schema>>,

    pub required: Vec<String>,
    pub r#enum: Vec<Value>,
    pub pattern: Option<String>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub multiple_of: Option<f64>,
    pub min_length: Option<i64>,
    pub max_length: Option<i64>,
    pub min_items: Option<i64>,
    pub max_items: Option<i64>,
    pub min_properties: Option<i64>,
    pub max_properties: Option<i64>,
    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Box<Schema>>,

    pub int_or_string: bool,
    pub preserve_unknown_fields: bool,
    pub embedded_resource: bool,
    pub list_type: Option<ListType>,
    pub list_map_keys: Vec<String>,
    pub map_type: Option<MapType>,
    pub validations: Vec<Rule>,
    pub patch_strategy: Option<String>,
    pub patch_merge_key: Option<String>,
}

impl Schema {
    /// The schema of a map's values.
    pub fn map_values(&self) -> Option<&Schema> {
        match &self.additional_properties {
            Some(Additional::Schema(schema)) => Some(schema),
            _ => None,
        }
    }

    /// The schema of the field that is declared as `name`.
    pub fn property(&self, name: &str) -> Option<&Schema> {
        self.properties.get(name).map(Arc::as_ref)
    }

    /// The schema of the field or map entry called `name`.
    pub fn member(&self, name: &str) -> Option<&Schema> {
        self.property(name).or_else(|| self.map_values())
    }

    /// This node and every node below it, those of `allOf` and its like included.
    pub fn descendants(&self) -> impl Iterator<Item = &Schema> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.properties.values().map(Arc::as_ref).chain(node.map_values()));
            pending.extend(node.items.as_deref().into_iter().chain(node.not.as_deref()));
            pending.extend([&node.all_of, &node.any_of, &node.one_of].into_iter().flatten());
            Some(node)
        })
    }
}

/// The JSON type that a schema asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each variant is the JSON type of its name")]
pub enum Type {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

impl Type {
    /// In the order of their names.
    pub const ALL: [Self; 6] =
        [Self::Array, Self::Boolean, Self::Integer, Self::Number, Self::Object, Self::String];

    /// The name that schemas and messages use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }
}

/// The value of `additionalProperties`.
#[derive(Clone, Debug)]
pub enum Additional {
    /// Any further property is allowed, or none is.
    Allowed(bool),
    /// Further properties follow this schema.
    Schema(Box<Schema>),
}

/// How the items of a list are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ListType {
    /// Not at all: the list is one value.
    Atomic,
    /// By their values.
    Set,
    /// By their `list_map_keys`.
    Map,
}

/// Whether the entries of a map have owners of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MapType {
    /// The map is one value.
    Atomic,
    /// Each entry stands alone.
    Granular,
}

/// One entry of `x-kubernetes-validations`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs, reason = "each field is the Kubernetes field of its name")]
pub struct Rule {
    pub rule: String,
    pub message: String,
    pub message_expression: String,
    pub reason: Option<String>,
    pub field_path: String,
    pub optional_old_self: Option<bool>,
}
