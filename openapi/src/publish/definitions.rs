//! The named schemas of a document.

use serde_json::{Map, Value, json};

use super::{Api, Dialect, Shape, custom, group_version_kind};
use crate::builtin::model::{Alternative, Field, Identity, Ty};
use crate::builtin::types::json_schema::APIEXTENSIONS;
use crate::builtin::types::meta::META;
use crate::builtin::{self, BuiltinType};

/// Collects definitions as references to them are made, so a document has all that it needs.
pub(super) struct Definitions {
    pub dialect: Dialect,
    schemas: Map<String, Value>,
}

/// References to the definitions of a kind.
pub(super) struct Kind {
    pub object: Value,
    pub list: Value,
}

impl Definitions {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, schemas: Map::new() }
    }

    pub fn finish(self) -> Value {
        self.schemas.into()
    }

    pub fn kind(&mut self, api: &Api<'_>) -> Kind {
        match api.shape {
            Shape::Custom(schema) => custom::define(api, schema, self),
            Shape::Builtin(t) => {
                // A kind without a list type, such as a review, has no list operation either.
                let list = builtin::find(t.api_version(), api.list_kind).unwrap_or(t);
                Kind { object: self.builtin(t), list: self.builtin(list) }
            }
        }
    }

    /// Refers to the definition `name`, and builds it if it is new.
    pub fn define(&mut self, name: String, build: impl FnOnce(&mut Self) -> Value) -> Value {
        let reference = match self.dialect {
            Dialect::V2 => format!("#/definitions/{name}"),
            Dialect::V3 => format!("#/components/schemas/{name}"),
        };
        if !self.schemas.contains_key(&name) {
            // Taking the name first ends the recursion of a type that holds itself.
            self.schemas.insert(name.clone(), Value::Null);
            let schema = build(self);
            self.schemas.insert(name, schema);
        }
        json!({"$ref": reference})
    }

    /// Refers to a built-in type.
    pub fn builtin(&mut self, t: &'static BuiltinType) -> Value {
        self.define(format!("{}.{}", t.package.prefix, t.name), |this| this.of_struct(t))
    }

    /// The schema of a field, without a default.
    pub fn property(&mut self, field: &Field) -> Value {
        let mut schema = self.of_type(field.ty);
        self.annotate(&mut schema, "description", field.description);
        schema
    }

    fn of_struct(&mut self, t: &'static BuiltinType) -> Value {
        let mut schema = json!({"description": t.description, "type": "object"});
        for field in t.fields {
            schema["properties"][field.name] = self.of_field(field);
        }
        let required: Vec<_> = t.fields.iter().filter(|f| f.required).map(|f| f.name).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        if t.atomic {
            schema["x-kubernetes-map-type"] = "atomic".into();
        }
        if builtin::find(t.api_version(), t.name) == Some(t) {
            let (group, version) = t.api_version().split_once('/').unwrap_or(("", t.api_version()));
            schema["x-kubernetes-group-version-kind"] =
                json!([group_version_kind(group, version, t.name)]);
        }
        schema
    }

    fn of_field(&mut self, field: &Field) -> Value {
        let mut schema = self.property(field);
        if field.defaults_to_zero {
            self.default_to_zero(&mut schema, field.ty);
        }
        if !field.choices.is_empty() {
            schema["enum"] = field.choices.into();
        }
        if field.merged {
            schema["x-kubernetes-patch-strategy"] = "merge".into();
        }
        let list_type = match field.identity {
            Identity::Unstated => return schema,
            Identity::Atomic => "atomic",
            Identity::Value => "set",
            Identity::Key(key) => {
                schema["x-kubernetes-list-map-keys"] = json!([key]);
                if field.merged {
                    schema["x-kubernetes-patch-merge-key"] = key.into();
                }
                "map"
            }
        };
        schema["x-kubernetes-list-type"] = list_type.into();
        schema
    }

    fn of_type(&mut self, ty: Ty) -> Value {
        let time = |text| json!({"description": text, "type": "string", "format": "date-time"});
        let untyped = |description| json!({"description": description});
        // The rest are types with a JSON form of their own, and each has a definition.
        let (package, schema) = match ty {
            Ty::Bool => return json!({"type": "boolean"}),
            Ty::Int32 => return json!({"type": "integer", "format": "int32"}),
            Ty::Int64 => return json!({"type": "integer", "format": "int64"}),
            Ty::Double => return json!({"type": "number", "format": "double"}),
            Ty::Text => return json!({"type": "string"}),
            Ty::Bytes => return json!({"type": "string", "format": "byte"}),
            Ty::Struct(t) => return self.builtin(t),
            Ty::Named(_, ty) => return self.of_type(*ty),
            Ty::List(item) => return json!({"type": "array", "items": self.of_member(*item)}),
            Ty::Map(entry) => {
                return json!({"type": "object", "additionalProperties": self.of_member(*entry)});
            }
            Ty::Time => (&META, time("An instant in RFC 3339, kept to the second.")),
            Ty::MicroTime => (&META, time("An instant in RFC 3339, with six decimal places.")),
            Ty::FieldsV1 => {
                let description = "A set of fields, as a tree. A key is f: and a field's name, \
                    k: and an item's keys, v: and an item's value, or a dot for the node itself.";
                (&META, json!({"description": description, "type": "object"}))
            }
            Ty::Json => (&APIEXTENSIONS, untyped("Any JSON value.")),
            Ty::SchemaOr(alternative) => {
                let description = match alternative {
                    Alternative::Bool => "A schema or a boolean.",
                    Alternative::Schemas => "A schema or a list of schemas.",
                    Alternative::Strings => "A schema or a list of strings.",
                };
                (&APIEXTENSIONS, untyped(description))
            }
        };
        let name = ty.to_string();
        self.define(format!("{}.{}", package.prefix, name.trim_start_matches("v1.")), |_| schema)
    }

    /// The schema of a list's items or a map's values.
    fn of_member(&mut self, ty: Ty) -> Value {
        let mut schema = self.of_type(ty);
        self.default_to_zero(&mut schema, ty);
        schema
    }

    fn default_to_zero(&self, schema: &mut Value, ty: Ty) {
        let zero = match ty.underlying() {
            _ if self.dialect == Dialect::V2 => return,
            Ty::Bool => json!(false),
            Ty::Int32 | Ty::Int64 | Ty::Double => json!(0),
            Ty::Text => json!(""),
            Ty::Struct(_) => json!({}),
            _ => return,
        };
        self.annotate(schema, "default", zero);
    }

    /// Adds a keyword. Version 3 ignores those beside a `$ref`, which therefore moves into `allOf`.
    fn annotate(&self, schema: &mut Value, keyword: &str, value: impl Into<Value>) {
        if self.dialect == Dialect::V3 && schema.get("$ref").is_some() {
            *schema = json!({"allOf": [schema.take()]});
        }
        schema[keyword] = value.into();
    }
}
