//! Nodes.

use serde::Deserialize;

use super::constraints::Taint;
use super::meta::{Conditions, Meta};
use crate::keys;
use crate::names::Name;
use crate::resources::Resources;
use crate::time::Time;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Node {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    pub spec: NodeSpec,
    pub status: NodeStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct NodeSpec {
    #[serde(rename = "providerID")]
    pub provider_id: Name,
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct NodeStatus {
    pub capacity: Resources,
    pub allocatable: Option<Resources>,
    pub conditions: Conditions,
}

impl Node {
    pub fn allocatable(&self) -> &Resources {
        self.status.allocatable.as_ref().unwrap_or(&self.status.capacity)
    }

    /// When its Ready condition became true, if it is.
    pub fn ready_since(&self) -> Option<Time> {
        let ready = self.status.conditions.get("Ready").filter(|ready| ready.holds())?;
        Some(ready.last_transition_time.unwrap_or(self.meta.created()))
    }

    pub fn has_taint(&self, key: &str) -> bool {
        self.spec.taints.iter().any(|taint| &*taint.key == key)
    }

    pub fn accelerator(&self) -> Option<&Name> {
        self.meta.labels.get(keys::ACCELERATOR)
    }
}
