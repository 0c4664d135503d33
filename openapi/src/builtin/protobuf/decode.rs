//! Request bodies in `application/vnd.kubernetes.protobuf`.

use apimachinery::go::time::{self, Precision};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::DateTime;
use serde_json::{Map, Number, Value};

use super::wire::{Fault, MAGIC, Record, Records};
use crate::builtin::model::{delete_options, find};
use crate::builtin::rows::{Alternative, BuiltinType, Form, Ty};

/// How deep the decoded JSON may nest.
const MAX_DEPTH: usize = 100;

/// Why a protobuf body can't be read, in the words of Go's decoder.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtobufError {
    /// The body doesn't say what it holds.
    #[error("{0}")]
    Envelope(String),
    /// It holds a type that is not built in, or no valid message of its type.
    #[error("{cause}")]
    Message {
        /// The `apiVersion` that it was taken for.
        api_version: String,
        /// The `kind` that it was taken for.
        kind: String,
        /// What is wrong.
        cause: String,
    },
}

type Result<T, E = Fault> = std::result::Result<T, E>;

/// Decodes a body to its normalized JSON form, with `apiVersion` and `kind`.
///
/// The envelope names the type, and `expected` fills in what it leaves out. The caller checks
/// that the result is of the kind that it wants.
pub fn decode_protobuf(
    body: &[u8],
    expected: &'static BuiltinType,
) -> Result<Value, ProtobufError> {
    let envelope = Envelope::open(body).map_err(|fault| ProtobufError::Envelope(fault.0))?;
    let kind = non_empty(&envelope.kind).unwrap_or(expected.kind());
    let api_version = non_empty(&envelope.api_version).unwrap_or(expected.api_version());
    decode_as(api_version, kind, envelope.message).map_err(|fault| ProtobufError::Message {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
        cause: fault.0,
    })
}

fn decode_as(api_version: &str, kind: &str, message: &[u8]) -> Result<Value> {
    // DeleteOptions is a member of every group.
    let t = find(api_version, kind)
        .or_else(|| Some(delete_options()).filter(|options| options.kind() == kind))
        .ok_or_else(|| {
            Fault(format!("no kind {kind:?} is registered for version {api_version:?}"))
        })?;

    let mut object = Map::new();
    merge_struct(t, &[], message, &mut object, 0)?;
    object.insert("apiVersion".to_owned(), api_version.into());
    object.insert("kind".to_owned(), kind.into());
    let mut value = Value::Object(object);
    t.normalize(&mut value).map_err(|error| Fault(error.to_string()))?;
    Ok(value)
}

fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

#[derive(Default)]
struct Envelope<'a> {
    api_version: String,
    kind: String,
    message: &'a [u8],
}

impl<'a> Envelope<'a> {
    fn open(body: &'a [u8]) -> Result<Self> {
        let message = match body.strip_prefix(MAGIC) {
            None if body.is_empty() => Err("empty data"),
            None => Err("provided data does not appear to be a protobuf message, \
                expected prefix [107 56 115 0]"),
            Some([]) => Err("empty body"),
            Some(message) => Ok(message),
        };
        let mut envelope = Self::default();
        for record in Records::new(message.map_err(|cause| Fault(cause.to_owned()))?) {
            let record = record?;
            match record.number {
                1 => envelope.read_type(record.bytes("TypeMeta")?)?,
                2 => envelope.message = record.bytes("Raw")?,
                _ => {}
            }
        }
        Ok(envelope)
    }

