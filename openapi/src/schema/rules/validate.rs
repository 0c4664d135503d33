//! Runs compiled rules over an object and words their failures.

use apimachinery::field::{ErrorKind, FieldError, FieldPath, NO_FIELD};
use apimachinery::go::quote;
use cel::{Bindings, Budget, Fault, Value};
use serde_json::Value as Json;

use super::compile::{Compiled, Node, Rules};
use crate::schema::ratchet::{OldItems, Pair};
use crate::schema::{Rule, Schema, Type};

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
        run(root, &Place { schema, new, old, path: FieldPath::EMPTY, nearest: pair.as_ref() })
    }
}

/// Runs the rules at and below `node`.
pub(super) fn run(node: &Node, place: &Place) -> Verdict {
    let mut run = Run { budget: Budget::new(OBJECT_BUDGET), verdict: Verdict::default() };
    // A halt has left its reason in the verdict.
    let (Ok(()) | Err(Halt)) = run.visit(node, place);
    run.verdict
}

/// A value within the object.
pub(super) struct Place<'a> {
    pub schema: &'a Schema,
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

    fn bindings(&self, compiled: &'a Compiled, old_self: OldSelf) -> Bindings<'a> {
        let read = |json| Value::declared(json, &compiled.declaration);
        let bindings = Bindings::default().with("self", read(self.new));
        match (old_self, self.old_value().map(read)) {
            (OldSelf::Optional, old) => bindings.with("oldSelf", old.transpose().map(Value::from)),
            (OldSelf::Plain, Some(old)) => bindings.with("oldSelf", old),
            _ => bindings,
        }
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
        fault.with_value(self.schema.r#type.map_or("", Type::name))
    }
}

/// How an expression sees the stored value.
enum OldSelf {
    Hidden,
    Plain,
    Optional,
}

/// A budget is used up, so no more rules run.
struct Halt;

struct Run {
    budget: Budget,
    verdict: Verdict,
}

impl Run {
    fn visit(&mut self, node: &Node, place: &Place) -> Result<(), Halt> {
        if place.new.is_null() {
            return Ok(());
        }
        let schema = place.schema;
        for (rule, compiled) in schema.validations.iter().zip(&node.rules) {
            self.rule(rule, compiled, place)?;
        }
        let old_entry = |key: &str| place.old.and_then(|old| old.get(key));
        for (name, node) in &node.properties {
            if let Some((property, new)) = schema.properties.get(name).zip(place.new.get(name)) {
                let path = FieldPath::Field(&place.path, name);
                self.descend(node, place, property, path, new, old_entry(name))?;
            }
        }
        let Some(node) = &node.elements else { return Ok(()) };
        if let Some((item, items)) = schema.items.as_deref().zip(place.new.as_array()) {
            let before = place.old.and_then(|old| OldItems::new(schema, old));
            for (index, new) in items.iter().enumerate() {
                let path = FieldPath::Index(&place.path, index);
                let old = before.as_ref().and_then(|before| before.find(new));
                self.descend(node, place, item, path, new, old)?;
            }
        }
        if let Some((value, entries)) = schema.map_values().zip(place.new.as_object()) {
            for (key, new) in entries {
                self.descend(
                    node,
                    place,
                    value,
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
        schema: &Schema,
        path: FieldPath,
        new: &Json,
        old: Option<&Json>,
    ) -> Result<(), Halt> {
        let pair = old.map(|old| Pair::new(schema, new, old));
        // Both objects have been converted to one version, which hides a change of these two.
        let hidden = matches!(path, FieldPath::Field(FieldPath::Root(_), "apiVersion" | "kind"));
        let nearest =
            parent.nearest.filter(|_| !hidden).map(|above| pair.as_ref().unwrap_or(above));
        self.visit(node, &Place { schema, new, old, path, nearest })
    }

    fn rule(&mut self, rule: &Rule, compiled: &Compiled, place: &Place) -> Result<(), Halt> {
        let test = match &compiled.test {
            Ok(test) => test,
            Err(error) => {
                return self.refuse(place, format!("rule compile error: {error}"), Ok(()));
            }
        };
        let optional = rule.optional_old_self == Some(true);
        if test.uses_old_self && !optional && place.old_value().is_none() {
            return Ok(());
        }
        let name = || if rule.message.is_empty() { rule.rule.trim() } else { rule.message.trim() };
        let old_self = if optional { OldSelf::Optional } else { OldSelf::Plain };
        let outcome = test.program.run(&place.bindings(compiled, old_self), &mut self.budget);
        let (detail, next) = match outcome {
            Ok(Value::Bool(true)) => return Ok(()),
            Ok(_) => return self.failed(rule, compiled, place),
            Err(Fault::OutOfBudget) => (out_of_budget("validation"), Err(Halt)),
            Err(fault @ Fault::CallLimit) => {
                let cause = "due to call cost exceeds limit for rule";
                (format!("'{fault}': {NO_FURTHER} {cause}: {}", name()), Err(Halt))
            }
            Err(Fault::Error(error)) if error.starts_with("no such overload") => {
                let cause = "call arguments did not match a supported operator, function or macro \
                             signature for rule";
                (format!("'{error}': {cause}: {}", name()), Ok(()))
            }
            Err(fault) => (format!("{fault} evaluating rule: {}", name()), Ok(())),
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
        if let Some(Ok(message)) = &compiled.message {
            let old_self =
                if compiled.message_sees_old_self { OldSelf::Plain } else { OldSelf::Hidden };
            match message.program.run(&place.bindings(compiled, old_self), &mut self.budget) {
                Err(Fault::OutOfBudget) => {
                    return Err(out_of_budget("messageExpression evaluation"));
                }
                Err(Fault::CallLimit) => {
                    return Err(format!(
                        "{NO_FURTHER} due to call cost exceeds limit for messageExpression: {}",
                        quote(&rule.message_expression)
                    ));
                }
                Ok(Value::Str(text)) => {
                    let text = text.trim();
                    if (1..=MAX_MESSAGE).contains(&text.len()) && !text.contains('\n') {
                        return Ok(text.to_owned());
                    }
                }
                _ => {}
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
