//! What holds for any cluster.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Debug;
use std::ops::Range;
use std::time::Duration;

use autoscaling_apiserver_simulation::{Config, Happening, Kind, Record, Simulation};
use serde_json::json;

use crate::live::{Live, at, parse};
use crate::random::{Case, case};
use crate::store::key_of;

const END: u64 = 3000;

fn seeds(count: u64) -> Range<u64> {
    0..env::var("PROPTEST_CASES").map_or(count, |cases| cases.parse().unwrap())
}

/// Runs a case without a server. `advance` takes the model to each time at which something is done.
fn run(case: &Case, config: Config, mut advance: impl FnMut(&mut Simulation, u64)) -> Simulation {
    let mut simulation = Simulation::new(Config { history: true, ..config }, at(0));
    let mut objects: Vec<_> = case.objects.iter().collect();
    objects.sort_by_key(|object| key_of(object));
    objects.into_iter().for_each(|object| simulation.observe(parse(object)));
    for (time, kind, name, replicas) in &case.scalings {
        advance(&mut simulation, *time);
        assert!(simulation.scale(*kind, "default", name, *replicas));
        simulation.advance(at(*time));
    }
    advance(&mut simulation, END);
    simulation
}

fn jump(simulation: &mut Simulation, time: u64) {
    simulation.advance(at(time));
}

fn assert_same<T: PartialEq + Debug>(seed: u64, a: &[T], b: &[T]) {
    let first = (0..a.len().max(b.len())).find(|index| a.get(*index) != b.get(*index));
    assert!(first.is_none(), "seed {seed}: {:#?}", first.map(|index| (a.get(index), b.get(index))));
}

#[test]
fn no_limit_is_exceeded_and_no_node_is_overfull() {
    // In 492, a pool would grow into the place of a Node that is still being drained.
    for seed in seeds(60).chain([492]) {
        let case = case(seed);
        run(&case, Config::default(), |simulation, time| {
            while simulation.now() < at(time) {
                simulation.advance(simulation.next_due().unwrap_or(at(time)).min(at(time)));
                let pools = simulation.pools();
                for (pool, (_, min, max)) in pools.iter().zip(&case.max_replicas) {
                    assert!((*min..=*max).contains(&pool.replicas), "seed {seed}: {pool:?}");
                }
                let cores = pools.iter().map(|pool| {
                    i64::from(pool.replicas) * pool.capacity.as_ref().unwrap().cpu / 1000
                });
                assert!(cores.sum::<i64>() <= case.max_cores, "seed {seed}");
                assert!(simulation.nodes().count() <= case.max_nodes, "seed {seed}");
                for node in simulation.nodes() {
                    let (has, gives) = (&node.allocatable, &node.requested);
                    assert!(
                        gives.cpu <= has.cpu && gives.memory <= has.memory,
                        "seed {seed}: {node:?}"
                    );
                }
            }
        });
    }
}

#[test]
fn a_steady_load_comes_to_rest() {
    for (seed, case) in seeds(60).map(|seed| (seed, case(seed))).filter(|(_, case)| !case.fails) {
        let mut simulation = run(&case, Config::default(), jump);
        simulation.advance(at(4 * 3600));
        assert_eq!(simulation.next_due(), None, "seed {seed}");
    }
}

#[test]
fn neither_skipped_passes_nor_the_cutting_of_time_change_anything() {
    for seed in seeds(40) {
        let case = case(seed);
        let expected = run(&case, Config::default(), jump).take_records();
        assert_same(
            seed,
            &expected,
            &run(&case, Config { every_pass: true, ..Config::default() }, jump).take_records(),
        );
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut cut = run(&case, Config::default(), |simulation, time| {
            loop {
                let next = simulation.now() + Duration::from_millis(rng.u64(..8) * 2500);
                simulation.advance(next.min(at(time)));
                if next >= at(time) {
                    break;
                }
            }
        });
        assert_same(seed, &expected, &cut.take_records());
    }
}

/// The records without the names, which a server makes in its own way.
fn nameless(records: Vec<Record>) -> Vec<String> {
    let lines = records.into_iter().filter_map(|Record { at, what }| match what {
        Happening::Scaled { pool, replicas } => Some(format!("{at} {pool} has {replicas}")),
        Happening::PodStarted { pod, pool } => {
            Some(format!("{at} {} starts in {pool}", pod.serial))
        }
        Happening::PodEvicted { pod, by } => {
            Some(format!("{at} {} is evicted by {by:?}", pod.serial))
        }
        _ => None,
    });
    lines.collect()
}

/// Each budget's allowance and healthy Pods, counted from the store.
fn healthy(live: &Live) -> BTreeMap<String, (i64, i64)> {
    let budgets = live.names(Kind::PodDisruptionBudget).into_iter().map(|app| {
        let pods = live.all(Kind::Pod).filter(|pod| pod["metadata"]["labels"]["app"] == app);
        let healthy = pods.filter(|pod| {
            pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null()
        });
        let workload = live
            .all(Kind::Deployment)
            .chain(live.all(Kind::StatefulSet))
            .find(|each| each["metadata"]["name"] == app);
        let unavailable =
            live.get(Kind::PodDisruptionBudget, &app)["spec"]["maxUnavailable"].as_i64().unwrap();
        let counts = (
            workload.unwrap()["spec"]["replicas"].as_i64().unwrap() - unavailable,
            healthy.count() as i64,
        );
        (app, counts)
    });
    budgets.collect()
}

#[test]
fn a_live_cluster_does_the_same_and_breaks_no_budget() {
    for seed in seeds(12) {
        let case = case(seed);
        let mut live = Live::new(Config { history: true, ..Config::default() });
        case.objects.iter().for_each(|object| live.apply(object.clone()));
        let run_to = |live: &mut Live, time| {
            let mut before = healthy(live);
            while live.step(at(time)) {
                if live.store.changed.iter().any(|key| key.0 == Kind::Pod) {
                    let after = healthy(live);
                    for (app, (needed, count)) in &after {
                        assert!(
                            count >= needed || *count >= before[app].1,
                            "seed {seed}: {app} at {}",
                            live.store.now
                        );
                    }
                    before = after;
                }
            }
        };
        for (time, kind, name, replicas) in &case.scalings {
            run_to(&mut live, *time);
            live.patch(*kind, name, json!({"spec": {"replicas": replicas}}));
        }
        run_to(&mut live, END);
        let offline = run(&case, Config::default(), jump).take_records();
        assert_same(seed, &nameless(offline), &nameless(live.simulation.take_records()));
    }
}
