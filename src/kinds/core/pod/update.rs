//! The few things about a Pod that may change once it exists.

use std::collections::{HashMap, HashSet};

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use openapi::view::core_v1::{
    NodeSelectorRequirement, NodeSelectorTerm, Pod, PodSpec, PodSpecMut, Toleration,
};
use openapi::view::prelude::*;

use super::parts::{MIRROR_ANNOTATION, is_mirror};
use super::validation::container::padded_image;
use super::validation::profiles::APP_ARMOR;
use super::validation::{tolerations, validate_annotations, validate_pod};
use crate::kinds::common::{diff, metadata};
use crate::kinds::core::checks::in_range;

const MUTABLE_FIELDS: &str = "`spec.containers[*].image`,`spec.initContainers[*].image`,\
    `spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),\
    `spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

pub fn validate(new: Pod<'_>, old: Pod<'_>) -> Vec<FieldError> {
    let mut errors = validate_whole(new, old);
    validate_annotation_changes(new, old, &mut errors);
    errors.extend(validate_spec(new.spec(), old.spec()));
    errors
}

/// What all writes of the spec check first.
pub fn validate_whole(new: Pod<'_>, old: Pod<'_>) -> Vec<FieldError> {
    let mut errors = metadata::update_errors(new.json(), old.json());
    errors.extend(validate_pod(new));
    errors
}

/// A refusal of the whole request, which stands alone.
pub fn refusal(why: &str) -> Vec<FieldError> {
    vec![FieldError::forbidden("[]", why)]
}

pub fn validate_annotation_changes(new: Pod<'_>, old: Pod<'_>, errors: &mut Vec<FieldError>) {
    let (now, before) = (new.metadata().annotations(), old.metadata().annotations());
    let changed = before.iter().filter(|(key, value)| now.get(key) != Some(*value));
    let added = now.iter().filter(|(key, _)| !before.contains_key(key));
    for (verb, (key, value)) in
        changed.map(|each| ("remove or update", each)).chain(added.map(|each| ("add", each)))
    {
        if key.starts_with(APP_ARMOR) {
            errors.push(value.forbidden(format!("may not {verb} AppArmor annotations")));
        } else if key == MIRROR_ANNOTATION {
            errors.push(value.forbidden(format!("may not {verb} mirror pod annotation")));
        }
    }
    validate_annotations(now, new.spec(), errors);
}

fn validate_spec(new: PodSpec<'_>, old: PodSpec<'_>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for (now, before) in
        [(new.containers(), old.containers()), (new.init_containers(), old.init_containers())]
    {
        if now.len() != before.len() {
            errors.push(now.forbidden("pod updates may not add or remove containers"));
            return errors;
        }
        errors
            .extend(now.iter().filter_map(|each| each.image().non_empty().or(padded_image(each))));
    }
    let previous = old.active_deadline_seconds().value();
    if let Some(deadline) = new.active_deadline_seconds().get() {
        let extended = previous.filter(|previous| deadline > *previous);
        let extended =
            extended.map(|_| deadline.invalid("must be less than or equal to previous value"));
        if let Some(fault) = in_range(deadline, 0..=i32::MAX.into()).or(extended) {
            errors.push(fault);
            return errors;
        }
    } else if previous.is_some() {
        let why = "must not update from a positive integer to nil value";
        errors.push(new.active_deadline_seconds().invalid(why));
    }

    let kept: HashSet<_> = new.tolerations().iter().map(identity).collect();
    if old.tolerations().iter().all(|each| kept.contains(&identity(each))) {
        tolerations::validate(new.tolerations(), &mut errors);
    } else {
        let why = "existing toleration can not be modified except its tolerationSeconds";
        errors.push(new.tolerations().forbidden(why));
    }
    let gates: HashSet<_> = old.scheduling_gates().iter().map(|gate| gate.name().value()).collect();
    for name in new.scheduling_gates().iter().map(|gate| gate.name()) {
        if !gates.contains(&*name) {
            let why = format!("only deletion is allowed, but found new scheduling gate '{name}'");
            errors.push(name.forbidden(why));
        }
    }
    if !gates.is_empty() {
        validate_narrowing(new, old, &mut errors);
    }

    let rest = without_allowed_changes(new, old);
    if !PodSpec::of(&rest).same_as(old) {
        let changes = diff::unified(&old.echo(), &PodSpec::of(&rest).echo());
        let why =
            format!("pod updates may not change fields other than {MUTABLE_FIELDS}\n{changes}");
        errors.push(new.forbidden(why));
    }
    errors
}

