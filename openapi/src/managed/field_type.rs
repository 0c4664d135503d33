//! How a schema divides a value into fields that can be owned.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use super::element::Element;
use super::set::FieldSet;
use crate::builtin;
use crate::schema::{Additional, ListType, MapType, Schema, Type};

/// The type of one value.
#[derive(Clone, Copy)]
pub(super) enum FieldType<'s> {
    /// What a schema says. It is `open` to undeclared fields if it, or a schema above it,
    /// preserves unknown fields.
    Declared { schema: &'s Schema, open: bool, role: Role },
    /// The `apiVersion` or `kind` of a resource.
    Text,
    /// Anything. Maps are divided into their fields, and lists are whole.
    Deduced,
    /// Anything, and always whole.
    Opaque,
}

/// What a map has besides the fields that its schema declares.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    Resource,
    Metadata,
}

/// What a value is divided into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// Nothing: it is a scalar, or an atomic map or list.
    Whole,
    /// The fields of a map.
    Fields,
    /// The items of a set, or of a list with keys.
    Items,
}

/// Why an item has no identity in its list.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unidentified<'s> {
    #[error("associative list with keys may not have a null element")]
    NullItem,
    #[error("associative list with keys may not have non-map elements")]
    NotAMap,
    #[error(
        "associative list with keys has an element that omits all key fields [\"{}\"] \
         (and doesn't have default values for any key fields)",
        .0.join("\" \"")
    )]
    NoKeys(&'s [String]),
    #[error("associative list without keys has an element that's a map type")]
    MapInSet,
    #[error("not supported: associative list with lists as elements")]
    ListInSet,
    #[error("associative list without keys has an element that's an explicit null")]
    NullInSet,
}

impl<'s> FieldType<'s> {
    /// The type of a whole object.
    pub(super) fn root(schema: &'s Schema) -> Self {
        Self::Declared { schema, open: schema.preserve_unknown_fields, role: Role::Resource }
    }

    fn below(self, schema: &'s Schema) -> Self {
        Self::Declared {
            schema,
            open: schema.preserve_unknown_fields
                || matches!(self, Self::Declared { open: true, .. }),
            role: if schema.embedded_resource { Role::Resource } else { Role::Plain },
        }
    }

