//! Field selectors: `metadata.name=a,spec.zone!=b`.

/// Terms on an object's fields, all of which must hold. The default matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FieldSelector {
    terms: Vec<Term>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Term {
    field: String,
    value: String,
    equal: bool,
}

impl FieldSelector {
    /// Parses a selector. The error is the message of the 400 that answers it.
    pub fn parse(selector: &str) -> Result<Self, String> {
        super::check_length("field", selector)?;
        let mut escaped = false;
        let mut parts: Vec<_> = selector
            .split(|character| {
                let separates = !escaped && character == ',';
                escaped = !escaped && character == '\\';
                separates
            })
            .filter(|part| !part.is_empty())
            .collect();
        // Of several faults, Kubernetes reports the first in this order.
        parts.sort_unstable();

        let mut terms = Vec::new();
        for part in parts {
            let (left, right) = part.split_once('=').ok_or_else(|| {
                format!("invalid selector: '{selector}'; can't understand '{part}'")
            })?;
            let (field, value, equal) = match left.strip_suffix('!') {
                Some(field) => (field, right, false),
                None => (left, right.strip_prefix('=').unwrap_or(right), true),
            };
            if !field.is_empty() || !value.is_empty() {
                terms.push(Term { field: field.to_owned(), value: unescape(value)?, equal });
            }
        }
        Ok(Self { terms })
    }

    /// The selector `field=value`, whatever characters the value has.
    pub fn equal(field: &str, value: &str) -> Self {
        Self { terms: vec![Term { field: field.into(), value: value.into(), equal: true }] }
    }

    /// Whether it has no terms, and so matches everything.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The field of each term, in the order in which Kubernetes checks that they are supported.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.field.as_str())
    }

    /// The value that `field` must equal, if a term demands one.
    pub fn exact(&self, field: &str) -> Option<&str> {
        let term = self.terms.iter().find(|term| term.equal && term.field == field)?;
        Some(&term.value)
    }

    /// Whether an object matches, given the value of each field. A missing field is empty.
    pub fn matches<V: AsRef<str>>(&self, value_of: impl Fn(&str) -> V) -> bool {
        self.terms.iter().all(|term| (value_of(&term.field).as_ref() == term.value) == term.equal)
    }
}

fn unescape(value: &str) -> Result<String, String> {
    let mut unescaped = String::with_capacity(value.len());
    let mut characters = value.chars();
    while let Some(character) = characters.next() {
        unescaped.push(match character {
            '\\' => match characters.next() {
                Some(escaped @ ('\\' | ',' | '=')) => escaped,
                other => {
                    let other = String::from_iter(other);
                    return Err(format!(
                        "invalid field selector: invalid escape sequence: \\{other}"
                    ));
                }
            },
            ',' | '=' => {
                let code = u32::from(character);
                return Err(format!(
                    "invalid field selector: unescaped character in value: {code}"
                ));
            }
            _ => character,
        });
    }
    Ok(unescaped)
}
