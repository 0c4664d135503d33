//! Affinity and topology spread.

use std::collections::{HashMap, HashSet};

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, qualified_name};
use openapi::view::core_v1::{PodAffinityTerm, PodSpec, TopologySpreadConstraint};
use openapi::view::prelude::*;

use crate::kinds::common::rules::{forbid, positive};
use crate::kinds::common::selector;
use crate::kinds::core::node_selector::{self, Term};
use crate::kinds::core::pod::parts::pod_affinities;

pub fn validate_affinity(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let to_nodes = spec.affinity().or_zero().node_affinity().or_zero();
    if let Some(selector) = to_nodes.required_during_scheduling_ignored_during_execution().get() {
        node_selector::validate(selector, errors);
    }
    for term in to_nodes.preferred_during_scheduling_ignored_during_execution() {
        errors.extend(weight_error(term.weight()));
        node_selector::validate_term(term.preference(), Term::Preferred, errors);
    }
    for to_pods in pod_affinities(spec) {
        for term in to_pods.required_during_scheduling_ignored_during_execution() {
            validate_pod_term(term, errors);
        }
        for term in to_pods.preferred_during_scheduling_ignored_during_execution() {
            errors.extend(weight_error(term.weight()));
            validate_pod_term(term.pod_affinity_term(), errors);
        }
    }
}

fn weight_error(weight: Int<'_>) -> Option<FieldError> {
    (!(1..=100).contains(&weight.value())).then(|| weight.invalid("must be in the range 1-100"))
}

fn validate_pod_term(term: PodAffinityTerm<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(selector::errors(term.label_selector().or_zero()));
    errors.extend(selector::errors(term.namespace_selector().or_zero()));
    for namespace in term.namespaces() {
        errors.extend(namespace.at(term.trail().field("namespace")).check(dns1123_label));
    }
    validate_label_keys(term, errors);
    errors.extend(missing_topology_key(term.topology_key()));
    errors.extend(term.topology_key().check(qualified_name));
}

fn missing_topology_key(key: Text<'_>) -> Option<FieldError> {
    key.is_empty().then(|| key.required("can not be empty"))
}

/// The keys whose values a new Pod adds to the selector.
fn validate_label_keys(term: PodAffinityTerm<'_>, errors: &mut Vec<FieldError>) {
    let (matching, mismatching) = (term.match_label_keys(), term.mismatch_label_keys());
    for keys in [matching, mismatching] {
        if term.label_selector().is_none() {
            errors.extend(forbid(keys, "must not be specified when labelSelector is not set"));
        } else {
            errors.extend(keys.iter().flat_map(|key| key.check(qualified_name)));
        }
    }
    if matching.is_empty() {
        return;
    }
    // The server has added each key once, so only a second use is the user's.
    let positions: HashMap<_, _> = matching.values().zip(0..).collect();
    let selector = term.label_selector().or_zero();
    let mut selected: HashSet<_> = selector.match_labels().keys().collect();
    for key in selector.match_expressions().iter().map(|each| each.key()) {
        if let (false, Some(&index)) = (selected.insert(key.value()), positions.get(&*key)) {
            let why = "exists in both matchLabelKeys and labelSelector";
            errors.push(key.at(term.trail().index(index)).invalid(why));
        }
    }
    let mismatching: HashSet<_> = mismatching.values().collect();
    for key in matching.iter().filter(|key| mismatching.contains(key.value())) {
        errors.push(key.invalid("exists in both matchLabelKeys and mismatchLabelKeys"));
    }
}

pub fn validate_spread<'a>(
    constraints: List<'a, TopologySpreadConstraint<'a>>,
    errors: &mut Vec<FieldError>,
) {
    let identity = |each: TopologySpreadConstraint<'a>| {
        (each.topology_key().value(), each.when_unsatisfiable().value())
    };
    let last: HashMap<_, _> = constraints.iter().map(identity).zip(0..).collect();
    for (index, constraint) in constraints.iter().enumerate() {
        let (key, action) = (constraint.topology_key(), constraint.when_unsatisfiable());
        errors.extend(positive(constraint.max_skew()));
        errors.extend(missing_topology_key(key));
        errors.extend(action.one_of(&["DoNotSchedule", "ScheduleAnyway"]));
        if last.get(&identity(constraint)) != Some(&index) {
            let path = constraint.trail().field("{topologyKey, whenUnsatisfiable}");
            errors.push(FieldError::duplicate(path, format!("{{{key}, {action}}}")));
        }
        if let Some(domains) = constraint.min_domains().get() {
            errors.extend(positive(domains));
            if action != "DoNotSchedule" {
                errors.push(domains.invalid(format!(
                    "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"
                )));
            }
        }
        let policies = [constraint.node_affinity_policy(), constraint.node_taints_policy()];
        errors.extend(
            policies.into_iter().flatten().filter_map(|it| it.one_of(&["Honor", "Ignore"])),
        );
        validate_label_keys(constraint.cast(), errors);
        errors.extend(selector::errors(constraint.label_selector().or_zero()));
    }
}
