//! What a controller may report of a Job. Others than Kubernetes' own may run one, so it is strict.

use std::collections::HashSet;

use apimachinery::field::{ErrorKind, FieldError};
use openapi::view::batch_v1::Job;
use openapi::view::prelude::*;
use serde_json::Value;

use super::indexes;
use super::job_spec::is_indexed;
use crate::kinds::common::metadata;
use crate::kinds::common::rules::non_negative;

pub fn has_condition(job: Job<'_>, r#type: &str) -> bool {
    job.status().conditions().iter().any(|each| each.r#type() == r#type && each.status() == "True")
}

/// The conditions that tell how a Job ends.
#[derive(Clone, Copy)]
struct Outcome {
    complete: bool,
    failed: bool,
    will_complete: bool,
    will_fail: bool,
}

impl Outcome {
    fn of(job: Job<'_>) -> Self {
        let [complete, failed, will_complete, will_fail] =
            ["Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"]
                .map(|it| has_condition(job, it));
        Self { complete, failed, will_complete, will_fail }
    }
}

fn condition_errors<const N: usize>(rules: [(bool, &str); N]) -> impl Iterator<Item = FieldError> {
    let broken = rules.into_iter().filter(|(is_broken, _)| *is_broken);
    broken.map(|(_, why)| FieldError::new(ErrorKind::Invalid, "status.conditions", why))
}

pub fn validate_status(new: &Value, old: &Value) -> Vec<FieldError> {
    let job = Job::of(new);
    let (status, outcome) = (job.status(), Outcome::of(job));
    let mut errors = metadata::update_errors(new, old);
    errors.extend(non_negative([status.active(), status.succeeded(), status.failed()]));
    errors.extend(non_negative(status.ready().into_iter().chain(status.terminating())));
    let (uncounted, mut seen) = (status.uncounted_terminated_pods().or_zero(), HashSet::new());
    for uid in uncounted.succeeded().iter().chain(uncounted.failed()) {
        if uid.is_empty() {
            errors.push(uid.invalid("must not be empty"));
        } else if !seen.insert(uid.value()) {
            errors.push(uid.duplicate());
        }
    }

    let Outcome { complete, failed, will_complete, will_fail } = outcome;
    errors.extend(condition_errors([
        (complete && failed, "cannot set Complete=True and Failed=true conditions"),
        (complete && will_fail, "cannot set Complete=True and FailureTarget=true conditions"),
    ]));
    validate_completion_time(job, complete, &mut errors);
    errors.extend(condition_errors([
        (
            failed && !will_fail,
            "cannot set Failed=True condition without the FailureTarget=true condition",
        ),
        (
            complete && !will_complete,
            "cannot set Complete=True condition without the SuccessCriteriaMet=true condition",
        ),
    ]));
    if complete || failed {
        validate_finished(job, &mut errors);
    }
    validate_indexes(job, Job::of(old), &mut errors);
    if (complete || failed) && status.terminating().or_zero() > 0 {
        errors.push(status.terminating().invalid("terminating>0 is invalid for finished job"));
    }
    if status.ready().value() > Some(status.active().value()) {
        errors.push(status.ready().invalid("cannot set more ready pods than active"));
    }
    errors.extend(condition_errors([
        (will_complete && failed, "cannot set SuccessCriteriaMet=True and Failed=true conditions"),
        (
            will_complete && will_fail,
            "cannot set SuccessCriteriaMet=True and FailureTarget=true conditions",
        ),
        (
            complete && !will_complete && job.spec().success_policy().is_some(),
            "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True",
        ),
    ]));
    validate_progress(job, Job::of(old), &mut errors);
    errors
}

fn validate_completion_time(job: Job<'_>, is_complete: bool, errors: &mut Vec<FieldError>) {
    let (start, end) = (job.status().start_time(), job.status().completion_time());
    if end.is_some() && !is_complete {
        errors.push(
            end.invalid("cannot set completionTime when there is no Complete=True condition"),
        );
    } else if end.is_none() && is_complete {
        errors.push(end.required("completionTime is required for Complete jobs"));
    }
    if end.is_some() && end.value() < start.value() {
        errors.push(end.invalid("must be equal to or after `startTime`"));
    }
}

fn validate_finished(job: Job<'_>, errors: &mut Vec<FieldError>) {
    let (spec, status) = (job.spec(), job.status());
    if status.active() > 0 {
        errors.push(status.active().invalid("active>0 is invalid for finished job"));
    }
    let never_ran = spec.suspend().or_zero().value() && spec.completions().value() == Some(0);
    if status.start_time().is_none() && !never_ran {
        errors.push(status.start_time().required("startTime is required for finished job"));
    }
    let uncounted = status.uncounted_terminated_pods().or_zero();
    errors.extend(
        (!uncounted.is_unset()).then(|| uncounted.invalid("must be empty for finished job")),
    );
}

/// Only a list that changes is judged, since `completions` may have shrunk under it.
fn validate_indexes(job: Job<'_>, old: Job<'_>, errors: &mut Vec<FieldError>) {
    let (completed, failed) = (job.status().completed_indexes(), job.status().failed_indexes());
    let new_completed = Some(completed).filter(|it| *it != old.status().completed_indexes());
    let new_failed = failed.get().filter(|_| !failed.same_as(old.status().failed_indexes()));
    let tracks_failures = job.spec().backoff_limit_per_index().is_some();
    let completions = job.spec().completions().value();
    let lists = [("completed", new_completed), ("failed", new_failed.filter(|_| tracks_failures))];
    for (name, list) in lists {
        if let Some((list, completions)) = list.zip(completions)
            && let Err(why) = indexes::count(&list, completions)
        {
            errors.push(list.invalid(format!("error parsing {name}Indexes: {why}")));
        }
    }
    if new_completed.is_some() && !completed.is_empty() && !is_indexed(job.spec()) {
        let why = "cannot set non-empty completedIndexes when non-indexed completion mode";
        errors.push(completed.invalid(why));
    }
    if new_failed.is_some() && !tracks_failures {
        let why = "cannot set non-null failedIndexes when backoffLimitPerIndex is null";
        errors.push(failed.invalid(why));
    }
    if let Some(completions) = completions.filter(|_| new_completed.or(new_failed).is_some())
        && let Some(index) = indexes::overlap(&completed, &failed.or_zero(), completions)
    {
        let why = format!("failedIndexes and completedIndexes overlap at index: {index}");
        errors.push(failed.invalid(why));
    }
}

/// What has happened can't be taken back.
fn validate_progress(job: Job<'_>, old: Job<'_>, errors: &mut Vec<FieldError>) {
    let (spec, status, before) = (job.spec(), job.status(), old.status());
    let (now, then) = (Outcome::of(job), Outcome::of(old));
    errors.extend(condition_errors([
        (then.failed && !now.failed, "cannot disable the terminal Failed=True condition"),
        (then.complete && !now.complete, "cannot disable the terminal Complete=True condition"),
        (
            then.will_fail && !now.will_fail,
            "cannot disable the terminal FailureTarget=True condition",
        ),
    ]));
    if status.failed() < before.failed().value() {
        errors.push(status.failed().invalid("cannot decrease the failed counter"));
    }
    let can_shrink = is_indexed(spec) && spec.completions().same_as(spec.parallelism());
    if status.succeeded() < before.succeeded().value() && !can_shrink {
        errors.push(status.succeeded().invalid("cannot decrease the succeeded counter"));
    }
    if let Some((end, earlier)) = status.completion_time().get().zip(before.completion_time().get())
    {
        errors.extend(end.immutable(earlier));
    }
    let is_restarted =
        before.start_time().is_some() && !status.start_time().same_as(before.start_time());
    if is_restarted && !spec.suspend().or_zero().value() {
        let why = "startTime cannot be removed for unsuspended job";
        errors.push(status.start_time().required(why));
    }
    errors.extend(condition_errors([(
        then.will_complete && !now.will_complete,
        "cannot disable the SuccessCriteriaMet=True condition",
    )]));
}
