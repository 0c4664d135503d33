//! Parts of a definition as some messages show them: Kubernetes' internal Go structs in JSON, with
//! every field present under its Go name.

use apimachinery::go;
use serde_json::Value;

use self::Form::{Flag, Int, Items, List, Map, Plain, Schema, SchemaOr, Struct, Text};
use super::parts::{Part, Version};
use crate::view::prelude::{self as view, View};

/// A field's name in Go, its name in the API, and its form.
type Field = (&'static str, &'static str, Form);

#[derive(Clone, Copy)]
pub(super) enum Form {
    Text,
    Flag,
    Int,
    /// Written as it is, and `null` when absent.
    Plain,
    Struct(&'static [Field]),
    List(&'static Form),
    Map(&'static Form),
    Schema,
    /// One schema or a list of them.
    Items,
    /// A schema, or else a value that goes in the Go field of this name.
    SchemaOr(&'static str),
}

const VERSION: &[Field] = &[
    ("Name", "name", Text),
    ("Served", "served", Flag),
    ("Storage", "storage", Flag),
    ("Deprecated", "deprecated", Flag),
    ("DeprecationWarning", "deprecationWarning", Plain),
    ("Schema", "schema", Struct(&[("OpenAPIV3Schema", "openAPIV3Schema", Schema)])),
    (
        "Subresources",
        "subresources",
        Struct(&[("Status", "status", Plain), ("Scale", "scale", Struct(SCALE))]),
    ),
    ("AdditionalPrinterColumns", "additionalPrinterColumns", List(&Struct(COLUMN))),
    ("SelectableFields", "selectableFields", List(&Struct(&[("JSONPath", "jsonPath", Text)]))),
];

const SCALE: &[Field] = &[
    ("SpecReplicasPath", "specReplicasPath", Text),
    ("StatusReplicasPath", "statusReplicasPath", Text),
    ("LabelSelectorPath", "labelSelectorPath", Plain),
];

const COLUMN: &[Field] = &[
    ("Name", "name", Text),
    ("Type", "type", Text),
    ("Format", "format", Text),
    ("Description", "description", Text),
    ("Priority", "priority", Int),
    ("JSONPath", "jsonPath", Text),
];

const RULE: &[Field] = &[
    ("Rule", "rule", Text),
    ("Message", "message", Text),
    ("MessageExpression", "messageExpression", Text),
    ("Reason", "reason", Plain),
    ("FieldPath", "fieldPath", Text),
    ("OptionalOldSelf", "optionalOldSelf", Plain),
];

const DOCUMENTATION: &[Field] = &[("Description", "description", Text), ("URL", "url", Text)];

pub(super) const SCHEMA: &[Field] = &[
    ("ID", "id", Text),
    ("Schema", "$schema", Text),
    ("Ref", "$ref", Plain),
    ("Description", "description", Text),
    ("Type", "type", Text),
    ("Nullable", "nullable", Flag),
    ("Format", "format", Text),
    ("Title", "title", Text),
    ("Default", "default", Plain),
    ("Maximum", "maximum", Plain),
    ("ExclusiveMaximum", "exclusiveMaximum", Flag),
    ("Minimum", "minimum", Plain),
    ("ExclusiveMinimum", "exclusiveMinimum", Flag),
    ("MaxLength", "maxLength", Plain),
    ("MinLength", "minLength", Plain),
    ("Pattern", "pattern", Text),
    ("MaxItems", "maxItems", Plain),
    ("MinItems", "minItems", Plain),
    ("UniqueItems", "uniqueItems", Flag),
    ("MultipleOf", "multipleOf", Plain),
    ("Enum", "enum", Plain),
    ("MaxProperties", "maxProperties", Plain),
    ("MinProperties", "minProperties", Plain),
    ("Required", "required", Plain),
    ("Items", "items", Items),
    ("AllOf", "allOf", List(&Schema)),
    ("OneOf", "oneOf", List(&Schema)),
    ("AnyOf", "anyOf", List(&Schema)),
    ("Not", "not", Schema),
    ("Properties", "properties", Map(&Schema)),
    ("AdditionalProperties", "additionalProperties", SchemaOr("Allows")),
    ("PatternProperties", "patternProperties", Map(&Schema)),
    ("Dependencies", "dependencies", Map(&SchemaOr("Property"))),
    ("AdditionalItems", "additionalItems", SchemaOr("Allows")),
    ("Definitions", "definitions", Map(&Schema)),
    ("ExternalDocs", "externalDocs", Struct(DOCUMENTATION)),
    ("Example", "example", Plain),
    ("XPreserveUnknownFields", "x-kubernetes-preserve-unknown-fields", Plain),
    ("XEmbeddedResource", "x-kubernetes-embedded-resource", Flag),
    ("XIntOrString", "x-kubernetes-int-or-string", Flag),
    ("XListMapKeys", "x-kubernetes-list-map-keys", Plain),
    ("XListType", "x-kubernetes-list-type", Plain),
    ("XMapType", "x-kubernetes-map-type", Plain),
    ("XValidations", "x-kubernetes-validations", List(&Struct(RULE))),
];

/// The versions, without the `shared` parts, which the internal form keeps elsewhere.
pub(super) fn versions<'a>(versions: view::List<'a, Version<'a>>, shared: &[Part]) -> String {
    let own_parts = |version: Version| -> Value {
        let parts = version.json().as_object().into_iter().flatten();
        let own = parts.filter(|(name, _)| shared.iter().all(|part| part.name() != *name));
        own.map(|(name, part)| (name.clone(), part.clone())).collect()
    };
    if versions.is_empty() {
        return "null".into();
    }
    render(List(&Struct(VERSION)), &versions.iter().map(own_parts).collect())
}

pub(super) fn render(form: Form, value: &Value) -> String {
    match (form, value) {
        (Text, Value::Null) => "\"\"".into(),
        (Flag, Value::Null) => "false".into(),
        (Int, Value::Null) => "0".into(),
        (_, Value::Null) => "null".into(),
        (Schema, _) => render(Struct(SCHEMA), value),
        (Struct(fields), _) => {
            object(fields.iter().map(|(go, api, form)| (*go, *form, &value[api])).collect())
        }
        (List(form), Value::Array(items)) => {
            let items: Vec<_> = items.iter().map(|item| render(*form, item)).collect();
            format!("[{}]", items.join(","))
        }
        (Map(form), Value::Object(entries)) => {
            let mut entries: Vec<_> = entries.iter().map(|(key, it)| (&**key, *form, it)).collect();
            entries.sort_unstable_by_key(|(key, ..)| *key);
            object(entries)
        }
        (Items | SchemaOr(_), _) => union(form, value),
        _ => go::json(value),
    }
}

fn union(form: Form, value: &Value) -> String {
    let (schema, other) =
        if value.is_object() { (value, &Value::Null) } else { (&Value::Null, value) };
    let (schema, allows) = (("Schema", Schema, schema), Value::Bool(value != false));
    object(match form {
        SchemaOr("Allows") => vec![("Allows", Flag, &allows), schema],
        SchemaOr(name) => vec![schema, (name, Plain, other)],
        _ => vec![schema, ("JSONSchemas", List(&Schema), other)],
    })
}

fn object(fields: Vec<(&str, Form, &Value)>) -> String {
    let mut rendered = Vec::new();
    for (name, form, value) in fields {
        rendered.push(format!("{}:{}", go::json(&name.into()), render(form, value)));
    }
    format!("{{{}}}", rendered.join(","))
}
