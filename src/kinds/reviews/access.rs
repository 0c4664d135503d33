//! What somebody may do.

use apimachinery::field::FieldError;
use apimachinery::selector::{FieldSelector, LabelSelector};
use apimachinery::validation::{label_value, qualified_name};
use apimachinery::{ApiError, GroupName, User};
use openapi::view::authorization_v1::{
    LabelSelectorAttributes, ResourceAttributes, SelfSubjectRulesReviewMut, SubjectAccessReview,
    SubjectAccessReviewMut,
};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use crate::catalog::Request;
use crate::kinds::common::selector;
use crate::registry::Registry;
use crate::registry::authority::{self, Decision, PolicyRule};

pub fn review_rules(
    registry: &Registry,
    request: &Request,
    review: &mut Value,
) -> Result<(), ApiError> {
    let mut review = SelfSubjectRulesReviewMut::of(review);
    if review.view().spec().namespace().is_empty() {
        return Err(ApiError::bad_request("no namespace on request"));
    }
    let authority = registry.authority().ok_or_else(|| ApiError::generic(503))?;
    let (rules, error) = authority.rules(&request.user, &review.view().spec().namespace());
    let (mut on_resources, mut on_paths) = (Vec::new(), Vec::new());
    for PolicyRule { verbs, api_groups, resources, resource_names, non_resource_urls } in rules {
        if !resources.is_empty() {
            on_resources.push(json!({"verbs": verbs, "apiGroups": api_groups, "resources": resources, "resourceNames": resource_names}));
        }
        if !non_resource_urls.is_empty() {
            on_paths.push(json!({"verbs": verbs, "nonResourceURLs": non_resource_urls}));
        }
    }
    review.metadata().clear();
    review.spec().clear();
    review.status().set(json!({
        "resourceRules": on_resources,
        "nonResourceRules": on_paths,
        "evaluationError": error,
    }));
    Ok(())
}

/// It has the fields of a SubjectAccessReview, less the subject.
pub fn review_self(
    registry: &Registry,
    request: &Request,
    review: &mut Value,
) -> Result<(), ApiError> {
    let errors = errors(SubjectAccessReview::of(review));
    answer(registry, &request.user, review, &errors)
}

/// A SubjectAccessReview, or its local form, which has a namespace.
pub fn review_subject(
    registry: &Registry,
    _: &Request,
    review: &mut Value,
) -> Result<(), ApiError> {
    let view = SubjectAccessReview::of(review);
    let (spec, namespace) = (view.spec(), view.metadata().namespace());
    let mut errors = errors(view);
    if spec.user().is_empty() && spec.groups().is_empty() {
        errors.push(spec.user().invalid("at least one of user or group must be specified"));
    }
    if !namespace.is_empty() {
        let asked = spec.resource_attributes().get().map(|it| it.namespace());
        errors.extend(
            asked
                .filter(|it| *it != namespace)
                .map(|it| it.invalid("must match metadata.namespace")),
        );
        errors.extend(
            spec.non_resource_attributes()
                .get()
                .map(|it| it.invalid("disallowed on this kind of request")),
        );
    }
    let groups = spec.groups().values().map(String::from).collect();
    let user = User { name: spec.user().to_string(), groups, ..User::default() };
    answer(registry, &user, review, &errors)
}

fn answer(
    registry: &Registry,
    user: &User,
    review: &mut Value,
    errors: &[FieldError],
) -> Result<(), ApiError> {
    ApiError::check(GroupName { group: "authorization.k8s.io", name: "" }, "", errors)?;
    let ignored =
        ignored_selectors(SubjectAccessReview::of(review).spec().resource_attributes().or_zero());
    let Decision { allowed, reason } =
        registry.authorize(user, &question(SubjectAccessReview::of(review)));
    SubjectAccessReviewMut::of(review)
        .status()
        .set(json!({"allowed": allowed, "reason": reason, "evaluationError": ignored}));
    Ok(())
}

fn question(review: SubjectAccessReview<'_>) -> authority::Attributes<'_> {
    let Some(it) = review.spec().resource_attributes().get() else {
        let it = review.spec().non_resource_attributes().or_zero();
        let (verb, path) = (it.verb().value(), it.path().value());
        return authority::Attributes { verb, path, resource: None };
    };
    let resource = authority::ResourceAttributes {
        group: it.group().value(),
        version: it.version().value(),
        resource: it.resource().value(),
        subresource: it.subresource().value(),
        namespace: it.namespace().value(),
        name: it.name().value(),
    };
    authority::Attributes { verb: it.verb().value(), path: "", resource: Some(resource) }
}

/// Names the selectors that are valid in a review, and that a list would refuse.
fn ignored_selectors(attributes: ResourceAttributes) -> String {
    let (fields, labels) =
        (attributes.field_selector().or_zero(), attributes.label_selector().or_zero());
    let are_fields_good = FieldSelector::parse(&fields.raw_selector()).is_ok()
        && fields
            .requirements()
            .iter()
            .all(|it| matches!(it.operator().value(), "In" | "NotIn") && it.values().len() == 1);
    let are_labels_good = LabelSelector::parse(&labels.raw_selector()).is_ok()
        && labels.requirements().iter().all(|it| selector::requirement_errors(it).is_empty());
    let bad = [(are_fields_good, fields.trail()), (are_labels_good, labels.trail())]
        .into_iter()
        .filter(|(is_good, _)| !is_good);
    Vec::from_iter(bad.map(|(_, path)| format!("{path} ignored due to parse error"))).join("; ")
}

fn errors(review: SubjectAccessReview) -> Vec<FieldError> {
    let (resource, other) =
        (review.spec().resource_attributes(), review.spec().non_resource_attributes());
    let mut errors = Vec::from_iter(match (resource.is_some(), other.is_some()) {
        (false, false) => Some(resource.invalid(
            "exactly one of nonResourceAttributes or resourceAttributes must be specified",
        )),
        (true, true) => {
            Some(other.invalid("cannot be specified in combination with resourceAttributes"))
        }
        _ => None,
    });
    if let Some(fields) = resource.or_zero().field_selector().get() {
        errors.extend(selector_errors(fields.cast()));
        let keys = fields.requirements().iter().map(|each| each.key());
        errors
            .extend(keys.filter(|key| key.is_empty()).map(|key| key.required("must be specified")));
    }
    if let Some(labels) = resource.or_zero().label_selector().get() {
        errors.extend(selector_errors(labels));
        for requirement in labels.requirements() {
            errors.extend(requirement.key().check(qualified_name));
            errors.extend(requirement.values().iter().flat_map(|value| value.check(label_value)));
        }
    }
    let metadata = review.metadata();
    if metadata.set_fields().any(|(name, _)| !matches!(name, "managedFields" | "namespace")) {
        let except = if metadata.namespace().is_empty() { "" } else { " except for namespace" };
        errors.push(metadata.invalid(format!("must be empty{except}")));
    }
    errors
}

/// What selectors of labels and of fields have in common.
fn selector_errors(selector: LabelSelectorAttributes) -> Vec<FieldError> {
    let (raw, requirements) = (selector.raw_selector(), selector.requirements());
    let mut errors = Vec::from_iter(match (raw.is_empty(), requirements.is_empty()) {
        (true, true) => Some(requirements.required(format!(
            "when {} is specified, requirements or rawSelector is required",
            selector.trail()
        ))),
        (false, false) => Some(raw.invalid("may not specified at the same time as requirements")),
        _ => None,
    });
    errors.extend(
        requirements
            .iter()
            .filter_map(|each| selector::values_error(each.operator(), each.values())),
    );
    errors
}
