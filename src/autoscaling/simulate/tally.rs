//! Adds up a run's records.

use std::collections::{BTreeMap, HashMap};

use simulation::{Evictor, Happening, Name, PodInfo, Pool, Record, Resources, Time, Waiting};

use super::findings::Causes;
use super::input::prices::{self, Price};
use super::outcome::{Charts, Evictions, Outcome, Pods, PoolOutcome, Scaling, Waits, round};
use super::series::{Gauge, Series};

/// Each resource's key in the JSON, its name and unit in a chart, and how much one unit is.
const RESOURCES: [(&str, &str, &str, f64); 3] = [
    ("cpu", "CPU", "cores", 1000.0),
    ("memory", "Memory", "GiB", (1 << 30) as f64),
    ("gpu", "GPUs", "GPUs", 1.0),
];

#[derive(Default)]
pub struct Tally {
    start: Time,
    pools: BTreeMap<Name, PoolTally>,
    requested: [Series; 3],
    allocatable: [Series; 3],
    pending: Series,
    /// How long each Pod has waited for its starts, if it has had one.
    waits: Vec<Option<f64>>,
    /// The index in `waits` of each Pod that waits or runs, by its serial.
    alive: HashMap<u32, usize>,
    /// That of the Pod that stopped last. A task that starts over does so at once.
    last_stopped: usize,
    evictions: Evictions,
    timeline: Vec<Scaling>,
    causes: Causes,
    /// When the cluster last changed.
    pub last_change: Time,
    pub running_tasks: usize,
    /// When a task last started or stopped.
    pub last_task: Time,
}

#[derive(Default)]
struct PoolTally {
    machines: Gauge,
    nodes: Gauge,
    nodes_over_time: Series,
    requested: [Gauge; 3],
    allocatable: [Gauge; 3],
}

fn amounts(resources: &Resources, sign: i64) -> impl Iterator<Item = (usize, i64)> {
    [resources.cpu, resources.memory, resources.gpus]
        .into_iter()
        .map(move |amount| amount * sign)
        .enumerate()
}

impl Tally {
    pub fn new(start: Time) -> Self {
        Self { start, last_change: start, last_task: start, ..Self::default() }
    }

    pub fn add(&mut self, Record { at, what }: Record) {
        let time = at.since(self.start).as_secs_f64();
        if !matches!(what, Happening::Waited { .. } | Happening::Kept { .. }) {
            self.last_change = at;
        }
        match what {
            Happening::Scaled { pool, replicas } => {
                let same = self
                    .timeline
                    .iter_mut()
                    .rev()
                    .take_while(|each| each.at == time)
                    .find(|each| each.pool == pool);
                match same {
                    Some(scaling) => scaling.replicas = replicas,
                    None => self.timeline.push(Scaling { at: time, pool, replicas }),
                }
            }
            Happening::MachineAdded { pool } => {
                self.pools.entry(pool).or_default().machines.add(time, 1)
            }
            Happening::MachineRemoved { pool } => {
                self.pools.entry(pool).or_default().machines.add(time, -1)
            }
            Happening::NodeAdded { pool, allocatable } => {
                self.count_node(time, pool, &allocatable, 1)
            }
            Happening::NodeRemoved { pool, allocatable } => {
                self.count_node(time, pool, &allocatable, -1)
            }
            Happening::PodCreated { pod, again } if !pod.daemon => {
                self.pending.add(time, 1);
                self.alive
                    .insert(pod.serial, if again { self.last_stopped } else { self.waits.len() });
                self.waits.extend((!again).then_some(None));
            }
            Happening::PodStarted { pod, pool } => {
                self.count_requests(at, pool, &pod, 1);
                if let Some(index) = self.alive.get(&pod.serial) {
                    self.pending.add(time, -1);
                    *self.waits[*index].get_or_insert(0.0) += at.since(pod.created).as_secs_f64();
                }
            }
            Happening::PodStopped { pod, pool } => {
                self.count_requests(at, pool, &pod, -1);
                self.last_stopped = self.alive.remove(&pod.serial).unwrap_or(self.last_stopped);
            }
            Happening::PodWithdrawn { pod } if self.alive.remove(&pod.serial).is_some() => {
                self.pending.add(time, -1)
            }
            Happening::PodEvicted { by: Evictor::ScaleDown, .. } => self.evictions.scale_down += 1,
            Happening::PodEvicted { by: Evictor::Preemption, .. } => self.evictions.preemption += 1,
            Happening::PodEvicted { by: Evictor::NodeLoss, .. } => self.evictions.node_loss += 1,
            Happening::Waited { pod, cause, since }
                if let Some(index) = self.alive.get(&pod.serial) =>
            {
                self.causes.waited(*index, cause, at.since(since).as_secs_f64());
            }
            Happening::Kept { pool, cause, since, .. } => {
                self.causes.kept(pool, cause, at.since(since).as_secs_f64())
            }
            Happening::PodCreated { .. }
            | Happening::PodWithdrawn { .. }
            | Happening::Waited { .. } => {}
        }
    }

