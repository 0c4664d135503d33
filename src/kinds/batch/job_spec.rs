//! The spec of a Job, which a CronJob holds too.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::{ErrorKind, FieldError};
use apimachinery::go::quote;
use apimachinery::validation::qualified_name;
use openapi::view::batch_v1::{
    JobSpec, JobSpecMut, PodFailurePolicyOnExitCodesRequirement, PodFailurePolicyRule,
    SuccessPolicy,
};
use openapi::view::prelude::*;
use serde_json::Value;

use super::indexes;
use crate::kinds::common::rules::non_negative;
use crate::kinds::core::checks::domain_prefixed_path;
use crate::kinds::core::pod::template;

/// Beyond these, the indexes in a status may not fit an object.
const MANY_COMPLETIONS: i64 = 100_000;
const MAX_WITH_MANY_COMPLETIONS: i64 = 10_000;
const MAX_RULES: usize = 20;
const NEEDS_INDEXES: &str = "requires indexed completion mode";

pub fn is_indexed(spec: JobSpec<'_>) -> bool {
    spec.completion_mode().value() == Some("Indexed")
}

pub fn apply_defaults(mut spec: JobSpecMut<'_>) {
    if let Some(mut policy) = spec.pod_failure_policy().get_mut() {
        for mut rule in policy.rules().iter_mut() {
            rule.on_pod_conditions().iter_mut().for_each(|mut it| it.status().set_default("True"));
        }
    }
    template::apply_defaults(spec.template());
}

pub fn warnings(new: &Value, old: Option<&Value>, spec: JobSpec<'_>) -> Vec<String> {
    if old.is_some_and(|old| old.generation() == new.generation()) {
        return Vec::new();
    }
    let is_large = is_indexed(spec)
        && spec.completions().or_zero() > MANY_COMPLETIONS
        && spec.parallelism().or_zero() > MAX_WITH_MANY_COMPLETIONS;
    let size = is_large.then(|| {
        format!(
            "{}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism \
             higher than 10^4, Kubernetes might not be able to track completedIndexes when a big \
             number of indexes fail",
            spec.trail()
        )
    });
    size.into_iter().chain(template::warnings(spec.template())).collect()
}

