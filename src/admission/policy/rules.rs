//! One policy's expressions, and what they make of a request.

use std::sync::Arc;

use cel::{Budget, Value};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::admission::dynamic::{
    Conditions, Criteria, Expression, Extras, FailurePolicy, Input, MatchCondition, OUT_OF_BUDGET,
    Subject,
};
use crate::catalog::{Resource, split_api_version};
use crate::kinds::admissionregistration::Scope;

/// What a policy's validations and messages may cost together, and its annotations again.
const BUDGET: u64 = 10_000_000;
const MAX_MESSAGE_BYTES: usize = 5 << 10;

#[derive(Deserialize)]
pub struct Document {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    param_kind: Option<ParamKind>,
    match_constraints: Criteria,
    match_conditions: Vec<MatchCondition>,
    variables: Vec<Variable>,
    validations: Vec<Validation>,
    audit_annotations: Vec<Annotation>,
    failure_policy: FailurePolicy,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ParamKind {
    api_version: String,
    kind: String,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    expression: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Validation {
    expression: String,
    message: String,
    message_expression: String,
    reason: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Annotation {
    key: String,
    value_expression: String,
}

pub struct Policy {
    spec: Spec,
    variables: Vec<(String, Expression)>,
    conditions: Conditions,
    /// These three are in the order of the spec.
    validations: Vec<Expression>,
    messages: Vec<Option<Expression>>,
    annotations: Vec<Expression>,
}

/// A validation that doesn't hold, or a fault that the failure policy doesn't ignore.
#[derive(Clone)]
pub struct Failure {
    pub message: String,
    pub code: u16,
    /// The binding's actions have no say in it.
    pub always_denies: bool,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), code: 422, always_denies: false }
    }
}

impl Policy {
    pub fn compile(Document { spec }: Document) -> Self {
        let mut scope = Scope::new(spec.param_kind.is_some()).with_variables();
        let mut variables = Vec::new();
        for Variable { name, expression } in &spec.variables {
            variables
                .push((name.clone(), Expression::new(expression, |it| scope.declare(name, it))));
        }
        let conditions = Conditions::compile(&spec.match_conditions, &mut scope);
        let (mut validations, mut messages) = (Vec::new(), Vec::new());
        for Validation { expression, message_expression: message, .. } in &spec.validations {
            validations.push(Expression::new(expression, |it| scope.check_condition(it)));
            let compile = || Expression::new(message, |it| scope.check_message(it));
            messages.push((!message.is_empty()).then(compile));
        }
        let sources = spec.audit_annotations.iter().map(|each| &each.value_expression);
        let annotations = sources
            .map(|source| Expression::new(source, |it| scope.check_annotation(it)))
            .collect();
        Self { spec, variables, conditions, validations, messages, annotations }
    }

    pub fn criteria(&self) -> &Criteria {
        &self.spec.match_constraints
    }

    pub fn failure_policy(&self) -> FailurePolicy {
        self.spec.failure_policy
    }

    pub fn is_costly(&self) -> bool {
        let lists =
            [&self.conditions.0, &self.validations, &self.annotations].into_iter().flatten();
        let variables = self.variables.iter().map(|(_, expression)| expression);
        lists.chain(variables).chain(self.messages.iter().flatten()).any(Expression::is_costly)
    }

    /// Where its parameters are, if it takes any.
    pub fn param_resource(&self, subject: &Subject) -> Result<Option<Arc<Resource>>, String> {
        let Some(ParamKind { api_version, kind }) = &self.spec.param_kind else { return Ok(None) };
        let resource = subject.attributes.registry.catalog().find_kind(api_version, kind).cloned();
        let (group, version) = split_api_version(api_version);
        resource.map(Some).ok_or_else(|| {
            format!(
                "failed to find resource referenced by paramKind: '{group}/{version}, Kind={kind}'"
            )
        })
    }

    /// Runs the policy with one value of `params`.
    pub fn judge(&self, input: &Input, params: &Json, namespace: &Json) -> Vec<Failure> {
        let extras = Extras { params, namespace, variables: &self.variables };
        let outcome = self.conditions.hold(input, extras).and_then(|holds| {
            if !holds {
                return Ok(Vec::new());
            }
            let failures = self.validate(input, extras).ok_or(OUT_OF_BUDGET)?;
            Ok([failures, self.annotate(input, extras).ok_or(OUT_OF_BUDGET)?].concat())
        });
        outcome.unwrap_or_else(|why| self.fault(why).into_iter().collect())
    }

    fn fault(&self, why: String) -> Option<Failure> {
        (self.spec.failure_policy == FailurePolicy::Fail).then(|| Failure::new(why))
    }

    /// `None` if the budget runs out.
    fn validate(&self, input: &Input, extras: Extras) -> Option<Vec<Failure>> {
        let authorize = input.authorize();
        let (bindings, mut budget) = (input.bindings(&authorize, extras), Budget::new(BUDGET));
        let outcomes = self.validations.iter().map(|each| each.run(&bindings, &mut budget));
        let outcomes: Vec<_> = outcomes.collect::<Option<_>>()?;

        let mut failures = Vec::new();
        let rules = self.spec.validations.iter().zip(&self.messages);
        for (outcome, (validation, message)) in outcomes.into_iter().zip(rules) {
            failures.extend(match outcome {
                Ok(Value::Bool(true)) => None,
                Err(why) => self.fault(why),
                Ok(_) => match message.as_ref().map(|it| it.run(&bindings, &mut budget)) {
                    Some(None) => self.fault(format!("failed messageExpression: {OUT_OF_BUDGET}")),
                    Some(Some(Ok(Value::Str(text)))) => Some(validation.failure(&text)),
                    _ => Some(validation.failure("")),
                },
            });
        }
        Some(failures)
    }

    /// Logs the audit annotations, and returns their faults. `None` if the budget runs out.
    fn annotate(&self, input: &Input, extras: Extras) -> Option<Vec<Failure>> {
        let authorize = input.authorize();
        let (bindings, mut budget) = (input.bindings(&authorize, extras), Budget::new(BUDGET));
        let mut faults = Vec::new();
        for (expression, spec) in self.annotations.iter().zip(&self.spec.audit_annotations) {
            match expression.run(&bindings, &mut budget)? {
                Ok(Value::Str(value)) if !value.trim().is_empty() => {
                    tracing::debug!(key = spec.key, value = value.trim(), "audit annotation");
                }
                Ok(_) => {}
                Err(why) => {
                    faults.extend(self.fault(why).map(|it| Failure { always_denies: true, ..it }));
                }
            }
        }
        Some(faults)
    }
}

impl Validation {
    /// `computed` is what the message expression gave, if anything.
    fn failure(&self, computed: &str) -> Failure {
        let computed = Some(computed.trim())
            .filter(|text| text.len() <= MAX_MESSAGE_BYTES && !text.contains('\n'));
        let mut texts = computed.into_iter().chain([self.message.trim()]);
        let message = match texts.find(|text| !text.is_empty()) {
            Some(text) => text.to_owned(),
            None => format!("failed expression: {}", self.expression.trim()),
        };
        let code = match self.reason.as_str() {
            "Forbidden" => 403,
            "RequestEntityTooLarge" => 413,
            _ => 422,
        };
        Failure { code, ..Failure::new(message) }
    }
}
