//! Jobs.

use std::collections::BTreeSet;
use std::mem;
use std::time::Duration;

use serde_json::json;

use super::{pods, replica_set};
use crate::cluster::{Outcomes, Work};
use crate::keys;
use crate::kind::Kind;
use crate::names::{Labels, labels};
use crate::objects::{Condition, Job, JobSpec, JobStatus, OwnerKey, Phase, count};
use crate::table::Id;
use crate::time::seconds;
use crate::world::{BURST, Event, Outcome, World};

pub(crate) fn sync(world: &mut World, id: Id<Job>) -> Outcome {
    let Some(job) = world.get(id) else { return Ok(()) };
    let is_ours =
        job.spec.managed_by.as_deref().is_none_or(|name| name == "kubernetes.io/job-controller");
    if !is_ours || job.meta.is_deleted() {
        return Ok(());
    }
    let key = job.meta.owner_key(Kind::Job);
    if let Some(finished) = job.status.finished() {
        let expiry = job.spec.ttl_seconds_after_finished.map(|ttl| finished + seconds(ttl));
        return if expiry.is_some_and(|time| world.reached(time, Work::Job(id))) {
            delete(world, id)
        } else {
            Ok(())
        };
    }
    let mut status = job.status.clone();
    let outcomes = take_outcomes(world, key);
    let mut completed = count_outcomes(world, &job, key, &outcomes, &mut status);
    note_suspension(world, &job, &mut status);

    let end = end(world, id, &job, &status, pods::brood(world, key).active);
    let wanted = if end.is_some() || job.spec.suspend {
        0
    } else {
        wanted(&job.spec, &status, pods::brood(world, key).active)
    };
    let scaled = scale(world, id, &job, wanted, &mut completed);
    // What it has just deleted itself didn't fail.
    take_outcomes(world, key);

    let brood = pods::brood(world, key);
    (status.active, status.ready) = (brood.active, brood.ready);
    if let Some((succeeded, reason, message)) = end.filter(|_| brood.active == 0) {
        let kinds = if succeeded {
            ["SuccessCriteriaMet", "Complete"]
        } else {
            ["FailureTarget", "Failed"]
        };
        for kind in kinds {
            status.conditions.set(Condition::new(kind, true).because(reason, message), world.now);
        }
        status.completion_time = succeeded.then_some(world.now);
        let (event, message) = if succeeded {
            (Event::Normal("Completed"), "Job completed")
        } else {
            (Event::Warning(reason), message)
        };
        world.event(&*job, event, || message.to_owned());
    }
    let written = world.set_status(id, status);
    if written.is_err() {
        world.broods.entry(key).or_default().outcomes = outcomes;
    }
    written.and(scaled)
}

/// Deletes a Job, and its Pods where no garbage collector would.
pub(super) fn delete(world: &mut World, id: Id<Job>) -> Outcome {
    let Some(job) = world.get(id) else { return Ok(()) };
    world.delete(id)?;
    if !world.is_live() {
        for (pod, _) in world.pods.copy_owned_by(job.meta.owner_key(Kind::Job)) {
            world.remove(pod);
        }
    }
    Ok(())
}

fn take_outcomes(world: &mut World, key: OwnerKey) -> Outcomes {
    world.broods.get_mut(&key).map(|brood| mem::take(&mut brood.outcomes)).unwrap_or_default()
}

fn is_indexed(spec: &JobSpec) -> bool {
    &*spec.completion_mode == "Indexed"
}

/// Adds to the status, and returns the completed indexes. The Pods that still exist make up for
/// what a restart didn't let it count.
fn count_outcomes(
    world: &mut World,
    job: &Job,
    key: OwnerKey,
    outcomes: &Outcomes,
    status: &mut JobStatus,
) -> BTreeSet<i32> {
    let mut rules = job.spec.pod_failure_policy.rules.iter();
    let forgives = rules.any(|rule| {
        &*rule.action == "Ignore" && rule.on_pod_conditions.get("DisruptionTarget").is_some()
    });
    let failures = outcomes.failed + if forgives { 0 } else { outcomes.disrupted };
    if failures > 0 {
        status.failed = status.failed.saturating_add(failures);
        let backoff = Duration::from_secs(10 << (status.failed - 1).clamp(0, 6))
            .min(Duration::from_secs(600));
        world.broods.entry(key).or_default().backoff_until = world.now + backoff;
    }
    if !is_indexed(&job.spec) {
        let counted = status.succeeded.saturating_add(count(outcomes.succeeded.len()));
        status.succeeded = counted.max(pods::brood(world, key).succeeded);
        return BTreeSet::new();
    }
    let existing = world.pods.owned_by(key).filter(|(_, pod)| pod.phase == Phase::Succeeded);
    let mut completed: BTreeSet<_> =
        parse_indexes(&status.completed_indexes).take(world.config.max_pods).collect();
    completed.extend(
        existing
            .filter_map(|(_, pod)| pod.completion_index())
            .chain(outcomes.succeeded.iter().flatten().copied()),
    );
    status.succeeded = count(completed.len());
    status.completed_indexes = format_indexes(&completed);
    completed
}

