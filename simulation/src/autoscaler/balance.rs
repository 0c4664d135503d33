//! Shares new Nodes among groups whose Nodes are alike.

use super::groups::Group;
use super::templates::Template;
use crate::keys;
use crate::names::Name;
use crate::resources::Resources;

/// The autoscaler's own, and those that the operator adds on one cloud or another.
const IGNORED_LABELS: [&str; 19] = [
    keys::ZONE,
    keys::REGION,
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
    "alpha.eksctl.io/instance-id",
    "alpha.eksctl.io/nodegroup-name",
    "eks.amazonaws.com/nodegroup",
    "k8s.amazonaws.com/eniConfig",
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "topology.disk.csi.azure.com/zone",
    "kubernetes.azure.com/agentpool",
    "topology.gke.io/zone",
    "ibm-cloud.kubernetes.io/worker-id",
    "ibm-cloud.kubernetes.io/vpc-instance-id",
    "vpc-block-csi-driver-labels",
    "nutanix.com/prism-element-name",
];

pub(super) fn are_similar(a: &Template, b: &Template, also_ignored: &[Name]) -> bool {
    let free = |template: &Template| template.host.allocatable.less(&template.host.requested);
    let counts = |(key, _): &(&Name, &Name)| {
        !IGNORED_LABELS.contains(&&***key) && !also_ignored.contains(key)
    };
    are_close(&a.capacity, &b.capacity, |name| if name == "memory" { 0.015 } else { 0.0 })
        && are_close(&a.host.allocatable, &b.host.allocatable, |_| 0.05)
        && are_close(&free(a), &free(b), |_| 0.05)
        && a.host.profile.labels.iter().filter(counts).eq(b
            .host
            .profile
            .labels
            .iter()
            .filter(counts))
}

fn are_close(a: &Resources, b: &Resources, tolerance: impl Fn(&str) -> f64) -> bool {
    a.iter().chain(b.iter()).all(|(name, _)| {
        let (a, b) = (a.get(name), b.get(name));
        a.abs_diff(b) as f64 <= a.max(b) as f64 * tolerance(name)
    })
}

/// Hands out `count` Nodes among `sharing`, each to the smallest group that is below its maximum.
/// It returns the groups that get any, with how many.
pub(super) fn share(
    groups: &[Group],
    sharing: impl Iterator<Item = usize>,
    count: i32,
) -> Vec<(usize, i32)> {
    let mut shares: Vec<_> = sharing.map(|index| (index, 0)).collect();
    for _ in 0..count {
        let open = shares.iter_mut().filter(|(index, added)| *added < groups[*index].headroom());
        if let Some((_, added)) = open.min_by_key(|(index, added)| groups[*index].target + *added) {
            *added += 1;
        }
    }
    shares.retain(|(_, added)| *added > 0);
    shares
}
