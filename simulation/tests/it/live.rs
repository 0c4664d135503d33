//! A live driver over the test's store.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use autoscaling_apiserver_simulation::{Config, Kind, Object, Simulation, Time};
use serde_json::Value;

use crate::store::{Key, Store, key_of, text};

/// The instant `seconds` into 2026.
pub fn at(seconds: u64) -> Time {
    Time::from_unix_millis(1_767_225_600_000) + Duration::from_secs(seconds)
}

pub fn parse(object: &Value) -> Object {
    Object::parse(key_of(object).0, object.to_string().as_bytes()).unwrap()
}

pub struct Live {
    pub store: Store,
    pub simulation: Simulation,
    config: Config,
}

impl Live {
    pub fn new(config: Config) -> Self {
        let mut store = Store::default();
        store.now = at(0);
        Self { store, simulation: Simulation::new(config.clone(), at(0)), config }
    }

    pub fn with(objects: impl IntoIterator<Item = Value>) -> Self {
        let mut live = Self::new(Config::default());
        objects.into_iter().for_each(|object| live.apply(object));
        live
    }

    /// Creates an object, or merges it into the one of its name.
    pub fn apply(&mut self, object: Value) {
        if self.store.patch(&key_of(&object), &object).is_err() {
            self.store.create(object).unwrap();
        }
    }

    pub fn key(&self, kind: Kind, name: &str) -> Key {
        let found = self.store.objects.keys().find(|key| key.0 == kind && key.2 == name);
        found.unwrap_or_else(|| panic!("there is no {kind} {name}")).clone()
    }

    pub fn patch(&mut self, kind: Kind, name: &str, patch: Value) {
        self.store.patch(&self.key(kind, name), &patch).unwrap();
    }

    pub fn delete(&mut self, kind: Kind, name: &str) {
        self.store.delete(&self.key(kind, name), 0).unwrap();
    }

    pub fn restart(&mut self) {
        self.simulation = Simulation::new(self.config.clone(), self.store.now);
        self.store.changed = self.store.objects.keys().cloned().collect();
    }

    /// Does one step, or moves the time. It says whether there is more to do before `target`.
    pub fn step(&mut self, target: Time) -> bool {
        for key in mem::take(&mut self.store.changed) {
            match self.store.objects.get(&key) {
                _ if matches!(key.0, Kind::Event | Kind::PersistentVolumeClaim) => {}
                Some(object) => self.simulation.observe(parse(object)),
                None => self.simulation.forget(key.0, &key.1, &key.2),
            }
        }
        if self.simulation.step(&mut self.store) {
            return true;
        }
        let is_early = self.simulation.now() < target;
        self.store.now = self.simulation.move_towards(target);
        is_early
    }

    pub fn run_to(&mut self, seconds: u64) {
        assert!(
            (0..1_000_000).any(|_| !self.step(at(seconds))),
            "it never settles at {}",
            self.store.now
        );
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.store.objects.iter().filter(move |(key, _)| key.0 == kind).map(|(_, object)| object)
    }

    pub fn names(&self, kind: Kind) -> Vec<String> {
        self.all(kind).map(|object| text(&object["metadata"]["name"]).to_owned()).collect()
    }

    pub fn get(&self, kind: Kind, name: &str) -> &Value {
        &self.store.objects[&self.key(kind, name)]
    }

    pub fn replicas(&self, pool: &str) -> i64 {
        self.get(Kind::MachineSet, pool)["spec"]["replicas"].as_i64().unwrap()
    }

    pub fn running(&self) -> usize {
        self.all(Kind::Pod).filter(|pod| pod["status"]["phase"] == "Running").count()
    }

    /// The Events of one reason, oldest first.
    pub fn events(&self, reason: &str) -> Vec<&Value> {
        let mut events: Vec<_> =
            self.all(Kind::Event).filter(|event| event["reason"] == reason).collect();
        events.sort_by_key(|event| text(&event["metadata"]["name"]).rsplit('.').next());
        events
    }

    pub fn messages(&self, reason: &str) -> Vec<&str> {
        self.events(reason).into_iter().map(|event| text(&event["message"])).collect()
    }

    pub fn why(&self, kind: Kind, name: &str) -> String {
        self.simulation.why(kind, &self.key(kind, name).1, name).unwrap().join("\n")
    }
}

/// How many of `objects` have each value of a label.
pub fn count_by<'a>(
    objects: impl Iterator<Item = &'a Value>,
    label: &str,
) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    objects.for_each(|object| {
        *counts.entry(text(&object["metadata"]["labels"][label])).or_default() += 1
    });
    counts
}

/// The status and the reason of an object's condition.
pub fn condition<'a>(object: &'a Value, kind: &str) -> (&'a str, &'a str) {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions
        .find(|each| each["type"] == kind)
        .map_or(("", ""), |found| (text(&found["status"]), text(&found["reason"])))
}
