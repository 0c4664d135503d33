//! Everything that a schema asks of a resource.

use std::sync::{Arc, OnceLock};

use apimachinery::field::{ErrorKind, FieldError, FieldPath, NO_FIELD};
use serde_json::Value;

use super::rules::{Rules, Verdict};
use super::{Keywords, Patterns, Schema};

/// Judges resources by one schema. Patterns and rules are compiled when first needed.
pub struct Validator {
    schema: Arc<Schema>,
    patterns: OnceLock<Patterns>,
    rules: OnceLock<Rules>,
}

impl Validator {
    /// A validator for the resources that `schema` describes.
    pub fn new(schema: Arc<Schema>) -> Self {
        Self { schema, patterns: OnceLock::new(), rules: OnceLock::new() }
    }

    /// The faults in a pruned and defaulted resource, which replaces `old` if there is one.
    ///
    /// `earlier` holds the faults that the caller found. They come first in the result, and like
    /// any other can keep the CEL rules from running.
    pub fn judge(&self, new: &Value, old: Option<&Value>, earlier: Vec<FieldError>) -> Verdict {
        let mut errors = earlier;
        errors.extend(self.keywords("").check(&self.schema, new, old));
        errors.extend(self.schema.embedded_faults(new, false, &FieldPath::EMPTY));
        self.finish(new, old, errors)
    }

    /// As [`Self::judge`], for a write to `/status`.
    pub fn judge_status(&self, new: &Value, old: &Value, earlier: Vec<FieldError>) -> Verdict {
        let mut errors = earlier;
        if let Some((schema, status)) = self.schema.property("status").zip(new.get("status")) {
            errors.extend(self.keywords("status").check(schema, status, old.get("status")));
        }
        self.finish(new, Some(old), errors)
    }

    /// Whether its rules have been compiled, and none of them can take long on a small object.
    pub fn is_known_to_be_quick(&self) -> bool {
        self.rules.get().is_some_and(|rules| rules.are_quick)
    }

    fn keywords<'a>(&'a self, base: &'a str) -> Keywords<'a> {
        let patterns = self.patterns.get_or_init(|| Patterns::of(&self.schema));
        Keywords { patterns, base, is_default: false }
    }

    fn finish(&self, new: &Value, old: Option<&Value>, mut errors: Vec<FieldError>) -> Verdict {
        // One duplicate anywhere in the old object excuses all in the new.
        let duplicates = self.schema.duplicates(new);
        if !duplicates.is_empty() && old.is_none_or(|old| self.schema.duplicates(old).is_empty()) {
            errors.extend(duplicates);
        }
        let rules = self.rules.get_or_init(|| Rules::compile(&self.schema));
        if !rules.is_empty() && errors.iter().any(blocks_rules) {
            let detail = "some validation rules were not checked because the object was invalid; \
                          correct the existing errors to complete validation";
            errors.push(FieldError::invalid(NO_FIELD, Value::Null, detail));
            return Verdict { errors, ..Verdict::default() };
        }
        let mut verdict = rules.judge(&self.schema, new, old);
        verdict.errors.splice(..0, errors);
        verdict
    }
}

/// Rules count on the types, the presence and the sizes that the schema promises.
fn blocks_rules(error: &FieldError) -> bool {
    use ErrorKind::{NotSupported, Required, TooLong, TooMany, TypeInvalid};
    matches!(error.kind, NotSupported | Required | TooLong | TooMany | TypeInvalid)
}
