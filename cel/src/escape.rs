//! How an expression spells the names of fields.

use std::borrow::Cow;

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
