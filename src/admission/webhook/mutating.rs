//! Mutating webhooks, which are called one after the other.

use std::sync::Arc;

use apimachinery::codec::patch::JsonPatch;
use apimachinery::go::quote;
use apimachinery::{ApiError, ManagedFieldsEntry, Object};
use serde_json::Value;

use super::hook::{Hook, Hooks, Invocation};
use super::review::Phase;
use crate::admission::dynamic::{Dynamic, Subject};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

const MANAGERS: &[&str] = &["metadata", "managedFields"];

pub struct MutatingWebhooks(Hooks);

impl MutatingWebhooks {
    pub fn new(dynamic: &Arc<Dynamic>) -> Self {
        Self(Hooks::new(dynamic, "admissionregistration.k8s.io/mutatingwebhookconfigurations/"))
    }
}

impl Plugin for MutatingWebhooks {
    fn handles(&self, attributes: &Attributes) -> bool {
        !attributes.is_reinvocation
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        match self.0.prepare(attributes, new.as_deref()) {
            Ok(Some((subject, hooks))) => MaybeReady::later(run(subject, hooks, new)),
            outcome => outcome.map(drop).into(),
        }
    }
}

/// Runs every webhook. After a change, the built-in plugins get a second turn, and so does each
/// webhook that asks for one and has missed a change.
async fn run(
    subject: Subject<'_>,
    hooks: Vec<Arc<Hook>>,
    mut new: Option<&mut Value>,
) -> Result<(), ApiError> {
    let mut changes = 0;
    // Those for a second turn, each with the count of changes that it has seen.
    let mut called = Vec::new();
    for hook in &hooks {
        if let Some(changed) = invoke(hook, &subject, new.as_deref_mut()).await? {
            changes += usize::from(changed);
            called.extend(hook.may_be_reinvoked().then_some((hook, changes)));
        }
    }
    let Some(new) = new.filter(|_| changes > 0) else { return Ok(()) };

    let before = new.clone();
    subject.attributes.reinvoke(new).await?;
    changes += usize::from(*new != before);
    for (hook, seen) in called {
        if seen < changes {
            changes += usize::from(invoke(hook, &subject, Some(new)).await? == Some(true));
        }
    }
    subject.attributes.accept_changes(new)
}

/// Whether the webhook has changed the object, or `None` if the request isn't for it.
async fn invoke(
    hook: &Arc<Hook>,
    subject: &Subject<'_>,
    new: Option<&mut Value>,
) -> Result<Option<bool>, ApiError> {
    let Some(Invocation { api_version, input }) = hook.invocation(subject, new.as_deref()).await?
    else {
        return Ok(None);
    };
    let operations = hook.call(subject, &input, Phase::Mutating).await?;
    if operations.is_empty() {
        return Ok(Some(false));
    }
    let Some(new) = new else {
        return Err(ApiError::internal(format!(
            "admission webhook {} attempted to modify the object, which is not supported for this operation",
            quote(hook.name())
        )));
    };
    let mut patched = input.object.clone();
    let patch = JsonPatch::new(operations.into()).map_err(ApiError::internal)?;
    patch.apply_or_explain(&mut patched).map_err(ApiError::internal)?;
    subject.decode(&mut patched, &api_version).map_err(ApiError::internal)?;
    if patched == input.object {
        return Ok(Some(false));
    }
    let fault = patched.metadata().managed_fields().enumerate().find_map(entry_fault);
    if let Some(fault) = fault {
        subject.attributes.request.warnings.push(format!(
            ".metadata.managedFields was in an invalid state after admission; this could be caused \
             by an outdated mutating admission controller; please fix your requests: {fault}"
        ));
        patched.copy_from(new, MANAGERS);
    }
    subject.apply_defaults(&mut patched, &api_version);
    subject.convert(&mut patched, &api_version, &subject.resource().api_version).await?;
    *new = patched;
    Ok(Some(true))
}

/// What a webhook with outdated types does to an item of `managedFields`.
fn entry_fault((index, entry): (usize, ManagedFieldsEntry)) -> Option<String> {
    Some(match entry.fields_type() {
        _ if !matches!(entry.operation(), "Apply" | "Update") => {
            "operation must be `Apply` or `Update`".into()
        }
        _ if entry.api_version().is_empty() => "apiVersion must not be empty".into(),
        "FieldsV1" => return None,
        "" => format!("missing fieldsType in managed fields entry {index}"),
        other => format!("invalid fieldsType {} in managed fields entry {index}", quote(other)),
    })
}
