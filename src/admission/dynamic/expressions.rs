//! Runs the CEL of match conditions and policies.

use apimachinery::go::aggregate;
use cel::{Authorize, Bindings, Budget, Decision, Fault, Program, Question, Value};
use serde::Deserialize;
use serde_json::Value as Json;

use super::subject::Input;
use crate::kinds::admissionregistration::Scope;

/// What the match conditions of one webhook or policy may cost together.
const CONDITIONS_BUDGET: u64 = 2_500_000;
pub const OUT_OF_BUDGET: &str =
    "validation failed due to running out of cost budget, no further validation rules will be run";

pub struct Expression {
    pub source: String,
    /// Validation lets in none that fails to compile, but another release may have stored it.
    pub program: Result<Program, String>,
}

impl Expression {
    pub fn new(source: &str, compile: impl FnOnce(&str) -> Result<Program, String>) -> Self {
        Self { source: source.into(), program: compile(source) }
    }

    /// Whether it can take long even on a small object.
    pub fn is_costly(&self) -> bool {
        self.program.as_ref().is_ok_and(|program| !program.is_linear())
    }

    /// Its value or its fault. `None` means that the budget is spent, which voids all outcomes.
    pub fn run<'a>(
        &'a self,
        bindings: &Bindings<'a>,
        budget: &mut Budget,
    ) -> Option<Result<Value<'a>, String>> {
        let outcome = match &self.program {
            Ok(program) => program.run(bindings, budget),
            Err(why) => return Some(Err(format!("compilation error: {why}"))),
        };
        let explain = |fault| format!("expression '{}' resulted in error: {fault}", self.source);
        (!matches!(outcome, Err(Fault::OutOfBudget))).then(|| outcome.map_err(explain))
    }
}

/// What a policy's expressions see besides the request.
#[derive(Clone, Copy)]
pub struct Extras<'a> {
    pub params: &'a Json,
    pub namespace: &'a Json,
    pub variables: &'a [(String, Expression)],
}

impl Extras<'_> {
    pub const NONE: Self = Self { params: &Json::Null, namespace: &Json::Null, variables: &[] };
}

impl Input {
    /// The authorizer, for the request's user. `bindings` borrows it.
    pub fn authorize(&self) -> impl Fn(&Question) -> Decision {
        |question| (self.authorizer)(&self.user, question)
    }

    pub fn bindings<'a>(&'a self, authorize: Authorize<'a>, extras: Extras<'a>) -> Bindings<'a> {
        let variables = extras.variables.iter().map(|(name, expression)| {
            (name.as_str(), expression.program.as_ref().map_err(String::as_str))
        });
        let own_resource = Value::resource_check(authorize, self.question.clone());
        Bindings::default()
            .with("object", Value::dynamic(&self.object))
            .with("oldObject", Value::dynamic(&self.old_object))
            .with("request", Value::dynamic(&self.request))
            .with("params", Value::dynamic(extras.params))
            .with("namespaceObject", Value::dynamic(extras.namespace))
            .with("authorizer", Ok(Value::authorizer(authorize)))
            .with("authorizer.requestResource", Ok(own_resource))
            .with_lazy("variables", variables)
    }
}

#[derive(Deserialize)]
pub struct MatchCondition {
    expression: String,
}

/// The match conditions of one webhook or policy.
pub struct Conditions(pub Vec<Expression>);

impl Conditions {
    pub fn compile(conditions: &[MatchCondition], scope: &mut Scope) -> Self {
        let compile =
            |it: &MatchCondition| Expression::new(&it.expression, |it| scope.check_condition(it));
        Self(conditions.iter().map(compile).collect())
    }

    /// Whether all hold. One that is false outweighs the faults of others.
    pub fn hold(&self, input: &Input, extras: Extras) -> Result<bool, String> {
        let authorize = input.authorize();
        let bindings = input.bindings(&authorize, Extras { namespace: &Json::Null, ..extras });
        let mut budget = Budget::new(CONDITIONS_BUDGET);
        let outcomes: Option<Vec<_>> =
            self.0.iter().map(|condition| condition.run(&bindings, &mut budget)).collect();
        let outcomes = outcomes.ok_or(OUT_OF_BUDGET)?;
        if outcomes.iter().any(|outcome| matches!(outcome, Ok(Value::Bool(false)))) {
            return Ok(false);
        }
        let faults: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
        if faults.is_empty() { Ok(true) } else { Err(aggregate(&faults)) }
    }
}
