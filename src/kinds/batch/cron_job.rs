//! CronJob.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::batch_v1::{CronJob, CronJobMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::{job_spec, schedule};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::rules::non_negative;
use crate::kinds::common::{cells, selector, status};
use crate::kinds::core::pod::template;
use crate::kinds::core::{checks, workload};
use crate::registry::Kind;

/// Leaves room for the time that a Job's name adds.
const MAX_NAME: usize = 52;

pub fn kind() -> Kind {
    Resource::built_in("batch/v1", "cronjobs", CronJobs).into()
}

struct CronJobs;

impl Strategy for CronJobs {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(CronJobMut::of(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<CronJob>(object);
        template::drop_gated_fields(CronJobMut::of(object).spec().job_template().spec().template());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        template::drop_gated_fields(CronJobMut::of(new).spec().job_template().spec().template());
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
            Some(_) => Vec::new(),
            None => validate(new, Some(old)),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let of_spec = job_spec::warnings(new, old, CronJob::of(new).spec().job_template().spec());
        workload::name_warning(new, old).into_iter().chain(of_spec).collect()
    }

    fn columns(&self) -> Vec<Column> {
        workload::with_template_columns([
            Column::name(),
            Column::text("Schedule", "When it starts a Job."),
            Column::text("Timezone", "The time zone of the schedule."),
            Column::typed("boolean", "Suspend", "Whether it is paused."),
            Column::typed("integer", "Active", "How many of its Jobs are running."),
            Column::text("Last Schedule", "How long ago it last started one."),
            Column::age(),
        ])
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) = (CronJob::of(object).spec(), CronJob::of(object).status());
        let last = status.last_schedule_time().get().map(|time| cells::since(time, now));
        let cells = [
            object.name().into(),
            spec.schedule().value().into(),
            cells::or_none(&spec.time_zone().or_zero()),
            if spec.suspend().or_zero().value() { "True" } else { "False" }.into(),
            status.active().len().into(),
            cells::or_none(&last.unwrap_or_default()),
            age_cell(object, now),
        ];
        let job = spec.job_template().spec();
        workload::with_template_cells(
            cells,
            job.template(),
            selector::cell(job.selector().or_zero()),
        )
    }
}

fn apply_defaults(mut cron_job: CronJobMut<'_>) {
    let mut spec = cron_job.spec();
    spec.concurrency_policy().set_default("Allow");
    spec.suspend().set_default(false);
    spec.successful_jobs_history_limit().set_default(3);
    spec.failed_jobs_history_limit().set_default(1);
    job_spec::apply_defaults(spec.job_template().spec());
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let (name, spec) = (CronJob::of(new).metadata().name(), CronJob::of(new).spec());
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    errors.extend(checks::required(spec.schedule(), schedule::faults));
    errors.extend(non_negative(spec.starting_deadline_seconds()));
    errors.extend(checks::if_set(spec.time_zone(), schedule::zone_faults));
    errors.extend(spec.concurrency_policy().one_of(&["Allow", "Forbid", "Replace"]));
    let job = spec.job_template().spec();
    job_spec::validate(job, &mut errors);
    errors.extend(job.selector().get().map(|it| it.invalid("`selector` will be auto-generated")));
    if job.manual_selector().or_zero().value() {
        errors.push(job.manual_selector().not_supported(&["nil", "false"]));
    }
    let limits = [spec.successful_jobs_history_limit(), spec.failed_jobs_history_limit()];
    errors.extend(non_negative(limits.map(Opt::or_zero)));
    if old.is_none() && name.len() > MAX_NAME {
        errors.push(name.invalid(format!("must be no more than {MAX_NAME} characters")));
    }
    errors
}
