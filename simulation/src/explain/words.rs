//! Phrases that several answers share.

use std::time::Duration;

use crate::autoscaler::Autoscaler;
use crate::cluster::Cluster;
use crate::config::Part;
use crate::objects::{MachineSet, Settings};
use crate::reasons::KeepCause;
use crate::resources::GIB;
use crate::table::Id;
use crate::time::{Time, format_duration};

/// `at 2026-01-01T00:10:00Z (in 4m10s)`.
pub(super) fn when(cluster: &Cluster, time: Time) -> String {
    let whole = |span: Duration| format_duration(Duration::from_secs(span.as_secs()));
    if time == cluster.now {
        format!("at {time} (now)")
    } else if time > cluster.now {
        format!("at {time} (in {})", whole(time.since(cluster.now)))
    } else {
        format!("at {time} ({} ago)", whole(cluster.now.since(time)))
    }
}

pub(super) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(0) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

pub(super) fn no_autoscaler(cluster: &Cluster) -> String {
    if cluster.config.runs(Part::Autoscaler) {
        "No autoscaler runs, because there is no ClusterAutoscaler named default.".to_owned()
    } else {
        "The built-in autoscaler is disabled.".to_owned()
    }
}

pub(super) fn next_pass(cluster: &Cluster, autoscaler: &Autoscaler) -> String {
    format!("The autoscaler's next pass is {}.", when(cluster, autoscaler.pass_at(cluster.now)))
}

pub(super) fn backoff(
    cluster: &Cluster,
    autoscaler: &Autoscaler,
    id: Id<MachineSet>,
    set: &MachineSet,
) -> Option<String> {
    let backoff = autoscaler.backoff(id)?;
    let ends = when(cluster, backoff.until());
    Some(format!(
        "The pool {} is in backoff after a failed scale-up ({}). The backoff ends {ends}.",
        set.meta.name, backoff.message
    ))
}

/// The cool-down that holds every deletion back, if one does.
pub(super) fn cooldown(cluster: &Cluster, autoscaler: &Autoscaler) -> Option<String> {
    let (until, cause) = autoscaler.cooldown().filter(|(until, _)| *until > cluster.now)?;
    let settings = &autoscaler.settings;
    let delay = match cause {
        KeepCause::DelayAfterAdd => settings.delay_after_add,
        KeepCause::DelayAfterDelete => settings.delay_after_delete,
        _ => settings.delay_after_failure,
    };
    let (setting, delay, ends) = (cause.setting()?, format_duration(delay), when(cluster, until));
    Some(format!(
        "No Node is removed for now, because {cause}: {setting} is {delay}, and ends {ends}."
    ))
}

/// A resource limit as the ClusterAutoscaler states it.
pub(super) fn limit(settings: &Settings, resource: &str, is_max: bool) -> Option<String> {
    let limit = settings.limits.iter().find(|limit| &*limit.resource == resource)?;
    let (bound, amount) = if is_max { ("max", limit.max?) } else { ("min", limit.min) };
    Some(match resource {
        "cpu" => format!("resourceLimits.cores.{bound} is {amount}"),
        "memory" => format!("resourceLimits.memory.{bound} is {} GiB", amount / GIB),
        gpu => format!("the {bound} of {gpu} in resourceLimits.gpus is {amount}"),
    })
}
