//! Writes the tables that `openapi::builtin` reads. Its `model.rs` says what each column is.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::{Map, Value};

use crate::Result;
use crate::descriptions::Descriptions;
use crate::facts::{Facts, Field, GoType, Resource};

/// A span is an offset into the text, shifted by this much, and a length.
const LENGTH_BITS: u32 = 12;
const MAX_INLINING: usize = 3;

/// The types that the code names, by how Go spells them.
const NAMED: [(&str, &str); 9] = [
    ("BOOL", "bool"),
    ("BYTE", "uint8"),
    ("INT32", "int32"),
    ("INT64", "int64"),
    ("STRING", "string"),
    ("STRINGS", "[]string"),
    ("OBJECT_META", "v1.ObjectMeta"),
    ("SCHEMA", "v1.JSONSchemaProps"),
    ("SCHEMAS", "[]v1.JSONSchemaProps"),
];

struct Tables<'a> {
    facts: &'a Facts,
    text: String,
    spans: HashMap<String, usize>,
    /// The Go name and the form of each type. The structs come first, in their own order.
    types: Vec<(String, String)>,
}

pub fn render(facts: &Facts, descriptions: &Descriptions) -> Result<String> {
    let types = facts.structs.iter().enumerate().map(|(index, t)| {
        let version = t.package.rsplit('.').next().unwrap_or_default();
        (format!("{version}.{}", t.name), format!("Struct(StructId({index}))"))
    });
    let mut tables =
        Tables { facts, text: String::new(), spans: HashMap::new(), types: types.collect() };
    // The names that every request needs go first, so that they share a few pages of memory.
    for t in &facts.structs {
        tables.span(&t.name);
        t.fields.iter().for_each(|field| _ = tables.span(&field.name));
    }

    let (mut structs, mut fields, mut field_count) = (Vec::new(), Vec::new(), 0);
    for (index, t) in facts.structs.iter().enumerate() {
        let texts =
            [&t.package, &t.name, &t.api_version, &json(&t.keywords), &descriptions.of_struct(t)];
        let texts = tables.spans(texts.map(String::as_str));
        structs.push(format!("s({texts},{index},{field_count},{}), // {}", t.fields.len(), t.name));
        field_count += t.fields.len();
        let mut by_number: Vec<_> = (0..t.fields.len()).collect();
        by_number.sort_by_key(|&index| &t.fields[index].numbers);
        for (field, by_number) in t.fields.iter().zip(by_number) {
            let row = tables.field(field, by_number, descriptions.of_field(t, field))?;
            fields.push(format!("{row}, // {}.{}", t.name, field.name));
        }
    }
    let resources: Vec<_> = facts.resources.iter().map(|each| tables.resource(each)).collect();
    let types = tables.types.clone();
    let type_rows: Vec<_> = types
        .iter()
        .map(|(name, form)| format!("t({},{form}), // {name}", tables.span(name)))
        .collect();

    let mut out = String::from(
        "\nuse super::rows::{Alternative::*, Form::*, Presence::*, *};\n\nimpl Ty {\n",
    );
    for (constant, go_name) in NAMED {
        let index = types.iter().position(|(name, _)| name == go_name).ok_or(go_name)?;
        writeln!(out, "    pub(crate) const {constant}: Self = Self({index});")?;
    }
    out.push_str("}\n");
    for (name, row, rows) in [
        ("RESOURCES", "ApiResource", resources),
        ("STRUCTS", "BuiltinType", structs),
        ("TYPES", "GoType", type_rows),
        ("FIELDS", "Field", fields),
    ] {
        let (count, rows) = (rows.len(), rows.join("\n"));
        writeln!(out, "\npub(super) static {name}: [{row}; {count}] = [\n{rows}\n];")?;
    }
    out.push_str("\npub(super) const TEXT: &str = concat!(\n");
    for line in tables.text.chars().collect::<Vec<_>>().chunks(100) {
        writeln!(out, "{:?},", line.iter().collect::<String>())?;
    }
    Ok(out + ");\n")
}

