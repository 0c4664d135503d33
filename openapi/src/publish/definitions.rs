//! The named schemas of a document.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{Api, Dialect, Shape, custom, group_version_kind};
use crate::builtin::model::META_PACKAGE;
use crate::builtin::rows::{Alternative, Field, Form, Span, Ty};
use crate::builtin::{self, BuiltinType};

const APIEXTENSIONS: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";

/// The members of a JSON object, each already as text.
pub(super) type Texts = BTreeMap<String, Box<RawValue>>;

pub(super) fn text(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("every key is a string")
}

/// Collects definitions as references to them are made, so a document has all that it needs.
pub(super) struct Definitions {
    pub dialect: Dialect,
    schemas: Texts,
}

/// References to the definitions of a kind.
pub(super) struct Kind {
    pub object: Value,
    pub list: Value,
}

impl Definitions {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, schemas: Texts::new() }
    }

    pub fn finish(self) -> Texts {
        self.schemas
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
            self.schemas.insert(name.clone(), Box::default());
            let schema = build(self);
            self.schemas.insert(name, text(&schema));
        }
        json!({"$ref": reference})
    }

    /// Refers to a built-in type.
    pub fn builtin(&mut self, t: &BuiltinType) -> Value {
        self.define(format!("{t:?}"), |this| this.of_struct(t))
    }

    /// The schema of a field, as far as its type gives it.
    pub fn property(&mut self, field: &Field) -> Value {
        let mut schema = self.of_type(field.ty);
        self.describe(&mut schema, field.description);
        schema
    }

    fn of_struct(&mut self, t: &BuiltinType) -> Value {
        let mut schema = Value::Object(t.keywords.parse());
        schema["type"] = "object".into();
        self.describe(&mut schema, t.description);
        for field in t.fields() {
            schema["properties"][field.name.text()] = self.of_field(field);
        }
        if t.is_kind() {
            schema["x-kubernetes-group-version-kind"] =
                json!([group_version_kind(t.api_version(), t.kind())]);
        }
        schema
    }

    fn of_field(&mut self, field: &Field) -> Value {
        let mut schema = self.property(field);
        for (keyword, mut value) in field.keywords.parse() {
            match keyword.as_str() {
                "default" if self.dialect == Dialect::V2 => {}
                "items" | "additionalProperties" => schema[keyword]["enum"] = value["enum"].take(),
                _ => self.annotate(&mut schema, &keyword, value),
            }
        }
        schema
    }

    fn describe(&self, schema: &mut Value, description: Span) {
        if !description.is("") {
            self.annotate(schema, "description", description.text());
        }
    }

    fn of_type(&mut self, ty: Ty) -> Value {
        let time = |text| json!({"description": text, "type": "string", "format": "date-time"});
        let untyped = |description| json!({"description": description});
        // The rest are types with a JSON form of their own, and each has a definition.
        let (package, schema) = match ty.form() {
            Form::Bool => return json!({"type": "boolean"}),
            Form::Int32 => return json!({"type": "integer", "format": "int32"}),
            Form::Int64 => return json!({"type": "integer", "format": "int64"}),
            Form::Double => return json!({"type": "number", "format": "double"}),
            Form::Text => return json!({"type": "string"}),
            Form::Bytes => return json!({"type": "string", "format": "byte"}),
            Form::Struct(t) => return self.builtin(&t),
            Form::List(item) => return json!({"type": "array", "items": self.of_member(item)}),
            Form::Map(entry) => {
                return json!({"type": "object", "additionalProperties": self.of_member(entry)});
            }
            Form::Time => (META_PACKAGE, time("An instant in RFC 3339, kept to the second.")),
            Form::MicroTime => {
                (META_PACKAGE, time("An instant in RFC 3339, with six decimal places."))
            }
            Form::FieldsV1 => {
                let description = "A set of fields, as a tree. A key is f: and a field's name, \
                    k: and an item's keys, v: and an item's value, or a dot for the node itself.";
                (META_PACKAGE, json!({"description": description, "type": "object"}))
            }
            Form::Quantity => {
                let mut schema = self.string_or("number");
                schema["description"] = "An amount, such as 3, 500m or 2Gi.".into();
                ("io.k8s.apimachinery.pkg.api.resource", schema)
            }
            Form::IntOrString => {
                let mut schema = self.string_or("integer");
                schema["description"] = "An integer or a string.".into();
                schema["format"] = "int-or-string".into();
                ("io.k8s.apimachinery.pkg.util.intstr", schema)
            }
            Form::RawExtension => {
                let schema = json!({"description": "An object of any kind.", "type": "object"});
                ("io.k8s.apimachinery.pkg.runtime", schema)
            }
            Form::Json => (APIEXTENSIONS, untyped("Any JSON value.")),
            Form::SchemaOr(alternative) => {
                let description = match alternative {
                    Alternative::Flag => "A schema or a boolean.",
                    Alternative::Schemas => "A schema or a list of schemas.",
                    Alternative::Strings => "A schema or a list of strings.",
                };
                (APIEXTENSIONS, untyped(description))
            }
        };
        let go_name = ty.to_string();
        let name = go_name.rsplit('.').next().unwrap_or_default();
        self.define(format!("{package}.{name}"), |_| schema)
    }

    /// Version 2 has no way to say so, and says string.
    fn string_or(&self, other: &str) -> Value {
        match (self.dialect, other) {
            (Dialect::V2, _) => json!({"type": "string"}),
            (Dialect::V3, "integer") => json!({"oneOf": [{"type": other}, {"type": "string"}]}),
            (Dialect::V3, _) => json!({"oneOf": [{"type": "string"}, {"type": other}]}),
        }
    }

    /// The schema of a list's items or a map's values.
    fn of_member(&mut self, ty: Ty) -> Value {
        let mut schema = self.of_type(ty);
        self.default_to_zero(&mut schema, ty);
        schema
    }

    fn default_to_zero(&self, schema: &mut Value, ty: Ty) {
        let zero = match ty.form() {
            _ if self.dialect == Dialect::V2 => return,
            Form::Bool => json!(false),
            Form::Int32 | Form::Int64 | Form::Double => json!(0),
            Form::Text => json!(""),
            Form::Struct(_) => json!({}),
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