fn identity(toleration: Toleration<'_>) -> [&str; 4] {
    [toleration.key(), toleration.operator(), toleration.value(), toleration.effect()]
        .map(Scalar::value)
}

fn without_allowed_changes(new: PodSpec<'_>, old: PodSpec<'_>) -> serde_json::Value {
    let mut rest = new.json().clone();
    let mut spec = PodSpecMut::of(&mut rest);
    for (mut container, before) in spec.containers().iter_mut().zip(old.containers()) {
        container.image().set(before.image());
    }
    for (mut container, before) in spec.init_containers().iter_mut().zip(old.init_containers()) {
        container.image().set(before.image());
    }
    spec.active_deadline_seconds().set(old.active_deadline_seconds());
    spec.scheduling_gates().set(old.scheduling_gates());
    spec.tolerations().set(old.tolerations());
    if !old.scheduling_gates().is_empty() {
        spec.node_selector().set(old.node_selector());
        copy_node_affinity(&mut spec, old);
    }
    rest
}

/// Gives `spec` the node affinity of `source`, and leaves its affinities to Pods.
pub fn copy_node_affinity(spec: &mut PodSpecMut<'_>, source: PodSpec<'_>) {
    let mut affinity = spec.affinity().get_or_insert();
    affinity.node_affinity().set(source.affinity().or_zero().node_affinity());
    if affinity.view().is_unset() && source.affinity().is_none() {
        spec.affinity().clear();
    }
}

/// While a Pod is gated, its choice of nodes may be narrowed.
fn validate_narrowing(new: PodSpec<'_>, old: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let selector = new.node_selector();
    if old.node_selector().iter().any(|(key, value)| selector.get(key) != Some(value)) {
        let why = "only additions to spec.nodeSelector are allowed (no mutations or deletions)";
        errors.push(selector.invalid(why));
    }
    let (terms, before) = (required_terms(new), required_terms(old));
    if !before.is_empty() && terms.len() != before.len() {
        let why = "no additions/deletions to non-empty NodeSelectorTerms list are allowed";
        return errors.push(terms.invalid(why));
    }
    for (term, before) in terms.iter().zip(before) {
        // An empty term matches no node, so anything in it would widen the choice.
        let is_narrower = (term.is_unset() || !before.is_unset())
            && starts_with(term.match_expressions(), before.match_expressions())
            && starts_with(term.match_fields(), before.match_fields());
        if !is_narrower {
            errors.push(term.invalid("only additions are allowed (no mutations or deletions)"));
        }
    }
}

fn required_terms(spec: PodSpec<'_>) -> List<'_, NodeSelectorTerm<'_>> {
    let affinity = spec.affinity().or_zero().node_affinity().or_zero();
    affinity.required_during_scheduling_ignored_during_execution().or_zero().node_selector_terms()
}

fn starts_with<'a, 'b>(
    list: List<'a, NodeSelectorRequirement<'a>>,
    start: List<'b, NodeSelectorRequirement<'b>>,
) -> bool {
    list.len() >= start.len() && list.iter().zip(start).all(|(a, b)| a.same_as(b))
}

/// Ephemeral containers can only be added.
pub fn validate_ephemeral(new: Pod<'_>, old: Pod<'_>) -> Vec<FieldError> {
    if is_mirror(old) {
        return refusal("static pods do not support ephemeral containers");
    }
    let mut errors = validate_whole(new, old);
    validate_annotation_changes(new, old, &mut errors);
    let list = new.spec().ephemeral_containers();
    let by_name: HashMap<_, _> = list.iter().map(|each| (each.name().value(), each)).collect();
    for before in old.spec().ephemeral_containers() {
        let fate = match by_name.get(&*before.name()) {
            None => "removed\n".to_owned(),
            Some(now) if now.same_as(before) => continue,
            Some(now) => format!("changed\n{}", diff::unified(&before.echo(), &now.echo())),
        };
        let name = quote(&before.name());
        errors.push(
            list.forbidden(format!("existing ephemeral containers {name} may not be {fate}")),
        );
    }
    errors
}
