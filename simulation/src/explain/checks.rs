//! Mistakes that show before any time passes. Each check is quiet where it can't know.

use super::words::counted;
use crate::autoscaler::daemons_for;
use crate::cluster::{Cluster, Stored};
use crate::fit::{Fitter, Host, Hosts, Resident};
use crate::kind::Kind;
use crate::machines::node::node_of;
use crate::names::Name;
use crate::objects::{
    Budget, CronJob, Deployment, IntOrPercent, Job, Meta, ReplicaSet, StatefulSet, Template,
};
use crate::reasons::Misfit;
use crate::simulation::Simulation;

/// A workload whose Pods fit an empty Node of no pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unplaceable {
    /// Its kind.
    pub kind: Kind,
    /// Its namespace.
    pub namespace: Name,
    /// Its name.
    pub name: Name,
    /// Each pool, and why its Pods don't fit there.
    pub pools: Vec<(Name, Vec<Misfit>)>,
}

/// A disruption budget that allows no eviction even when all its Pods are healthy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StuckBudget {
    /// Its namespace.
    pub namespace: Name,
    /// Its name.
    pub name: Name,
    /// Why, as in `maxUnavailable is 0`.
    pub reason: String,
}

/// The objects that users wrote a Pod template in, other than DaemonSets.
pub(super) fn workloads(cluster: &Cluster) -> impl Iterator<Item = (Kind, &Meta, &Template)> {
    fn of<'a, T: Stored + 'a>(
        cluster: &'a Cluster,
        template: fn(&T) -> &Template,
    ) -> impl Iterator<Item = (Kind, &'a Meta, &'a Template)> {
        T::table(cluster).iter().map(move |(_, object)| (T::KIND, object.meta(), template(object)))
    }

    of(cluster, |each: &Deployment| &each.spec.template)
        .chain(of(cluster, |each: &ReplicaSet| &each.spec.template))
        .chain(of(cluster, |each: &StatefulSet| &each.spec.template))
        .chain(of(cluster, |each: &Job| &each.spec.template))
        .chain(of(cluster, |each: &CronJob| &each.spec.job_template.spec.template))
        .filter(|(_, meta, _)| meta.controller_kind().is_none())
}

impl Simulation {
    /// The workloads and bare Pods that fit no pool at any size, beside its DaemonSets' Pods. There
    /// are none if there is no pool, or one of unknown size. It needs no step to have run.
    pub fn unplaceable(&self) -> Vec<Unplaceable> {
        let cluster = &self.cluster;
        let pools = cluster.machine_sets.iter().map(|(_, set)| {
            let mut node = node_of(&set.meta.name, &set.spec.machine, &set.spec.hardware)?;
            node.meta.labels.extend(set.spec.hardware.promised_labels.clone());
            let startup = cluster.settings.iter().flat_map(|settings| &settings.startup_taints);
            node.spec.taints.retain(|taint| !startup.clone().any(|key| *key == taint.key));
            let mut host = Host::of(&node);
            daemons_for(cluster, &host)
                .into_iter()
                .for_each(|shape| host.push(Resident { pod: None, shape }));
            Some((&set.meta.name, host))
        });
        let Some(pools) = pools.collect::<Option<Vec<_>>>().filter(|pools| !pools.is_empty())
        else {
            return Vec::new();
        };
        let bare = cluster.pods.iter().filter(|(_, pod)| pod.meta.controller().is_none());
        let pods = workloads(cluster).map(|(kind, meta, template)| (kind, meta, &template.pod));
        let pods = pods.chain(bare.map(|(_, pod)| (Kind::Pod, &pod.meta, &**pod)));
        let found = pods.filter(|(.., pod)| pod.node.is_none() && pod.pinned.is_none()).filter_map(
            |(kind, meta, pod)| {
                let mut fitter = Fitter::new(&Hosts::default(), &pod.shape, None);
                let misfits = pools.iter().map(|(name, host)| {
                    Some(((*name).clone(), fitter.own_misfits(host)))
                        .filter(|(_, misfits)| !misfits.is_empty())
                });
                let pools = misfits.collect::<Option<_>>()?;
                Some(Unplaceable {
                    kind,
                    namespace: meta.namespace.clone(),
                    name: meta.name.clone(),
                    pools,
                })
            },
        );
        found.collect()
    }

    /// The budgets that can never allow an eviction. It needs no step to have run.
    pub fn stuck_budgets(&self) -> Vec<StuckBudget> {
        let stuck = self.cluster.budgets.iter().filter_map(|(_, budget)| {
            let reason = why_stuck(&self.cluster, budget)?;
            Some(StuckBudget {
                namespace: budget.meta.namespace.clone(),
                name: budget.meta.name.clone(),
                reason,
            })
        });
        stuck.collect()
    }
}

fn why_stuck(cluster: &Cluster, budget: &Budget) -> Option<String> {
    let spec = &budget.spec;
    spec.selector.as_ref()?;
    let (field, value) = match (&spec.max_unavailable, &spec.min_available) {
        (Some(most), _) => ("maxUnavailable", most),
        (None, least) => ("minAvailable", least.as_ref()?),
    };
    let value = match value {
        IntOrPercent::Count(count) => count.to_string(),
        IntOrPercent::Percent(percent) => percent.to_string(),
    };
    if spec.desired_healthy(i32::MAX) == i32::MAX {
        return Some(format!("{field} is {value}"));
    }
    let deployments = cluster.deployments.iter().map(|(_, each)| (&each.meta, &each.spec));
    let stateful_sets = cluster.stateful_sets.iter().map(|(_, each)| (&each.meta, &each.spec));
    let replica_sets = cluster.replica_sets.iter().map(|(_, each)| (&each.meta, &each.spec));
    let scaled = deployments
        .chain(stateful_sets)
        .chain(replica_sets.filter(|(meta, _)| meta.controller().is_none()));
    let covered =
        scaled.filter(|(meta, each)| budget.covers(&meta.namespace, each.template.labels()));
    // Replicas that aren't stated are usually a HorizontalPodAutoscaler's to set.
    let replicas = covered
        .map(|(_, each)| each.replicas)
        .try_fold(0_i32, |sum, each| Some(sum.saturating_add(each?)))?;
    let covers_daemons = cluster
        .daemon_sets
        .iter()
        .any(|(_, set)| budget.covers(&set.meta.namespace, set.spec.template.labels()));
    let may_grow = cluster.warnings.keys().any(|(kind, namespace, _)| {
        *kind == Kind::HorizontalPodAutoscaler && *namespace == budget.meta.namespace
    });
    (replicas > 0 && !may_grow && !covers_daemons && spec.desired_healthy(replicas) >= replicas)
        .then(|| {
            format!("{field} is {value}, and its workloads have {}", counted(replicas, "replica"))
        })
}
