//! Job.

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use apimachinery::options::DeleteOptions;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use apimachinery::{ApiError, Object, Subresource, time};
use openapi::view::batch_v1::{Job, JobMut, JobSpec};
use openapi::view::core_v1::{PodTemplateSpec, PodTemplateSpecMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::job_spec;
use super::job_status::{has_condition, validate_status};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, selector, status};
use crate::kinds::core::pod::template;
use crate::kinds::core::workload;
use crate::registry::Kind;

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
const NAME_LABEL: &str = "batch.kubernetes.io/job-name";

pub fn kind() -> Kind {
    Resource::built_in("batch/v1", "jobs", Jobs).into()
}

struct Jobs;

impl Strategy for Jobs {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn orphans_by_default(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(JobMut::of(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        let borrows_labels = Job::of(object).status().uncounted_terminated_pods().is_some();
        status::prepare_for_create::<Job>(object);
        template::drop_gated_fields(JobMut::of(object).spec().template());
        let mut job = JobMut::of(object);
        generate_selector(&mut job);
        if borrows_labels {
            let labels = job.view().spec().template().metadata().labels().json().clone();
            job.metadata().labels().set(labels);
        }
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        template::drop_gated_fields(JobMut::of(new).spec().template());
        status::prepare_for_update(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validate(object, None)
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        match request.subresource() {
            Some(_) => validate_status(new, old),
            None => validate(new, Some(old)),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let of_spec = job_spec::warnings(new, old, Job::of(new).spec());
        workload::name_warning(new, old).into_iter().chain(of_spec).collect()
    }

    fn check_delete(&self, request: &Request, options: &DeleteOptions) -> Result<(), ApiError> {
        if options.propagation.is_none() {
            request.warnings.push(
                "child pods are preserved by default when jobs are deleted; set \
                 propagationPolicy=Background to remove them or set propagationPolicy=Orphan to \
                 suppress this warning",
            );
        }
        Ok(())
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        match label {
            "metadata.name" | "metadata.namespace" | "status.successful" => Ok(()),
            _ => Err(format!("field label {} not supported for Job", quote(label))),
        }
    }

    fn derived_field(&self, label: &str) -> Option<fn(&Value) -> String> {
        (label == "status.successful")
            .then_some(|job| Job::of(job).status().succeeded().to_string())
    }

    fn columns(&self) -> Vec<Column> {
        workload::with_template_columns([
            Column::name(),
            Column::text("Status", "How far it has come, in a word."),
            Column::text("Completions", "How many of the wanted Pods have succeeded."),
            Column::text("Duration", "How long it ran, or has been running."),
            Column::age(),
        ])
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let job = Job::of(object);
        let (spec, status) = (job.spec(), job.status());
        let wanted = match (spec.completions().value(), spec.parallelism().or_zero().value()) {
            (Some(completions), _) => completions.to_string(),
            (None, ..=1) => "1".to_owned(),
            (None, parallelism) => format!("1 of {parallelism}"),
        };
        let end = status.completion_time().or_zero().value().unwrap_or(now);
        let start = status.start_time().or_zero().value();
        let cells = [
            object.name().into(),
            progress(job).into(),
            format!("{}/{wanted}", status.succeeded()).into(),
            start
                .map(|start| time::abbreviate((end - start).num_seconds()))
                .unwrap_or_default()
                .into(),
            age_cell(object, now),
        ];
        workload::with_template_cells(
            cells,
            spec.template(),
            selector::cell(spec.selector().or_zero()),
        )
    }
}

fn progress(job: Job<'_>) -> &'static str {
    let first =
        |types: &[&'static str]| types.iter().copied().find(|each| has_condition(job, each));
    first(&["Complete", "Failed"])
        .or(job.json().is_deleting().then_some("Terminating"))
        .or(first(&["Suspended", "FailureTarget", "SuccessCriteriaMet"]))
        .unwrap_or("Running")
}

/// The template of a CronJob gets none of the Job's own defaults.
fn apply_defaults(mut job: JobMut<'_>) {
    let metadata = job.view().metadata();
    if metadata.labels().is_empty() {
        // Upstream makes them one map, so a new Job also gets the labels that are generated for its
        // template. An empty field of the status, which a create resets, carries that fact there.
        if metadata.uid().is_empty() {
            job.status().uncounted_terminated_pods().get_or_insert();
        }
        let labels = job.view().spec().template().metadata().labels().json().clone();
        job.metadata().labels().set(labels);
    }
    let mut spec = job.spec();
    if spec.view().parallelism().is_none() {
        spec.completions().set_default(1);
        spec.parallelism().set(1);
    }
    let retries = if spec.view().backoff_limit_per_index().is_some() { i32::MAX } else { 6 };
    spec.backoff_limit().set_default(retries);
    let has_policy = spec.view().pod_failure_policy().is_some();
    spec.pod_replacement_policy().set_default(if has_policy {
        "Failed"
    } else {
        "TerminatingOrFailed"
    });
    spec.completion_mode().set_default("NonIndexed");
    spec.manual_selector().set_default(false);
    spec.suspend().set_default(false);
    job_spec::apply_defaults(spec);
}

/// The labels that tie Pods to a Job which leaves its selector to the server.
fn generated_labels(job: Job<'_>) -> [(&'static str, String); 4] {
    let (name, uid) = (job.metadata().name(), job.metadata().uid());
    [("controller-uid", uid), ("job-name", name), (UID_LABEL, uid), (NAME_LABEL, name)]
        .map(|(key, value)| (key, value.to_string()))
}

fn is_manual(job: Job<'_>) -> bool {
    job.spec().manual_selector().or_zero().value()
}

fn generate_selector(job: &mut JobMut<'_>) {
    if is_manual(job.view()) {
        return;
    }
    for (key, value) in generated_labels(job.view()) {
        if key == UID_LABEL {
            job.spec().selector().get_or_insert().match_labels().insert_default(key, &*value);
        }
        job.spec().template().metadata().labels().insert_default(key, value);
    }
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let (job, spec) = (Job::of(new), Job::of(new).spec());
    let mut errors = metadata::errors(new, true, dns1123_subdomain);
    if !is_manual(job) && spec.selector().is_some() {
        validate_generated_selector(job, old.map(Job::of), &mut errors);
    }
    validate_spec(spec, &mut errors);
    let completions = spec.completions().or_zero().value();
    let last_host = format!("{}-{}", new.name(), completions - 1);
    if job_spec::is_indexed(spec) && completions > 0 && !dns1123_label(&last_host).is_empty() {
        let why = format!("will not able to create pod with invalid DNS label: {last_host}");
        errors.push(job.metadata().name().invalid(why));
    }
    if let Some(old) = old {
        // Upstream reports the faults of the spec twice.
        errors.extend(metadata::update_errors(new, old));
        validate_spec(spec, &mut errors);
        validate_change(spec, Job::of(old), &mut errors);
    }
    errors
}

fn validate_spec(spec: JobSpec<'_>, errors: &mut Vec<FieldError>) {
    job_spec::validate(spec, errors);
    errors.extend(spec.selector().is_none().then(|| spec.selector().required("")));
    errors.extend(selector::errors(spec.selector().or_zero()));
    errors.extend(workload::mismatch(spec.selector(), spec.template()));
}

fn validate_generated_selector(job: Job<'_>, old: Option<Job<'_>>, errors: &mut Vec<FieldError>) {
    let labels = job.spec().template().metadata().labels();
    let mut expected = Vec::from(generated_labels(job));
    // A Job needs the newer labels, those with a prefix, only if it has had them.
    let had =
        |key| old.is_none_or(|old| old.spec().template().metadata().labels().contains_key(key));
    if !had(UID_LABEL) || !had(NAME_LABEL) {
        expected.retain(|(key, _)| !key.contains('/'));
    }
    for (key, value) in &expected {
        let (label, why) = (labels.entry(key), format!("must be '{value}'"));
        match label.value() {
            None => errors.push(label.required(why)),
            Some(found) if found == value => {}
            Some(_) => errors.push(labels.at(label.trail()).invalid(why)),
        }
    }
    let value_of = |key: &str| expected.iter().find(|each| each.0 == key).map(|each| &*each.1);
    let selector = job.spec().selector().or_zero();
    if selector::parse(selector).is_ok_and(|parsed| !parsed.matches(value_of)) {
        errors.push(selector.invalid("`selector` not auto-generated"));
    }
}

fn validate_change(spec: JobSpec<'_>, old: Job<'_>, errors: &mut Vec<FieldError>) {
    let (before, completions) = (old.spec(), spec.completions());
    if !job_spec::is_indexed(spec) {
        errors.extend(completions.immutable(before.completions()));
    } else if completions.is_some()
        && ![before.completions(), spec.parallelism()].iter().any(|each| completions.same_as(*each))
    {
        errors.push(completions.invalid("can only be modified in tandem with spec.parallelism"));
    }
    errors.extend(spec.selector().immutable(before.selector()));

    let mut allowed = before.template().json().clone();
    if before.suspend().or_zero().value() && old.status().start_time().is_none() {
        copy_scheduling(PodTemplateSpecMut::of(&mut allowed), spec.template());
    }
    errors.extend(spec.template().immutable(PodTemplateSpec::of(&allowed)));
    errors.extend(spec.completion_mode().immutable(before.completion_mode()));
    errors.extend(spec.pod_failure_policy().immutable(before.pod_failure_policy()));
    errors.extend(spec.backoff_limit_per_index().immutable(before.backoff_limit_per_index()));
    errors.extend(spec.managed_by().immutable(before.managed_by()));
    errors.extend(spec.success_policy().immutable(before.success_policy()));
}

/// What a queue may change in a Job that it has not yet let start.
fn copy_scheduling(mut template: PodTemplateSpecMut<'_>, source: PodTemplateSpec<'_>) {
    template.metadata().labels().set(source.metadata().labels());
    template.metadata().annotations().set(source.metadata().annotations());
    let mut spec = template.spec();
    spec.node_selector().set(source.spec().node_selector());
    spec.tolerations().set(source.spec().tolerations());
    spec.scheduling_gates().set(source.spec().scheduling_gates());
    template::copy_node_affinity(&mut spec, source.spec());
}