impl Tables<'_> {
    fn span(&mut self, text: &str) -> usize {
        *self.spans.entry(text.to_owned()).or_insert_with(|| {
            let offset = if text.is_empty() { 0 } else { self.text.len() };
            assert!(text.len() >> LENGTH_BITS == 0 && offset >> (u32::BITS - LENGTH_BITS) == 0);
            self.text.push_str(text);
            offset << LENGTH_BITS | text.len()
        })
    }

    fn spans<const N: usize>(&mut self, texts: [&str; N]) -> String {
        format!("[{}]", texts.map(|text| self.span(text).to_string()).join(","))
    }

    fn resource(&mut self, resource: &Resource) -> String {
        let Resource { api_version, name, namespaced, returns_deleted_object, .. } = resource;
        let texts = self.spans([
            api_version,
            name,
            &resource.singular_name,
            &resource.kind_api_version(),
            &resource.kind,
            &resource.verbs.join(" "),
            &resource.short_names.join(" "),
            &resource.categories.join(" "),
            &resource.storage_version_hash,
        ]);
        format!("r({texts},{namespaced},{returns_deleted_object}), // {api_version} {name}")
    }

    fn field(&mut self, field: &Field, by_number: usize, description: &str) -> Result<String> {
        let texts = self.spans([&field.name, &field.go_name, &json(&field.keywords), description]);
        let ty = self.r#type(&field.r#type)?;
        let presence = match (field.pointer, field.omit_empty) {
            (true, true) => "Pointer",
            (true, false) => "Nullable",
            // Go never takes a struct to be empty.
            (false, true) if field.r#type.kind != "struct" || field.omit_zero => "OmitEmpty",
            (false, _) => "Always",
        };
        let mut numbers = field.numbers.clone();
        if numbers.len() > MAX_INLINING {
            return Err(format!("{} is inlined too deeply", field.name).into());
        }
        numbers.resize(MAX_INLINING, 0);
        Ok(format!("f({texts},{ty},{numbers:?},{by_number},{presence})").replace(' ', ""))
    }

    fn r#type(&mut self, t: &GoType) -> Result<usize> {
        if let Some(index) = t.r#struct.as_ref().and_then(|name| self.facts.position(name)) {
            return Ok(index);
        }
        let member = t.member.as_ref().map(|member| self.r#type(member)).transpose()?;
        let form = match (t.kind.as_str(), member) {
            ("slice", _) if t.name == "[]uint8" => "Bytes".to_owned(),
            ("slice", Some(member)) => format!("List(Ty({member}))"),
            ("map", Some(member)) => format!("Map(Ty({member}))"),
            _ => leaf_form(t)?.to_owned(),
        };
        let row = (t.name.clone(), form);
        Ok(self.types.iter().position(|known| *known == row).unwrap_or_else(|| {
            self.types.push(row);
            self.types.len() - 1
        }))
    }
}

fn leaf_form(t: &GoType) -> Result<&'static str> {
    Ok(match if t.kind == "struct" { &t.name } else { &t.kind }.as_str() {
        "bool" => "Bool",
        "uint8" | "int32" => "Int32",
        "int64" => "Int64",
        "float64" => "Double",
        "string" => "Text",
        "v1.Time" => "Time",
        "v1.MicroTime" => "MicroTime",
        "resource.Quantity" => "Quantity",
        "intstr.IntOrString" => "IntOrString",
        "runtime.RawExtension" => "RawExtension",
        "v1.FieldsV1" => "FieldsV1",
        "v1.JSON" => "Json",
        "v1.JSONSchemaPropsOrBool" => "SchemaOr(Flag)",
        "v1.JSONSchemaPropsOrArray" => "SchemaOr(Schemas)",
        "v1.JSONSchemaPropsOrStringArray" => "SchemaOr(Strings)",
        other => return Err(format!("the model has no form for {other}").into()),
    })
}

fn json(keywords: &Map<String, Value>) -> String {
    if keywords.is_empty() { String::new() } else { Value::from(keywords.clone()).to_string() }
}
