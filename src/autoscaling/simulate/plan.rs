//! All the runs that were asked for: checked first, and then played on every core.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;
use std::{panic, thread};

use simulation::{Config, Kind, Pool, Simulation};

use super::input::cluster::{Cluster, Key, Member};
use super::input::load::{Action, Load};
use super::input::prices::{self, Price};
use super::input::vary::Variant;
use super::note::Note;
use super::outcome::Outcome;
use super::run::Run;
use super::words::{counted, some_of};
use crate::autoscaling::NAMESPACE;
use crate::manifest::{Faults, ReadError};

const MOST_WARNINGS: usize = 20;

pub struct Plan {
    pub cluster: Cluster,
    pub variants: Vec<Variant>,
    pub load: Load,
    pub prices: Vec<Price>,
    pub length: Option<Duration>,
    pub seed: u64,
}

/// How far each run has come, in thousandths.
pub struct Progress(Vec<AtomicU32>);

impl Progress {
    pub fn new(plan: &Plan) -> Self {
        Self(plan.variants.iter().map(|_| AtomicU32::new(0)).collect())
    }

    pub fn percent(&self) -> usize {
        self.0.iter().map(|done| done.load(Ordering::Relaxed) as usize).sum::<usize>()
            / self.0.len()
            / 10
    }
}

impl Plan {
    fn members<'a>(&'a self, variant: &'a Variant) -> impl Iterator<Item = (&'a Key, &'a Member)> {
        self.cluster.iter().map(|(key, member)| (key, variant.changed.get(key).unwrap_or(member)))
    }

    fn simulation(&self, variant: &Variant) -> Simulation {
        let mut simulation = Simulation::new(
            Config { seed: self.seed, history: true, ..Config::default() },
            self.load.start,
        );
        self.members(variant).for_each(|(_, member)| simulation.observe(member.object.clone()));
        simulation
    }

    /// Refuses what can't be run, and notes what is missing.
    pub fn check(&self, notes: &mut Vec<Note>) -> Result<(), Faults> {
        let (mut all_pools, mut warnings) = (Vec::new(), BTreeSet::new());
        for variant in &self.variants {
            let simulation = self.simulation(variant);
            let pools = simulation.pools();
            self.check_pools(variant, &pools)?;
            all_pools.extend(pools);
            warnings.extend(simulation.warnings().into_iter().map(|warning| {
                let key = Key {
                    kind: warning.kind,
                    namespace: warning.namespace.to_string(),
                    name: warning.name.to_string(),
                };
                (warning.message, key)
            }));
        }
        let warnings = Vec::from_iter(warnings);
        for same in warnings.chunk_by(|a, b| a.0 == b.0).take(MOST_WARNINGS) {
            let objects = some_of(same.iter().map(|(_, key)| key.to_string()), same.len());
            notes.push(Note::warning(format!("{objects}: {}", same[0].0)));
        }
        notes.extend(prices::unused(&self.prices, &all_pools).map(Note::warning));
        self.note_what_is_missing(&all_pools, notes);
        Ok(())
    }

    fn check_pools(&self, variant: &Variant, pools: &[Pool]) -> Result<(), Faults> {
        let faults = pools.iter().enumerate().filter_map(|(index, pool)| {
            let is_repeated = index > 0 && pools[index - 1].name == pool.name;
            let why = pool.capacity.clone().err().or_else(|| {
                is_repeated.then(|| "another namespace has a pool of this name".to_owned())
            })?;
            let is_this = |key: &Key| {
                (key.kind, &*key.namespace, &*key.name)
                    == (Kind::MachineSet, &pool.namespace, &pool.name)
            };
            let (key, Member { document, .. }) =
                self.members(variant).find(|(key, _)| is_this(key))?;
            Some(ReadError::new(&document.file, Some(document.line), format!("{key}: {why}")))
        });
        let faults: Vec<_> = faults.collect();
        if faults.is_empty() { Ok(()) } else { Err(Faults(faults)) }
    }

    fn note_what_is_missing(&self, pools: &[Pool], notes: &mut Vec<Note>) {
        let of_kind = |kind| self.cluster.iter().filter(move |(key, _)| key.kind == kind);
        if !of_kind(Kind::ClusterAutoscaler).any(|(key, _)| key.name == "default") {
            notes.push(Note::warning(
                "there is no ClusterAutoscaler named default, so no pool is scaled",
            ));
        }
        for (key, Member { document, .. }) in of_kind(Kind::MachineAutoscaler) {
            let target =
                document.value["spec"]["scaleTargetRef"]["name"].as_str().unwrap_or_default();
            let why = match pools
                .iter()
                .any(|pool| *pool.name == *target && *pool.namespace == *NAMESPACE)
            {
                _ if key.namespace != NAMESPACE => {
                    format!("the operator works only in {NAMESPACE}")
                }
                false => format!("its MachineSet {target} is missing"),
                true => continue,
            };
            notes.push(
                Note::warning(format!("{key} has no effect: {why}"))
                    .at(&document.file, document.line),
            );
        }
        let names = |pools: &mut dyn Iterator<Item = &Pool>| {
            let names: BTreeSet<_> = pools.map(|pool| pool.name.clone()).collect();
            (!names.is_empty()).then(|| some_of(&names, names.len()))
        };
        let fixed = names(&mut pools.iter().filter(|pool| pool.limits.is_none()));
        notes.extend(fixed.map(|names| Note::new(format!("no MachineAutoscaler scales {names}"))));
        let unpriced = names(
            &mut pools.iter().filter(|pool| prices::hourly_cost(&self.prices, pool).is_none()),
        );
        notes.extend(unpriced.map(|names| {
            Note::new(format!("no price is known for {names}, so node-hours stand in; see --price"))
        }));
        let late =
            self.load.actions.iter().filter(|(time, _)| {
                self.length.is_some_and(|length| *time > self.load.start + length)
            });
        let late = late
            .map(
                |(_, action)| {
                    if let Action::Submit(task) = action { task.count as usize } else { 0 }
                },
            )
            .sum();
        if late > 0 {
            notes.push(Note::new(format!(
                "left out {} of the trace that would start after --for has ended",
                counted(late, "Pod")
            )));
        }
        if self.load.actions.is_empty() && self.length.is_none() {
            notes.push(Note::new("there is no --trace, --replicas or --for, so the run ends as soon as the cluster is at rest"));
        }
    }

    pub fn run(&self, progress: &Progress) -> Result<Vec<Outcome>, String> {
        let expected = self.length.unwrap_or_else(|| self.load.length()).as_secs_f64().max(1.0);
        let next = AtomicUsize::new(0);
        let play = |index: usize| {
            let (variant, done) = (self.variants.get(index)?, &progress.0[index]);
            let tell = |time: Duration| {
                done.store(
                    (time.as_secs_f64() / expected * 990.0).min(990.0) as u32,
                    Ordering::Relaxed,
                )
            };
            let outcome = Run::new(self.simulation(variant), &self.load, &tell)
                .play(self.length, &self.prices);
            done.store(1000, Ordering::Relaxed);
            Some((
                index,
                outcome.map(|outcome| Outcome { settings: variant.settings.clone(), ..outcome }),
            ))
        };
        let work = || {
            std::iter::from_fn(|| play(next.fetch_add(1, Ordering::Relaxed))).collect::<Vec<_>>()
        };
        let cores =
            thread::available_parallelism().map_or(1, NonZero::get).min(self.variants.len());
        let mut outcomes: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .flat_map(|worker| {
                    worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
                })
                .collect()
        });
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }
}
