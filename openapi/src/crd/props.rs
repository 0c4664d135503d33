//! A typed view of one node of an `openAPIV3Schema`, which may be wrong in any way that its Go type,
//! `JSONSchemaProps`, allows.

use serde_json::Value;

/// A normalized node, in which a keyword is either set or absent. One that isn't there has none set.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Props<'a>(&'a Value);

pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(super) const LIST_MAP_KEYS: &str = "x-kubernetes-list-map-keys";
pub(super) const MAP_TYPE: &str = "x-kubernetes-map-type";

/// Declares the readers of keywords, grouped by their type.
macro_rules! keywords {
    ($($of:ty = $read:expr => { $($name:ident: $keyword:expr,)* })*) => {$($(
        pub fn $name(self) -> $of {
            $read(&self.0[$keyword])
        }
    )*)*};
}

impl<'a> Props<'a> {
    pub fn of(node: &'a Value) -> Self {
        Self(node)
    }

    keywords! {
        &'a str = text => {
            r#type: "type",
            format: "format",
            pattern: "pattern",
        }
        Option<&'a str> = Value::as_str => {
            list_type: LIST_TYPE,
            map_type: MAP_TYPE,
        }
        Vec<&'a str> = texts => {
            required: "required",
            list_map_keys: LIST_MAP_KEYS,
        }
        bool = is_true => {
            nullable: "nullable",
            unique_items: "uniqueItems",
            embedded_resource: EMBEDDED,
            int_or_string: INT_OR_STRING,
        }
        Option<bool> = Value::as_bool => {
            preserve_unknown_fields: PRESERVE,
            allows_additional_properties: "additionalProperties",
        }
        Option<&'a Value> = present => {
            default: "default",
        }
        Self = Self => {
            items: "items",
            additional_properties: "additionalProperties",
            not: "not",
        }
    }

    pub fn json(self) -> &'a Value {
        self.0
    }

    /// Whether anything stands here, be it a schema, a list of them or a boolean.
    pub fn is_set(self) -> bool {
        !self.0.is_null()
    }

    pub fn is_schema(self) -> bool {
        self.0.is_object()
    }

    /// Whether these `items` are a list of schemas.
    pub fn is_tuple(self) -> bool {
        self.0.is_array()
    }

    /// The keywords that are set.
    pub fn keywords(self) -> impl Iterator<Item = &'a str> {
        members(self.0).map(|(keyword, _)| keyword)
    }

    pub fn has(self, keyword: &str) -> bool {
        !self.0[keyword].is_null()
    }

    pub fn has_properties(self) -> bool {
        self.has("properties")
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.named("properties")
    }

    pub fn property(self, name: &str) -> Self {
        Self(&self.0["properties"][name])
    }

    /// The schemas under a keyword such as `definitions`.
    pub fn named(self, keyword: &str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        members(&self.0[keyword]).map(|(name, node)| (name, Self(node)))
    }

    /// The schemas under a keyword such as `anyOf`.
    pub fn listed(self, keyword: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.0[keyword].as_array().into_iter().flatten().map(Self)
    }

    /// This node and every schema below it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let single = [node.additional_properties(), node.items(), node.not()];
            pending.extend(single.into_iter().filter(|child| child.is_schema()));
            pending.extend(node.properties().map(|(_, child)| child));
            pending.extend(JUNCTORS.iter().flat_map(|junctor| node.listed(junctor)));
            Some(node)
        })
    }
}

pub(super) const JUNCTORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(text).collect()
}

fn is_true(value: &Value) -> bool {
    value == true
}

fn present(value: &Value) -> Option<&Value> {
    Some(value).filter(|value| !value.is_null())
}

fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}
