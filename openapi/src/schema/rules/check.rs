//! Judges the rules of a CustomResourceDefinition before it is stored.

use apimachinery::field::{ErrorKind, FieldError, FieldPath};
use apimachinery::go;
use cel::Patterns;
use serde_json::{Value, json};

use super::compile::{Compiled, Expression, Node, Subject};
use super::cost::{Costs, multiplicity};
use super::declare::most_in_a_request;
use super::field_path;
use super::validate::{Place, run};
use crate::schema::{ListType, Rule, Schema};

const REASONS: [&str; 4] =
    ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

/// How far to look at the rules of a schema.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Whether to compile the rules of the node at a path. That one doesn't compile is held back
    /// while it may only be the result of another fault.
    pub compiles: &'a dyn Fn(&FieldPath) -> bool,
    /// Whether an estimated cost beyond the limits is a fault.
    pub limits_cost: bool,
}

/// Every fault in the rules of a resource's schema, which is at `path` in its definition.
pub fn check(schema: &Schema, path: &FieldPath, scope: Scope) -> Vec<FieldError> {
    let mut review = Review {
        scope,
        patterns: Patterns::default(),
        costs: Costs::default(),
        malformed: Vec::new(),
        uncompilable: Vec::new(),
    };
    review.visit(&Subject::resource(schema), path, Above { unpaired: None, count: Some(1) });
    [review.malformed, review.uncompilable, review.costs.finish(path)].concat()
}

/// Runs the rules at and below `node` on its default `value`, which is at `path`.
pub fn check_default(node: &Schema, value: &Value, path: &str) -> Vec<FieldError> {
    let Some(rules) = Node::compile(Subject::of(node), &mut Patterns::default()) else {
        return Vec::new();
    };
    let errors = |old| {
        run(
            &rules,
            &Place { schema: node, new: value, old, path: FieldPath::Root(path), nearest: None },
        )
        .errors
    };
    // A default must pass both as an update of itself and as a new value.
    let on_update = errors(Some(value));
    if on_update.is_empty() { errors(None) } else { on_update }
}

/// What the lists and maps above a node mean for its rules.
#[derive(Clone, Copy)]
struct Above<'a> {
    /// The outermost list whose items cannot be paired with former ones.
    unpaired: Option<&'a FieldPath<'a>>,
    /// How many values of the node an object can have, if they all have a bound.
    count: Option<u64>,
}

struct Review<'a> {
    scope: Scope<'a>,
    patterns: Patterns,
    costs: Costs,
    /// Faults in the plain fields of rules.
    malformed: Vec<FieldError>,
    /// Faults that show when rules are compiled.
    uncompilable: Vec<FieldError>,
}

impl Review<'_> {
    fn visit(&mut self, subject: &Subject, path: &FieldPath, above: Above) {
        let schema = subject.schema;
        let malformed = self.malformed.len();
        let count = above.count.zip(multiplicity(schema)).map(|(a, b)| a.saturating_mul(b));
        let below = Above { count, ..above };
        let elements = subject.elements();
        if let Some(values) = elements.as_ref().filter(|_| schema.items.is_none()) {
            self.visit(values, &path.field("additionalProperties"), below);
        }
        for (name, property) in subject.properties() {
            self.visit(&property, &path.field("properties").key(name), below);
        }
        if let Some(items) = elements.as_ref().filter(|_| schema.items.is_some()) {
            let own = Some(path).filter(|_| schema.list_type != Some(ListType::Map));
            self.visit(
                items,
                &path.field("items"),
                Above { unpaired: above.unpaired.or(own), count },
            );
        }

        let rules = path.field("x-kubernetes-validations");
        for (index, rule) in schema.validations.iter().enumerate() {
            check_fields(rule, schema, &rules.index(index), &mut self.malformed);
        }
        let is_well_formed = self.malformed.len() == malformed;
        if !schema.validations.is_empty() && is_well_formed && (self.scope.compiles)(path) {
            self.compile(subject, &rules, above);
        }
    }

    fn compile(&mut self, subject: &Subject, path: &FieldPath, above: Above) {
        let Some(compiled) = subject.compile(&mut self.patterns) else {
            let detail = "internal error: failed to construct type information for \
                          x-kubernetes-validations rules: unable to convert structural schema to \
                          CEL declarations";
            self.uncompilable.push(FieldError::new(ErrorKind::Internal, *path, detail));
            return;
        };
        let Subject { schema, is_resource, .. } = *subject;
        let runs = above.count.unwrap_or_else(|| most_in_a_request(schema, is_resource));
        for (index, (rule, compiled)) in schema.validations.iter().zip(&compiled).enumerate() {
            let path = path.index(index);
            self.expression(rule, &path, "rule", &compiled.test, runs);
            if let Some(message) = &compiled.message {
                self.expression(rule, &path, "messageExpression", message, 1);
            }
            self.uncompilable.extend(old_self_fault(rule, compiled, &path, above.unpaired));
        }
    }

    fn expression(
        &mut self,
        rule: &Rule,
        path: &FieldPath,
        field: &str,
        expression: &Result<Expression, String>,
        runs: u64,
    ) {
        self.uncompilable.extend(match expression {
            Ok(_) if !self.scope.limits_cost => None,
            Ok(it) => self.costs.add(path, field, it.estimated_cost.saturating_mul(runs)),
            Err(detail) => {
                let fault = FieldError::new(ErrorKind::Invalid, path.field(field), detail);
                Some(fault.with_rendered(show(rule)))
            }
        });
    }
}

fn check_fields(rule: &Rule, schema: &Schema, path: &FieldPath, faults: &mut Vec<FieldError>) {
    let at = |field| path.field(field);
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

fn old_self_fault(
    rule: &Rule,
    compiled: &Compiled,
    path: &FieldPath,
    unpaired: Option<&FieldPath>,
) -> Option<FieldError> {
    match (compiled.uses_old_self(), unpaired, rule.optional_old_self) {
        (true, Some(list), _) => {
            let detail = format!(
                "oldSelf cannot be used on the uncorrelatable portion of the schema within {list}"
            );
            Some(FieldError::invalid(path.field("rule"), rule.rule.as_str(), detail))
        }
        (false, _, Some(optional)) => {
            let detail = "may not be set if oldSelf is not used in rule";
            Some(FieldError::invalid(path.field("optionalOldSelf"), optional, detail))
        }
        _ => None,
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
