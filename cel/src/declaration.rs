//! What is known beforehand about a JSON value: how to read it, and how large it can be.

use std::collections::BTreeMap;
use std::sync::Arc;

/// Describes a JSON value and its parts.
#[derive(Debug)]
pub struct Declaration {
    /// What the value is.
    pub layout: Layout,
    /// Whether it may be `null`.
    pub nullable: bool,
    /// The most bytes, items or entries that it has. Only the estimate of a cost looks at this.
    pub max_size: u64,
}

/// How a JSON value becomes a value of the language.
#[derive(Debug)]
#[allow(missing_docs, reason = "the plain variants are the types of their names")]
pub enum Layout {
    /// Any value, which is taken as it is.
    Dynamic,
    /// A value without a type. An expression cannot name it, but it counts for equality.
    Opaque,
    Bool,
    Int,
    Double,
    String,
    IntOrString,
    /// A string in base64.
    Bytes,
    /// A string in the format `duration`.
    Duration,
    /// A string in the format `date`.
    Date,
    /// A string in the format `date-time`.
    DateTime,
    List(Arc<Declaration>, Identity),
    /// An object with any keys.
    Map(Arc<Declaration>),
    /// An object with named fields.
    Object(BTreeMap<String, Arc<Declaration>>),
}

/// What tells the items of a list apart.
#[derive(Debug, PartialEq, Eq)]
pub enum Identity {
    /// Their positions, so that their order counts.
    Position,
    /// Their values, as in a set.
    Value,
    /// These fields of theirs.
    Keys(Vec<String>),
}

pub(crate) static DYNAMIC: Declaration =
    Declaration { layout: Layout::Dynamic, nullable: true, max_size: u64::MAX };

impl Declaration {
    /// The declaration of a list's items or a map's values.
    pub fn elements(&self) -> Option<&Arc<Self>> {
        match &self.layout {
            Layout::List(elements, _) | Layout::Map(elements) => Some(elements),
            _ => None,
        }
    }

    /// The declaration of a named field.
    pub fn field(&self, name: &str) -> Option<&Arc<Self>> {
        match &self.layout {
            Layout::Object(fields) => fields.get(name),
            _ => None,
        }
    }

    /// Whether an expression can name a value of this declaration.
    pub fn has_type(&self) -> bool {
        !matches!(self.layout, Layout::Opaque) && self.elements().is_none_or(|it| it.has_type())
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(self.layout, Layout::Dynamic)
    }

    /// The declaration of any item, any entry, or the field that is stored as `name`.
    pub(crate) fn member(&self, name: &str) -> Option<&Self> {
        if self.is_dynamic() {
            return Some(self);
        }
        self.elements().or_else(|| self.field(name)).map(Arc::as_ref)
    }
}
