//! The schema of a built-in type, as apply and strategic merge patch need it.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::generated::STRUCTS;
use super::rows::{BuiltinType, Field, Form, Span, Ty};
use crate::schema::{Additional, ListType, MapType, Schema, Type};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Keywords {
    default: Option<Value>,
    #[serde(rename = "x-kubernetes-list-type")]
    list_type: Option<ListType>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    list_map_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-map-type")]
    map_type: Option<MapType>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    patch_strategy: Option<String>,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    patch_merge_key: Option<String>,
}

impl Keywords {
    fn of(span: Span) -> Self {
        serde_json::from_str(span.text()).unwrap_or_default()
    }
}

impl BuiltinType {
    /// The structure of this type with all references inlined. It says how lists and maps merge;
    /// it has no rules to validate by.
    pub fn schema(&self) -> &'static Arc<Schema> {
        static SCHEMAS: [OnceLock<Arc<Schema>>; STRUCTS.len()] = [const { OnceLock::new() }; _];
        SCHEMAS[usize::from(self.id.0)].get_or_init(|| Arc::new(of_struct(self)))
    }
}

fn of_struct(t: &BuiltinType) -> Schema {
    let mut schema = Schema { r#type: Some(Type::Object), ..Schema::default() };
    // A schema holds schemas, so inlining has to stop there.
    if t.ty() == Ty::SCHEMA {
        schema.preserve_unknown_fields = true;
        schema.map_type = Some(MapType::Atomic);
        return schema;
    }
    let property = |field: &Field| (field.name.text().to_owned(), Arc::new(of_field(field)));
    schema.properties = t.fields().iter().map(property).collect();
    schema.preserve_unknown_fields = t.fields().is_empty();
    schema.map_type = Keywords::of(t.keywords).map_type;
    schema
}

fn of_field(field: &Field) -> Schema {
    let (schema, keywords) = (of_type(field.ty), Keywords::of(field.keywords));
    Schema {
        // Apply gives these to an item that leaves out one of its list's keys.
        default: keywords.default,
        list_type: keywords.list_type.filter(|_| schema.items.is_some()),
        list_map_keys: keywords.list_map_keys,
        map_type: keywords.map_type.or(schema.map_type),
        patch_strategy: keywords.patch_strategy,
        patch_merge_key: keywords.patch_merge_key,
        ..schema
    }
}

fn of_type(ty: Ty) -> Schema {
    let mut schema = Schema::default();
    let (r#type, format) = match ty.form() {
        Form::Struct(t) => return Schema::clone(t.schema()),
        Form::Bool => (Some(Type::Boolean), None),
        Form::Int32 => (Some(Type::Integer), Some("int32")),
        Form::Int64 => (Some(Type::Integer), Some("int64")),
        Form::Double => (Some(Type::Number), Some("double")),
        Form::Text => (Some(Type::String), None),
        Form::Bytes => (Some(Type::String), Some("byte")),
        // Apply lets a string with a format be any scalar.
        Form::Time | Form::MicroTime => (Some(Type::String), Some("date-time")),
        Form::Quantity => (Some(Type::String), Some("quantity")),
        Form::IntOrString => (Some(Type::String), Some("int-or-string")),
        Form::List(item) => {
            schema.items = Some(Box::new(of_type(item)));
            (Some(Type::Array), None)
        }
        Form::Map(entry) => {
            schema.additional_properties = Some(Additional::Schema(Box::new(of_type(entry))));
            (Some(Type::Object), None)
        }
        Form::FieldsV1 => {
            schema.preserve_unknown_fields = true;
            (Some(Type::Object), None)
        }
        Form::Json | Form::RawExtension | Form::SchemaOr(_) => {
            schema.preserve_unknown_fields = true;
            schema.map_type = (ty.form() == Form::RawExtension).then_some(MapType::Atomic);
            (None, None)
        }
    };
    schema.r#type = r#type;
    schema.format = format.map(str::to_owned);
    schema
}
