//! Run-time values. Those that come from an object borrow it, and take their types from its schema.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::net::IpAddr;
use std::ops::Deref;
use std::rc::Rc;

use apimachinery::Quantity;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::{DecodeError, Engine, alphabet};
use serde_json::Value as Json;

use super::compare::Key;
use super::fields::{Shape, unescape};
use super::library::format::Format;
use super::library::net::Cidr;
use super::library::semver::Semver;
use super::library::time::{self, Timestamp};
use super::library::url::Url;
use super::meter::{Fault, Meter, NO_OVERLOAD};
use crate::schema::{self, ListType, Type};

/// How deep the values that a rule builds may nest.
const MAX_DEPTH: usize = 256;

/// A value, or the reason why there is none.
pub type Outcome<'a> = Result<Value<'a>, Fault>;

/// A value of the language. Cloning one is cheap.
#[derive(Clone)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Str(Text<'a>),
    Bytes(Rc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Time(Timestamp),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Rc<Value<'a>>>),
    Type(&'static str),
    Url(Rc<Url>),
    Ip(IpAddr),
    Cidr(Cidr),
    Quantity(Rc<Quantity>),
    Semver(Rc<Semver>),
    Format(&'static Format),
    /// Data whose schema gives it no type. It can only be compared.
    Opaque(&'a Json),
}

#[derive(Clone)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Shared(Rc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl PartialEq for Text<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text<'_> {}

impl Hash for Text<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

macro_rules! conversions {
    ($($from:ty: $value:ident => $into:expr,)*) => {$(
        impl<'a> From<$from> for Value<'a> {
            fn from($value: $from) -> Self {
                $into
            }
        }
    )*};
}

conversions! {
    bool: value => Self::Bool(value),
    i64: value => Self::Int(value),
    u64: value => Self::Uint(value),
    usize: count => Self::Int(count as i64),
    f64: value => Self::Double(value),
    &'a str: text => Self::Str(Text::Borrowed(text)),
    String: text => Self::Str(Text::Shared(text.into())),
    Vec<Value<'a>>: items => Self::List(List::new(items, None)),
    Entries<'a>: entries => Self::Map(Map::Built(Rc::new(entries))),
    Option<Value<'a>>: value => Self::Optional(value.map(Rc::new)),
}

impl<'a> Value<'a> {
    /// Reads `json` as the type that `shape` gives it.
    pub fn from_json(json: &'a Json, shape: Shape<'a>) -> Outcome<'a> {
        let schema = shape.schema;
        let invalid = |problem: &str| Err(format!("invalid data, {problem}").into());
        let expected = |name: &str| invalid(&format!("expected {name}, got {}", go_type(json)));
        match (json, schema.r#type) {
            (Json::Null, _) if schema.nullable => Ok(Self::Null),
            (Json::Null, _) => invalid("got null for schema with nullable=false"),
            (Json::String(text), _) if schema.int_or_string => Ok(text.as_str().into()),
            _ if schema.int_or_string => match json.as_i64() {
                Some(number) => Ok(number.into()),
                None => invalid("expected XIntOrString value to be either a string or integer"),
            },
            (_, None) => Ok(Self::Opaque(json)),
            (Json::Object(entries), Some(Type::Object)) => Ok(Self::Map(Map::Json(entries, shape))),
            (Json::Array(items), Some(Type::Array)) => Ok(Self::List(List::Json(items, shape))),
            (Json::String(text), Some(Type::String)) => formatted(text, schema.format.as_deref()),
            (Json::Bool(value), Some(Type::Boolean)) => Ok((*value).into()),
            (_, Some(Type::Integer)) => json.as_i64().map_or_else(|| expected("int"), ok),
            (_, Some(Type::Number)) => json.as_f64().map_or_else(|| expected("float"), ok),
            (_, Some(Type::Object)) => {
                invalid("expected a map for the provided schema with type=object")
            }
            (_, Some(Type::Array)) => {
                invalid("expected an array for the provided schema with type=array")
            }
            (_, Some(Type::String)) => expected("string"),
            (_, Some(Type::Boolean)) => expected("bool"),
        }
    }

    /// The name of the value's type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::Str(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Time(_) => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Url(_) => "kubernetes.URL",
            Self::Ip(_) => "net.IP",
            Self::Cidr(_) => "net.CIDR",
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Semver(_) => "kubernetes.Semver",
            Self::Format(_) => "kubernetes.NamedFormat",
            Self::Opaque(_) => "unknown",
        }
    }

    /// The size by which operations on the value are priced.
    pub fn weight(&self) -> usize {
        match self {
            Self::Str(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(list) => list.len(),
            Self::Map(map) => map.len(),
            Self::Optional(Some(inner)) => inner.weight(),
            _ => 1,
        }
    }

    /// Refuses a value that nests too deep to be walked or dropped safely.
    pub fn bounded(self) -> Outcome<'a> {
        if self.depth() > MAX_DEPTH {
            return Err(format!("value is nested more than {MAX_DEPTH} deep").into());
        }
        Ok(self)
    }

    fn depth(&self) -> usize {
        match self {
            Self::List(List::Built(built)) => built.depth + 1,
            Self::Map(Map::Built(entries)) => entries.depth + 1,
            Self::Optional(Some(inner)) => inner.depth() + 1,
            _ => 0,
        }
    }
}

fn ok<'a>(value: impl Into<Value<'a>>) -> Outcome<'a> {
    Ok(value.into())
}

fn go_type(json: &Json) -> &'static str {
    match json {
        Json::Null => "<nil>",
        Json::Bool(_) => "bool",
        Json::Number(number) if number.is_i64() => "int64",
        Json::Number(_) => "float64",
        Json::String(_) => "string",
        Json::Array(_) => "[]interface {}",
        Json::Object(_) => "map[string]interface {}",
    }
}

