//! Runs without an API server, on cases that can be worked out on paper.

use std::collections::BTreeMap;
use std::time::Duration;

use autoscaling_apiserver_simulation::{
    Config, Evictor, Happening, KeepCause, Obstacle, Record, Resources, Simulation, Task, WaitCause,
};
use serde_json::{Value, json};

use crate::live::{at, parse};
use crate::manifests::*;

fn start(objects: &[Value]) -> Simulation {
    let mut simulation = Simulation::new(Config { history: true, ..Config::default() }, at(0));
    objects.iter().for_each(|object| simulation.observe(parse(object)));
    simulation.start_ready();
    simulation
}

fn task(count: u32, cpu: i64, seconds: u64) -> Task {
    let requests = Resources { cpu, ..Resources::default() };
    Task {
        name: "task".into(),
        count,
        duration: Duration::from_secs(seconds),
        requests,
        ..Task::default()
    }
}

fn finish(mut simulation: Simulation) -> Vec<Record> {
    while let Some(due) = simulation.next_due() {
        simulation.advance(due);
    }
    simulation.close_spans();
    simulation.take_records()
}

#[test]
fn every_second_of_a_wait_has_its_cause() {
    let mut simulation = start(&[pool("a", 1), limits("a", 1, 2), autoscaler()]);
    simulation.submit(&task(3, 3000, 100)).unwrap();
    let mut waits = BTreeMap::<WaitCause, u64>::new();
    let mut sizes = Vec::new();
    for Record { at: time, what } in finish(simulation) {
        match what {
            Happening::Waited { cause, since, .. } => {
                *waits.entry((*cause).clone()).or_default() += time.since(since).as_secs()
            }
            Happening::Scaled { replicas, .. } => {
                sizes.push((time.since(at(0)).as_secs(), replicas))
            }
            _ => {}
        }
    }
    let at_max = WaitCause::Blocked(vec![("a".into(), Obstacle::MaxReplicas)]);
    assert_eq!(waits, [(WaitCause::Provisioning("a".into()), 30), (at_max, 100)].into());
    assert_eq!(sizes, [(0, 1), (10, 2), (175, 1)]);
}

#[test]
fn an_evicted_task_starts_over_and_one_of_no_length_ends_at_once() {
    let mut simulation = start(&[pool("a", 1)]);
    simulation.submit(&task(1, 3000, 100)).unwrap();
    simulation.advance(at(40));
    simulation.submit(&Task { priority: 1, ..task(1, 3000, 0) }).unwrap();
    let records = finish(simulation);
    assert_eq!(
        records
            .iter()
            .filter(|record| matches!(
                record.what,
                Happening::PodEvicted { by: Evictor::Preemption, .. }
            ))
            .count(),
        1
    );
    let ends = records.iter().filter(|record| matches!(record.what, Happening::PodStopped { .. }));
    assert_eq!(ends.map(|record| record.at).collect::<Vec<_>>(), [at(40), at(40), at(140)]);
}

#[test]
fn a_kept_node_is_blamed_on_its_pod_and_an_idle_month_costs_no_pass() {
    let scratch = deployment("web", 1, "1")
        .with("spec.template.spec.volumes", json!([{"name": "tmp", "emptyDir": {}}]));
    let mut simulation = start(&[pool("a", 1), limits("a", 0, 2), autoscaler(), scratch]);
    simulation.advance(at(10));
    assert_eq!(simulation.next_due(), None);
    simulation.advance(at(30 * 86_400));
    let kept = finish(simulation).pop().unwrap().what;
    assert!(
        matches!(kept, Happening::Kept { cause: KeepCause::Pod(..), since, .. } if since == at(10)),
        "{kept:?}"
    );
}

#[test]
fn a_task_past_the_limit_on_pods_is_refused_whole() {
    let mut simulation = start(&[]);
    assert!(simulation.submit(&task(u32::MAX, 1, 1)).unwrap_err().message.contains("150000 Pods"));
    assert_eq!(simulation.waiting().count(), 0);
}
