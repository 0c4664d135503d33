//! Reads the generated tables of types and fields.

use std::fmt;
use std::ops::{Deref, Range};

use serde_json::{Map, Value};

use super::generated::{FIELDS, STRUCTS, TEXT, TYPES};
use super::rows::{BuiltinType, Field, Form, Presence, Span, StructId, Ty};

pub(crate) const META_PACKAGE: &str = "io.k8s.apimachinery.pkg.apis.meta.v1";

/// The built-in kind of that name, lists included.
pub fn find(api_version: &str, kind: &str) -> Option<&'static BuiltinType> {
    // Of the versions that are gone, this one is still taken. It has the fields of its successor.
    let is_old_eviction = (api_version, kind) == ("policy/v1beta1", "Eviction");
    let api_version = if is_old_eviction { "policy/v1" } else { api_version };
    named(kind).find(|t| t.is_kind() && t.api_version() == api_version)
}

/// The `metadata` of every object.
pub fn object_meta() -> &'static BuiltinType {
    StructId(Ty::OBJECT_META.0).get()
}

/// The body of a delete request.
pub fn delete_options() -> &'static BuiltinType {
    meta("DeleteOptions")
}

/// One of the types that all groups share.
pub(crate) fn meta(name: &str) -> &'static BuiltinType {
    named(name).find(|t| t.package.is(META_PACKAGE)).expect("the tables have the shared types")
}

fn named(name: &str) -> impl Iterator<Item = &'static BuiltinType> {
    let first = STRUCTS.partition_point(|t| t.kind() < name);
    STRUCTS[first..].iter().take_while(move |t| t.name.is(name))
}

impl Span {
    fn len(self) -> usize {
        (self.0 & 0xfff) as usize
    }

    pub(crate) fn text(self) -> &'static str {
        &TEXT[(self.0 >> 12) as usize..][..self.len()]
    }

    pub(crate) fn is(self, text: &str) -> bool {
        self.len() == text.len() && self.text() == text
    }

    /// The members of the JSON object that this is the text of, unless it is empty.
    pub(crate) fn parse(self) -> Map<String, Value> {
        serde_json::from_str(self.text()).unwrap_or_default()
    }
}

impl Ty {
    pub(crate) fn form(self) -> Form {
        TYPES[usize::from(self.0)].form
    }

    /// The type of a list's items or a map's values.
    pub(crate) fn member(self) -> Self {
        match self.form() {
            Form::List(member) | Form::Map(member) => member,
            _ => self,
        }
    }
}

/// The type as Go's `reflect` spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(TYPES[usize::from(self.0)].name.text())
    }
}

impl StructId {
    pub(crate) fn get(self) -> &'static BuiltinType {
        &STRUCTS[usize::from(self.0)]
    }
}

impl Deref for StructId {
    type Target = BuiltinType;

    fn deref(&self) -> &BuiltinType {
        self.get()
    }
}

impl BuiltinType {
    /// The `apiVersion` of the objects of a kind. It is empty for a part of one.
    pub fn api_version(&self) -> &'static str {
        self.api_version.text()
    }

    /// The name of this type, which is the `kind` of its objects.
    pub fn kind(&self) -> &'static str {
        self.name.text()
    }

    pub(crate) fn is_kind(&self) -> bool {
        !self.api_version.is("")
    }

    pub(crate) fn ty(&self) -> Ty {
        Ty(self.id.0)
    }

    /// In the order in which Go declares and writes them.
    pub(crate) fn fields(&self) -> &'static [Field] {
        &FIELDS[self.first_field.into()..][..self.field_count.into()]
    }

    /// The positions of its fields among those of all structs.
    pub(crate) fn positions(&self) -> Range<u16> {
        self.first_field..self.first_field + u16::from(self.field_count)
    }

    pub(crate) fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields().iter().find(|field| field.name.is(name))
    }
}

impl PartialEq for BuiltinType {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for BuiltinType {}

/// The name of its OpenAPI definition.
impl fmt::Debug for BuiltinType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.package.text(), self.kind())
    }
}

impl Field {
    /// The field at a position that a view names.
    pub(crate) fn at(position: u16) -> &'static Self {
        &FIELDS[usize::from(position)]
    }

    /// The protobuf numbers of the inlined structs that hold it, and then its own.
    pub(crate) fn number_path(&self) -> &[u8] {
        &self.numbers[..self.numbers.iter().take_while(|&&number| number != 0).count()]
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self.presence, Presence::Pointer | Presence::Nullable)
    }
}
