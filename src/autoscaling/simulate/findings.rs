//! What made Pods wait and what kept Nodes, each with its setting and its price.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use simulation::{Blocker, KeepCause, Name, Obstacle, WaitCause, Waiting};

use super::outcome::{Finding, PoolOutcome, Price};
use super::words::{amount, counted, duration, money, some_of};

const MOST_NAMES: usize = 100;

/// The time that has gone to each cause.
#[derive(Default)]
pub struct Causes {
    /// The seconds that each Pod, by its index, has waited.
    waits: BTreeMap<Arc<WaitCause>, BTreeMap<usize, f64>>,
    /// The seconds that went to each pool's provisioning. In `waits` they are one cause.
    provisioning: BTreeMap<Name, f64>,
    keeps: BTreeMap<KeepCause, Keep>,
}

#[derive(Default)]
struct Keep {
    /// Seconds of a Node, by pool.
    pools: BTreeMap<Name, f64>,
    /// The same, by the Pod that was to blame.
    pods: BTreeMap<Name, f64>,
}

impl Causes {
    pub fn waited(&mut self, pod: usize, mut cause: Arc<WaitCause>, seconds: f64) {
        if let WaitCause::Provisioning(pool) = &*cause {
            *self.provisioning.entry(pool.clone()).or_default() += seconds;
            cause = Arc::new(WaitCause::Provisioning(Name::default()));
        }
        *self.waits.entry(cause).or_default().entry(pod).or_default() += seconds;
    }

    pub fn kept(&mut self, pool: Name, mut cause: KeepCause, seconds: f64) {
        let pod = match &mut cause {
            KeepCause::Utilized | KeepCause::Deleting | KeepCause::NotStarted => return,
            KeepCause::Pod(pod, _) | KeepCause::NoPlace(pod) => Some(mem::take(pod)),
            _ => None,
        };
        let keep = self.keeps.entry(cause).or_default();
        *keep.pools.entry(pool).or_default() += seconds;
        pod.into_iter().for_each(|pod| *keep.pods.entry(pod).or_default() += seconds);
    }

    /// The Pods that never started come first, then waits and kept Nodes, the largest first.
    pub fn into_findings(
        self,
        pools: &[PoolOutcome],
        unstarted: Vec<Waiting>,
        has_started: impl Fn(usize) -> bool,
    ) -> Vec<Finding> {
        let mut never = BTreeMap::<_, Vec<Name>>::new();
        unstarted
            .into_iter()
            .for_each(|each| never.entry(each.cause).or_default().push(each.pod.name));
        let never = never
            .into_iter()
            .map(|(cause, names)| (names.len() as f64, never_started(&cause, names, pools)));
        let slow = largest_first(self.provisioning.iter().map(|(pool, seconds)| (*seconds, pool)));
        let waits = self.waits.into_iter().map(|(mut cause, mut pods)| {
            if matches!(*cause, WaitCause::Provisioning(_)) {
                cause = Arc::new(WaitCause::Provisioning(some_of(&slow, slow.len()).into()));
            }
            // How long a Pod that can never start has waited says only how long the run was.
            pods.retain(|pod, _| has_started(*pod) || !matches!(*cause, WaitCause::FitsNoPool(_)));
            let (pods, wait_seconds) = (pods.len(), pods.values().sum());
            let in_all = if pods == 1 { "" } else { " in all" };
            let message = format!(
                "{} waited {}{in_all} because {}.",
                counted(pods, "Pod"),
                duration(wait_seconds),
                why_waited(&cause, pools)
            );
            (
                wait_seconds,
                Finding {
                    message,
                    setting: cause.setting(),
                    price: Price::Waited { pods, wait_seconds },
                },
            )
        });
        let keeps = self
            .keeps
            .iter()
            .map(|(cause, keep)| (keep.pools.values().sum(), kept(cause, keep, pools)));
        [largest_first(never), largest_first(waits), largest_first(keeps)]
            .into_iter()
            .flatten()
            .collect()
    }
}

fn largest_first<T>(sized: impl Iterator<Item = (f64, T)>) -> Vec<T> {
    // Apart from the iterator, so that a sort isn't compiled for each caller.
    fn sort<T>(mut sized: Vec<(f64, T)>) -> Vec<T> {
        sized.sort_by(|a, b| b.0.total_cmp(&a.0));
        sized.into_iter().map(|(_, item)| item).collect()
    }
    sort(sized.filter(|(size, _)| *size > 0.0).collect())
}

fn never_started(cause: &WaitCause, mut names: Vec<Name>, pools: &[PoolOutcome]) -> Finding {
    names.sort();
    let pods = names.len();
    let fate = if matches!(cause, WaitCause::FitsNoPool(_)) {
        "can never start"
    } else {
        "had not started by the end"
    };
    let message = format!(
        "{} ({}) {fate}, because {}.",
        counted(pods, "Pod"),
        some_of(&names, pods),
        why_waited(cause, pools)
    );
    names.truncate(MOST_NAMES);
    Finding { message, setting: cause.setting(), price: Price::NeverStarted { pods, names } }
}

