//! OpenAPI v2 as the protobuf message `openapi.v2.Document` of the gnostic project, which is the
//! only form in which kubectl reads it.

use std::collections::BTreeMap;
use std::fmt::Write;

use prost::encoding::{WireType, encode_key, encode_varint};
use serde_json::Value;
use serde_json::value::RawValue;

/// Encodes the JSON of a [`Document::v2`](super::Document::v2), one path or definition at a time.
pub fn v2_protobuf(document: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut members: Members<'_> = serde_json::from_slice(document)?;
    let [paths, definitions] =
        ["paths", "definitions"].map(|name| members.remove(name).map_or("{}", RawValue::get));
    let mut m = Message::of(&serde_json::to_value(members)?, rest_of_document);
    for (entries, number, inner, fill) in
        [(paths, 8, 2, path_item as Fill), (definitions, 9, 1, schema)]
    {
        let mut named = Message::default();
        for (name, entry) in serde_json::from_str::<Members<'_>>(entries)? {
            named.pair(inner, &name, &serde_json::from_str(entry.get())?, fill);
        }
        m.bytes(number, &named.0);
    }
    Ok(m.0)
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Fills a message from the JSON that it stands for.
type Fill = fn(&mut Message, &Value);

fn rest_of_document(m: &mut Message, v: &Value) {
    m.text(1, &v["swagger"]);
    m.message(2, &v["info"], |m, v| {
        m.text(1, &v["title"]);
        m.text(2, &v["version"]);
    });
    m.message(10, &v["parameters"], |m, v| m.named(1, v, parameter));
    m.messages(12, &v["security"], |m, v| m.named(1, v, |m, scopes| m.texts(1, scopes)));
    m.message(13, &v["securityDefinitions"], |m, v| {
        m.named(1, v, |m, v| m.message(2, v, api_key));
    });
}

fn api_key(m: &mut Message, v: &Value) {
    m.text(1, &v["type"]);
    m.text(2, &v["name"]);
    m.text(3, &v["in"]);
    m.text(4, &v["description"]);
}

fn path_item(m: &mut Message, v: &Value) {
    for (number, method) in (2..).zip(["get", "put", "post", "delete", "options", "head", "patch"])
    {
        m.message(number, &v[method], operation);
    }
    m.messages(9, &v["parameters"], parameter_or_reference);
}

fn operation(m: &mut Message, v: &Value) {
    m.texts(1, &v["tags"]);
    m.text(3, &v["description"]);
    m.text(5, &v["operationId"]);
    m.texts(6, &v["produces"]);
    m.texts(7, &v["consumes"]);
    m.messages(8, &v["parameters"], parameter_or_reference);
    m.message(9, &v["responses"], |m, v| m.named(1, v, |m, v| m.message(1, v, response)));
    m.extensions(13, v);
}

fn response(m: &mut Message, v: &Value) {
    m.text(1, &v["description"]);
    m.message(2, &v["schema"], |m, v| m.message(1, v, schema));
}

fn parameter_or_reference(m: &mut Message, v: &Value) {
    match v.get("$ref") {
        Some(reference) => m.message(2, reference, |m, v| m.text(1, v)),
        None => m.message(1, v, parameter),
    }
}

fn parameter(m: &mut Message, v: &Value) {
    match v["in"].as_str() {
        Some("body") => m.message(1, v, body_parameter),
        Some("path") => m.message(2, v, |m, v| m.message(4, v, |m, v| plain(m, v, 5, 19))),
        _ => m.message(2, v, |m, v| m.message(3, v, |m, v| plain(m, v, 6, 20))),
    }
}

fn body_parameter(m: &mut Message, v: &Value) {
    m.text(1, &v["description"]);
    m.text(2, &v["name"]);
    m.text(3, &v["in"]);
    m.flag(4, &v["required"]);
    m.message(5, &v["schema"], schema);
}

/// A parameter in a path or a query. The two messages differ in the numbers of two fields.
fn plain(m: &mut Message, v: &Value, type_number: u32, unique_items_number: u32) {
    m.flag(1, &v["required"]);
    m.text(2, &v["in"]);
    m.text(3, &v["description"]);
    m.text(4, &v["name"]);
    m.text(type_number, &v["type"]);
    m.flag(unique_items_number, &v["uniqueItems"]);
}