    fn count_node(&mut self, time: f64, pool: Name, allocatable: &Resources, sign: i64) {
        let pool = self.pools.entry(pool).or_default();
        pool.nodes.add(time, sign);
        pool.nodes_over_time.add(time, sign);
        for (index, amount) in amounts(allocatable, sign) {
            pool.allocatable[index].add(time, amount);
            self.allocatable[index].add(time, amount);
        }
    }

    fn count_requests(&mut self, at: Time, pool: Name, pod: &PodInfo, sign: i64) {
        let (time, pool) =
            (at.since(self.start).as_secs_f64(), self.pools.entry(pool).or_default());
        for (index, amount) in amounts(&pod.requests, sign) {
            pool.requested[index].add(time, amount);
            self.requested[index].add(time, amount);
        }
        if pod.task {
            (self.running_tasks, self.last_task) =
                (self.running_tasks.saturating_add_signed(sign as isize), at);
        }
    }

    /// `waiting` are the Pods that had no Node at the `end`.
    pub fn finish(
        mut self,
        end: Time,
        pools: Vec<Pool>,
        prices: &[Price],
        mut waiting: Vec<Waiting>,
    ) -> Outcome {
        let seconds = end.since(self.start).as_secs_f64();
        let pools: Vec<_> = pools
            .into_iter()
            .map(|pool| {
                self.pools.remove(&pool.name).unwrap_or_default().finish(pool, prices, seconds)
            })
            .collect();
        let resources = RESOURCES.iter().enumerate().map(|(index, (_, name, unit, size))| {
            (
                *name,
                *unit,
                self.requested[index].peaks(seconds, *size),
                self.allocatable[index].peaks(seconds, *size),
            )
        });
        let resources = resources
            .filter(|(.., allocatable)| allocatable.iter().any(|amount| *amount > 0.0))
            .collect();
        let mut waits: Vec<_> = self.waits.iter().flatten().copied().collect();
        waits.sort_by(f64::total_cmp);
        waiting.retain(|each| {
            self.alive.get(&each.pod.serial).is_some_and(|index| self.waits[*index].is_none())
        });
        Outcome {
            settings: Vec::new(),
            seconds,
            node_hours: pools.iter().map(|pool| pool.node_hours).sum(),
            cost: pools
                .iter()
                .filter(|pool| pool.node_hours > 0.0 || seconds == 0.0)
                .map(|pool| pool.cost)
                .sum::<Option<f64>>()
                .filter(|_| pools.iter().any(|pool| pool.cost.is_some()))
                .map(f64::abs),
            pods: Pods {
                total: self.waits.len(),
                started: waits.len(),
                never_started: self.waits.len() - waits.len(),
                wait_seconds: percentiles(&waits),
                evictions: self.evictions,
            },
            findings: self
                .causes
                .into_findings(&pools, waiting, |index| self.waits[index].is_some()),
            timeline: self.timeline,
            charts: Charts { resources, pending: self.pending.peaks(seconds, 1.0) },
            pools,
            is_restless: false,
        }
    }
}

impl PoolTally {
    fn finish(self, pool: Pool, prices: &[Price], seconds: f64) -> PoolOutcome {
        let (node_hours, hourly_cost) =
            (self.machines.area(seconds) / 3600.0, prices::hourly_cost(prices, &pool));
        let shares = RESOURCES.iter().enumerate().filter_map(|(index, (key, ..))| {
            let allocatable = self.allocatable[index].area(seconds);
            (allocatable > 0.0)
                .then(|| (*key, round(self.requested[index].area(seconds) / allocatable)))
        });
        PoolOutcome {
            name: pool.name,
            instance_type: pool.instance_type,
            min_replicas: pool.limits.map(|(min, _)| min),
            max_replicas: pool.limits.map(|(_, max)| max),
            peak_nodes: self.nodes.peak(),
            node_hours,
            hourly_cost,
            cost: hourly_cost.map(|cost| cost * node_hours),
            utilization: shares.collect(),
            nodes: self.nodes_over_time.peaks(seconds, 1.0),
        }
    }
}

/// By the nearest rank, so each is a wait that some Pod had.
fn percentiles(sorted: &[f64]) -> Waits {
    if sorted.is_empty() {
        return Waits::default();
    }
    let at = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100) - 1];
    Waits {
        p50: at(50),
        p95: at(95),
        max: at(100),
        mean: sorted.iter().sum::<f64>() / sorted.len() as f64,
    }
}