    fn read_type(&mut self, message: &[u8]) -> Result<()> {
        for record in Records::new(message) {
            let record = record?;
            match record.number {
                1 => self.api_version = record.text("APIVersion")?,
                2 => self.kind = record.text("Kind")?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// `outer` has the numbers of the inlined structs that `message` is within.
fn merge_struct(
    t: &BuiltinType,
    outer: &[u8],
    message: &[u8],
    object: &mut Map<String, Value>,
    depth: usize,
) -> Result<()> {
    for record in Records::new(message) {
        let record = record?;
        let level = outer.len();
        let mut fields = t.fields().iter().filter(|field| field.numbers.starts_with(outer));
        let Some(field) = fields.find(|field| u32::from(field.numbers[level]) == record.number)
        else {
            continue;
        };
        let name = field.go_name.text();
        if field.number_path().len() > level + 1 {
            merge_struct(t, &field.numbers[..=level], record.bytes(name)?, object, depth)?;
        } else {
            let slot = object.entry(field.name.text()).or_insert(Value::Null);
            merge(field.ty, name, &record, slot, depth + 1)?;
        }
    }
    Ok(())
}

/// Adds one record to its field: a list or a struct grows, and anything else is replaced.
fn merge(ty: Ty, name: &str, record: &Record<'_>, slot: &mut Value, depth: usize) -> Result<()> {
    check_depth(depth)?;
    *slot = match ty.form() {
        Form::Bool => (record.varint(name)? != 0).into(),
        Form::Int32 => (record.varint(name)? as i32).into(),
        Form::Int64 => record.varint(name)?.cast_signed().into(),
        Form::Double => double(name, record)?,
        Form::Text => record.text(name)?.into(),
        Form::Bytes => STANDARD.encode(record.bytes(name)?).into(),
        Form::Time => timestamp(record.bytes(name)?, Precision::Seconds)?,
        Form::MicroTime => timestamp(record.bytes(name)?, Precision::Micros)?,
        Form::Quantity => field_of(record.bytes(name)?, 1, Ty::STRING, "String_", depth)?,
        Form::IntOrString => int_or_string(record.bytes(name)?)?,
        Form::Json | Form::RawExtension | Form::FieldsV1 => {
            raw_json(name, record.bytes(name)?, depth)?
        }
        Form::SchemaOr(alternative) => schema_or(alternative, record.bytes(name)?, depth)?,
        Form::Struct(t) => {
            let mut object = take_object(slot);
            merge_struct(&t, &[], record.bytes(name)?, &mut object, depth)?;
            object.into()
        }
        Form::Map(entry) => {
            let mut entries = take_object(slot);
            let (key, value) = map_entry(entry, name, record.bytes(name)?, depth + 1)?;
            entries.insert(key, value);
            entries.into()
        }
        Form::List(item) => {
            let mut items = if let Value::Array(items) = slot.take() { items } else { Vec::new() };
            let is_number = matches!(item.form(), Form::Int32 | Form::Int64);
            for record in record.unpacked(is_number) {
                let mut value = Value::Null;
                merge(item, name, &record?, &mut value, depth + 1)?;
                items.push(value);
            }
            items.into()
        }
    };
    Ok(())
}

fn take_object(slot: &mut Value) -> Map<String, Value> {
    if let Value::Object(object) = slot.take() { object } else { Map::new() }
}

fn map_entry(ty: Ty, name: &str, message: &[u8], depth: usize) -> Result<(String, Value)> {
    let (mut key, mut value) = (String::new(), Value::Null);
    for record in Records::new(message) {
        let record = record?;
        match (record.number, ty.form()) {
            (1, _) => key = record.text(name)?,
            // Protobuf has no map of lists, so the list is the first field of a message.
            (2, Form::List(_)) => value = field_of(record.bytes(name)?, 1, ty, name, depth)?,
            (2, _) => merge(ty, name, &record, &mut value, depth)?,
            _ => {}
        }
    }
    Ok((key, value))
}

/// One field of a message, or null if it has none of that number.
fn field_of(message: &[u8], number: u32, ty: Ty, name: &str, depth: usize) -> Result<Value> {
    let mut value = Value::Null;
    for record in Records::new(message) {
        let record = record?;
        if record.number == number {
            merge(ty, name, &record, &mut value, depth)?;
        }
    }
    Ok(value)
}

fn double(name: &str, record: &Record<'_>) -> Result<Value> {
    let number = Number::from_f64(f64::from_bits(record.fixed64(name)?));
    number.map(Value::Number).ok_or_else(|| Fault::proto(format_args!("{name} is not finite")))
}

fn int_or_string(message: &[u8]) -> Result<Value> {
    let field = |number, ty: Ty, name| Ok(ty.normalized(field_of(message, number, ty, name, 0)?));
    match field(1, Ty::INT64, "Type")?.as_i64() {
        Some(0) => field(2, Ty::INT32, "IntVal"),
        Some(1) => field(3, Ty::STRING, "StrVal"),
        _ => Err(Fault("impossible IntOrString.Type".to_owned())),
    }
}

fn timestamp(message: &[u8], precision: Precision) -> Result<Value> {
    if message.is_empty() {
        return Ok(Value::Null);
    }
    let seconds = field_of(message, 1, Ty::INT64, "Seconds", 0)?.as_i64().unwrap_or(0);
    let nanos = field_of(message, 2, Ty::INT32, "Nanos", 0)?.as_i64().unwrap_or(0);
    let micros = if precision == Precision::Micros { nanos / 1_000 } else { 0 };
    let instant = seconds
        .checked_mul(1_000_000)
        .and_then(|whole| DateTime::from_timestamp_micros(whole.checked_add(micros)?))
        .ok_or_else(|| Fault::proto(format_args!("time {seconds} is out of range")))?;
    Ok(time::format(instant, precision).into())
}

fn raw_json(name: &str, message: &[u8], depth: usize) -> Result<Value> {
    let mut text: &[u8] = &[];
    for record in Records::new(message) {
        let record = record?;
        if record.number == 1 {
            text = record.bytes("Raw")?;
        }
    }
    if text.is_empty() {
        return Ok(Value::Null);
    }
    let value = serde_json::from_slice(text)
        .map_err(|error| Fault::proto(format_args!("{name} is not JSON: {error}")))?;
    check_depth(depth + height(&value))?;
    Ok(value)
}

fn height(value: &Value) -> usize {
    let tallest = match value {
        Value::Array(items) => items.iter().map(height).max(),
        Value::Object(entries) => entries.values().map(height).max(),
        _ => None,
    };
    tallest.map_or(0, |height| height + 1)
}

fn check_depth(depth: usize) -> Result<()> {
    if depth < MAX_DEPTH { Ok(()) } else { Err(Fault::proto("exceeded max depth")) }
}

fn schema_or(alternative: Alternative, message: &[u8], depth: usize) -> Result<Value> {
    let field = |number, ty, name| field_of(message, number, ty, name, depth);
    let (preferred, other) = match alternative {
        Alternative::Flag => {
            (field(2, Ty::SCHEMA, "Schema")?, (field(1, Ty::BOOL, "Allows")? == true).into())
        }
        Alternative::Schemas => {
            (field(2, Ty::SCHEMAS, "JSONSchemas")?, field(1, Ty::SCHEMA, "Schema")?)
        }
        Alternative::Strings => {
            (field(2, Ty::STRINGS, "Property")?, field(1, Ty::SCHEMA, "Schema")?)
        }
    };
    Ok(if preferred.is_null() { other } else { preferred })
}
