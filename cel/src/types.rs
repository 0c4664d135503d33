//! Static types.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::declaration::{Declaration, Layout};
use crate::escape::unescape;
use crate::value::authorizer;

/// The type of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Known only when the rule runs.
    Dyn,
    /// The type of an expression whose fault has been reported.
    Error,
    /// Yet to be inferred.
    Variable(usize),
    /// A type without parameters, such as `int` or `net.IP`.
    Plain(&'static str),
    /// `list`, `map`, `optional_type` or `type`, with its parameters.
    Generic(&'static str, Arc<[Type]>),
    /// An object with named fields.
    Object(Arc<Object>),
}

/// An object with named fields. Its name alone tells it from others.
#[derive(Debug)]
pub struct Object {
    name: String,
    fields: Fields,
}

#[derive(Debug)]
enum Fields {
    Listed(BTreeMap<String, Type>),
    /// Their types are worked out only when an expression names them.
    Declared(Arc<Declaration>),
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Object {
    /// The type of the field that an expression spells `field`.
    pub(crate) fn field(&self, field: &str) -> Option<Type> {
        match &self.fields {
            Fields::Listed(fields) => fields.get(field).cloned(),
            Fields::Declared(object) => {
                Type::declared(object.field(&unescape(field)?)?, format!("{}.{field}", self.name))
            }
        }
    }
}

const OPTIONAL: &str = "optional_type";

/// The type that `name` stands for in a rule, and that name with a lasting lifetime.
pub fn named(name: &str) -> Option<(&'static str, Type)> {
    const PLAIN: [&str; 8] =
        ["bool", "bytes", "double", "int", "string", "uint", "net.IP", "net.CIDR"];
    Some(match name {
        "list" => ("list", Type::list(Type::Dyn)),
        "map" => ("map", Type::map(Type::Dyn, Type::Dyn)),
        "type" => ("type", Type::Generic("type", Arc::new([]))),
        "null_type" => ("null_type", Type::NULL),
        OPTIONAL => (OPTIONAL, Type::optional(Type::Dyn)),
        "google.protobuf.Duration" => ("google.protobuf.Duration", Type::Plain("duration")),
        "google.protobuf.Timestamp" => ("google.protobuf.Timestamp", Type::TIMESTAMP),
        _ => PLAIN.iter().find(|plain| **plain == name).map(|name| (*name, Type::Plain(name)))?,
    })
}

impl Type {
    /// `bool`.
    pub const BOOL: Self = Self::Plain("bool");
    /// `int`.
    pub const INT: Self = Self::Plain("int");
    /// `string`.
    pub const STRING: Self = Self::Plain("string");
    /// `timestamp`.
    pub const TIMESTAMP: Self = Self::Plain("timestamp");
    /// The type of [`Value::authorizer`](crate::Value::authorizer).
    pub const AUTHORIZER: Self = Self::Plain(authorizer::AUTHORIZER);
    /// The type of [`Value::resource_check`](crate::Value::resource_check).
    pub const RESOURCE_CHECK: Self = Self::Plain(authorizer::RESOURCE_CHECK);
    /// The type of `null`.
    pub const NULL: Self = Self::Plain("null");

    /// `list(item)`.
    pub fn list(item: Self) -> Self {
        Self::Generic("list", Arc::new([item]))
    }

    /// `map(key, value)`.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Generic("map", Arc::new([key, value]))
    }

    /// `optional_type(value)`.
    pub fn optional(value: Self) -> Self {
        Self::Generic(OPTIONAL, Arc::new([value]))
    }

    /// An object with these fields, which messages call `name`.
    pub fn object(name: &str, fields: Vec<(&str, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, of)| (name.to_owned(), of)).collect();
        Self::Object(Arc::new(Object { name: name.to_owned(), fields: Fields::Listed(fields) }))
    }

    /// The type of a declared value, if it [has one](Declaration::has_type). Each object in it is a
    /// type of its own, which messages call by its path from `name`.
    pub fn declared(declaration: &Arc<Declaration>, name: String) -> Option<Self> {
        Some(match &declaration.layout {
            Layout::Opaque => return None,
            Layout::Dynamic | Layout::IntOrString => Self::Dyn,
            Layout::Bool => Self::BOOL,
            Layout::Int => Self::INT,
            Layout::Double => Self::Plain("double"),
            Layout::String => Self::STRING,
            Layout::Bytes => Self::Plain("bytes"),
            Layout::Duration => Self::Plain("duration"),
            Layout::Date | Layout::DateTime => Self::TIMESTAMP,
            Layout::List(items, _) => Self::list(Self::declared(items, name + ".@idx")?),
            Layout::Map(values) => {
                Self::map(Self::STRING, Self::declared(values, name + ".@elem")?)
            }
            Layout::Object(_) => {
                let fields = Fields::Declared(Arc::clone(declaration));
                Self::Object(Arc::new(Object { name, fields }))
            }
        })
    }

    /// What others know of a lazy variable whose expression has this type: scalars, lists and maps
    /// stay, and all else is `dyn`.
    pub fn erased(&self) -> Self {
        match self {
            Self::Plain(name) if !name.contains('.') => self.clone(),
            Self::Generic(name @ ("list" | "map"), parameters) => {
                Self::Generic(name, parameters.iter().map(Self::erased).collect())
            }
            _ => Self::Dyn,
        }
    }

    /// The parameters, if this is the generic type `name`.
    pub(crate) fn parameters(&self, name: &str) -> Option<&[Self]> {
        match self {
            Self::Generic(own, parameters) if *own == name => Some(parameters),
            _ => None,
        }
    }

    /// The type inside an optional.
    pub(crate) fn inside_optional(&self) -> Option<&Self> {
        self.parameters(OPTIONAL)?.first()
    }

    /// Whether any value may have this type.
    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(self, Self::Dyn | Self::Error)
    }

    /// This type with each variable replaced.
    pub(crate) fn substitute(&self, replace: &mut impl FnMut(usize) -> Self) -> Self {
        match self {
            Self::Variable(variable) => replace(*variable),
            Self::Generic(name, parameters) => {
                Self::Generic(name, parameters.iter().map(|p| p.substitute(replace)).collect())
            }
            _ => self.clone(),
        }
    }

    /// How many types this one is made of.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Generic(_, parameters) => 1 + parameters.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// Whichever of two compatible types says less.
    pub(crate) fn most_general(&self, other: &Self) -> Self {
        if self.covers(other) { self.clone() } else { other.clone() }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dyn | Self::Variable(_), _) => true,
            (Self::Generic(name, ours), Self::Generic(other_name, theirs)) => {
                name == other_name && ours.iter().zip(&**theirs).all(|(a, b)| a.covers(b))
            }
            _ => self == other,
        }
    }

    /// Whether `null` may stand for a value of this type.
    pub(crate) fn is_nullable(&self) -> bool {
        match self {
            Self::Plain(name) => {
                !matches!(*name, "bool" | "bytes" | "double" | "int" | "string" | "uint")
            }
            Self::Generic(name, _) => *name == OPTIONAL,
            _ => true,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dyn => f.write_str("dyn"),
            Self::Error => f.write_str("!error!"),
            Self::Variable(number) => write!(f, "_var{number}"),
            Self::Plain(name) => f.write_str(name),
            Self::Generic(name, parameters) if parameters.is_empty() => f.write_str(name),
            Self::Generic(name, parameters) => write!(f, "{name}({})", join(parameters)),
            Self::Object(object) => f.write_str(&object.name),
        }
    }
}

/// The names of `types`, with commas between them.
pub fn join(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}