pub fn validate(spec: JobSpec<'_>, errors: &mut Vec<FieldError>) {
    let (per_index, max_failed) = (spec.backoff_limit_per_index(), spec.max_failed_indexes());
    let counts = [
        spec.parallelism(),
        spec.completions(),
        spec.active_deadline_seconds(),
        spec.backoff_limit(),
        spec.ttl_seconds_after_finished(),
        per_index,
        max_failed,
    ];
    errors.extend(non_negative(counts.map(Opt::or_zero)));
    if max_failed.is_some() && per_index.is_none() {
        errors.push(per_index.required("when maxFailedIndexes is specified"));
    }
    if let Some(manager) = spec.managed_by().get() {
        errors.extend(domain_prefixed_path(manager));
        errors.extend((manager.len() > 63).then(|| manager.too_long(63)));
    }
    match spec.completion_mode().value() {
        Some("Indexed") => validate_indexed(spec, errors),
        Some("NonIndexed") | None => {
            errors.extend(
                per_index.into_iter().chain(max_failed).map(|it| it.invalid(NEEDS_INDEXES)),
            );
        }
        Some(_) => errors.push(spec.completion_mode().not_supported(&["NonIndexed", "Indexed"])),
    }

    let rules = spec.pod_failure_policy().or_zero().rules();
    errors.extend(rules.at_most(MAX_RULES));
    // Each rule looks through the containers, so those far beyond the limit are left alone.
    rules.iter().take(2 * MAX_RULES).for_each(|rule| validate_failure_rule(rule, spec, errors));
    match spec.success_policy().get() {
        Some(policy) if is_indexed(spec) => validate_success_policy(policy, spec, errors),
        policy => errors.extend(policy.map(|policy| policy.invalid(NEEDS_INDEXES))),
    }
    let has_failure_policy = spec.pod_failure_policy().is_some();
    let replacements: &[_] =
        if has_failure_policy { &["Failed"] } else { &["Failed", "TerminatingOrFailed"] };
    errors.extend(spec.pod_replacement_policy().get().and_then(|it| it.one_of(replacements)));

    template::validate(spec.template(), errors);
    let restart = spec.template().spec().restart_policy();
    errors.extend(match restart.value() {
        "Always" => Some(restart.required(r#"valid values: "OnFailure", "Never""#)),
        "OnFailure" if has_failure_policy => {
            Some(restart.invalid(r#"only "Never" is supported when podFailurePolicy is specified"#))
        }
        _ => restart.one_of(&["OnFailure", "Never"]),
    });
}

fn validate_indexed(spec: JobSpec<'_>, errors: &mut Vec<FieldError>) {
    let at_most = |number: Opt<'_, Int<'_>>, max: i64, when: &str| {
        (number.or_zero() > max)
            .then(|| number.invalid(format!("must be less than or equal to {max}{when}")))
    };
    let (completions, max_failed) = (spec.completions(), spec.max_failed_indexes());
    errors.extend(
        completions.is_none().then(|| completions.required("when completion mode is Indexed")),
    );
    errors.extend(at_most(spec.parallelism(), 100_000, " when completion mode is Indexed"));
    if completions.is_some() && max_failed.value() > completions.value() {
        errors.push(max_failed.invalid("must be less than or equal to completions"));
    }
    errors.extend(at_most(max_failed, 100_000, ""));
    if completions.or_zero() > MANY_COMPLETIONS && spec.backoff_limit_per_index().is_some() {
        if max_failed.is_none() {
            errors.push(max_failed.required("must be specified when completions is above 100000"));
        }
        let when = " when completions are above 100000 and used with backoff limit per index";
        errors.extend(at_most(spec.parallelism(), MAX_WITH_MANY_COMPLETIONS, when));
        errors.extend(at_most(max_failed, MAX_WITH_MANY_COMPLETIONS, when));
    }
}

/// `one_of`, with the choices named also when it is missing.
fn choice(text: Text<'_>, supported: &[&str]) -> Option<FieldError> {
    let quoted = || Vec::from_iter(supported.iter().map(|each| quote(each))).join(" ");
    let missing = text.is_empty().then(|| text.required(format!("valid values: [{}]", quoted())));
    missing.or_else(|| text.one_of(supported))
}

fn validate_failure_rule(
    rule: PodFailurePolicyRule<'_>,
    spec: JobSpec<'_>,
    errors: &mut Vec<FieldError>,
) {
    errors.extend(choice(rule.action(), &["Count", "FailIndex", "FailJob", "Ignore"]));
    if rule.action() == "FailIndex" && spec.backoff_limit_per_index().is_none() {
        errors.push(rule.action().invalid("requires the backoffLimitPerIndex to be set"));
    }
    if let Some(codes) = rule.on_exit_codes().get() {
        validate_exit_codes(codes, spec, errors);
    }
    errors.extend(rule.on_pod_conditions().at_most(MAX_RULES));
    for pattern in rule.on_pod_conditions() {
        errors.extend(pattern.r#type().check(qualified_name));
        errors.extend(pattern.status().one_of(&["False", "True", "Unknown"]));
    }
    let why = match (rule.on_exit_codes().is_some(), !rule.on_pod_conditions().is_empty()) {
        (true, true) => "specifying both OnExitCodes and OnPodConditions is not supported",
        (false, false) => "specifying one of OnExitCodes and OnPodConditions is required",
        _ => return,
    };
    errors.push(FieldError::new(ErrorKind::Invalid, rule.trail(), why));
}

fn validate_exit_codes(
    codes: PodFailurePolicyOnExitCodesRequirement<'_>,
    spec: JobSpec<'_>,
    errors: &mut Vec<FieldError>,
) {
    errors.extend(choice(codes.operator(), &["In", "NotIn"]));
    let pod = spec.template().spec();
    if let Some(name) = codes.container_name().get()
        && !pod.containers().iter().chain(pod.init_containers()).any(|each| each.name() == name)
    {
        let why = "must be one of the container or initContainer names in the pod template";
        errors.push(name.invalid(why));
    }
    let (values, mut seen) = (codes.values(), HashSet::new());
    errors.extend(values.is_empty().then(|| values.invalid("at least one value is required")));
    errors.extend(values.at_most(255));
    for code in values {
        if code == 0 && codes.operator() == "In" {
            errors.push(code.invalid("must not be 0 for the In operator"));
        }
        errors.extend((!seen.insert(code.value())).then(|| code.duplicate()));
    }
    errors.extend((!values.values().is_sorted()).then(|| values.invalid("must be ordered")));
}

fn validate_success_policy(
    policy: SuccessPolicy<'_>,
    spec: JobSpec<'_>,
    errors: &mut Vec<FieldError>,
) {
    const MAX_INDEXES_BYTES: usize = 64 << 10;
    let (rules, completions) = (policy.rules(), spec.completions().or_zero().value());
    if rules.is_empty() {
        let why = "at least one rules must be specified when the successPolicy is specified";
        errors.push(rules.required(why));
    }
    errors.extend(rules.at_most(MAX_RULES));
    for rule in rules {
        if rule.is_unset() {
            let why = "at least one of succeededCount or succeededIndexes must be specified";
            errors.push(rule.required(why));
        }
        let listed = rule.succeeded_indexes().get().map(|text| {
            errors
                .extend((text.len() > MAX_INDEXES_BYTES).then(|| text.too_long(MAX_INDEXES_BYTES)));
            indexes::count(&text, completions).unwrap_or_else(|why| {
                errors.push(text.invalid(format!("error parsing succeededIndexes: {why}")));
                0
            })
        });
        let Some(count) = rule.succeeded_count().get() else { continue };
        errors.extend(count.non_negative());
        let limits = [
            (Some(completions), "specified completions"),
            (listed, "indexes in the specified succeededIndexes field"),
        ];
        for (max, what) in limits {
            errors.extend(max.filter(|max| count > *max).map(|max| {
                count.invalid(format!("must be less than or equal to {max} (the number of {what})"))
            }));
        }
    }
}
