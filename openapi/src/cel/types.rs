//! Static types.

use std::fmt;
use std::sync::Arc;

use super::fields::{Shape, unescape};
use crate::schema;

/// The type of an expression.
#[derive(Clone, PartialEq)]
pub enum Type<'a> {
    /// Known only when the rule runs.
    Dyn,
    /// The type of an expression whose fault has been reported.
    Error,
    /// Yet to be inferred.
    Variable(usize),
    /// A type without parameters, such as `int` or `net.IP`.
    Plain(&'static str),
    /// `list`, `map`, `optional_type` or `type`, with its parameters.
    Generic(&'static str, Arc<[Type<'a>]>),
    Object(Arc<Object<'a>>),
}

/// An object with named fields. Each place in a schema has a type of its own.
pub struct Object<'a> {
    name: String,
    shape: Shape<'a>,
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<'a> Object<'a> {
    /// The type of the field that a rule spells `field`.
    pub fn field(&self, field: &str) -> Option<Type<'a>> {
        let shape = self.shape.property(&unescape(field)?)?;
        Type::of(shape, format!("{}.{field}", self.name))
    }
}

pub const BOOL: Type = Type::Plain("bool");
pub const INT: Type = Type::Plain("int");
pub const STRING: Type = Type::Plain("string");
pub const OPTIONAL: &str = "optional_type";

/// The type that `name` stands for in a rule, and that name with a lasting lifetime.
pub fn named(name: &str) -> Option<(&'static str, Type<'static>)> {
    const PLAIN: [&str; 8] =
        ["bool", "bytes", "double", "int", "string", "uint", "net.IP", "net.CIDR"];
    Some(match name {
        "list" => ("list", Type::list(Type::Dyn)),
        "map" => ("map", Type::map(Type::Dyn, Type::Dyn)),
        "type" => ("type", Type::Generic("type", Arc::new([]))),
        "null_type" => ("null_type", Type::Plain("null")),
        OPTIONAL => (OPTIONAL, Type::optional(Type::Dyn)),
        "google.protobuf.Duration" => ("google.protobuf.Duration", Type::Plain("duration")),
        "google.protobuf.Timestamp" => ("google.protobuf.Timestamp", Type::Plain("timestamp")),
        _ => PLAIN.iter().find(|plain| **plain == name).map(|name| (*name, Type::Plain(name)))?,
    })
}

impl<'a> Type<'a> {
    pub fn list(item: Self) -> Self {
        Self::Generic("list", Arc::new([item]))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Generic("map", Arc::new([key, value]))
    }

    pub fn optional(value: Self) -> Self {
        Self::Generic(OPTIONAL, Arc::new([value]))
    }

    /// The type of `self` under `shape`. Rules cannot see a value that has none.
    pub fn of_self(shape: Shape<'a>) -> Option<Self> {
        Self::of(shape, "selfType0".to_owned())
    }

    fn of(shape: Shape<'a>, name: String) -> Option<Self> {
        if shape.schema.int_or_string {
            return Some(Self::Dyn);
        }
        Some(match shape.schema.r#type? {
            schema::Type::Array => Self::list(Self::of(shape.items()?, name + ".@idx")?),
            schema::Type::Object => match shape.values() {
                Some(values) => Self::map(STRING, Self::of(values, name + ".@elem")?),
                None => Self::Object(Arc::new(Object { name, shape })),
            },
            schema::Type::String => Self::Plain(match shape.schema.format.as_deref() {
                Some("byte") => "bytes",
                Some("duration") => "duration",
                Some("date" | "date-time") => "timestamp",
                _ => "string",
            }),
            schema::Type::Integer => INT,
            schema::Type::Number => Self::Plain("double"),
            schema::Type::Boolean => BOOL,
        })
    }

    /// The parameters, if this is the generic type `name`.
    pub fn parameters(&self, name: &str) -> Option<&[Self]> {
        match self {
            Self::Generic(own, parameters) if *own == name => Some(parameters),
            _ => None,
        }
    }

    /// The type inside an optional.
    pub fn inside_optional(&self) -> Option<&Self> {
        self.parameters(OPTIONAL)?.first()
    }

    /// Whether any value may have this type.
    pub fn is_dynamic(&self) -> bool {
        matches!(self, Self::Dyn | Self::Error)
    }

    /// This type with each variable replaced.
    pub fn substitute(&self, replace: &mut impl FnMut(usize) -> Self) -> Self {
        match self {
            Self::Variable(variable) => replace(*variable),
            Self::Generic(name, parameters) => {
                Self::Generic(name, parameters.iter().map(|p| p.substitute(replace)).collect())
            }
            _ => self.clone(),
        }
    }

    /// How many types this one is made of.
    pub fn size(&self) -> usize {
        match self {
            Self::Generic(_, parameters) => 1 + parameters.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// Whichever of two compatible types says less.
    pub fn most_general(&self, other: &Self) -> Self {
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
    pub fn is_nullable(&self) -> bool {
        match self {
            Self::Plain(name) => {
                !matches!(*name, "bool" | "bytes" | "double" | "int" | "string" | "uint")
            }
            Self::Generic(name, _) => *name == OPTIONAL,
            _ => true,
        }
    }
}

impl fmt::Display for Type<'_> {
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
