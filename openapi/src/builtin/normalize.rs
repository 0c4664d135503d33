//! What decoding JSON into a Go struct and encoding it again does to a value.

use std::fmt;

use apimachinery::Quantity;
use apimachinery::go::json_kind;
use apimachinery::go::time::{self, Precision};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Number, Value};

use super::bytes;
use super::rows::{Alternative, BuiltinType, Field, Form, Presence, Ty};

/// Go's strict decoder stops noting unknown fields after this many.
const MAX_UNKNOWN: usize = 100;

/// A value that doesn't fit its Go type, in the words of Go's decoder.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TypeError(String);

impl BuiltinType {
    /// Brings `value` into the form in which Go would write it: without nulls, empty optional
    /// fields and unknown fields, and with the fields that Go always writes.
    ///
    /// Returns the paths of the first 100 unknown fields. After an error, `value` is partly
    /// normalized.
    pub fn normalize(&self, value: &mut Value) -> Result<Vec<String>, TypeError> {
        let mut walk = Walk { strict: true, ..Walk::default() };
        walk.value(self.ty(), value, &Path::Root);
        walk.fatal.or(walk.mismatch).map_or(Ok(walk.unknown), Err)
    }
}

impl Ty {
    /// `value` in normal form, where null stands for the zero value. It is for values that our own
    /// code makes, which fit their types.
    pub(crate) fn normalized(self, mut value: Value) -> Value {
        let mut walk = Walk { strict: true, ..Walk::default() };
        walk.value(self, &mut value, &Path::Root);
        debug_assert_eq!((walk.fatal, walk.mismatch, walk.unknown), (None, None, Vec::new()));
        value
    }
}

impl Field {
    pub(crate) fn is_always_written(&self) -> bool {
        matches!(self.presence, Presence::Always | Presence::Nullable)
    }

    /// Whether Go writes this field because of its `value`.
    pub(crate) fn is_written(&self, value: &Value) -> bool {
        if self.presence == Presence::OmitEmpty { !is_empty(value) } else { !value.is_null() }
    }

    /// What this field holds if nobody set it.
    pub(crate) fn unset(&self) -> Value {
        let is_nil = self.is_pointer() || self.ty.form() == Form::Bytes;
        if is_nil { Value::Null } else { self.ty.normalized(Value::Null) }
    }
}

#[derive(Default)]
struct Walk {
    /// Whether unknown fields are noted as well as dropped.
    strict: bool,
    unknown: Vec<String>,
    /// Go notes the first value of a wrong type, and reads on.
    mismatch: Option<TypeError>,
    /// It stops at an error from a type with a decoder of its own, and reports that instead.
    fatal: Option<TypeError>,
}

impl Walk {
    fn value(&mut self, ty: Ty, value: &mut Value, path: &Path<'_>) {
        if value.is_null() {
            *value = zero(ty);
        }
        match (ty.form(), &mut *value) {
            (_, Value::Null)
            | (Form::Json | Form::RawExtension | Form::FieldsV1, _)
            | (Form::Bool, Value::Bool(_))
            | (Form::Text | Form::IntOrString, Value::String(_)) => {}
            (Form::Struct(t), Value::Object(object)) => self.object(&t, object, path),
            (Form::List(item), Value::Array(items)) => {
                for (index, value) in items.iter_mut().enumerate() {
                    self.value(item, value, &Path::Index(path, index));
                }
            }
            (Form::Map(entry), Value::Object(entries)) => {
                for (key, value) in entries {
                    self.value(entry, value, &Path::Key(path, key));
                }
            }
            (Form::Int32, Value::Number(n)) => drop(self.integer::<i32>(n, ty, path)),
            (Form::Int64, Value::Number(n)) => drop(self.integer::<i64>(n, ty, path)),
            (Form::Double, Value::Number(n)) => round_to_double(n),
            (Form::Bytes, Value::String(text)) => self.base64(text),
            (Form::Bytes, Value::Array(items)) => *value = self.byte_list(items, path),
            (Form::Time, _) => self.time(Precision::Seconds, value, path),
            (Form::MicroTime, _) => self.time(Precision::Micros, value, path),
            (Form::Quantity, _) => match Quantity::respell(value) {
                Ok(text) => *value = text.into(),
                Err(message) => drop(self.fatal.get_or_insert_with(|| TypeError(message.into()))),
            },
            (Form::IntOrString, _) => self.decode_apart(Ty::INT32, value, path),
            (Form::SchemaOr(alternative), _) => self.schema_or(alternative, value, path),
            _ => {
                self.mismatch.get_or_insert_with(|| cannot_unmarshal(json_kind(value), ty, path));
            }
        }
    }

    fn object(&mut self, t: &BuiltinType, object: &mut Map<String, Value>, path: &Path<'_>) {
        object.retain(|name, value| {
            let Some(field) = t.field(name) else {
                if self.strict && self.unknown.len() < MAX_UNKNOWN {
                    self.unknown.push(Path::Key(path, name).to_string());
                }
                return false;
            };
            if !value.is_null() {
                self.value(field.ty, value, &Path::Field(path, t, field));
            }
            field.is_written(value)
        });
        for field in t.fields().iter().filter(|field| field.is_always_written()) {
            if !object.contains_key(field.name.text()) {
                object.insert(field.name.text().to_owned(), field.unset());
            }
        }
    }

