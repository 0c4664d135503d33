//! ComponentStatus. Nothing is probed: the objects say which parts this server has.

use apimachinery::Object;
use apimachinery::time::Time;
use openapi::view::core_v1::ComponentStatus;
use openapi::view::prelude::*;
use serde_json::{Value, json};

use crate::catalog::{Column, Resource, Strategy};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "componentstatuses", Components).into()
}

/// What a server says of its store, and of the controllers and the scheduler that it may have.
pub fn initial(is_live: bool) -> Vec<Value> {
    let parts = [("etcd-0", true), ("controller-manager", is_live), ("scheduler", is_live)];
    let status = |(name, is_there)| {
        let condition = match is_there {
            true => json!({"type": "Healthy", "status": "True", "message": "ok"}),
            false => {
                json!({"type": "Healthy", "status": "False", "message": "not a part of this server"})
            }
        };
        json!({"apiVersion": "v1", "kind": "ComponentStatus", "metadata": {"name": name}, "conditions": [condition]})
    };
    parts.map(status).into()
}

struct Components;

impl Strategy for Components {
    fn deprecation(&self) -> Option<&'static str> {
        Some("v1 ComponentStatus is deprecated in v1.19+")
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Status", "Healthy or Unhealthy."),
            Column::text("Message", "What it has to say."),
            Column::text("Error", "Why it could not be asked."),
        ]
    }

    fn cells(&self, object: &Value, _: Time) -> Vec<Value> {
        let conditions = ComponentStatus::of(object).conditions().iter();
        let health = conditions.flat_map(|each| {
            let status = if each.status() == "True" { "Healthy" } else { "Unhealthy" };
            [status, each.message().value(), each.error().value()]
        });
        [object.name()].into_iter().chain(health).map(Value::from).collect()
    }
}
