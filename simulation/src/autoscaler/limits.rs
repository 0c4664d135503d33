//! The limits on the cluster's cores, memory and GPUs.

use super::groups::{Readiness, Survey};
use super::templates::Template;
use crate::cluster::Cluster;
use crate::keys;
use crate::names::Name;
use crate::objects::{Limit, Node};
use crate::resources::Resources;

/// What one Node adds to the totals.
#[derive(Clone, Copy)]
pub(super) struct Share<'a> {
    capacity: &'a Resources,
    accelerator: Option<&'a Name>,
}

impl<'a> Share<'a> {
    pub fn of_node(node: &'a Node) -> Self {
        Self { capacity: &node.status.capacity, accelerator: node.accelerator() }
    }

    pub fn of_template(template: &'a Template) -> Self {
        Self { capacity: &template.capacity, accelerator: template.host.label(keys::ACCELERATOR) }
    }

    fn of(self, limit: &Limit) -> i64 {
        match &*limit.resource {
            "cpu" => (self.capacity.cpu + 999) / 1000,
            "memory" => self.capacity.memory,
            _ if self.accelerator == Some(&limit.resource) => self.capacity.gpus,
            _ => 0,
        }
    }
}

/// How far the cluster is from each limit, in one direction.
pub(super) struct Leeway<'a>(Vec<(&'a Limit, i64)>);

fn total<'a>(limit: &Limit, shares: impl Iterator<Item = (Share<'a>, i32)>) -> i64 {
    shares
        .map(|(share, count)| share.of(limit).saturating_mul(count.into()))
        .fold(0, i64::saturating_add)
}

impl<'a> Leeway<'a> {
    /// Up to the maximums. A group counts as its target, whatever Nodes it has.
    pub fn to_grow(cluster: &Cluster, limits: &'a [Limit], survey: &Survey) -> Self {
        let left = limits.iter().filter_map(|limit| {
            let max = limit.max?;
            let groups = survey.groups.iter().filter_map(|group| {
                Some((Share::of_template(group.template.as_ref()?), group.target))
            });
            let ready = survey.outside.iter().filter(|(_, state)| *state == Readiness::Ready);
            let others = ready
                .filter_map(|(id, _)| cluster.nodes.get(*id))
                .filter(|node| !node.spec.unschedulable);
            let used = total(limit, groups.chain(others.map(|node| (Share::of_node(node), 1))));
            Some((limit, (max - used).max(0)))
        });
        Self(left.collect())
    }

    /// Down to the minimums, from the Nodes that are staying or coming.
    pub fn to_shrink(cluster: &Cluster, limits: &'a [Limit], survey: &Survey) -> Self {
        let left = limits.iter().filter(|limit| limit.min > 0).map(|limit| {
            let coming = survey.groups.iter().filter_map(|group| {
                Some((
                    Share::of_template(group.template.as_ref()?),
                    (group.upcoming() - group.counts.not_started).max(0),
                ))
            });
            let staying =
                cluster.nodes.iter().filter(|(_, node)| !node.has_taint(keys::TO_BE_DELETED));
            let has =
                total(limit, coming.chain(staying.map(|(_, node)| (Share::of_node(node), 1))));
            (limit, (has - limit.min).max(0))
        });
        Self(left.collect())
    }

    /// The resources of which one more Node's share is too much, sorted.
    pub fn exceeded_by(&self, share: Share) -> Vec<Name> {
        let exceeded = self.0.iter().filter(|(limit, left)| share.of(limit) > *left);
        let mut names: Vec<_> = exceeded.map(|(limit, _)| limit.resource.clone()).collect();
        names.sort();
        names
    }

    /// How many of `count` such Nodes it allows.
    pub fn cap(&self, share: Share, count: i32) -> i32 {
        let most =
            self.0.iter().filter_map(|(limit, left)| left.checked_div(share.of(limit))).min();
        most.and_then(|most| i32::try_from(most).ok()).map_or(count, |most| most.min(count))
    }

    pub fn spend(&mut self, share: Share, count: i32) {
        for (limit, left) in &mut self.0 {
            *left = left.saturating_sub(share.of(limit).saturating_mul(count.into())).max(0);
        }
    }
}
