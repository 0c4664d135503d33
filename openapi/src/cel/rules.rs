//! The compiled rules of a schema, in a tree that has only the branches that lead to one.

use super::field_path;
use super::fields::Shape;
use super::library::regex::Patterns;
use super::program::{Program, Purpose};
use super::types::Type;
use crate::schema::{Rule, Schema};

/// Every rule of a resource's schema, ready to run.
#[derive(Default)]
pub struct Rules {
    pub(super) root: Option<Node>,
}

impl Rules {
    /// Compiles the rules of a resource's schema. One that does not compile fails when it is run.
    pub fn compile(schema: &Schema) -> Self {
        Self { root: Node::compile(Shape::resource(schema), &mut Patterns::default()) }
    }

    /// Whether the schema has no rules.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rules").finish_non_exhaustive()
    }
}

/// The rules at and below one node of a schema.
pub(super) struct Node {
    /// One for each of the schema's `validations`.
    pub rules: Vec<Compiled>,
    pub properties: Vec<(String, Node)>,
    /// For the items of a list or the values of a map.
    pub elements: Option<Box<Node>>,
}

impl Node {
    pub fn compile(shape: Shape, patterns: &mut Patterns) -> Option<Self> {
        let rules = compile_own(shape, patterns).unwrap_or_default();
        let mut properties = Vec::new();
        for (name, property) in &shape.schema.properties {
            if let Some(node) = Self::compile(Shape::of(property), patterns) {
                properties.push((name.clone(), node));
            }
        }
        let elements = shape.items().or(shape.values());
        let elements = elements.and_then(|shape| Self::compile(shape, patterns)).map(Box::new);
        let needed = !rules.is_empty() || !properties.is_empty() || elements.is_some();
        needed.then_some(Self { rules, properties, elements })
    }
}

/// One rule.
pub(super) struct Compiled {
    pub program: Result<Program, String>,
    pub message: Option<Result<Program, String>>,
    /// Kubernetes gives messages `oldSelf` only on a node that has a transition rule.
    pub message_sees_old_self: bool,
    /// Where a failure is reported, from the rule's node.
    pub field: String,
}

impl Compiled {
    fn new(rule: &Rule, shape: Shape, new: &Type, patterns: &mut Patterns) -> Self {
        let optional = rule.optional_old_self == Some(true);
        let old = if optional { Type::optional(new.clone()) } else { new.clone() };
        let mut compile =
            |source, purpose| Program::compile(source, purpose, (new, &old), patterns);
        let blank = rule.rule.trim().is_empty();
        let program = compile(if blank { "true" } else { &rule.rule }, Purpose::Rule);
        let has_message = program.is_ok() && !rule.message_expression.is_empty();
        let message = has_message.then(|| compile(&rule.message_expression, Purpose::Message));
        let field = field_path::resolve(&rule.field_path, shape.schema).unwrap_or_default();
        Self { program, message, message_sees_old_self: false, field }
    }

    /// Whether this is a transition rule.
    pub fn uses_old_self(&self) -> bool {
        self.program.as_ref().is_ok_and(|program| program.uses_old_self)
    }
}

/// Compiles the rules of one node, unless it has rules but no type to check them against.
pub(super) fn compile_own(shape: Shape, patterns: &mut Patterns) -> Option<Vec<Compiled>> {
    let rules = &shape.schema.validations;
    if rules.is_empty() {
        return Some(Vec::new());
    }
    let new = Type::of_self(shape)?;
    let mut compiled: Vec<_> =
        rules.iter().map(|rule| Compiled::new(rule, shape, &new, patterns)).collect();
    if compiled.iter().any(Compiled::uses_old_self) {
        for rule in &mut compiled {
            rule.message_sees_old_self = true;
        }
    }
    Some(compiled)
}
