//! FlowSchema.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use apimachinery::{Object, Subresource};
use openapi::view::flowcontrol_v1::{
    FlowSchema, FlowSchemaMut, NonResourcePolicyRule, PolicyRulesWithSubjects, ResourcePolicyRule,
    Subject,
};
use openapi::view::prelude::*;
use serde_json::Value;

use super::shared::{self, API};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata, status};
use crate::kinds::core::checks;
use crate::registry::Kind;

const PLURAL: &str = "flowschemas";
const MAX_PRECEDENCE: i64 = 10_000;
const VERBS: &[&str] =
    &["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];

pub fn kind() -> Kind {
    Resource::built_in(API, PLURAL, FlowSchemas).into()
}

struct FlowSchemas;

impl Strategy for FlowSchemas {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        FlowSchemaMut::of(object).spec().matching_precedence().set_default(1000);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<FlowSchema>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
        status::keep_metadata_on_status(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields_and_metadata(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let (name, spec) = (object.name(), FlowSchema::of(object).spec());
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        let precedence = spec.matching_precedence();
        errors.extend(match precedence.value() {
            ..=0 => Some(precedence.invalid("must be a positive value")),
            1 if name != "exempt" => Some(
                precedence.invalid("only the schema named 'exempt' may have matchingPrecedence 1"),
            ),
            1..=MAX_PRECEDENCE => None,
            _ => Some(precedence.invalid(format!("must not be greater than {MAX_PRECEDENCE}"))),
        });
        if let Some(method) = spec.distinguisher_method().get() {
            let fault = method.r#type().one_of(&["ByNamespace", "ByUser"]);
            errors.extend(fault.map(|fault| fault.with_rendered(method.echo())));
        }
        match spec.priority_level_configuration().name() {
            level if level.is_empty() => {
                errors.push(level.required("must reference a priority level"))
            }
            level => errors.extend(level.check(dns1123_subdomain)),
        }
        errors.extend(spec.rules().iter().flat_map(rule_errors));
        if shared::mandatory(PLURAL, object)
            .is_some_and(|fixed| !spec.same_as(FlowSchema::of(&fixed).spec()))
        {
            errors.push(spec.invalid(format!("spec of '{name}' must equal the fixed value")));
        }
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        if request.subresource().is_some() {
            shared::status_errors(new)
        } else {
            self.validate(new)
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("PriorityLevel", "The level that its requests get."),
            Column::text("MatchingPrecedence", "The lowest that matches wins."),
            Column::text("DistinguisherMethod", "What tells its flows apart."),
            Column::age(),
            Column::text("MissingPL", "Whether its level is missing."),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) = (FlowSchema::of(object).spec(), FlowSchema::of(object).status());
        let dangling =
            status.conditions().iter().find(|condition| condition.r#type() == "Dangling");
        vec![
            object.name().into(),
            spec.priority_level_configuration().name().value().into(),
            spec.matching_precedence().value().into(),
            cells::or_none(&spec.distinguisher_method().or_zero().r#type()),
            age_cell(object, now),
            dangling.map_or("?", |condition| condition.status().value()).into(),
        ]
    }
}

fn rule_errors(rule: PolicyRulesWithSubjects) -> Vec<FieldError> {
    let mut errors =
        Vec::from_iter(rule.subjects().non_empty("subjects must contain at least one value"));
    errors.extend(rule.subjects().iter().flat_map(subject_errors));
    if rule.resource_rules().is_empty() && rule.non_resource_rules().is_empty() {
        errors.push(
            rule.required("at least one of resourceRules and nonResourceRules has to be non-empty"),
        );
    }
    errors.extend(rule.resource_rules().iter().flat_map(resource_errors));
    errors.extend(rule.non_resource_rules().iter().flat_map(url_errors));
    errors
}

fn subject_errors(subject: Subject) -> Vec<FieldError> {
    let (kind, account) = (subject.kind(), subject.service_account());
    if let Some(unknown) = kind.one_of(&["Group", "ServiceAccount", "User"]) {
        return vec![unknown];
    }
    let members = [
        ("ServiceAccount", "serviceAccount", account.is_some(), account.or_zero().name()),
        ("User", "user", subject.user().is_some(), subject.user().or_zero().name()),
        ("Group", "group", subject.group().is_some(), subject.group().or_zero().name()),
    ];
    let mut errors =
        Vec::from_iter(members.into_iter().filter_map(|(owner, field, is_set, name)| {
            let path = name.trail().parent();
            match (kind == owner, is_set) {
                (true, true) => name.non_empty(),
                (true, false) => Some(FieldError::required(
                    path,
                    format!("{field} is required when subject kind is '{owner}'"),
                )),
                (false, true) => Some(FieldError::forbidden(
                    path,
                    format!("{field} is forbidden when subject kind is not '{owner}'"),
                )),
                (false, false) => None,
            }
        }));
    if let Some(account) = account.get().filter(|_| kind == "ServiceAccount") {
        if account.name() != "*" {
            errors.extend(checks::optional(account.name(), dns1123_subdomain));
        }
        match account.namespace() {
            none if none.is_empty() => {
                errors.push(none.required("must specify namespace for service account"))
            }
            namespace => errors.extend(namespace.check(dns1123_label)),
        }
    }
    errors
}

fn verbs_error<'a>(verbs: List<'a, Text<'a>>) -> Option<FieldError> {
    if verbs.contains("*") {
        return checks::lone_wildcard(verbs, "verbs");
    }
    let unknown =
        verbs.values().any(|verb| !VERBS.contains(&verb)).then(|| verbs.not_supported(VERBS));
    unknown.or_else(|| verbs.non_empty("verbs must contain at least one value"))
}

fn resource_errors(rule: ResourcePolicyRule) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(verbs_error(rule.verbs()));
    for (list, what) in [(rule.api_groups(), "api group"), (rule.resources(), "resource")] {
        errors.extend(list.non_empty(&format!("resource rules must supply at least one {what}")));
        errors.extend(checks::lone_wildcard(list, &format!("{what}s")));
    }
    let namespaces = rule.namespaces();
    if !rule.cluster_scope().value() {
        errors.extend(namespaces.non_empty(
            "resource rules that are not cluster scoped must supply at least one namespace",
        ));
    }
    if namespaces.contains("*") {
        errors.extend(checks::lone_wildcard(namespaces, "namespaces"));
        return errors;
    }
    for namespace in namespaces {
        errors.extend(dns1123_label(&namespace).iter().map(|fault| {
            namespace.invalid(format!(
                "each member of this list must be '*' or a DNS-1123 label; {fault}"
            ))
        }));
    }
    errors
}

fn url_errors(rule: NonResourcePolicyRule) -> Vec<FieldError> {
    let urls = rule.non_resource_urls();
    let mut errors = Vec::from_iter(verbs_error(rule.verbs()));
    errors.extend(urls.non_empty("nonResourceURLs must contain at least one value"));
    errors.extend(checks::lone_wildcard(urls, "non-resource URLs"));
    if !urls.contains("*") {
        errors.extend(urls.iter().filter_map(|url| Some(url.invalid(path_fault(&url)?))));
    }
    errors
}

fn path_fault(path: &str) -> Option<&'static str> {
    Some(match path {
        "" => "must not be empty",
        _ if !path.starts_with('/') => "must start with slash",
        _ if path.contains(' ') => "must not contain white-space",
        _ if path.contains("//") => "must not contain double slash",
        _ if path.strip_suffix("/*").unwrap_or(path).contains('*') => {
            "wildcard can only do suffix matching"
        }
        _ => return None,
    })
}
