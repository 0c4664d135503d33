//! Builds a value from YAML events.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::events::{Event, Events, Located};
use super::scalar::{self, Scalar, Tag};
use super::{DecodeError, syntax};
use crate::codec::json::{Duplicates, Parsed};
use crate::field::FieldPath;

type Result<T> = std::result::Result<T, DecodeError>;

/// A key with its value.
struct Entry {
    key: String,
    /// Whether the key was a string before it became a JSON key.
    textual: bool,
    key_line: usize,
    value: Value,
    value_line: usize,
    /// Whether it came in through `<<`.
    merged: bool,
}

pub(super) struct Loader<'a> {
    events: Events<'a>,
    max_depth: usize,
    duplicates: Duplicates,
    /// The lines of Kubernetes' strict decoding error.
    complaints: String,
    /// Whether every scalar value but null is a string.
    pub keeps_text: bool,
}

impl<'a> Loader<'a> {
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self {
            events: Events::new(text, max_depth),
            max_depth,
            duplicates: Duplicates::default(),
            complaints: String::new(),
            keeps_text: false,
        }
    }

    /// Reads the first document, and nothing beyond it.
    pub fn document(&mut self) -> Result<Parsed> {
        let first = self.events.next()?;
        let value = self.value(first, &FieldPath::EMPTY, 0)?;
        Ok(Parsed { value, duplicates: self.duplicates.take() })
    }

    /// Fails if anything follows the document.
    pub fn expect_end(&mut self) -> Result<()> {
        match self.events.next()? {
            (Event::End, _) => Ok(()),
            (_, line) => Err(syntax::error(line, "expected `---` before another document")),
        }
    }

    /// What strict decoding says about the repeated keys, if there were any.
    pub fn strict_error(&self) -> Option<String> {
        (!self.complaints.is_empty()).then(|| format!("yaml: unmarshal errors:{}", self.complaints))
    }

    fn value(
        &mut self,
        (event, line): Located<'a>,
        path: &FieldPath<'_>,
        depth: usize,
    ) -> Result<Value> {
        match event {
            Event::Scalar(text, tag) if self.keeps_text => {
                Ok(match scalar::resolve(text.as_ref().into(), tag, line)? {
                    Scalar::Null => Value::Null,
                    Scalar::Text(text) => text.into(),
                    _ => text.into(),
                })
            }
            Event::Scalar(text, tag) => scalar::resolve(text, tag, line)?.into_value(line),
            Event::Sequence => self.sequence(path, self.descend(depth, line)?).map(Value::Array),
            Event::Mapping => self.mapping(path, self.descend(depth, line)?).map(Value::Object),
            Event::End => Ok(Value::Null),
        }
    }

    fn descend(&self, depth: usize, line: usize) -> Result<usize> {
        if depth < self.max_depth {
            Ok(depth + 1)
        } else {
            Err(DecodeError::too_deep(line, self.max_depth))
        }
    }

    /// The start of the next node in a sequence or mapping.
    fn child(&mut self) -> Result<Option<Located<'a>>> {
        Ok(Some(self.events.next()?).filter(|(event, _)| !matches!(event, Event::End)))
    }

    fn sequence(&mut self, path: &FieldPath<'_>, depth: usize) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        while let Some(item) = self.child()? {
            items.push(self.value(item, &FieldPath::Index(path, items.len()), depth)?);
        }
        Ok(items)
    }

    fn mapping(&mut self, path: &FieldPath<'_>, depth: usize) -> Result<Map<String, Value>> {
        let mut fields = Map::new();
        let mut merged_keys = HashSet::new();
        self.entries(path, depth, &mut |loader, entry| {
            if fields.contains_key(&entry.key) {
                loader.repeated(&entry, path, merged_keys.remove(&entry.key));
            } else if entry.merged {
                merged_keys.insert(entry.key.clone());
            }
            fields.insert(entry.key, entry.value);
        })?;
        Ok(fields)
    }

    fn repeated(&mut self, entry: &Entry, path: &FieldPath<'_>, first_was_merged: bool) {
        let Entry { key, key_line, value_line, .. } = entry;
        let merged = entry.merged || first_was_merged;
        if self.duplicates.record(FieldPath::Field(path, key), *key_line, merged) {
            let key = if entry.textual { crate::go::quote(key) } else { key.clone() };
            self.complaints += &format!("\n  line {value_line}: key {key} already set in map");
        }
    }

    /// Hands the entries of a mapping to `sink`, in the order in which they overwrite each other.
    fn entries(
        &mut self,
        path: &FieldPath<'_>,
        depth: usize,
        sink: &mut dyn FnMut(&mut Self, Entry),
    ) -> Result<()> {
        while let Some((event, key_line)) = self.child()? {
            let key = match event {
                Event::Scalar(text, Tag::Implicit | Tag::Merge) if text == "<<" => {
                    for entry in self.merge(path, depth)? {
                        sink(self, entry);
                    }
                    continue;
                }
                Event::Scalar(text, tag) => scalar::resolve(text, tag, key_line)?,
                collection => {
                    let key = self.value((collection, key_line), path, depth)?;
                    return Err(invalid_key(&key, key_line));
                }
            };
            let start = self.events.next()?;
            let value_line = start.1;
            let textual = matches!(key, Scalar::Text(_));
            let key = match key.into_key() {
                Ok(key) => key,
                Err(described) => {
                    let value = go_syntax(&self.value(start, path, depth)?);
                    let problem =
                        format!("unsupported map key of type: {described}, value: {value}");
                    return Err(DecodeError::new(key_line, problem));
                }
            };
            let value = self.value(start, &FieldPath::Field(path, &key), depth)?;
            sink(self, Entry { key, textual, key_line, value, value_line, merged: false });
        }
        Ok(())
    }

    /// The entries that `<<` brings in. Of several mappings, the first has the last word.
    fn merge(&mut self, path: &FieldPath<'_>, depth: usize) -> Result<Vec<Entry>> {
        let start = self.events.next()?;
        if !matches!(start.0, Event::Sequence) || self.events.began_alias() {
            return self.merged_mapping(start, path, depth);
        }
        let mut mappings = Vec::new();
        while let Some(start) = self.child()? {
            mappings.push(self.merged_mapping(start, path, depth)?);
        }
        Ok(mappings.into_iter().rev().flatten().collect())
    }

    fn merged_mapping(
        &mut self,
        (event, line): Located<'a>,
        path: &FieldPath<'_>,
        depth: usize,
    ) -> Result<Vec<Entry>> {
        if !matches!(event, Event::Mapping) {
            let problem = "map merge requires map or sequence of maps as the value";
            return Err(syntax::error(line, problem));
        }
        let mut entries = Vec::new();
        self.entries(path, self.descend(depth, line)?, &mut |_, entry| {
            entries.push(Entry { merged: true, ..entry });
        })?;
        Ok(entries)
    }
}

/// A mapping as a key is nearly always a `{{ placeholder }}`.
fn invalid_key(key: &Value, line: usize) -> DecodeError {
    DecodeError {
        problem: "a key cannot be a mapping or a list; is this an unrendered template?".to_owned(),
        ..syntax::error(line, format!("invalid map key: {}", go_syntax(key)))
    }
}

/// A value as Go's `%#v` prints it.
fn go_syntax(value: &Value) -> String {
    let nested = |value: &Value| match value {
        Value::Null => "interface {}(nil)".to_owned(),
        _ => go_syntax(value),
    };
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => crate::go::quote(text),
        Value::Array(items) => {
            format!(
                "[]interface {{}}{{{}}}",
                items.iter().map(nested).collect::<Vec<_>>().join(", ")
            )
        }
        Value::Object(fields) => {
            let field =
                |(key, value): (&String, _)| format!("{}:{}", crate::go::quote(key), nested(value));
            let fields = fields.iter().map(field).collect::<Vec<_>>().join(", ");
            format!("map[interface {{}}]interface {{}}{{{fields}}}")
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
