//! ValidatingAdmissionPolicy.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1035_label, dns1123_subdomain, qualified_name};
use apimachinery::{Object, Subresource};
use openapi::jsonpath::JsonPath;
use openapi::view::admissionregistration_v1::{
    AuditAnnotation, ParamKind, ValidatingAdmissionPolicy as Policy,
    ValidatingAdmissionPolicyMut as PolicyMut, ValidatingAdmissionPolicyStatus as Status,
    Validation, Variable,
};
use openapi::view::prelude::*;
use serde_json::Value;

use super::expressions::Scope;
use super::{API, FAILURE_POLICIES, matching};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{conditions, status};
use crate::kinds::core::checks;
use crate::registry::Kind;

const MAX_ANNOTATIONS: usize = 20;
const MAX_ANNOTATION_BYTES: usize = 5 * 1024;
const RESERVED_WORDS: &str = "true false null in as break const continue else for function if \
    import let loop package namespace return var void while";

pub fn kind() -> Kind {
    Resource::built_in(API, "validatingadmissionpolicies", Policies).into()
}

struct Policies;

impl Strategy for Policies {
    fn is_costly(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut policy = PolicyMut::of(object);
        policy.spec().failure_policy().set_default("Fail");
        policy
            .spec()
            .match_constraints()
            .get_mut()
            .into_iter()
            .for_each(matching::default_resources);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<Policy>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
        status::keep_metadata_on_status(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields_and_metadata(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = Policy::of(object).spec();
        let mut errors = validation::metadata(&object["metadata"], false, dns1123_subdomain);
        errors.extend(spec.failure_policy().or_zero().one_of(FAILURE_POLICIES));
        errors.extend(spec.param_kind().into_iter().flat_map(param_kind_errors));
        match spec.match_constraints().get() {
            None => errors.push(spec.match_constraints().required("")),
            Some(constraints) => {
                errors.extend(matching::resources_errors(constraints));
                errors.extend(constraints.resource_rules().non_empty(""));
            }
        }
        errors.extend(matching::condition_errors(
            spec.match_conditions(),
            spec.param_kind().is_some(),
        ));
        errors.extend(expression_errors(Policy::of(object)));
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        match request.subresource() {
            None => self.validate(new),
            Some(_) => status_errors(Policy::of(new).status()),
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::typed("integer", "Validations", "How many it has."),
            Column::text("ParamKind", "The kind of its parameters."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let spec = Policy::of(object).spec();
        let params = spec.param_kind().get();
        let params =
            params.map_or("<unset>".into(), |it| format!("{}/{}", it.api_version(), it.kind()));
        vec![
            object.name().into(),
            spec.validations().len().into(),
            params.into(),
            age_cell(object, now),
        ]
    }
}

fn param_kind_errors(params: ParamKind) -> Vec<FieldError> {
    let api_version = params.api_version();
    let part_error = |part: &str, faults: Vec<String>| {
        (!part.is_empty() && !faults.is_empty())
            .then(|| FieldError::invalid(api_version.trail(), part, faults.join(",")))
    };
    let mut errors = Vec::new();
    match validation::group_version(&api_version) {
        _ if api_version.is_empty() => errors.push(api_version.required("")),
        None => errors
            .push(api_version.invalid(format!("unexpected GroupVersion string: {api_version}"))),
        Some((group, version)) => {
            errors.extend(part_error(group, dns1123_subdomain(group)));
            errors.extend(
                version.is_empty().then(|| api_version.invalid("version must be specified")),
            );
            errors.extend(part_error(version, dns1035_label(version)));
        }
    }
    errors.extend(checks::required(params.kind(), validation::kind));
    errors
}

fn expression_errors(policy: Policy) -> Vec<FieldError> {
    let spec = policy.spec();
    let (validations, annotations) = (spec.validations(), spec.audit_annotations());
    let mut scope = Scope::new(spec.param_kind().is_some());
    if !spec.variables().is_empty() {
        scope = scope.with_variables();
    }
    let mut errors = Vec::new();
    errors.extend(spec.variables().iter().flat_map(|each| variable_errors(each, &mut scope)));
    if validations.is_empty() && annotations.is_empty() {
        let detail = "validations or auditAnnotations must contain at least one item";
        errors.extend([validations.required(detail), annotations.required(detail)]);
    }
    errors.extend(validations.iter().flat_map(|each| validation_errors(each, &mut scope)));
    if annotations.len() > MAX_ANNOTATIONS {
        errors.push(
            annotations
                .invalid(format!("must not have more than {MAX_ANNOTATIONS} auditAnnotations")),
        );
    }
    let mut keys = HashSet::new();
    for annotation in annotations {
        errors.extend(annotation_errors(annotation, &policy.metadata().name(), &mut scope));
        errors.extend(checks::unique(annotation.key(), &mut keys));
    }
    errors
}

/// The fault of an expression that must be there and pass `check`.
fn required_expression(
    text: Text,
    check: impl FnOnce(&str) -> Result<cel::Program, String>,
) -> Option<FieldError> {
    match text.trim() {
        "" => Some(text.required("expression is not specified")),
        _ => check(&text).err().map(|why| text.invalid(why)),
    }
}

fn variable_errors<'a>(variable: Variable<'a>, scope: &mut Scope<'a>) -> Vec<FieldError> {
    let name = variable.name();
    let is_reserved = RESERVED_WORDS.split(' ').any(|word| name == word);
    let mut errors = Vec::new();
    if name.trim().is_empty() {
        errors.push(name.required("name is not specified"));
    } else if is_reserved || !validation::c_identifier(&name).is_empty() {
        errors.push(name.invalid("must be a valid CEL identifier"));
    }
    errors.extend(required_expression(variable.expression(), |source| {
        scope.declare(name.value(), source)
    }));
    errors
}

fn validation_errors(validation: Validation, scope: &mut Scope) -> Vec<FieldError> {
    let blank = |text: Text| {
        (!text.is_empty() && text.trim().is_empty())
            .then(|| text.invalid("must be non-empty if specified"))
    };
    let (message, computed) = (validation.message(), validation.message_expression());
    let mut errors = Vec::from_iter(required_expression(validation.expression(), |it| {
        scope.check_condition(it)
    }));
    if !computed.is_empty() {
        errors.extend(
            blank(computed).or_else(|| required_expression(computed, |it| scope.check_message(it))),
        );
    }
    errors.extend(blank(message));
    if message.trim().contains(['\n', '\r']) {
        errors.push(message.invalid("must not contain line breaks"));
    }
    let reasons = ["Forbidden", "Invalid", "RequestEntityTooLarge"];
    errors.extend(validation.reason().get().and_then(|reason| reason.one_of(&reasons)));
    errors
}

fn annotation_errors(
    annotation: AuditAnnotation,
    policy: &str,
    scope: &mut Scope,
) -> Vec<FieldError> {
    let (key, value) = (annotation.key(), annotation.value_expression());
    let full_key = format!("{policy}/{key}");
    let mut errors = match policy {
        "" => vec![key.invalid("requires metadata.name be non-empty")],
        _ => checks::invalid_each(key.trail(), &full_key, qualified_name(&full_key)),
    };
    errors.extend(match value.trim() {
        "" => Some(value.required("valueExpression is not specified")),
        long if long.len() > MAX_ANNOTATION_BYTES => {
            Some(value.required(format!("must not exceed {MAX_ANNOTATION_BYTES} bytes in length")))
        }
        source => scope.check_annotation(source).err().map(|why| value.invalid(why)),
    });
    errors
}

fn status_errors(status: Status) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for warning in status.type_checking().or_zero().expression_warnings() {
        errors.extend(warning.warning().non_empty());
        let field = warning.field_ref();
        errors.extend(match field.trim() {
            "" => Some(field.required("")),
            path => JsonPath::parse(path)
                .err()
                .map(|why| field.invalid(format!("invalid JSONPath: {why}"))),
        });
    }
    errors.extend(conditions::errors(status.conditions()));
    errors
}
