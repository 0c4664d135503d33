//! The scenarios that were recorded from OpenShift's autoscaler and Kubernetes' scheduler.

use std::collections::BTreeMap;
use std::fs;

use autoscaling_apiserver_simulation::{Config, Kind};
use serde_json::{Value, json};

use crate::live::{Live, count_by};
use crate::store::text;

fn named_by(path: &str) -> (Kind, &str) {
    let mut parts = path.rsplit('/');
    let (name, plural) = (parts.next().unwrap(), parts.next().unwrap());
    (*Kind::ALL.iter().find(|kind| kind.plural() == plural).unwrap(), name)
}

fn observe(live: &Live) -> Value {
    let pending = || live.all(Kind::Pod).filter(|pod| pod["spec"]["nodeName"].is_null());
    let mut why = BTreeMap::new();
    for event in live.events("NotTriggerScaleUp") {
        if let Some(pod) =
            pending().find(|pod| pod["metadata"]["uid"] == event["involvedObject"]["uid"])
        {
            let reasons =
                text(&event["message"]).trim_start_matches("pod didn't trigger scale-up: ");
            why.insert(
                text(&pod["metadata"]["labels"]["app"]),
                reasons.split(", ").collect::<Vec<_>>(),
            );
        }
    }
    let replicas =
        live.names(Kind::MachineSet).into_iter().map(|name| (name.clone(), live.replicas(&name)));
    json!({
        "replicas": replicas.collect::<BTreeMap<_, _>>(),
        "nodes": count_by(live.all(Kind::Node), "pool"),
        "running": count_by(live.all(Kind::Pod).filter(|pod| pod["status"]["phase"] == "Running"), "app"),
        "pending": count_by(pending(), "app"),
        "why": why,
    })
}

fn play(scenario: &Value) -> Result<(), String> {
    let mut live = Live::new(Config::default());
    for step in scenario["steps"].as_array().unwrap() {
        let time = step["at"].as_u64().unwrap();
        live.run_to(time);
        step["apply"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|object| live.apply(object.clone()));
        for (path, patch) in step["patch"].as_object().into_iter().flatten() {
            let (kind, name) = named_by(path);
            live.patch(kind, name, patch.clone());
        }
        for (kind, name) in
            step["delete"].as_array().into_iter().flatten().map(|path| named_by(text(path)))
        {
            live.delete(kind, name);
        }
        live.run_to(time);
        let seen = observe(&live);
        for (key, expected) in step["expect"].as_object().into_iter().flatten() {
            if seen[key] != *expected {
                return Err(format!("at {time} s, {key} is {} and not {expected}", seen[key]));
            }
        }
    }
    Ok(())
}

#[test]
fn every_recorded_scenario_passes() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/scenarios")).unwrap();
    let files = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ext| ext == "json"));
    let results: Vec<_> = files
        .map(|path| (play(&serde_json::from_slice(&fs::read(&path).unwrap()).unwrap()), path))
        .collect();
    let failures: Vec<_> = results.iter().filter(|(result, _)| result.is_err()).collect();
    assert!(!results.is_empty() && failures.is_empty(), "{failures:#?}");
}
