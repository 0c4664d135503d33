//! What OpenShift's operators and the providers check in their webhooks.

mod cluster_autoscaler;
mod gcp_pool;
pub mod machine_autoscaler;
mod machine_set;

use apimachinery::go::aggregate;
use apimachinery::{ApiError, Cause, Object};
use serde_json::Value;

use crate::catalog::Request;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

/// One plugin for each webhook.
pub fn plugins() -> impl Iterator<Item = Box<dyn Plugin>> {
    [
        cluster_autoscaler::WEBHOOK,
        machine_autoscaler::WEBHOOK,
        machine_set::WEBHOOK,
        gcp_pool::WEBHOOK,
    ]
    .into_iter()
    .map(|webhook| Box::new(webhook) as _)
}

/// The rules of one kind, for objects that its schema has accepted.
struct Webhook {
    /// What a refusal calls it.
    name: &'static str,
    group: &'static str,
    kind: &'static str,
    /// Given the new object and the old one.
    check: fn(&Request, &Value, Option<&Value>) -> Result<(), ApiError>,
}

impl Plugin for Webhook {
    fn handles(&self, Attributes { request, operation, .. }: &Attributes) -> bool {
        let resource = &request.target.resource;
        (&*resource.kind, &*resource.group) == (self.kind, self.group)
            && *operation != Operation::Delete
            && request.subresource().is_none()
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let Attributes { request, old, .. } = *attributes;
        // An object that was stored while the rules were off must still be able to lose its finalizers.
        let only_lets_go =
            |new: &&Value| old.is_some_and(|old| old.is_deleting() && old["spec"] == new["spec"]);
        let Some(new) = new.filter(|new| !only_lets_go(new)) else { return MaybeReady::ok(()) };
        let prefix = || format!("admission webhook \"{}\" denied the request: ", self.name);
        (self.check)(request, new, old).map_err(|error| error.with_prefix(&prefix())).into()
    }
}

/// A broken rule: the field, for `validate` to point at, and the webhook's words.
pub struct Fault {
    field: String,
    pub message: String,
}

impl Fault {
    fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into() }
    }
}

/// A 403 that lists the faults, if there are any.
fn deny(faults: impl IntoIterator<Item = Fault>) -> Result<(), ApiError> {
    let cause = |Fault { field, message }| Cause { reason: "FieldValueInvalid", message, field };
    let causes: Vec<_> = faults.into_iter().map(cause).collect();
    if causes.is_empty() {
        return Ok(());
    }
    let messages: Vec<_> = causes.iter().map(|cause| cause.message.clone()).collect();
    Err(ApiError::new(403, aggregate(&messages)).with_unsent_causes(causes))
}
