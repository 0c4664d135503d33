//! The compiled forms of a schema's patterns.

use std::collections::HashMap;
use std::sync::OnceLock;

use apimachinery::go::Regex;

use super::Schema;

/// Each distinct pattern of a schema, compiled when a value first meets it.
#[derive(Debug)]
pub(crate) struct Patterns(HashMap<String, OnceLock<Result<Regex, String>>>);

impl Patterns {
    pub(crate) fn of(schema: &Schema) -> Self {
        let patterns = schema.descendants().filter_map(|node| node.pattern.clone());
        Self(patterns.map(|pattern| (pattern, OnceLock::new())).collect())
    }

    /// Whether `pattern` matches somewhere in `text`, or why it doesn't compile.
    pub(super) fn is_match(&self, pattern: &str, text: &str) -> Result<bool, String> {
        let compile = || Regex::new(pattern);
        match self.0.get(pattern) {
            Some(slot) => Ok(slot.get_or_init(compile).as_ref()?.is_match(text)),
            None => Ok(compile()?.is_match(text)),
        }
    }
}
