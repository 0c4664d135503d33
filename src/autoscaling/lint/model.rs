//! Hands objects to the simulation, which knows sizes, fits and budgets.

use apimachinery::Object;
use apimachinery::codec::patch::merge;
use serde_json::{Value, json};
use simulation::{Config, Kind, Simulation, Time};

use super::inventory::Inventory;
use crate::load::Accepted;

/// A cluster in which no time passes.
pub struct Model<'a> {
    inventory: &'a Inventory<'a>,
    pub simulation: Simulation,
}

impl<'a> Model<'a> {
    pub fn new(inventory: &'a Inventory<'a>) -> Self {
        let config = Config { namespace: inventory.home().into(), ..Config::default() };
        Self { inventory, simulation: Simulation::new(config, Time::from_unix_millis(0)) }
    }

    /// Adds the settled objects of a kind.
    pub fn add_all(&mut self, kind: Kind) {
        for ((namespace, _), object) in self.inventory.settled(kind.name()) {
            if kind.is_namespaced() && object.document.value.namespace() != namespace {
                self.add_patched(kind, object, &json!({"metadata": {"namespace": namespace}}));
            } else {
                self.add(kind, &object.json);
            }
        }
    }

    pub fn add_patched(&mut self, kind: Kind, object: &Accepted, patch: &Value) {
        let mut value = object.view();
        merge(&mut value, patch);
        self.add(kind, value.to_string().as_bytes());
    }

    /// What it can't read is left out.
    pub fn add(&mut self, kind: Kind, json: &[u8]) {
        if let Ok(object) = simulation::Object::parse(kind, json) {
            self.simulation.observe(object);
        }
    }
}
