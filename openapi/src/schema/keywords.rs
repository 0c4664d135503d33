//! Judging a value by the OpenAPI keywords of its schema.

use std::collections::HashSet;
use std::fmt::Display;
use std::mem;

use apimachinery::field::{ErrorKind, FieldError, FieldPath, NO_FIELD};
use apimachinery::{format, go};
use serde_json::{Map, Value};

use super::patterns::Patterns;
use super::ratchet::{self, OldItems};
use super::{Additional, Schema, Type, number};

/// How to check values against the nodes of one schema.
#[derive(Clone, Copy)]
pub(crate) struct Keywords<'a> {
    pub(crate) patterns: &'a Patterns,
    /// Where the value lies. A fault's field begins with this, and the path in its message doesn't.
    pub(crate) base: &'a str,
    /// The value is a `default`. There a `format` that is unknown still shows in messages, and
    /// `x-kubernetes-int-or-string` asks for no type.
    pub(crate) is_default: bool,
}

impl Keywords<'_> {
    /// The faults in `new`, but for those in parts that are as they were in `old`.
    pub(crate) fn check(
        self,
        schema: &Schema,
        new: &Value,
        old: Option<&Value>,
    ) -> Vec<FieldError> {
        let mut walk = Walk { keywords: self, outcome: Outcome::default() };
        // Most updates have no faults, and need not be paired with their old values.
        let mut errors = walk.attempt(schema, new, None, &FieldPath::EMPTY).errors;
        if !errors.is_empty() && old.is_some() {
            errors = walk.attempt(schema, new, old, &FieldPath::EMPTY).errors;
        }
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert(error.clone()));
        errors
    }
}

#[derive(Default)]
struct Outcome {
    errors: Vec<FieldError>,
    /// Kubernetes' measure of how far a value got. Of several alternatives that all fail, it
    /// reports the one with the highest score, so the weights below are part of the answer.
    score: usize,
}

struct Walk<'a> {
    keywords: Keywords<'a>,
    outcome: Outcome,
}

