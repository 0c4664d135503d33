//! Picks the group to grow.

use super::estimator::Estimate;
use super::groups::Group;
use super::pending::Backlog;
use crate::objects::{Expander, Priorities};

/// A group that would take some of the waiting Pods.
pub(super) struct Choice {
    pub group: usize,
    /// The groups that would share the new Nodes with it.
    pub similar: Vec<usize>,
    pub estimate: Estimate,
}

/// The choices that the expanders leave, each narrowing what the one before has left.
pub(super) fn narrow(
    mut choices: Vec<Choice>,
    expanders: &[Expander],
    priorities: Option<&Priorities>,
    groups: &[Group],
    backlogs: &[Backlog],
) -> Vec<Choice> {
    for expander in expanders {
        let cost = |choice: &Choice| match expander {
            Expander::LeastWaste => waste(choice, &groups[choice.group], backlogs),
            Expander::Priority => {
                let priority = priorities
                    .and_then(|priorities| priorities.of(&groups[choice.group].set.group_id()));
                priority.map_or(f64::INFINITY, |priority| -(priority as f64))
            }
            Expander::Random => 0.0,
        };
        if choices.len() < 2 || *expander == Expander::Random {
            break;
        }
        let least = choices.iter().map(cost).fold(f64::INFINITY, f64::min);
        choices.retain(|choice| cost(choice) <= least);
    }
    choices
}

/// The share of the new Nodes' CPU that stays unused, plus that of their memory.
fn waste(choice: &Choice, group: &Group, backlogs: &[Backlog]) -> f64 {
    let Some(template) = &group.template else { return f64::INFINITY };
    let unused = |name: &str| {
        let total = template.capacity.get(name) as f64 * choice.estimate.nodes as f64;
        let placed = choice.estimate.placed.iter();
        let used: f64 = placed
            .map(|(index, count)| backlogs[*index].shape.requests.get(name) as f64 * *count as f64)
            .sum();
        if total > 0.0 { (total - used) / total } else { 0.0 }
    };
    unused("cpu") + unused("memory")
}
