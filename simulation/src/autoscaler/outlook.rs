//! All that the answer to a waiting Pod depends on, other than the Pod and the real Nodes.
//!
//! While that stays the same, a queue that no group can help keeps its answer, and passes leave it
//! out. So a long backlog at the limits costs next to nothing.

use std::sync::Arc;

use super::groups::Survey;
use super::limits::Leeway;
use super::scale_up::obstacle;
use super::templates::Template;
use crate::cluster::Cluster;
use crate::config::Part;
use crate::names::Name;
use crate::objects::Settings;
use crate::reasons::Obstacle;

pub(super) struct Outlook {
    groups: Vec<(Name, Option<Obstacle>)>,
    templates: Vec<Option<Arc<Template>>>,
    /// Whether the ready Nodes reach `maxNodesTotal`, and whether all do.
    is_full: [bool; 2],
}

impl Outlook {
    /// `None` where other Pods have a say: Nodes are on their way, the scheduler's view isn't the
    /// autoscaler's, or a Pod keeps others out of a whole zone.
    pub fn of(cluster: &Cluster, settings: &Settings, survey: &Survey) -> Option<Self> {
        let Cluster { hosts, queues, config, .. } = cluster;
        let mut with_rules = queues.all.values().filter(|queue| queue.sees_domains);
        if queues.all.is_empty()
            || config.every_pass
            || !config.runs(Part::Scheduler)
            || survey.groups.iter().any(|group| group.upcoming() > 0)
            || hosts.has_priority_below(settings.priority_threshold)
            || hosts.has_wide_anti_affinity()
            || with_rules.any(|queue| queue.shape.has_wide_anti_affinity())
        {
            return None;
        }
        let leeway = Leeway::to_grow(cluster, &settings.limits, survey);
        let (groups, most) = (&survey.groups, settings.max_nodes_total.unwrap_or(i32::MAX));
        Some(Self {
            groups: groups.iter().map(|it| (it.name().clone(), obstacle(it, &leeway))).collect(),
            templates: groups.iter().map(|group| group.template.clone()).collect(),
            is_full: [survey.schedulable >= most, survey.expected_nodes() >= most],
        })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let address = |template: &Option<Arc<Template>>| template.as_ref().map(Arc::as_ptr);
        (&self.groups, self.is_full) == (&other.groups, other.is_full)
            && self.templates.iter().map(address).eq(other.templates.iter().map(address))
    }
}