impl Walk<'_> {
    /// Checks a value on the side.
    fn attempt(
        &mut self,
        schema: &Schema,
        new: &Value,
        old: Option<&Value>,
        path: &FieldPath<'_>,
    ) -> Outcome {
        let outer = mem::take(&mut self.outcome);
        self.value(schema, new, old, path);
        mem::replace(&mut self.outcome, outer)
    }

    fn merge(&mut self, outcome: Outcome) {
        self.outcome.errors.extend(outcome.errors);
        self.outcome.score += outcome.score;
    }

    fn value(&mut self, schema: &Schema, value: &Value, old: Option<&Value>, path: &FieldPath<'_>) {
        let earlier = self.outcome.errors.len();
        let format = schema.format.as_deref();
        let format = format.filter(|name| self.keywords.is_default || format::is_enforced(name));
        self.type_of(schema, format, value, path);
        if !value.is_null() {
            self.outcome.score += 4;
            self.alternatives(schema, value, path);
        }
        match value {
            Value::String(text) => self.string(schema, format, text, path),
            Value::Number(number) => self.number(schema, number, path),
            Value::Array(items) => self.list(schema, items, old, path),
            _ => {}
        }
        self.one_of_enum(schema, value, path);
        if let Value::Object(fields) = value {
            self.object(schema, fields, old, path);
        }
        if self.outcome.errors.len() > earlier
            && old.is_some_and(|old| ratchet::is_unchanged(schema, value, old))
        {
            self.outcome.errors.truncate(earlier);
        }
    }

    fn field(&self, path: &FieldPath<'_>) -> String {
        let path = path.to_string();
        match (self.keywords.base, path.strip_prefix('.').unwrap_or(&path)) {
            ("", "") => NO_FIELD.into(),
            ("", only) | (only, "") => only.into(),
            (base, path) => format!("{base}.{path}"),
        }
    }

    fn invalid(&mut self, path: &FieldPath<'_>, value: impl Into<Value>, should: impl Display) {
        let detail = format!("{path} in body should {should}");
        self.outcome.errors.push(FieldError::invalid(self.field(path), value, detail));
    }

    fn wrong_type(&mut self, path: &FieldPath<'_>, expected: &str, found: &str) {
        let detail = format!("{path} in body must be of type {expected}: {}", go::quote(found));
        let error = FieldError::new(ErrorKind::TypeInvalid, self.field(path), detail);
        self.outcome.errors.push(error.with_value(found));
    }

    fn type_of(
        &mut self,
        schema: &Schema,
        format: Option<&str>,
        value: &Value,
        path: &FieldPath<'_>,
    ) {
        let types = match schema.int_or_string && !self.keywords.is_default {
            true => &[Type::Integer, Type::String],
            false => schema.r#type.as_slice(),
        };
        let names = || types.iter().map(|each| each.name()).collect::<Vec<_>>().join(",");
        let (found, go_type) = match value {
            Value::Null if types.is_empty() || schema.nullable => return self.outcome.score += 1,
            Value::Null => return self.wrong_type(path, &names(), "null"),
            _ if types.is_empty() && format.is_none() => return,
            Value::Bool(_) => (Type::Boolean, ""),
            Value::Number(number) if number.is_i64() => (Type::Integer, "int64"),
            Value::Number(_) => (Type::Number, "float64"),
            Value::String(_) => (Type::String, ""),
            Value::Array(_) => (Type::Array, ""),
            Value::Object(_) => (Type::Object, ""),
        };
        let (integers, numbers) = (types.contains(&Type::Integer), types.contains(&Type::Number));
        let fits = types.contains(&found)
            || found == Type::Integer && numbers
            || integers && value.as_f64().is_some_and(number::is_whole);
        let is_sequence = matches!(found, Type::String | Type::Array);
        self.outcome.score += 1;
        match format {
            _ if fits => self.outcome.score += 1,
            // With a format, strings and lists pass for any type but the numeric ones.
            Some(_) if is_sequence && !integers && !numbers => self.outcome.score += 1,
            Some(format) if !is_sequence && format != go_type => {
                self.wrong_type(path, format, go_type)
            }
            _ => self.wrong_type(path, &names(), found.name()),
        }
    }

    fn alternatives(&mut self, schema: &Schema, value: &Value, path: &FieldPath<'_>) {
        if !schema.any_of.is_empty() {
            let (passed, best) = self.best_of(&schema.any_of, 1, value, path);
            if passed == 0 {
                self.must(path, "validate at least one schema (anyOf)");
            }
            self.merge(best);
        }
        if !schema.one_of.is_empty() {
            const EXACTLY_ONE: &str = "validate one and only one schema (oneOf)";
            let (passed, best) = self.best_of(&schema.one_of, usize::MAX, value, path);
            match passed {
                0 => self.must(path, format_args!("{EXACTLY_ONE}. Found none valid")),
                1 => {}
                n => self.must(path, format_args!("{EXACTLY_ONE}. Found {n} valid alternatives")),
            }
            if passed <= 1 {
                self.merge(best);
            }
        }
        let mut failed = 0;
        for part in &schema.all_of {
            let earlier = self.outcome.errors.len();
            self.value(part, value, None, path);
            failed += usize::from(self.outcome.errors.len() > earlier);
        }
        if failed > 0 {
            let none = if failed == schema.all_of.len() { ". None validated" } else { "" };
            self.must(path, format_args!("validate all the schemas (allOf){none}"));
        }
        if schema
            .not
            .as_ref()
            .is_some_and(|not| self.attempt(not, value, None, path).errors.is_empty())
        {
            self.must(path, "not validate the schema (not)");
        }
    }

    /// Tries `options` until `enough` have passed. Returns how many did, and the first that did or
    /// else the best that didn't.
    fn best_of(
        &mut self,
        options: &[Schema],
        enough: usize,
        value: &Value,
        path: &FieldPath<'_>,
    ) -> (usize, Outcome) {
        let (mut passed, mut best) = (0, Outcome::default());
        for option in options {
            let outcome = self.attempt(option, value, None, path);
            let passes = outcome.errors.is_empty();
            if passed == 0 && (passes || outcome.score > best.score) {
                best = outcome;
            }
            passed += usize::from(passes);
            if passed == enough {
                break;
            }
        }
        (passed, best)
    }

    fn must(&mut self, path: &FieldPath<'_>, what: impl Display) {
        let detail = format!("{} must {what}", go::quote(&path.to_string()));
        self.outcome.errors.push(FieldError::invalid(self.field(&FieldPath::EMPTY), "", detail));
    }

    fn string(&mut self, schema: &Schema, format: Option<&str>, text: &str, path: &FieldPath<'_>) {
        self.outcome.score += 1;
        let length = || text.chars().count() as i64;
        if let Some(max) = schema.max_length.filter(|max| length() > *max) {
            self.outcome.errors.push(match usize::try_from(max) {
                Ok(max) => FieldError::too_long(self.field(path), max),
                Err(_) => {
                    FieldError::new(ErrorKind::TooLong, self.field(path), "value is too long")
                }
            });
        } else if let Some(min) = schema.min_length.filter(|min| length() < *min) {
            self.invalid(path, text, format_args!("be at least {min} chars long"));
        } else if let Some(pattern) = &schema.pattern {
            match self.keywords.patterns.is_match(pattern, text) {
                Ok(true) => {}
                Ok(false) => self.invalid(path, text, format_args!("match '{pattern}'")),
                Err(error) => {
                    let should = format_args!("match '{pattern}, but pattern is invalid: {error}'");
                    self.invalid(path, text, should);
                }
            }
        }
        if let Some((name, is_valid)) = format.and_then(|name| Some((name, format::find(name)?))) {
            self.outcome.score += 1;
            if !is_valid(text) {
                self.wrong_type(path, name, text);
            }
        }
    }

    fn number(&mut self, schema: &Schema, number: &serde_json::Number, path: &FieldPath<'_>) {
        self.outcome.score += 2;
        for (shown, detail) in number::faults(schema, number, path) {
            self.outcome.errors.push(FieldError::invalid(self.field(path), shown, detail));
        }
    }

    fn one_of_enum(&mut self, schema: &Schema, value: &Value, path: &FieldPath<'_>) {
        let allowed = &schema.r#enum;
        if allowed.is_empty() || allowed.iter().any(|allowed| converts_to(value, allowed)) {
            return;
        }
        let name = |value: &Value| value.as_str().map_or_else(|| go::json(value), String::from);
        let names: Vec<_> = allowed.iter().map(name).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        self.outcome.errors.push(FieldError::not_supported(
            self.field(path),
            value.clone(),
            &names,
        ));
    }

    fn count(
        &mut self,
        count: usize,
        min: Option<i64>,
        max: Option<i64>,
        noun: &str,
        path: &FieldPath<'_>,
    ) {
        if let Some(min) = min.filter(|min| (count as i64) < *min) {
            self.invalid(path, count, format_args!("have at least {min} {noun}"));
        }
        if let Some(max) = max.filter(|max| count as i64 > *max) {
            self.outcome.errors.push(match usize::try_from(max) {
                Ok(max) => FieldError::too_many(self.field(path), count, max),
                Err(_) => {
                    FieldError::new(ErrorKind::TooMany, self.field(path), "has too many items")
                        .with_value(count)
                }
            });
        }
    }

    fn list(
        &mut self,
        schema: &Schema,
        items: &[Value],
        old: Option<&Value>,
        path: &FieldPath<'_>,
    ) {
        self.outcome.score += 2;
        if let Some(item_schema) = &schema.items {
            let old_items = old.and_then(|old| OldItems::new(schema, old));
            for (index, item) in items.iter().enumerate() {
                let old = old_items.as_ref().and_then(|old_items| old_items.find(item));
                self.value(item_schema, item, old, &path.index(index));
            }
        }
        self.count(items.len(), schema.min_items, schema.max_items, "items", path);
    }

    fn object(
        &mut self,
        schema: &Schema,
        fields: &Map<String, Value>,
        old: Option<&Value>,
        path: &FieldPath<'_>,
    ) {
        self.outcome.score += 1;
        self.count(fields.len(), schema.min_properties, schema.max_properties, "properties", path);
        // The entries of a map keep their dot even where nothing stands before it.
        let map_path =
            if path.is_empty() { &FieldPath::Field(&FieldPath::EMPTY, "") } else { path };
        for (name, value) in fields {
            // An old object is seen in the version of the new one, so these two prove nothing.
            let is_type_meta = path.is_empty() && matches!(name.as_str(), "apiVersion" | "kind");
            let old = old.filter(|_| !is_type_meta).and_then(|old| old.get(name));
            match (schema.property(name), &schema.additional_properties) {
                (Some(property), _) => self.value(property, value, old, &path.field(name)),
                (None, Some(Additional::Schema(values))) => {
                    self.value(values, value, old, &map_path.field(name));
                }
                (None, Some(Additional::Allowed(false))) => self.forbidden_property(name, path),
                (None, _) => {}
            }
        }
        for name in schema.required.iter().filter(|name| !fields.contains_key(*name)) {
            self.outcome.errors.push(FieldError::required(self.field(&path.field(name)), ""));
        }
    }

    fn forbidden_property(&mut self, name: &str, path: &FieldPath<'_>) {
        let detail = format!("{path}.{name} in body is a forbidden property");
        self.outcome.errors.push(FieldError::invalid(self.field(path), name, detail));
    }
}

/// Whether `value` equals an entry of an `enum` once Go has converted it to that entry's type,
/// which cuts off a fraction and reads an integer as a character.
fn converts_to(value: &Value, allowed: &Value) -> bool {
    match (value, allowed) {
        (Value::Null, _) => false,
        (Value::Number(number), Value::Number(allowed)) => match allowed.as_i64() {
            Some(allowed) => {
                number.as_i64().or(number.as_f64().map(|it| it as i64)) == Some(allowed)
            }
            None => number.as_f64() == allowed.as_f64(),
        },
        (Value::Number(number), Value::String(allowed)) => {
            let character = number.as_i64().and_then(|code| char::from_u32(code.try_into().ok()?));
            character.is_some_and(|character| allowed.chars().eq([character]))
        }
        _ => value == allowed,
    }
}
