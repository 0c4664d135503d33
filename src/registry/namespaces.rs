//! Whether there is a place for a new object: its namespace, and its kind's definition.

use apimachinery::{ApiError, Cause, GroupName, Object};
use serde_json::Value;
use storage::Revision;

use super::{Registry, Target};
use crate::catalog::Resource;
use crate::cluster::NamespacePhase;
use crate::kinds::namespace;

/// The state of a namespace, as a create found it.
#[derive(Default)]
pub struct Gate {
    /// Absent for a kind that has no namespaces.
    phase: Option<NamespacePhase>,
    /// The namespace's key and revision, so that nothing lands after it has begun to terminate.
    pub guard: Option<(String, Revision)>,
}

impl Registry {
    pub(super) async fn gate(&self, target: &Target) -> Result<Gate, ApiError> {
        if !target.resource.namespaced {
            return Ok(Gate::default());
        }
        if let Some(remote) = &self.remote_namespaces {
            let phase = remote.phase(&target.namespace).await;
            let phase = phase.map_err(|error| {
                ApiError::new(503, format!("cannot look up the namespace: {error}"))
            })?;
            return Ok(Gate { phase: Some(phase), guard: None });
        }
        let key = [namespace::PREFIX, &target.namespace].concat();
        let entry = self.store.get(&key);
        let phase = match &entry {
            None => NamespacePhase::Missing,
            Some(entry) if entry.item.is_deleting() => NamespacePhase::Terminating,
            Some(_) => NamespacePhase::Active,
        };
        Ok(Gate { phase: Some(phase), guard: entry.map(|entry| (key, entry.revision)) })
    }
}

impl Gate {
    /// An object that is being restored was there before the termination began, so it may return.
    pub fn check(
        &self,
        resource: &Resource,
        object: &Value,
        restoring: bool,
    ) -> Result<(), ApiError> {
        let namespace = object.namespace();
        let name = Some(object.name())
            .filter(|name| !name.is_empty())
            .unwrap_or(object.text(&["metadata", "generateName"]));
        match self.phase {
            Some(NamespacePhase::Missing) => {
                Err(ApiError::not_found(GroupName { group: "", name: "namespaces" }, namespace))
            }
            _ if restoring => Ok(()),
            Some(NamespacePhase::Terminating) => {
                let why = format!(
                    "unable to create new content in namespace {namespace} because it is being terminated"
                );
                let message = format!("namespace {namespace} is being terminated");
                let cause = Cause {
                    reason: "NamespaceTerminating",
                    message,
                    field: "metadata.namespace".into(),
                };
                Err(ApiError::forbidden(resource.group_resource(), name, why).with_causes([cause]))
            }
            _ if resource.definition.as_ref().is_some_and(|origin| origin.terminating) => {
                let why = "create not allowed while custom resource definition is terminating";
                Err(ApiError::forbidden(resource.group_resource(), name, why))
            }
            _ => Ok(()),
        }
    }
}