/// The pools that each obstacle held back.
fn by_obstacle(pools: &[(Name, Obstacle)]) -> BTreeMap<&Obstacle, Vec<&Name>> {
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    pools.iter().for_each(|(pool, obstacle)| grouped.entry(obstacle).or_default().push(pool));
    grouped
}

fn why_waited(cause: &WaitCause, pools: &[PoolOutcome]) -> String {
    let setting = cause.setting().unwrap_or_default();
    match cause {
        WaitCause::NoAutoscaler => "no Node had room, and there is no ClusterAutoscaler".to_owned(),
        WaitCause::NextPass | WaitCause::Scheduler => {
            "room was about to come free on an existing Node".to_owned()
        }
        WaitCause::Provisioning(pool) => {
            format!("Nodes of {pool} were being provisioned ({setting})")
        }
        WaitCause::Expendable => format!("no Node is added for a priority below {setting}"),
        WaitCause::ScaleUpDelay => {
            format!("no Node is added for a Pod that is younger than {setting}")
        }
        WaitCause::MaxNodesTotal => format!("the cluster was at {setting}"),
        WaitCause::DaemonSet | WaitCause::ClusterUnhealthy => cause.to_string(),
        WaitCause::FitsNoPool(misfits) if misfits.is_empty() => {
            "no Node had room, and no pool is autoscaled".to_owned()
        }
        WaitCause::FitsNoPool(misfits) => {
            let each = by_obstacle(misfits)
                .into_iter()
                .map(|(misfit, names)| format!("{}: {misfit}", some_of(&names, names.len())));
            format!(
                "a new Node of no autoscaled pool would do ({})",
                each.collect::<Vec<_>>().join("; ")
            )
        }
        WaitCause::Blocked(blocked) => {
            let each = by_obstacle(blocked).into_iter().map(|(obstacle, names)| {
                let maximums = pools
                    .iter()
                    .filter(|pool| names.contains(&&pool.name))
                    .filter_map(|pool| pool.max_replicas);
                let state = match (
                    obstacle,
                    Vec::from_iter(maximums.collect::<BTreeSet<_>>()).as_slice(),
                ) {
                    (Obstacle::MaxReplicas, [max]) => format!("at maxReplicas ({max})"),
                    (Obstacle::MaxReplicas, _) => "at maxReplicas".to_owned(),
                    (Obstacle::ResourceLimit(_), _) => {
                        format!("held by {} ({obstacle})", obstacle.setting().unwrap_or_default())
                    }
                    _ => obstacle.to_string(),
                };
                format!(
                    "{} {} {state}",
                    some_of(&names, names.len()),
                    if names.len() == 1 { "was" } else { "were" }
                )
            });
            each.collect::<Vec<_>>().join(" and ")
        }
    }
}

fn kept(cause: &KeepCause, keep: &Keep, pools: &[PoolOutcome]) -> Finding {
    let seconds: f64 = keep.pools.values().sum();
    let price_of = |name: &Name| pools.iter().find(|pool| pool.name == *name)?.hourly_cost;
    let cost = keep
        .pools
        .iter()
        .map(|(pool, seconds)| Some(price_of(pool)? * seconds / 3600.0))
        .sum::<Option<f64>>();
    let names = largest_first(keep.pools.iter().map(|(pool, seconds)| (*seconds, pool)));
    let pods = largest_first(keep.pods.iter().map(|(pod, seconds)| (*seconds, pod)));
    let pods = |which: &str| {
        format!(
            "{} {which} ({})",
            counted(pods.len(), "Pod"),
            some_of(pods.iter().take(1), pods.len())
        )
    };
    let setting = cause.setting();
    let (culprit, hint) = match cause {
        KeepCause::Pod(_, Blocker::LocalStorage(_)) => (pods("with local storage"), setting),
        KeepCause::Pod(_, Blocker::Budget(name)) => {
            (pods(&format!("under the disruption budget {name}")), setting)
        }
        KeepCause::Pod(_, Blocker::NotSafeToEvict) => (pods("annotated safe-to-evict=false"), None),
        KeepCause::Pod(_, Blocker::SystemPod) => {
            (pods("of kube-system without a disruption budget"), setting)
        }
        KeepCause::Pod(..) => (pods("without a controller"), setting),
        KeepCause::NoPlace(_) => (pods("that fit no other Node"), None),
        KeepCause::Queued => ("The limit of one drain and ten removals at a time".to_owned(), None),
        KeepCause::ClusterUnhealthy => ("An unhealthy cluster".to_owned(), None),
        KeepCause::ScaleDownDisabled => ("scaleDown.enabled: false".to_owned(), None),
        _ => (setting.unwrap_or_default().to_owned(), None),
    };
    let (node_hours, names) = (seconds / 3600.0, some_of(&names, names.len()));
    let kept = match keep.pods.len() {
        1 => format!("an underused Node of {names} for {}", duration(seconds)),
        _ => format!("underused Nodes of {names} for {} node-hours", amount(node_hours)),
    };
    let message = format!(
        "{culprit} kept {kept}{}{}.",
        cost.map_or(String::new(), |cost| format!(", at a cost of {}", money(cost))),
        hint.map_or(String::new(), |setting| format!("; see {setting}")),
    );
    Finding { message, setting, price: Price::Kept { node_hours, cost } }
}
