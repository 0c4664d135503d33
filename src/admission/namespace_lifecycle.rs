//! A new object needs a namespace that exists and isn't terminating, and some namespaces must stay.

use apimachinery::{ApiError, Cause, GroupName};
use serde_json::Value;

use super::forbidden;
use crate::cluster::{self, NamespacePhase};
use crate::kinds::namespace;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

const IMMORTAL: [&str; 3] = ["default", "kube-system", "kube-public"];

pub struct NamespaceLifecycle {
    /// The host cluster's namespaces, where they stand in for ours.
    pub remote: Option<cluster::Namespaces>,
}

impl Plugin for NamespaceLifecycle {
    fn handles(&self, attributes: &Attributes) -> bool {
        let target = &attributes.request.target;
        match attributes.operation {
            // An access review must not give away which namespaces exist.
            Operation::Create => {
                target.resource.namespaced && target.resource.group != "authorization.k8s.io"
            }
            Operation::Update => false,
            Operation::Delete => {
                target.resource.storage.prefix == namespace::PREFIX
                    && IMMORTAL.contains(&&*target.name)
            }
        }
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        let Some(new) = new else {
            return Err(forbidden(attributes, None, "this namespace may not be deleted")).into();
        };
        let Some(remote) = &self.remote else {
            return check(attributes, new, local_phase(attributes)).into();
        };
        MaybeReady::later(async {
            let phase = remote.phase(&attributes.request.target.namespace).await;
            let phase = phase.map_err(|error| {
                ApiError::unavailable(format!("cannot look up the namespace: {error}"))
            })?;
            check(attributes, new, phase)
        })
    }
}

fn local_phase(attributes: &Attributes) -> NamespacePhase {
    let key = [namespace::PREFIX, &attributes.request.target.namespace].concat();
    let Some(entry) = attributes.registry.store().get(&key) else { return NamespacePhase::Missing };
    // Nothing may land after the namespace has begun to terminate.
    attributes.depend_on(&entry);
    if entry.item.is_deleting() { NamespacePhase::Terminating } else { NamespacePhase::Active }
}

fn check(attributes: &Attributes, new: &Value, phase: NamespacePhase) -> Result<(), ApiError> {
    let namespace = &attributes.request.target.namespace;
    match phase {
        NamespacePhase::Missing => {
            Err(ApiError::not_found(GroupName { group: "", name: "namespaces" }, namespace))
        }
        // An object that is being restored was there before the termination began.
        NamespacePhase::Terminating if !attributes.request.is_restore() => {
            let why = format!(
                "unable to create new content in namespace {namespace} because it is being terminated"
            );
            let cause = Cause {
                reason: "NamespaceTerminating",
                message: format!("namespace {namespace} is being terminated"),
                field: "metadata.namespace".into(),
            };
            Err(forbidden(attributes, Some(new), why).with_causes([cause]))
        }
        NamespacePhase::Terminating | NamespacePhase::Active => Ok(()),
    }
}
