//! Runs compiled rules over an object and words their failures.

use apimachinery::field::{ErrorKind, FieldError, FieldPath, NO_FIELD};
use apimachinery::go::quote;
use serde_json::Value as Json;

use super::eval::{Scope, evaluate};
use super::fields::Shape;
use super::meter::{Fault, Meter};
use super::program::Program;
use super::rules::{Compiled, Node, Rules};
use super::value::{Outcome, Value};
use crate::schema::{OldItems, Pair, Rule, Schema, Type};

/// The most that all rules together may cost on one object.
const OBJECT_BUDGET: u64 = 10_000_000;
/// The most bytes that a `messageExpression` may yield.
const MAX_MESSAGE: usize = 5 * 1024;
const NO_FURTHER: &str = "no further validation rules will be run";

/// What the rules say about an object.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The failures for which the object is refused.
    pub errors: Vec<FieldError>,
    /// The failures of values that an update left unchanged. Kubernetes sends them as warnings.
    pub ratcheted: Vec<FieldError>,
}

impl Rules {
    /// What the rules say about `new`. `schema` is the one that was compiled, and `old` is the
    /// stored object if this is an update.
    pub fn judge(&self, schema: &Schema, new: &Json, old: Option<&Json>) -> Verdict {
        let Some(root) = &self.root else { return Verdict::default() };
        let pair = old.map(|old| Pair::new(schema, new, old));
        let shape = Shape::resource(schema);
        run(root, &Place { shape, new, old, path: FieldPath::EMPTY, nearest: pair.as_ref() })
    }
}

/// Runs the rules at and below `node`.
pub(super) fn run(node: &Node, place: &Place) -> Verdict {
    let mut run = Run { budget: OBJECT_BUDGET, verdict: Verdict::default() };
    // A halt has left its reason in the verdict.
    let (Ok(()) | Err(Halt)) = run.visit(node, place);
    run.verdict
}

/// A value within the object.
pub(super) struct Place<'a> {
    pub shape: Shape<'a>,
    pub new: &'a Json,
    pub old: Option<&'a Json>,
    pub path: FieldPath<'a>,
    /// This value with its predecessor, or else the closest ancestor that has one.
    pub nearest: Option<&'a Pair<'a>>,
}

impl<'a> Place<'a> {
    fn old_value(&self) -> Option<&'a Json> {
        self.old.filter(|old| !old.is_null())
    }

    fn scope(&self, optional_old_self: bool) -> Scope<'a> {
        let read = |json| Value::from_json(json, self.shape);
        let mut old = self.old_value().map(read);
        if optional_old_self {
            old = Some(old.transpose().map(Value::from));
        }
        [("self", read(self.new))].into_iter().chain(old.map(|old| ("oldSelf", old))).collect()
    }

    /// A fault at `field` below this value. Its message shows the schema's type as the value.
    fn fault(&self, kind: ErrorKind, field: &str, detail: String) -> FieldError {
        let path = match field {
            "" if self.path.is_empty() => FieldPath::Root(NO_FIELD),
            "" => self.path,
            _ => self.path.field(field),
        };
        let fault = FieldError::new(kind, path, detail);
        if matches!(kind, ErrorKind::Required | ErrorKind::Forbidden) {
            return fault;
        }
        fault.with_value(self.shape.schema.r#type.map_or("", Type::name))
    }
}

/// A budget is used up, so no more rules run.
struct Halt;

struct Run {
    budget: u64,
    verdict: Verdict,
}

impl Run {
    fn visit(&mut self, node: &Node, place: &Place) -> Result<(), Halt> {
        if place.new.is_null() {
            return Ok(());
        }
        let schema = place.shape.schema;
        for (rule, compiled) in schema.validations.iter().zip(&node.rules) {
            self.rule(rule, compiled, place)?;
        }
        let old_entry = |key: &str| place.old.and_then(|old| old.get(key));
        for (name, node) in &node.properties {
            if let Some((property, new)) = schema.properties.get(name).zip(place.new.get(name)) {
                let path = FieldPath::Field(&place.path, name);
                self.descend(node, place, Shape::of(property), path, new, old_entry(name))?;
            }
        }
        let Some(node) = &node.elements else { return Ok(()) };
        if let Some((shape, items)) = place.shape.items().zip(place.new.as_array()) {
            let before = place.old.and_then(|old| OldItems::new(schema, old));
            for (index, new) in items.iter().enumerate() {
                let path = FieldPath::Index(&place.path, index);
                let old = before.as_ref().and_then(|before| before.find(new));
                self.descend(node, place, shape, path, new, old)?;
            }
        }
        if let Some((shape, entries)) = place.shape.values().zip(place.new.as_object()) {
            for (key, new) in entries {
                self.descend(
                    node,
                    place,
                    shape,
                    FieldPath::Key(&place.path, key),
                    new,
                    old_entry(key),
                )?;
            }
        }
        Ok(())
    }

