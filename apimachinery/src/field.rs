//! Faults in one field of an object, worded as Kubernetes words them.

use std::fmt;

use serde_json::Value;

use crate::go;

/// The sort of a fault, which clients see as a cause's `reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`reason` and `label` spell out each variant")]
pub enum ErrorKind {
    Required,
    Invalid,
    TypeInvalid,
    NotSupported,
    NotFound,
    Duplicate,
    Forbidden,
    TooLong,
    TooMany,
    Internal,
}

impl ErrorKind {
    /// The `reason` of a Status cause.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Required => "FieldValueRequired",
            Self::Invalid => "FieldValueInvalid",
            Self::TypeInvalid => "FieldValueTypeInvalid",
            Self::NotSupported => "FieldValueNotSupported",
            Self::NotFound => "FieldValueNotFound",
            Self::Duplicate => "FieldValueDuplicate",
            Self::Forbidden => "FieldValueForbidden",
            Self::TooLong => "FieldValueTooLong",
            Self::TooMany => "FieldValueTooMany",
            Self::Internal => "InternalError",
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Required => "Required value",
            Self::Invalid | Self::TypeInvalid => "Invalid value",
            Self::NotSupported => "Unsupported value",
            Self::NotFound => "Not found",
            Self::Duplicate => "Duplicate value",
            Self::Forbidden => "Forbidden",
            Self::TooLong => "Too long",
            Self::TooMany => "Too many",
            Self::Internal => "Internal error",
        }
    }
}

/// The `field` of a fault that belongs to no field.
pub const NO_FIELD: &str = "<nil>";

/// The most faults that are reported in the parts of one value, where each shows the whole of it.
/// Without a bound the answer would grow with the square of the request.
pub const MAX_ECHOES: usize = 16;

/// The way to a value. It lives on the stack of a walk, and becomes text only for a fault.
#[derive(Clone, Copy, Debug)]
pub enum FieldPath<'a> {
    /// Where the walk began, which may be the empty text.
    Root(&'a str),
    /// `parent.name`, or `name` alone at an empty root.
    Field(&'a FieldPath<'a>, &'a str),
    /// `parent[key]`.
    Key(&'a FieldPath<'a>, &'a str),
    /// `parent[index]`.
    Index(&'a FieldPath<'a>, usize),
}

impl<'a> FieldPath<'a> {
    pub const EMPTY: Self = Self::Root("");

    pub fn field(&'a self, name: &'a str) -> Self {
        Self::Field(self, name)
    }

    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Root(""))
    }
}

impl fmt::Display for FieldPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(text) | Self::Field(Self::Root(""), text) => f.write_str(text),
            Self::Field(parent, name) => write!(f, "{parent}.{name}"),
            Self::Key(parent, key) => write!(f, "{parent}[{key}]"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

impl From<FieldPath<'_>> for String {
    fn from(path: FieldPath<'_>) -> Self {
        path.to_string()
    }
}

/// One fault in one field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldError {
    /// The sort of fault.
    pub kind: ErrorKind,
    /// The path, such as `spec.zones[0].name`.
    pub field: String,
    /// The offending value as the message shows it, if it does.
    pub value: Option<String>,
    /// The explanation, which may be empty.
    pub detail: String,
}

impl FieldError {
    /// A fault whose message shows no value.
    pub fn new(kind: ErrorKind, field: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { kind, field: field.into(), value: None, detail: detail.into() }
    }

    /// Shows `value` in the message.
    pub fn with_value(self, value: impl Into<Value>) -> Self {
        self.with_rendered(match value.into() {
            Value::String(text) => go::quote(&text),
            number @ Value::Number(_) => go::format_value(&number),
            other => go::json(&other),
        })
    }

    /// Shows `text` as it is in the place of the value.
    pub fn with_rendered(mut self, text: impl Into<String>) -> Self {
        self.value = Some(text.into());
        self
    }

    /// The field is missing.
    pub fn required(field: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Required, field, detail)
    }

    /// The field may not be set, or not be changed.
    pub fn forbidden(field: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, field, detail)
    }

    /// The field's value breaks a rule.
    pub fn invalid(
        field: impl Into<String>,
        value: impl Into<Value>,
        detail: impl Into<String>,
    ) -> Self {
        Self::new(ErrorKind::Invalid, field, detail).with_value(value)
    }

    /// The field's value is not among `supported`.
    pub fn not_supported(
        field: impl Into<String>,
        value: impl Into<Value>,
        supported: &[&str],
    ) -> Self {
        let quoted: Vec<_> = supported.iter().map(|each| go::quote(each)).collect();
        let detail = format!("supported values: {}", quoted.join(", "));
        Self::new(ErrorKind::NotSupported, field, detail).with_value(value)
    }

    /// The field's value is longer than `max` bytes.
    pub fn too_long(field: impl Into<String>, max: usize) -> Self {
        let unit = if max == 1 { "byte" } else { "bytes" };
        Self::new(ErrorKind::TooLong, field, format!("may not be more than {max} {unit}"))
    }

    /// The field has `actual` entries, which is more than `max`.
    pub fn too_many(field: impl Into<String>, actual: usize, max: usize) -> Self {
        let unit = if max == 1 { "item" } else { "items" };
        Self::new(ErrorKind::TooMany, field, format!("must have at most {max} {unit}"))
            .with_value(actual)
    }

    /// The field repeats an earlier value.
    pub fn duplicate(field: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::new(ErrorKind::Duplicate, field, "").with_value(value)
    }

    /// The message without the path: the `message` of a Status cause.
    pub fn body(&self) -> String {
        let detail = Some(self.detail.as_str()).filter(|detail| !detail.is_empty());
        let parts = [Some(self.kind.label()), self.value.as_deref(), detail];
        parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.body())
    }
}
