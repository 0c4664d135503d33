//! CronJobs.

use std::sync::Arc;

use serde_json::json;

use super::job;
use crate::api::Refusal;
use crate::cluster::Work;
use crate::kind::Kind;
use crate::objects::{CronJob, CronJobStatus, Job, ObjectReference, Schedule};
use crate::table::Id;
use crate::time::{Time, seconds};
use crate::world::{Event, Outcome, World};

pub(crate) fn sync(world: &mut World, id: Id<CronJob>) -> Outcome {
    let Some(cron) = world.get(id).filter(|cron| !cron.meta.is_deleted()) else { return Ok(()) };
    let mut status = cron.status.clone();
    let completions =
        jobs(world, &cron).into_iter().filter_map(|(_, job)| job.status.completion_time);
    status.last_successful_time = completions.chain(status.last_successful_time).max();
    let ran = trim_history(world, &cron).and_then(|()| run_if_due(world, id, &cron, &mut status));
    let active = jobs(world, &cron).into_iter().filter(|(_, job)| job.status.finished().is_none());
    status.active = active.map(|(_, job)| ObjectReference::to(Kind::Job, &job.meta)).collect();
    world.set_status(id, status).and(ran)
}

/// Its Jobs, oldest first.
fn jobs(world: &World, cron: &CronJob) -> Vec<(Id<Job>, Arc<Job>)> {
    let mut jobs = world.jobs.copy_owned_by(cron.meta.owner_key(Kind::CronJob));
    jobs.retain(|(_, job)| !job.meta.is_deleted());
    jobs.sort_by_key(|(_, job)| job.meta.created());
    jobs
}

fn delete_job(world: &mut World, cron: &CronJob, id: Id<Job>, job: &Job) -> Outcome {
    job::delete(world, id)?;
    world.event(cron, Event::Normal("SuccessfulDelete"), || {
        format!("Deleted job {}", job.meta.name)
    });
    Ok(())
}

fn trim_history(world: &mut World, cron: &CronJob) -> Outcome {
    let limits = [
        ("Complete", cron.spec.successful_jobs_history_limit.unwrap_or(3)),
        ("Failed", cron.spec.failed_jobs_history_limit.unwrap_or(1)),
    ];
    for (end, limit) in limits {
        let ended =
            jobs(world, cron).into_iter().rev().filter(|(_, job)| job.status.conditions.holds(end));
        for (id, job) in ended.skip(usize::try_from(limit).unwrap_or(0)) {
            delete_job(world, cron, id, &job)?;
        }
    }
    Ok(())
}

/// The last time of the schedule after `since` that has come.
fn last_due(schedule: &Schedule, since: Time, now: Time) -> Option<Time> {
    if let Schedule::Every(span) = schedule {
        let runs = now.since(since).as_secs() / span.as_secs();
        return (runs > 0)
            .then(|| since + seconds(i64::try_from(runs * span.as_secs()).unwrap_or(0)));
    }
    // Looks back ever further, so that a long suspension isn't walked minute by minute.
    (6..40).map(|power| since.max(now - seconds(1_i64 << power))).find_map(|start| {
        std::iter::successors(schedule.after(start), |time| schedule.after(*time))
            .take_while(|time| *time <= now)
            .last()
    })
}

fn run_if_due(
    world: &mut World,
    id: Id<CronJob>,
    cron: &CronJob,
    status: &mut CronJobStatus,
) -> Outcome {
    let Some(schedule) = Schedule::of(&cron.spec).filter(|_| !cron.spec.suspend) else {
        return Ok(());
    };
    let (now, since) = (world.now, status.last_schedule_time.unwrap_or(cron.meta.created()));
    let has_come = schedule.after(since).is_some_and(|first| first <= now);
    let due = has_come.then(|| last_due(&schedule, since, now)).flatten();
    if let Some(next) = schedule.after(due.unwrap_or(since)) {
        world.reached(next, Work::CronJob(id));
    }
    let in_time = |due: &Time| {
        cron.spec.starting_deadline_seconds.is_none_or(|limit| now <= *due + seconds(limit))
    };
    let Some(due) = due.filter(in_time) else { return Ok(()) };
    let name = format!("{}-{}", cron.meta.name, due.unix_seconds() / 60);
    for (id, job) in jobs(world, cron)
        .into_iter()
        .filter(|(_, job)| job.status.finished().is_none() && *job.meta.name != name)
    {
        match &*cron.spec.concurrency_policy {
            "Forbid" => return Ok(()),
            "Replace" => delete_job(world, cron, id, &job)?,
            _ => {}
        }
    }
    let template = &cron.spec.job_template;
    let mut meta = cron.meta.child(Kind::CronJob);
    (meta.name, meta.labels) = (name.as_str().into(), template.meta.labels.clone());
    meta.annotations.clone_from(&template.meta.annotations);
    meta.annotations
        .insert("batch.kubernetes.io/cronjob-scheduled-timestamp".into(), due.to_string().into());
    let job = Job { meta, spec: template.spec.clone(), status: Default::default() };
    match world.create(job, || json!({"spec": template.written_spec})) {
        Ok(_) => {
            world.event(cron, Event::Normal("SuccessfulCreate"), || format!("Created job {name}"))
        }
        Err(refusal) if refusal.code == Refusal::CONFLICT => {}
        Err(refusal) => {
            return Err(world.report(cron, "FailedCreate", "Error creating job", refusal));
        }
    }
    status.last_schedule_time = Some(due);
    Ok(())
}
