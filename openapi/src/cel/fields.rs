//! Which fields of an object a rule can see, and how it spells their names.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::schema::{Schema, Type};

const ESCAPES: [(&str, &str); 4] =
    [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// The fields that every resource has, whatever its schema says.
static RESOURCE: LazyLock<Schema> = LazyLock::new(|| {
    let string = || Schema { r#type: Some(Type::String), ..Schema::default() };
    let object = |fields: Vec<(&str, Schema)>| Schema {
        r#type: Some(Type::Object),
        properties: fields.into_iter().map(|(name, field)| (name.to_owned(), field)).collect(),
        ..Schema::default()
    };
    let metadata = object(vec![("name", string()), ("generateName", string())]);
    object(vec![("apiVersion", string()), ("kind", string()), ("metadata", metadata)])
});

/// A schema, and whether it describes a whole resource.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub schema: &'a Schema,
    resource: bool,
}

impl<'a> Shape<'a> {
    pub fn of(schema: &'a Schema) -> Self {
        Self { schema, resource: schema.embedded_resource }
    }

    pub fn resource(schema: &'a Schema) -> Self {
        Self { schema, resource: true }
    }

    /// The shape of a list's items.
    pub fn items(self) -> Option<Self> {
        self.schema.items.as_deref().map(Self::of)
    }

    /// The shape of a map's values. An object with named fields has none.
    pub fn values(self) -> Option<Self> {
        self.schema.map_values().map(Self::of)
    }

    /// The shape of a named field.
    pub fn property(self, name: &str) -> Option<Self> {
        let implied = if self.resource { RESOURCE.properties.get(name) } else { None };
        let implied = implied.filter(|_| !declares(self.schema, &RESOURCE));
        implied.or_else(|| self.schema.properties.get(name)).map(Self::of)
    }

    /// The shape of the value under `key`, in a map or in an object.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.property(key).or_else(|| self.values())
    }
}

/// Whether `schema` has every field of `wanted`, with the same type.
fn declares(schema: &Schema, wanted: &Schema) -> bool {
    schema.r#type == wanted.r#type
        && wanted.properties.iter().all(|(name, wanted)| {
            schema.properties.get(name).is_some_and(|field| declares(field, wanted))
        })
}

/// Whether the language keeps `word` for itself.
pub fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

/// The property that a rule means by `field`, unless that holds an unknown escape.
pub fn unescape(field: &str) -> Option<Cow<'_, str>> {
    if !field.contains("__") {
        return Some(field.into());
    }
    let keyword = field.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(keyword) = keyword.filter(|word| is_reserved(word)) {
        return Some(keyword.into());
    }
    let mut property = String::new();
    let mut rest = field;
    while let Some(start) = rest.find("__") {
        // A lone underscore may stand right before an escape.
        let start = start + usize::from(rest[start..].starts_with("___"));
        let (plain, escape) = ESCAPES.iter().find(|(_, form)| rest[start..].starts_with(form))?;
        property.extend([&rest[..start], plain]);
        rest = &rest[start + escape.len()..];
    }
    Some((property + rest).into())
}