    fn descend(
        &mut self,
        node: &Node,
        parent: &Place,
        shape: Shape,
        path: FieldPath,
        new: &Json,
        old: Option<&Json>,
    ) -> Result<(), Halt> {
        let pair = old.map(|old| Pair::new(shape.schema, new, old));
        // Both objects have been converted to one version, which hides a change of these two.
        let hidden = matches!(path, FieldPath::Field(FieldPath::Root(_), "apiVersion" | "kind"));
        let nearest =
            parent.nearest.filter(|_| !hidden).map(|above| pair.as_ref().unwrap_or(above));
        self.visit(node, &Place { shape, new, old, path, nearest })
    }

    fn rule(&mut self, rule: &Rule, compiled: &Compiled, place: &Place) -> Result<(), Halt> {
        let program = match &compiled.program {
            Ok(program) => program,
            Err(error) => {
                return self.refuse(place, format!("rule compile error: {error}"), Ok(()));
            }
        };
        let optional = rule.optional_old_self == Some(true);
        if program.uses_old_self && !optional && place.old_value().is_none() {
            return Ok(());
        }
        let name = || if rule.message.is_empty() { rule.rule.trim() } else { rule.message.trim() };
        let (detail, next) = match self.evaluate(program, place.scope(optional)) {
            Some(Ok(Value::Bool(true))) => return Ok(()),
            Some(Ok(_)) => return self.failed(rule, compiled, place),
            None => (out_of_budget("validation"), Err(Halt)),
            Some(Err(fault @ Fault::OverBudget)) => {
                let cause = "due to call cost exceeds limit for rule";
                (format!("'{fault}': {NO_FURTHER} {cause}: {}", name()), Err(Halt))
            }
            Some(Err(Fault::Error(error))) if error.starts_with("no such overload") => {
                let cause = "call arguments did not match a supported operator, function or macro \
                             signature for rule";
                (format!("'{error}': {cause}: {}", name()), Ok(()))
            }
            Some(Err(fault)) => (format!("{fault} evaluating rule: {}", name()), Ok(())),
        };
        self.refuse(place, detail, next)
    }

    /// Reports a rule that could not be run, which ratcheting never excuses.
    fn refuse(
        &mut self,
        place: &Place,
        detail: String,
        next: Result<(), Halt>,
    ) -> Result<(), Halt> {
        self.verdict.errors.push(place.fault(ErrorKind::Invalid, "", detail));
        next
    }

    /// The outcome of `program`, unless it cost more than the object has left.
    fn evaluate<'a>(&mut self, program: &'a Program, scope: Scope<'a>) -> Option<Outcome<'a>> {
        let mut meter = Meter::default();
        let outcome = evaluate(&program.tree, scope, &mut meter);
        self.budget = self.budget.checked_sub(meter.spent())?;
        Some(outcome)
    }

    /// Reports a rule that came out false.
    fn failed(&mut self, rule: &Rule, compiled: &Compiled, place: &Place) -> Result<(), Halt> {
        let message = self.message(rule, compiled, place);
        let next = if message.is_ok() { Ok(()) } else { Err(Halt) };
        let (kind, detail) = match (message, rule.reason.as_deref()) {
            (Ok(message), Some("FieldValueRequired")) => (ErrorKind::Required, message),
            (Ok(message), Some("FieldValueForbidden")) => (ErrorKind::Forbidden, message),
            (Ok(_), Some("FieldValueDuplicate")) => (ErrorKind::Duplicate, String::new()),
            (Ok(message) | Err(message), _) => (ErrorKind::Invalid, message),
        };
        let excused = !compiled.uses_old_self() && place.nearest.is_some_and(Pair::is_unchanged);
        let list = if excused { &mut self.verdict.ratcheted } else { &mut self.verdict.errors };
        list.push(place.fault(kind, &compiled.field, detail));
        next
    }

    /// The message of a failed rule, or the news that making it used up a budget.
    fn message(
        &mut self,
        rule: &Rule,
        compiled: &Compiled,
        place: &Place,
    ) -> Result<String, String> {
        if let Some(Ok(program)) = &compiled.message {
            let mut scope = place.scope(false);
            scope.retain(|(name, _)| *name == "self" || compiled.message_sees_old_self);
            match self.evaluate(program, scope) {
                None => return Err(out_of_budget("messageExpression evaluation")),
                Some(Err(Fault::OverBudget)) => {
                    return Err(format!(
                        "{NO_FURTHER} due to call cost exceeds limit for messageExpression: {}",
                        quote(&rule.message_expression)
                    ));
                }
                Some(Ok(Value::Str(text))) => {
                    let text = text.trim();
                    if (1..=MAX_MESSAGE).contains(&text.len()) && !text.contains('\n') {
                        return Ok(text.to_owned());
                    }
                }
                Some(_) => {}
            }
        }
        Ok(match rule.message.as_str() {
            "" => format!("failed rule: {}", rule.rule.trim()),
            message => message.trim().to_owned(),
        })
    }
}

fn out_of_budget(what: &str) -> String {
    format!("{what} failed due to running out of cost budget, {NO_FURTHER}")
}