    fn integer<T: TryFrom<i64>>(&mut self, n: &Number, ty: Ty, path: &Path<'_>) -> Option<T> {
        let integer = n.as_i64().and_then(|n| T::try_from(n).ok());
        if integer.is_none() {
            self.mismatch.get_or_insert_with(|| cannot_unmarshal(&format!("number {n}"), ty, path));
        }
        integer
    }

    fn base64(&mut self, text: &mut String) {
        if let Err(offset) = bytes::canonicalize(text) {
            let message = format!("illegal base64 data at input byte {offset}");
            self.mismatch.get_or_insert(TypeError(message));
        }
    }

    /// Go also reads a byte string from a list of numbers.
    fn byte_list(&mut self, items: &[Value], path: &Path<'_>) -> Value {
        let bytes = items.iter().map(|item| match item {
            Value::Null => 0,
            Value::Number(n) => self.integer(n, Ty::BYTE, path).unwrap_or(0),
            _ => {
                self.mismatch
                    .get_or_insert_with(|| cannot_unmarshal(json_kind(item), Ty::BYTE, path));
                0
            }
        });
        STANDARD.encode(bytes.collect::<Vec<u8>>()).into()
    }

    fn time(&mut self, precision: Precision, value: &mut Value, path: &Path<'_>) {
        let Value::String(text) = value else {
            self.fatal.get_or_insert_with(|| cannot_unmarshal(json_kind(value), Ty::STRING, path));
            return;
        };
        match time::parse(text, precision) {
            Ok(instant) => *value = time::format(instant, precision).into(),
            Err(message) => drop(self.fatal.get_or_insert(TypeError(message))),
        }
    }

    fn schema_or(&mut self, alternative: Alternative, value: &mut Value, path: &Path<'_>) {
        let ty = match (alternative, &*value) {
            (_, Value::Object(_)) => Ty::SCHEMA,
            (Alternative::Flag, Value::Bool(_)) => return,
            (Alternative::Flag, _) => {
                let message = "boolean or JSON schema expected";
                self.fatal.get_or_insert_with(|| TypeError(message.to_owned()));
                return;
            }
            (Alternative::Schemas, Value::Array(items)) if !items.is_empty() => Ty::SCHEMAS,
            (Alternative::Strings, Value::Array(items)) if !items.is_empty() => Ty::STRINGS,
            _ => return *value = Value::Null,
        };
        self.decode_apart(ty, value, path);
    }

    /// Some types run a decoder of their own, which is never strict about unknown fields.
    fn decode_apart(&mut self, ty: Ty, value: &mut Value, path: &Path<'_>) {
        let mut inner = Walk::default();
        inner.value(ty, value, &Path::Opaque(path));
        self.fatal = self.fatal.take().or(inner.fatal).or(inner.mismatch);
    }
}

/// What a null decodes to. A struct still has to get the fields that are always written.
fn zero(ty: Ty) -> Value {
    match ty.form() {
        Form::Bool => false.into(),
        Form::Int32 | Form::Int64 | Form::Double | Form::IntOrString => 0.into(),
        Form::Quantity => "0".into(),
        Form::Text | Form::Bytes => "".into(),
        Form::Struct(_) => Map::new().into(),
        _ => Value::Null,
    }
}

/// Whether Go's `omitempty` would leave `value` out.
pub(crate) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(n) => n.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

/// Go writes a whole `float64` without a fraction, in the shortest digits that identify it.
fn round_to_double(number: &mut Number) {
    if let Some(rounded) = number.as_f64().and_then(|double| double.to_string().parse().ok()) {
        *number = rounded;
    }
}

fn cannot_unmarshal(found: &str, ty: Ty, path: &Path<'_>) -> TypeError {
    let mut fields = path.fields();
    let target = match fields.first() {
        None => "value".to_owned(),
        Some(&(innermost, _)) => {
            fields.reverse();
            let names: Vec<_> = fields.iter().map(|(_, name)| *name).collect();
            format!("struct field {innermost}.{}", names.join("."))
        }
    };
    TypeError(format!("json: cannot unmarshal {found} into Go {target} of type {ty}"))
}

/// The way to a value, kept on the stack until a fault needs it as text.
enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a BuiltinType, &'a Field),
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
    /// Go names nothing inside a type with a decoder of its own.
    Opaque(&'a Path<'a>),
}

impl Path<'_> {
    /// The names of the structs and their fields on the way, innermost first.
    fn fields(&self) -> Vec<(&'static str, &'static str)> {
        let mut fields = Vec::new();
        let mut path = self;
        loop {
            path = match *path {
                Path::Root => return fields,
                Path::Key(parent, _) | Path::Index(parent, _) => parent,
                Path::Opaque(parent) => {
                    fields.clear();
                    parent
                }
                Path::Field(parent, t, field) => {
                    fields.push((t.kind(), field.name.text()));
                    parent
                }
            };
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parent, name) = match *self {
            Path::Root => return Ok(()),
            Path::Opaque(parent) => return parent.fmt(f),
            Path::Index(parent, index) => return write!(f, "{parent}[{index}]"),
            Path::Field(parent, _, field) => (parent, field.name.text()),
            Path::Key(parent, key) => (parent, key),
        };
        match parent {
            Path::Root => f.write_str(name),
            _ => write!(f, "{parent}.{name}"),
        }
    }
}
