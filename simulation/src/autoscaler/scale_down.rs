//! Picks, among the unneeded Nodes, those that may go now.

use std::time::Duration;

use super::deadlines::Deadlines;
use super::groups::{Group, Survey};
use super::limits::{Leeway, Share};
use super::removal::Removal;
use super::unneeded::{PARALLELISM, Unneeded};
use crate::cluster::Cluster;
use crate::objects::{Settings, count};
use crate::reasons::KeepCause;
use crate::time::Time;

const DEFAULT_UNREADY_TIME: Duration = Duration::from_secs(20 * 60);

/// The last time of each thing that holds scale-down back.
#[derive(Default)]
pub(super) struct Cooldowns {
    pub added: Option<Time>,
    pub deleted: Option<Time>,
    pub failed: Option<Time>,
}

impl Cooldowns {
    /// The cool-down that ends last, and when.
    pub fn last(&self, settings: &Settings) -> Option<(Time, KeepCause)> {
        let all = [
            (self.added, settings.delay_after_add, KeepCause::DelayAfterAdd),
            (self.deleted, settings.delay_after_delete, KeepCause::DelayAfterDelete),
            (self.failed, settings.delay_after_failure, KeepCause::DelayAfterFailure),
        ];
        all.into_iter().filter_map(|(since, delay, cause)| Some((since? + delay, cause))).max()
    }
}

/// When a Node will have been unneeded for long enough.
pub(super) fn timer_end(unneeded: &Unneeded, group: &Group, settings: &Settings) -> Time {
    let options = &group.set.spec.options;
    let wait = if unneeded.is_ready {
        options.unneeded_time.unwrap_or(settings.unneeded_time)
    } else {
        options.unready_time.unwrap_or(DEFAULT_UNREADY_TIME)
    };
    unneeded.since + wait
}

/// Empty Nodes go first, and those that overdraw a budget last. `hold` keeps all, until its time.
pub(super) fn pick<'a>(
    cluster: &mut Cluster,
    settings: &Settings,
    survey: &Survey,
    unneeded: &'a [Unneeded],
    removals: &[Removal],
    hold: Option<(Time, KeepCause)>,
    deadlines: &mut Deadlines,
) -> Vec<&'a Unneeded> {
    if unneeded.is_empty() {
        return Vec::new();
    }
    let mut order: Vec<_> = unneeded.iter().collect();
    order.sort_by_key(|each| (!each.is_empty, each.is_risky));
    let going =
        |group: &Group| count(removals.iter().filter(|removal| removal.set == group.id).count());
    let mut spare: Vec<_> =
        survey.groups.iter().map(|group| group.target - going(group) - group.min).collect();
    let mut leeway = Leeway::to_shrink(cluster, &settings.limits, survey);
    let mut is_draining = removals.iter().any(|removal| removal.drains);
    let mut picked = Vec::new();
    for each in order {
        let Some(node) = cluster.get(each.node) else { continue };
        let share = Share::of_node(&node);
        let cause = if !deadlines.passed(timer_end(each, &survey.groups[each.group], settings)) {
            KeepCause::UnneededTime
        } else if spare[each.group] <= 0 {
            KeepCause::MinReplicas
        } else if let Some(resource) = leeway.exceeded_by(share).into_iter().next() {
            KeepCause::ResourceMinimum(resource)
        } else {
            spare[each.group] -= 1;
            leeway.spend(share, 1);
            match &hold {
                Some((until, cause)) if !deadlines.reached(*until) => cause.clone(),
                _ if removals.len() + picked.len() >= PARALLELISM
                    || (is_draining && !each.is_empty) =>
                {
                    KeepCause::Queued
                }
                _ => {
                    is_draining |= !each.is_empty;
                    picked.push(each);
                    KeepCause::Deleting
                }
            }
        };
        cluster.blame_keep(each.node, &cause);
    }
    picked
}