fn schema(m: &mut Message, v: &Value) {
    m.text(1, &v["$ref"]);
    m.text(2, &v["format"]);
    m.text(3, &v["title"]);
    m.text(4, &v["description"]);
    m.double(6, &v["multipleOf"]);
    m.double(7, &v["maximum"]);
    m.flag(8, &v["exclusiveMaximum"]);
    m.double(9, &v["minimum"]);
    m.flag(10, &v["exclusiveMinimum"]);
    m.integer(11, &v["maxLength"]);
    m.integer(12, &v["minLength"]);
    m.text(13, &v["pattern"]);
    m.integer(14, &v["maxItems"]);
    m.integer(15, &v["minItems"]);
    m.flag(16, &v["uniqueItems"]);
    m.integer(17, &v["maxProperties"]);
    m.integer(18, &v["minProperties"]);
    m.texts(19, &v["required"]);
    m.messages(20, &v["enum"], any);
    m.message(21, &v["additionalProperties"], |m, v| match v.as_bool() {
        Some(allowed) => m.varint(2, allowed.into()),
        None => m.message(1, v, schema),
    });
    m.message(22, &v["type"], |m, v| m.text(1, v));
    m.message(23, &v["items"], |m, v| m.message(1, v, schema));
    m.message(25, &v["properties"], |m, v| m.named(1, v, schema));
    m.extensions(31, v);
}

/// A free value, which travels as YAML. JSON is YAML, once the characters are escaped that YAML
/// forbids or takes for line breaks.
fn any(m: &mut Message, v: &Value) {
    let mut yaml = String::new();
    for c in v.to_string().chars() {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                let _ = write!(yaml, "\\u{:04x}", u32::from(c));
            }
            _ => yaml.push(c),
        }
    }
    m.bytes(2, yaml.as_bytes());
}

/// A message under construction. As in proto3, absent and zero values are not written.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn of(value: &Value, fill: Fill) -> Self {
        let mut message = Self::default();
        fill(&mut message, value);
        message
    }

    fn varint(&mut self, number: u32, value: u64) {
        encode_key(number, WireType::Varint, &mut self.0);
        encode_varint(value, &mut self.0);
    }

    fn bytes(&mut self, number: u32, bytes: &[u8]) {
        encode_key(number, WireType::LengthDelimited, &mut self.0);
        encode_varint(bytes.len() as u64, &mut self.0);
        self.0.extend_from_slice(bytes);
    }

    fn flag(&mut self, number: u32, value: &Value) {
        if value == true {
            self.varint(number, 1);
        }
    }

    fn integer(&mut self, number: u32, value: &Value) {
        if let Some(integer) = value.as_i64().filter(|&integer| integer != 0) {
            self.varint(number, integer.cast_unsigned());
        }
    }

    fn double(&mut self, number: u32, value: &Value) {
        if let Some(double) = value.as_f64().filter(|&double| double != 0.0) {
            prost::encoding::double::encode(number, &double, &mut self.0);
        }
    }

    fn text(&mut self, number: u32, value: &Value) {
        if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
            self.bytes(number, text.as_bytes());
        }
    }

    fn texts(&mut self, number: u32, list: &Value) {
        for text in list.as_array().into_iter().flatten().filter_map(Value::as_str) {
            self.bytes(number, text.as_bytes());
        }
    }

    fn message(&mut self, number: u32, value: &Value, fill: Fill) {
        if !value.is_null() {
            self.bytes(number, &Self::of(value, fill).0);
        }
    }

    fn messages(&mut self, number: u32, list: &Value, fill: Fill) {
        for item in list.as_array().into_iter().flatten() {
            self.bytes(number, &Self::of(item, fill).0);
        }
    }

    /// An object, as pairs of a name and a message.
    fn named(&mut self, number: u32, object: &Value, fill: Fill) {
        for (name, value) in object.as_object().into_iter().flatten() {
            self.pair(number, name, value, fill);
        }
    }

    fn extensions(&mut self, number: u32, object: &Value) {
        for (name, value) in object.as_object().into_iter().flatten() {
            if name.starts_with("x-") {
                self.pair(number, name, value, any);
            }
        }
    }

    fn pair(&mut self, number: u32, name: &str, value: &Value, fill: Fill) {
        let mut pair = Self::default();
        pair.bytes(1, name.as_bytes());
        pair.message(2, value, fill);
        self.bytes(number, &pair.0);
    }
}
