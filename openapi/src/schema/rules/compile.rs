//! The compiled rules of a schema, in a tree that has only the branches that lead to one.

use std::sync::Arc;

use cel::{Declaration, Environment, Patterns, Program, Type};

use super::declare::declare;
use super::field_path;
use crate::schema::{RESOURCE_FIELDS, Rule, Schema};

/// Every rule of a resource's schema, ready to run.
pub struct Rules {
    pub(super) root: Option<Node>,
    /// None of them can take long on a small object.
    pub are_quick: bool,
}

impl Rules {
    /// Compiles the rules of a resource's schema. One that does not compile fails when it is run.
    pub fn compile(schema: &Schema) -> Self {
        let root = Node::compile(Subject::resource(schema), &mut Patterns::default());
        Self { are_quick: root.iter().all(Node::is_quick), root }
    }

    /// Whether the schema has no rules.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }
}

/// A node of a schema, as the `self` of rules.
pub(super) struct Subject<'a> {
    pub schema: &'a Schema,
    pub is_resource: bool,
    /// Made at the outermost node that has rules, and shared with those below it.
    pub declaration: Option<Arc<Declaration>>,
    /// What costs are estimated by. Below a resource with rules, that is the `metadata` which they
    /// see, without the bounds that the schema may give it.
    sizes: Option<Arc<Declaration>>,
}

impl<'a> Subject<'a> {
    pub fn resource(schema: &'a Schema) -> Self {
        Self::new(schema, true, None, None)
    }

    pub fn of(schema: &'a Schema) -> Self {
        Self::new(schema, schema.embedded_resource, None, None)
    }

    fn new(
        schema: &'a Schema,
        is_resource: bool,
        known: Option<&Arc<Declaration>>,
        sizes: Option<&Arc<Declaration>>,
    ) -> Self {
        let own = || (!schema.validations.is_empty()).then(|| declare(schema, is_resource));
        let declaration = known.cloned().or_else(own);
        Self { schema, is_resource, sizes: sizes.or(declaration.as_ref()).cloned(), declaration }
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a String, Self)> {
        self.schema.properties.iter().map(|(name, property)| {
            // A rule on a resource sees less of these than a rule on the field itself.
            let is_implied = self.is_resource && RESOURCE_FIELDS.contains(&name.as_str());
            let known = self.declaration.as_ref().filter(|_| !is_implied);
            let known = known.and_then(|declaration| declaration.field(name));
            let sizes = self.sizes.as_ref().and_then(|sizes| sizes.field(name));
            (name, Self::new(property, property.embedded_resource, known, sizes))
        })
    }

    /// The items of a list, or the values of a map.
    pub fn elements(&self) -> Option<Self> {
        let schema = self.schema.items.as_deref().or(self.schema.map_values())?;
        let known = self.declaration.as_ref().and_then(|declaration| declaration.elements());
        let sizes = self.sizes.as_ref().and_then(|sizes| sizes.elements());
        Some(Self::new(schema, schema.embedded_resource, known, sizes))
    }

    /// Compiles the node's own rules, unless it has rules but no type to check them against.
    pub fn compile(&self, patterns: &mut Patterns) -> Option<Vec<Compiled>> {
        let rules = &self.schema.validations;
        if rules.is_empty() {
            return Some(Vec::new());
        }
        let compile = |rule| Compiled::new(rule, self, patterns);
        let mut compiled: Vec<_> = rules.iter().map(compile).collect::<Option<_>>()?;
        if compiled.iter().any(Compiled::uses_old_self) {
            compiled.iter_mut().for_each(|rule| rule.message_sees_old_self = true);
        }
        Some(compiled)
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
    pub fn compile(subject: Subject, patterns: &mut Patterns) -> Option<Self> {
        let rules = subject.compile(patterns).unwrap_or_default();
        let mut properties = Vec::new();
        for (name, property) in subject.properties() {
            properties.extend(Self::compile(property, patterns).map(|node| (name.clone(), node)));
        }
        let elements = subject.elements().and_then(|it| Self::compile(it, patterns)).map(Box::new);
        let needed = !rules.is_empty() || !properties.is_empty() || elements.is_some();
        needed.then_some(Self { rules, properties, elements })
    }

    fn is_quick(&self) -> bool {
        let expressions =
            self.rules.iter().flat_map(|rule| rule.message.iter().chain([&rule.test]));
        let mut below =
            self.properties.iter().map(|(_, node)| node).chain(self.elements.as_deref());
        expressions.flatten().all(|it| it.program.is_linear()) && below.all(Self::is_quick)
    }
}

/// One rule.
pub(super) struct Compiled {
    /// That of `self` and `oldSelf`.
    pub declaration: Arc<Declaration>,
    pub test: Result<Expression, String>,
    pub message: Option<Result<Expression, String>>,
    /// Kubernetes gives messages `oldSelf` only on a node that has a transition rule.
    pub message_sees_old_self: bool,
    /// Where a failure is reported, from the rule's node.
    pub field: String,
}

impl Compiled {
    fn new(rule: &Rule, subject: &Subject, patterns: &mut Patterns) -> Option<Self> {
        let (declaration, sizes) = (subject.declaration.as_ref()?, subject.sizes.as_ref()?);
        let own = Type::declared(declaration, "selfType0".to_owned())?;
        let optional = rule.optional_old_self == Some(true);
        let old = if optional { Type::optional(own.clone()) } else { own.clone() };
        let environment = Environment::default().with("self", own).with("oldSelf", old);
        let mut compile =
            |source, purpose: &Purpose| purpose.compile(source, &environment, sizes, patterns);
        let blank = rule.rule.trim().is_empty();
        let test = compile(if blank { "true" } else { &rule.rule }, &TEST);
        let has_message = test.is_ok() && !rule.message_expression.is_empty();
        Some(Self {
            declaration: Arc::clone(declaration),
            test,
            message: has_message.then(|| compile(&rule.message_expression, &MESSAGE)),
            message_sees_old_self: false,
            field: field_path::resolve(&rule.field_path, subject.schema).unwrap_or_default(),
        })
    }

    /// Whether this is a transition rule.
    pub fn uses_old_self(&self) -> bool {
        self.test.as_ref().is_ok_and(|test| test.uses_old_self)
    }
}

/// A `rule` or a `messageExpression`.
pub(super) struct Expression {
    pub program: Program,
    pub uses_old_self: bool,
    pub estimated_cost: u64,
}

/// What an expression is for: the type that it must have, and the words for each way to fail.
struct Purpose {
    result: Type,
    checking: &'static str,
    other_result: &'static str,
    planning: &'static str,
}

static TEST: Purpose = Purpose {
    result: Type::BOOL,
    checking: "compilation",
    other_result: "cel expression must evaluate to a bool",
    planning: "program instantiation",
};

static MESSAGE: Purpose = Purpose {
    result: Type::STRING,
    checking: "messageExpression compilation",
    other_result: "messageExpression must evaluate to a string",
    planning: "messageExpression instantiation",
};

impl Purpose {
    fn compile(
        &self,
        source: &str,
        environment: &Environment,
        subject: &Declaration,
        patterns: &mut Patterns,
    ) -> Result<Expression, String> {
        let failed = |stage| move |error| format!("{stage} failed: {error}");
        let checked = environment.check(source).map_err(failed(self.checking))?;
        if checked.result() != self.result {
            return Err(self.other_result.to_owned());
        }
        Ok(Expression {
            uses_old_self: checked.mentions("oldSelf"),
            estimated_cost: checked.estimated_cost(subject),
            program: checked.plan(patterns).map_err(failed(self.planning))?,
        })
    }
}
