//! Judges the rules of a CustomResourceDefinition before it is stored.

use apimachinery::field::{ErrorKind, FieldError, FieldPath};
use apimachinery::go;
use serde_json::{Value, json};

use super::field_path;
use super::fields::Shape;
use super::library::regex::Patterns;
use super::rules::{Compiled, Node, compile_own};
use super::validate::{Place, run};
use crate::schema::{ListType, Rule, Schema};

const REASONS: [&str; 4] =
    ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

/// Every fault in the rules of a resource's schema, which is at `path` in its definition.
pub fn check(schema: &Schema, path: &str) -> Vec<FieldError> {
    let mut review = Review::default();
    review.visit(Shape::resource(schema), FieldPath::Root(path), None);
    review.malformed.append(&mut review.uncompilable);
    review.malformed
}

/// Runs the rules at and below `node` on its default `value`, which is at `path`.
pub fn check_default(node: &Schema, value: &Value, path: &str) -> Vec<FieldError> {
    let shape = Shape::of(node);
    let Some(rules) = Node::compile(shape, &mut Patterns::default()) else { return Vec::new() };
    let errors = |old| {
        run(&rules, &Place { shape, new: value, old, path: FieldPath::Root(path), nearest: None })
            .errors
    };
    // A default must pass both as an update of itself and as a new value.
    let on_update = errors(Some(value));
    if on_update.is_empty() { errors(None) } else { on_update }
}

#[derive(Default)]
struct Review {
    patterns: Patterns,
    /// Faults in the plain fields of rules.
    malformed: Vec<FieldError>,
    /// Faults that show when rules are compiled.
    uncompilable: Vec<FieldError>,
}

impl Review {
    /// `unpaired` is the outermost list above whose items cannot be paired with former ones.
    fn visit(&mut self, shape: Shape, path: FieldPath, unpaired: Option<&FieldPath>) {
        let schema = shape.schema;
        let malformed = self.malformed.len();
        if let Some(values) = shape.values() {
            self.visit(values, FieldPath::Field(&path, "additionalProperties"), unpaired);
        }
        let properties = FieldPath::Field(&path, "properties");
        for (name, property) in &schema.properties {
            self.visit(Shape::of(property), FieldPath::Key(&properties, name), unpaired);
        }
        if let Some(items) = shape.items() {
            let own = Some(&path).filter(|_| schema.list_type != Some(ListType::Map));
            self.visit(items, FieldPath::Field(&path, "items"), unpaired.or(own));
        }

        let path = FieldPath::Field(&path, "x-kubernetes-validations");
        for (index, rule) in schema.validations.iter().enumerate() {
            check_fields(rule, schema, &FieldPath::Index(&path, index), &mut self.malformed);
        }
        if self.malformed.len() == malformed {
            self.compile(shape, &path, unpaired);
        }
    }

    fn compile(&mut self, shape: Shape, path: &FieldPath, unpaired: Option<&FieldPath>) {
        let Some(compiled) = compile_own(shape, &mut self.patterns) else {
            let detail = "internal error: failed to construct type information for \
                          x-kubernetes-validations rules: unable to convert structural schema to \
                          CEL declarations";
            self.uncompilable.push(FieldError::new(ErrorKind::Internal, path.to_string(), detail));
            return;
        };
        for (index, (rule, compiled)) in shape.schema.validations.iter().zip(&compiled).enumerate()
        {
            let path = FieldPath::Index(path, index);
            check_compiled(rule, compiled, &path, unpaired, &mut self.uncompilable);
        }
    }
}

fn check_fields(rule: &Rule, schema: &Schema, path: &FieldPath, faults: &mut Vec<FieldError>) {
    let at = |field| format!("{path}.{field}");
    let is_blank = |text: &str| !text.is_empty() && text.trim().is_empty();
    let has_breaks = |text: &str| text.contains(['\n', '\r']);
    let (message, field_path) = (rule.message.as_str(), rule.field_path.as_str());

    if rule.rule.trim().is_empty() {
        faults.push(FieldError::required(at("rule"), "rule is not specified"));
    } else if is_blank(message) {
        faults.push(FieldError::invalid(at("message"), message, "must be non-empty if specified"));
    } else if has_breaks(message.trim()) {
        faults.push(FieldError::invalid(at("message"), message, "must not contain line breaks"));
    } else if has_breaks(rule.rule.trim()) && message.is_empty() {
        let detail = "message must be specified if rule contains line breaks";
        faults.push(FieldError::required(at("message"), detail));
    }
    if is_blank(&rule.message_expression) {
        let detail = "messageExpression must be non-empty if specified";
        faults.push(FieldError::required(at("messageExpression"), detail));
    }
    if let Some(reason) = rule.reason.as_deref().filter(|reason| !REASONS.contains(reason)) {
        faults.push(FieldError::not_supported(at("reason"), reason, &REASONS));
    }
    let problems = [
        (is_blank(field_path), "must be non-empty if specified"),
        (has_breaks(field_path), "must not contain line breaks"),
        (field_path::resolve(field_path, schema).is_none(), "must be a valid path"),
    ];
    for (_, detail) in problems.into_iter().filter(|(found, _)| *found) {
        faults.push(FieldError::invalid(at("fieldPath"), field_path, detail));
    }
}

fn check_compiled(
    rule: &Rule,
    compiled: &Compiled,
    path: &FieldPath,
    unpaired: Option<&FieldPath>,
    faults: &mut Vec<FieldError>,
) {
    let at = |field| format!("{path}.{field}");
    let uncompilable = |field, detail: &str| {
        FieldError::new(ErrorKind::Invalid, at(field), detail).with_rendered(show(rule))
    };
    if let Err(detail) = &compiled.program {
        faults.push(uncompilable("rule", detail));
    }
    if let Some(Err(detail)) = &compiled.message {
        faults.push(uncompilable("messageExpression", detail));
    }
    match (compiled.uses_old_self(), unpaired, rule.optional_old_self) {
        (true, Some(list), _) => {
            let detail = format!(
                "oldSelf cannot be used on the uncorrelatable portion of the schema within {list}"
            );
            faults.push(FieldError::invalid(at("rule"), rule.rule.as_str(), detail));
        }
        (false, _, Some(optional)) => {
            let detail = "may not be set if oldSelf is not used in rule";
            faults.push(FieldError::invalid(at("optionalOldSelf"), optional, detail));
        }
        _ => {}
    }
}

/// A rule as Go encodes its struct.
fn show(rule: &Rule) -> String {
    let fields = [
        ("Rule", json!(rule.rule)),
        ("Message", json!(rule.message)),
        ("MessageExpression", json!(rule.message_expression)),
        ("Reason", json!(rule.reason)),
        ("FieldPath", json!(rule.field_path)),
        ("OptionalOldSelf", json!(rule.optional_old_self)),
    ];
    let fields = fields.map(|(name, value)| format!("\"{name}\":{}", go::json(&value)));
    format!("{{{}}}", fields.join(","))
}
