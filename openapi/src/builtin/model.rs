//! The vocabulary in which the tables of fields are written.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::schema::Schema;

/// A type that is a Go struct upstream: a kind, or a part of one.
pub struct BuiltinType {
    pub(crate) package: &'static Package,
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) fields: &'static [Field],
    /// Whether one manager owns all of its fields together.
    pub(crate) atomic: bool,
    pub(super) schema: OnceLock<Arc<Schema>>,
}

/// The Go package that a type lives in.
pub(crate) struct Package {
    /// What the names of its OpenAPI definitions start with.
    pub prefix: &'static str,
    pub api_version: &'static str,
}

/// One field of a struct.
pub(crate) struct Field {
    /// Its protobuf number, or 0 if the protobuf envelope carries it.
    pub number: u32,
    pub name: &'static str,
    pub ty: Ty,
    pub presence: Presence,
    pub required: bool,
    pub identity: Identity,
    /// Whether a strategic merge patch merges this list.
    pub merged: bool,
    /// Whether the published schema gives the zero value as the default.
    pub defaults_to_zero: bool,
    pub choices: &'static [&'static str],
    pub description: &'static str,
}

/// The Go type of a field.
#[derive(Clone, Copy)]
pub(crate) enum Ty {
    Bool,
    Int32,
    Int64,
    Double,
    Text,
    Bytes,
    /// An instant, to the second.
    Time,
    /// An instant, to the microsecond.
    MicroTime,
    /// Any JSON value, kept as it came.
    Json,
    /// A set of managed fields, kept as it came.
    FieldsV1,
    Struct(&'static BuiltinType),
    List(&'static Ty),
    Map(&'static Ty),
    /// A `JSONSchemaProps`, or something else in its place.
    SchemaOr(Alternative),
    /// Another type under a name of its own, which shows in the decoder's messages.
    Named(&'static str, &'static Ty),
}

/// What may stand in the place of a schema.
#[derive(Clone, Copy)]
pub(crate) enum Alternative {
    Bool,
    Schemas,
    Strings,
}

/// When Go writes a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Unless it has its zero value.
    OmitEmpty,
    /// If it was set, even to the zero value.
    Pointer,
    Always,
}

/// How the items of a list are told apart.
#[derive(Clone, Copy)]
pub(crate) enum Identity {
    Unstated,
    Atomic,
    Value,
    Key(&'static str),
}

impl BuiltinType {
    pub(super) const fn new(
        package: &'static Package,
        name: &'static str,
        description: &'static str,
        fields: &'static [Field],
    ) -> Self {
        Self { package, name, description, fields, atomic: false, schema: OnceLock::new() }
    }

    pub(super) const fn atomic(mut self) -> Self {
        self.atomic = true;
        self
    }

    /// The `apiVersion` of the group version that defines this type.
    pub fn api_version(&self) -> &'static str {
        self.package.api_version
    }

    /// The name of this type, which is the `kind` of its objects.
    pub fn kind(&self) -> &'static str {
        self.name
    }

    pub(crate) fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl PartialEq for BuiltinType {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for BuiltinType {}

impl fmt::Debug for BuiltinType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.package.prefix, self.name)
    }
}

/// A field that is left out when it has its zero value.
pub(super) const fn optional(number: u32, name: &'static str, ty: Ty) -> Field {
    Field {
        number,
        name,
        ty,
        presence: Presence::OmitEmpty,
        required: false,
        identity: if matches!(ty, Ty::List(_)) { Identity::Atomic } else { Identity::Unstated },
        merged: false,
        defaults_to_zero: false,
        choices: &[],
        description: "",
    }
}

/// A field whose zero value differs from its absence.
pub(super) const fn pointer(number: u32, name: &'static str, ty: Ty) -> Field {
    Field { presence: Presence::Pointer, ..optional(number, name, ty) }
}

/// A field that clients may leave out but Go always writes.
pub(super) const fn always(number: u32, name: &'static str, ty: Ty) -> Field {
    Field { presence: Presence::Always, defaults_to_zero: true, ..optional(number, name, ty) }
}

/// A field that clients must give, and Go always writes.
pub(super) const fn required(number: u32, name: &'static str, ty: Ty) -> Field {
    Field { required: true, ..always(number, name, ty) }
}

impl Field {
    pub(super) const fn doc(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    pub(super) const fn identity(self, identity: Identity) -> Self {
        Self { identity, ..self }
    }

    pub(super) const fn merged_by(self, identity: Identity) -> Self {
        Self { identity, merged: true, ..self }
    }

    pub(super) const fn defaults_to_zero(self) -> Self {
        Self { defaults_to_zero: true, ..self }
    }

    pub(super) const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }
}

impl Ty {
    /// This type without the name that it may go by.
    pub(crate) fn underlying(self) -> Self {
        match self {
            Self::Named(_, ty) => ty.underlying(),
            ty => ty,
        }
    }
}

/// The type as Go's `reflect` spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Struct(t) => return write!(f, "v1.{}", t.name),
            Self::List(item) => return write!(f, "[]{item}"),
            Self::Map(entry) => return write!(f, "map[string]{entry}"),
            Self::Bool => "bool",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Double => "float64",
            Self::Text => "string",
            Self::Bytes => "[]uint8",
            Self::Time => "v1.Time",
            Self::MicroTime => "v1.MicroTime",
            Self::Json => "v1.JSON",
            Self::FieldsV1 => "v1.FieldsV1",
            Self::SchemaOr(Alternative::Bool) => "v1.JSONSchemaPropsOrBool",
            Self::SchemaOr(Alternative::Schemas) => "v1.JSONSchemaPropsOrArray",
            Self::SchemaOr(Alternative::Strings) => "v1.JSONSchemaPropsOrStringArray",
            Self::Named(name, _) => name,
        })
    }
}
