//! Run-time values. Those that come from JSON borrow it.

pub mod authorizer;
mod collections;
mod compare;
mod json;
pub mod net;
mod semver;
pub mod time;
mod url;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::net::IpAddr;
use std::ops::Deref;
use std::rc::Rc;

use apimachinery::go::Cidr;
use apimachinery::{Quantity, go};
use serde_json::Value as Json;

pub use self::collections::{Entries, List, Map};
pub use self::compare::{Key, contains, equal, order, same};
pub use self::semver::Semver;
use self::time::Timestamp;
pub use self::url::Url;
use crate::declaration::Identity;
use crate::meter::Fault;

/// How deep the values that a rule builds may nest.
const MAX_DEPTH: usize = 256;

/// A value, or the reason why there is none.
pub type Outcome<'a> = Result<Value<'a>, Fault>;

/// A value of the language. Cloning one is cheap.
#[derive(Clone)]
#[allow(missing_docs, reason = "the plain variants are the types of their names")]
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
    Check(Rc<authorizer::Check<'a>>),
    Decision(Rc<authorizer::Decision>),
    /// Data that has no type. It can only be compared.
    Opaque(&'a Json),
    /// The variable whose fields are [lazy](crate::Bindings::with_lazy).
    Lazy,
}

/// A named format, which says what is wrong with a string.
pub struct Format {
    pub name: &'static str,
    /// The cost of checking ten bytes.
    pub price: usize,
    pub faults: fn(&str) -> Vec<String>,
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
    Vec<Value<'a>>: items => Self::List(List::new(items, &Identity::Position)),
    Entries<'a>: entries => Self::Map(Map::Built(Rc::new(entries))),
    Vec<u8>: bytes => Self::Bytes(bytes.into()),
    Timestamp: time => Self::Time(time),
    Quantity: amount => Self::Quantity(Rc::new(amount)),
    Option<Value<'a>>: value => Self::Optional(value.map(Rc::new)),
}

impl<'a> Value<'a> {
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
            Self::Check(check) => check.stage,
            Self::Decision(_) => authorizer::DECISION,
            Self::Opaque(_) => "unknown",
            Self::Lazy => "kubernetes.variables",
        }
    }

    /// The size by which operations on the value are priced.
    pub(crate) fn weight(&self) -> usize {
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
    pub(crate) fn bounded(self) -> Outcome<'a> {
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

/// What `string` makes of a scalar. Other values show as their type.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Value::*;
        match self {
            Null => f.write_str("null"),
            Bool(value) => value.fmt(f),
            Int(number) => number.fmt(f),
            Uint(number) => number.fmt(f),
            Double(number) => f.write_str(&go::format_float(*number)),
            Str(text) => f.write_str(text),
            Bytes(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
            Duration(nanos) => {
                let (whole, rest) = (nanos / time::SECOND, nanos % time::SECOND);
                write!(f, "{}s", whole as f64 + rest as f64 / 1e9)
            }
            Time(time) => f.write_str(&time::format(time)),
            Type(name) => f.write_str(name),
            Ip(address) => address.fmt(f),
            Cidr(cidr) => cidr.fmt(f),
            Opaque(json) => json.fmt(f),
            _ => f.write_str(self.type_name()),
        }
    }
}
