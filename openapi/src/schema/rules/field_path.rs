//! The `fieldPath` of a rule, which names the field that a failure is reported on.

use crate::schema::Schema;

/// Rewrites a path like `.a['b']` as faults show it, if it leads to a field below `schema`.
pub fn resolve(path: &str, mut schema: &Schema) -> Option<String> {
    let mut shown = String::new();
    let mut rest = path;
    while !rest.is_empty() {
        let (name, after) = match rest.strip_prefix('.') {
            Some(dotted) => {
                let (name, after) =
                    dotted.split_at(dotted.find(['.', '[', ']']).unwrap_or(dotted.len()));
                (Some(name).filter(|name| !name.is_empty())?.to_owned(), after)
            }
            None => bracketed(rest)?,
        };
        if schema.properties.is_empty() {
            schema = schema.map_values()?;
            shown.extend(["[", &name, "]"]);
        } else {
            schema = schema.property(&name)?;
            shown.extend([if shown.is_empty() { "" } else { "." }, &name]);
        }
        rest = after;
    }
    Some(shown)
}

/// Splits `['name']` off the start of `path`.
fn bracketed(path: &str) -> Option<(String, &str)> {
    let mut characters = path.strip_prefix("['")?.chars();
    let mut name = String::new();
    loop {
        name.push(match characters.next()? {
            '\'' => return Some((name, characters.as_str().strip_prefix(']')?)),
            '\\' => match characters.next()? {
                literal @ ('\'' | '\\') => literal,
                letter => "abtnvfr".chars().zip('\x07'..).find(|(each, _)| *each == letter)?.1,
            },
            other => other,
        });
    }
}