fn formatted<'a>(text: &'a str, format: Option<&str>) -> Outcome<'a> {
    let parsed = match format {
        Some("duration") => {
            let invalid = |error| format!("Invalid duration {text}: {error}").into();
            return schema::parse_duration(text).map(Value::Duration).map_err(invalid);
        }
        Some("date") => time::parse_date(text).map(Value::Time),
        Some("date-time") => time::parse_date_time(text).map(Value::Time),
        Some("byte") => decode_base64(text).map(|bytes| Value::Bytes(bytes.into())),
        _ => return ok(text),
    };
    let format = format.unwrap_or_default();
    parsed.map_err(|error| format!("Invalid {format} formatted string {text}: {error}").into())
}

/// Kubernetes validates the standard alphabet, but gives rules the URL-safe reading.
fn decode_base64(text: &str) -> Result<Vec<u8>, String> {
    const ENGINE: GeneralPurpose =
        GeneralPurpose::new(&alphabet::URL_SAFE, PAD.with_decode_allow_trailing_bits(true));
    ENGINE.decode(text).map_err(|error| {
        let at = if let DecodeError::InvalidByte(at, _) = error { at } else { text.len() / 4 * 4 };
        format!("illegal base64 data at input byte {at}")
    })
}

#[derive(Clone)]
pub enum List<'a> {
    Json(&'a [Json], Shape<'a>),
    Built(Rc<BuiltList<'a>>),
}

pub struct BuiltList<'a> {
    items: Vec<Value<'a>>,
    /// The list of the object that this one extends, whose list type it keeps.
    shape: Option<Shape<'a>>,
    depth: usize,
}

impl<'a> List<'a> {
    pub fn new(items: Vec<Value<'a>>, shape: Option<Shape<'a>>) -> Self {
        let depth = items.iter().map(Value::depth).max().unwrap_or(0);
        Self::Built(Rc::new(BuiltList { items, shape, depth }))
    }

    pub fn shape(&self) -> Option<Shape<'a>> {
        match self {
            Self::Json(_, shape) => Some(*shape),
            Self::Built(built) => built.shape,
        }
    }

    /// Whether this is a set or a map list, whose order does not matter.
    pub fn is_unordered(&self) -> bool {
        let list_type = self.shape().and_then(|shape| shape.schema.list_type);
        matches!(list_type, Some(ListType::Set | ListType::Map))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Json(items, _) => items.len(),
            Self::Built(built) => built.items.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<Outcome<'a>> {
        match self {
            Self::Json(items, shape) => items.get(index).map(|item| match shape.items() {
                Some(shape) => Value::from_json(item, shape),
                None => Ok(Value::Opaque(item)),
            }),
            Self::Built(built) => built.items.get(index).cloned().map(Ok),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }
}

/// A map, or an object with named fields.
#[derive(Clone)]
pub enum Map<'a> {
    Json(&'a serde_json::Map<String, Json>, Shape<'a>),
    Built(Rc<Entries<'a>>),
}

/// The entries of a map that a rule builds, in the order of their making.
#[derive(Default)]
pub struct Entries<'a> {
    entries: Vec<(Value<'a>, Value<'a>)>,
    positions: HashMap<Key<'a>, usize>,
    depth: usize,
}

impl<'a> Entries<'a> {
    /// Sets an entry, and says whether its key is new.
    pub fn insert(
        &mut self,
        key: Value<'a>,
        to: Value<'a>,
        meter: &mut Meter,
    ) -> Result<bool, Fault> {
        meter.build(4)?;
        self.depth = self.depth.max(key.depth()).max(to.depth());
        let end = self.entries.len();
        let position = *self.positions.entry(Key::of(&key, meter)?).or_insert(end);
        match self.entries.get_mut(position) {
            Some(entry) => entry.1 = to,
            None => self.entries.push((key, to)),
        }
        Ok(position == end)
    }
}

impl<'a> Map<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Json(entries, _) => entries.len(),
            Self::Built(built) => built.entries.len(),
        }
    }

    pub fn get(&self, key: &Value<'a>, meter: &mut Meter) -> Result<Option<Value<'a>>, Fault> {
        match (self, key) {
            (Self::Built(built), _) => {
                let position = built.positions.get(&Key::of(key, meter)?);
                Ok(position.map(|position| built.entries[*position].1.clone()))
            }
            (Self::Json(entries, shape), Value::Str(key)) => {
                let found = match shape.values() {
                    Some(values) => entries.get(&**key).zip(Some(values)),
                    // A field that is null counts as absent.
                    None => unescape(key).and_then(|name| {
                        entries
                            .get(&*name)
                            .filter(|json| !json.is_null())
                            .zip(shape.property(&name))
                    }),
                };
                found.map(|(json, shape)| Value::from_json(json, shape)).transpose()
            }
            (Self::Json(..), _) => Err(NO_OVERLOAD),
        }
    }

    /// Each key with its value.
    pub fn iter(&self) -> Box<dyn Iterator<Item = (Value<'a>, Outcome<'a>)> + '_> {
        match self {
            Self::Json(entries, shape) => Box::new(entries.iter().map(|(key, json)| {
                let typed = shape.entry(key).map(|shape| Value::from_json(json, shape));
                (key.as_str().into(), typed.unwrap_or(Ok(Value::Opaque(json))))
            })),
            Self::Built(built) => {
                Box::new(built.entries.iter().map(|(key, value)| (key.clone(), Ok(value.clone()))))
            }
        }
    }
}
