//! The checks of a single value that come up again and again.

use std::sync::OnceLock;

use apimachinery::field::FieldError;
use apimachinery::go::Regex;
use openapi::view::prelude::*;

/// A fault for each of these that is empty.
pub fn require<'a>(texts: impl IntoIterator<Item = Text<'a>>) -> impl Iterator<Item = FieldError> {
    texts.into_iter().filter_map(Text::non_empty)
}

/// A fault for each of these that is negative.
pub fn non_negative<'a>(
    numbers: impl IntoIterator<Item = Int<'a>>,
) -> impl Iterator<Item = FieldError> {
    numbers.into_iter().filter_map(Int::non_negative)
}

pub fn positive(number: Int<'_>) -> Option<FieldError> {
    (number <= 0).then(|| number.invalid("must be greater than zero"))
}

/// The fault, if the field is set.
pub fn forbid<'a>(field: impl View<'a>, why: &str) -> Option<FieldError> {
    (!field.is_unset()).then(|| field.forbidden(why))
}

/// A regular expression that is compiled when it is first needed.
pub struct Pattern {
    pub source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub fn is_match(&self, text: &str) -> bool {
        let compile = || Regex::new(self.source).expect("each built-in pattern is valid");
        self.compiled.get_or_init(compile).is_match(text)
    }
}