    pub(super) fn schema(self) -> Option<&'s Schema> {
        match self {
            Self::Declared { schema, .. } => Some(schema),
            _ => None,
        }
    }

    /// The JSON type that values must have, if there is one.
    pub(super) fn json_type(self) -> Option<Type> {
        match self {
            Self::Declared { schema, .. } => schema.r#type,
            Self::Text => Some(Type::String),
            Self::Deduced | Self::Opaque => None,
        }
    }

    pub(super) fn layout(self, value: &Value) -> Layout {
        match (self.json_type(), value) {
            (Some(Type::Object), _) | (None, Value::Object(_) | Value::Null)
                if !self.is_atomic_map() =>
            {
                Layout::Fields
            }
            (Some(Type::Array), _) | (None, Value::Array(_)) if self.keys().is_some() => {
                Layout::Items
            }
            _ => Layout::Whole,
        }
    }

    fn is_atomic_map(self) -> bool {
        match self {
            Self::Declared { schema, .. } => schema.map_type == Some(MapType::Atomic),
            Self::Opaque => true,
            Self::Text | Self::Deduced => false,
        }
    }

    /// The type of a field that is declared by name.
    pub(super) fn named_field(self, name: &str) -> Option<Self> {
        let Self::Declared { schema, role, .. } = self else { return None };
        match (role, name) {
            (Role::Resource, "apiVersion" | "kind") => Some(Self::Text),
            (Role::Resource, "metadata") => Some(Self::Declared {
                schema: builtin::object_meta().schema(),
                open: false,
                role: Role::Metadata,
            }),
            (Role::Metadata, "managedFields") => Some(Self::Opaque),
            _ => schema.properties.get(name).map(|property| self.below(property)),
        }
    }

    /// The type of a field, or `None` if the map may not have it.
    pub(super) fn field(self, name: &str) -> Option<Self> {
        let Self::Declared { schema, open, role } = self else { return Some(self) };
        self.named_field(name).or_else(|| match &schema.additional_properties {
            Some(Additional::Schema(values)) => Some(self.below(values)),
            Some(Additional::Allowed(allowed)) => allowed.then_some(Self::Deduced),
            None => {
                let free_form = role == Role::Plain && schema.properties.is_empty();
                (open || free_form).then_some(Self::Deduced)
            }
        })
    }

    /// The type of a field of a value that has passed its check.
    pub(super) fn checked_field(self, name: &str) -> Self {
        self.field(name).unwrap_or(Self::Opaque)
    }

    /// The type of a list's items.
    pub(super) fn item(self) -> Self {
        let items = self.schema().and_then(|schema| schema.items.as_deref());
        items.map_or(Self::Opaque, |items| self.below(items))
    }

    /// The fields that tell a list's items apart: none for a set, `None` for an atomic list.
    fn keys(self) -> Option<&'s [String]> {
        let schema = self.schema()?;
        match schema.list_type {
            Some(ListType::Atomic) => None,
            Some(ListType::Set) => Some(&[]),
            Some(ListType::Map) => Some(&schema.list_map_keys),
            None => {
                let merges = schema.patch_strategy.as_ref()?.split(',').any(|s| s == "merge");
                merges.then_some(schema.patch_merge_key.as_slice())
            }
        }
    }

    /// The path element of an item of this list.
    pub(super) fn identify(self, item: &'s Value) -> Result<Element<'s>, Unidentified<'s>> {
        let keys = self.keys().unwrap_or_default();
        match (keys, item) {
            ([], Value::Object(_)) => Err(Unidentified::MapInSet),
            ([], Value::Array(_)) => Err(Unidentified::ListInSet),
            ([], Value::Null) => Err(Unidentified::NullInSet),
            ([], _) => Ok(Element::Value(Cow::Borrowed(item))),
            (_, Value::Object(fields)) => {
                let default = |name| self.item().schema()?.properties.get(name)?.default.as_ref();
                let present: Vec<_> = keys
                    .iter()
                    .filter_map(|name| {
                        let value = fields.get(name).or_else(|| default(name))?;
                        Some((Cow::from(name), Cow::Borrowed(value)))
                    })
                    .collect();
                if present.is_empty() {
                    return Err(Unidentified::NoKeys(keys));
                }
                Ok(Element::key(present))
            }
            (_, Value::Null) => Err(Unidentified::NullItem),
            _ => Err(Unidentified::NotAMap),
        }
    }

    /// The items of `list` by identity. A stored list may hold several with one identity.
    pub(super) fn group(self, list: Option<&'s Value>) -> BTreeMap<Element<'s>, Vec<&'s Value>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for item in list.and_then(Value::as_array).into_iter().flatten() {
            if let Ok(element) = self.identify(item) {
                groups.entry(element).or_default().push(item);
            }
        }
        groups
    }

    /// The fields that applying `value` would own.
    pub(super) fn fields_of(self, value: &'s Value) -> FieldSet<'s> {
        let mut set = FieldSet::default();
        match self.layout(value) {
            Layout::Whole => set.member = true,
            Layout::Fields => {
                for (name, value) in value.as_object().into_iter().flatten() {
                    let mut child = self.checked_field(name).fields_of(value);
                    child.member |= value.is_null()
                        || value.as_object().is_some_and(|map| map.is_empty())
                        || self.named_field(name).is_none();
                    set.insert(Element::Field(name), child);
                }
            }
            Layout::Items => {
                for (element, items) in self.group(Some(value)) {
                    let mut child = FieldSet::leaf();
                    if let [only] = items[..] {
                        child.unite(self.item().fields_of(only));
                    }
                    set.insert(element, child);
                }
                // Pruning can leave an item without an identity. It still counts as a part of its
                // list, which therefore stays, if only as a null.
                if value.as_array().into_iter().flatten().any(|it| self.identify(it).is_err()) {
                    set.insert(Element::Index(0), FieldSet::leaf());
                }
            }
        }
        set
    }

    /// Follows a schema that has made a map or list atomic: who owned a part now owns the whole.
    pub(super) fn collapse_atomic_parts(self, set: &mut FieldSet<'_>) {
        if self.schema().is_none() {
            return;
        }
        for (element, child) in set.children_mut().filter(|(_, child)| child.has_children()) {
            let part = match element {
                Element::Field(name) if self.json_type() != Some(Type::Array) => self.field(name),
                _ => Some(self.item()),
            };
            match part {
                Some(part) if part.has_become_atomic() => *child = FieldSet::leaf(),
                Some(part) => part.collapse_atomic_parts(child),
                None => {}
            }
        }
    }

    fn has_become_atomic(self) -> bool {
        let Self::Declared { schema, role, .. } = self else { return false };
        if schema.r#type == Some(Type::Array) {
            return self.keys().is_none();
        }
        // Kubernetes leaves the owners of a free-form map as they are.
        let typed_values = matches!(
            &schema.additional_properties,
            Some(Additional::Schema(values)) if values.r#type.is_some()
        );
        self.is_atomic_map()
            && (typed_values || role != Role::Plain || !schema.properties.is_empty())
    }
}
