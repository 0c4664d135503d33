//! The schema of a built-in type, as apply and strategic merge patch need it.

use std::sync::Arc;

use super::model::{BuiltinType, Field, Identity, Ty};
use super::types::json_schema::JSON_SCHEMA_PROPS;
use crate::schema::{Additional, ListType, MapType, Schema, Type};

impl BuiltinType {
    /// The structure of this type with all references inlined. It says how lists and maps merge;
    /// it has no rules to validate by.
    pub fn schema(&self) -> &Arc<Schema> {
        self.schema.get_or_init(|| Arc::new(of_struct(self)))
    }
}

fn of_struct(t: &BuiltinType) -> Schema {
    let mut schema = Schema { r#type: Some(Type::Object), ..Schema::default() };
    // A schema holds schemas, so inlining has to stop there.
    if *t == JSON_SCHEMA_PROPS {
        schema.preserve_unknown_fields = true;
        schema.map_type = Some(MapType::Atomic);
        return schema;
    }
    schema.properties = t.fields.iter().map(|f| (f.name.to_owned(), of_field(f))).collect();
    schema.preserve_unknown_fields = t.fields.is_empty();
    schema.map_type = t.atomic.then_some(MapType::Atomic);
    schema
}

fn of_field(field: &Field) -> Schema {
    let mut schema = of_type(field.ty);
    let Some(item) = &mut schema.items else { return schema };
    schema.patch_strategy = field.merged.then(|| "merge".to_owned());
    schema.list_type = match field.identity {
        Identity::Unstated => None,
        Identity::Atomic => Some(ListType::Atomic),
        Identity::Value => Some(ListType::Set),
        Identity::Key(key) => {
            // Every key is a string that Go always writes, so an item without it has "".
            if let Some(key) = item.properties.get_mut(key) {
                key.default = Some("".into());
            }
            schema.list_map_keys = vec![key.to_owned()];
            schema.patch_merge_key = field.merged.then(|| key.to_owned());
            Some(ListType::Map)
        }
    };
    schema
}

fn of_type(ty: Ty) -> Schema {
    let mut schema = Schema::default();
    let (r#type, format) = match ty {
        Ty::Named(_, ty) => return of_type(*ty),
        Ty::Struct(t) => return of_struct(t),
        Ty::Bool => (Some(Type::Boolean), None),
        Ty::Int32 => (Some(Type::Integer), Some("int32")),
        Ty::Int64 => (Some(Type::Integer), Some("int64")),
        Ty::Double => (Some(Type::Number), Some("double")),
        Ty::Text => (Some(Type::String), None),
        Ty::Bytes => (Some(Type::String), Some("byte")),
        Ty::Time | Ty::MicroTime => (Some(Type::String), Some("date-time")),
        Ty::List(item) => {
            schema.items = Some(Box::new(of_type(*item)));
            (Some(Type::Array), None)
        }
        Ty::Map(entry) => {
            schema.additional_properties = Some(Additional::Schema(Box::new(of_type(*entry))));
            (Some(Type::Object), None)
        }
        Ty::FieldsV1 => {
            schema.preserve_unknown_fields = true;
            (Some(Type::Object), None)
        }
        Ty::Json | Ty::SchemaOr(_) => {
            schema.preserve_unknown_fields = true;
            (None, None)
        }
    };
    schema.r#type = r#type;
    schema.format = format.map(str::to_owned);
    schema
}