fn parse_indexes(text: &str) -> impl Iterator<Item = i32> {
    let ranges = text.split(',').map(|range| range.split_once('-').unwrap_or((range, range)));
    ranges.filter_map(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?)).flatten()
}

fn format_indexes(indexes: &BTreeSet<i32>) -> String {
    let indexes: Vec<_> = indexes.iter().collect();
    let ranges = indexes.chunk_by(|a, b| **a + 1 == **b).map(|run| match run {
        [first, last] => format!("{first},{last}"),
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}

fn note_suspension(world: &mut World, job: &Job, status: &mut JobStatus) {
    if job.spec.suspend != status.conditions.holds("Suspended") {
        let (event, reason, message) = if job.spec.suspend {
            // The API server allows this only while the Job is suspended.
            status.start_time = None;
            ("Suspended", "JobSuspended", "Job suspended")
        } else {
            ("Resumed", "JobResumed", "Job resumed")
        };
        status
            .conditions
            .set(Condition::new("Suspended", job.spec.suspend).because(reason, message), world.now);
        world.event(job, Event::Normal(event), || message.to_owned());
    }
    if !job.spec.suspend {
        status.start_time.get_or_insert(world.now);
    }
}

/// Whether it has succeeded or failed, with the reason and the message.
fn end(
    world: &mut World,
    id: Id<Job>,
    job: &Job,
    status: &JobStatus,
    active: i32,
) -> Option<(bool, &'static str, &'static str)> {
    let spec = &job.spec;
    let deadline = status
        .start_time
        .zip(spec.active_deadline_seconds)
        .map(|(start, limit)| start + seconds(limit));
    if status.failed > spec.backoff_limit.unwrap_or(6) {
        Some((false, "BackoffLimitExceeded", "Job has reached the specified backoff limit"))
    } else if status.start_time.is_some()
        && status.succeeded >= spec.completions.unwrap_or(1)
        && active == 0
    {
        Some((true, "CompletionsReached", "Reached expected number of succeeded pods"))
    } else if !spec.suspend
        && deadline.is_some_and(|deadline| world.reached(deadline, Work::Job(id)))
    {
        Some((false, "DeadlineExceeded", "Job was active longer than specified deadline"))
    } else {
        None
    }
}

fn wanted(spec: &JobSpec, status: &JobStatus, active: i32) -> i32 {
    let parallelism = spec.parallelism.unwrap_or(1).max(0);
    match spec.completions {
        Some(completions) => completions.saturating_sub(status.succeeded).clamp(0, parallelism),
        // The first success means that the queue is empty, and the others finish what they have.
        None if status.succeeded > 0 => active,
        None => parallelism,
    }
}

fn scale(
    world: &mut World,
    id: Id<Job>,
    job: &Job,
    wanted: i32,
    taken: &mut BTreeSet<i32>,
) -> Outcome {
    let key = job.meta.owner_key(Kind::Job);
    let brood = pods::brood(world, key);
    let missing = (wanted - brood.active).unsigned_abs() as usize;
    if wanted < brood.active {
        let surplus = replica_set::least_wanted(world, key, missing.min(BURST));
        return surplus.into_iter().try_for_each(|pod| world.dismiss_pod(job, pod));
    }
    if missing == 0 || !world.reached(brood.backoff_until, Work::Job(id)) {
        return Ok(());
    }
    let template = &job.spec.template;
    if !is_indexed(&job.spec) {
        let pod = template.pod_of(Kind::Job, &job.meta, Labels::new());
        return (0..missing.min(BURST))
            .try_for_each(|_| world.create_pod(job, template, pod.clone(), |_| {}));
    }
    taken.extend(
        world
            .pods
            .owned_by(key)
            .filter(|(_, pod)| pod.is_active())
            .filter_map(|(_, pod)| pod.completion_index()),
    );
    let free = (0..job.spec.completions.unwrap_or(0)).filter(|index| !taken.contains(index));
    free.take(missing.min(BURST)).try_for_each(|index| {
        let pod = template.pod_of(
            Kind::Job,
            &job.meta,
            labels([(keys::COMPLETION_INDEX, &index.to_string())]),
        );
        world.create_pod(job, template, pod, |body| {
            body["metadata"]["annotations"][keys::COMPLETION_INDEX] = json!(index.to_string());
            body["metadata"]["generateName"] = json!(format!("{}-{index}-", job.meta.name));
        })
    })
}
