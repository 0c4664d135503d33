//! What OpenShift's operator and the providers check in their webhooks.

mod cluster_autoscaler;
mod gcp_pool;
pub mod machine_autoscaler;

use apimachinery::go::aggregate;
use apimachinery::{ApiError, Cause, Object};
use serde_json::Value;

use crate::catalog::Resource;
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

/// A broken rule: the field, for `validate` to point at, and the webhook's words.
type Fault = (String, String);

/// All of those webhooks, as one plugin.
pub struct Webhooks;

impl Plugin for Webhooks {
    fn handles(&self, Attributes { request, .. }: &Attributes) -> bool {
        request.subresource().is_none() && request.target.resource.is_custom()
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let Attributes { request, old, .. } = attributes;
        let mut warnings = Vec::new();
        let verdict =
            new.map_or(Ok(()), |new| admit(&request.target.resource, new, *old, &mut warnings));
        request.warnings.extend(warnings);
        verdict.into()
    }
}

/// Checks an object that its schema has accepted.
fn admit(
    resource: &Resource,
    new: &Value,
    old: Option<&Value>,
    warnings: &mut Vec<String>,
) -> Result<(), ApiError> {
    // An object that was stored while the rules were off must still be able to lose its finalizers.
    if old.is_some_and(|old| old.is_deleting() && old["spec"] == new["spec"]) {
        return Ok(());
    }
    let faults = match (resource.group.as_str(), resource.kind.as_str()) {
        ("autoscaling.openshift.io", "MachineAutoscaler") => machine_autoscaler::faults(new),
        ("autoscaling.openshift.io", "ClusterAutoscaler") => {
            cluster_autoscaler::faults(new, warnings)
        }
        ("infrastructure.cluster.x-k8s.io", "GCPManagedMachinePool") => {
            return gcp_pool::check(resource, new, old)
                .map_err(|error| error.with_prefix(&denial("vgcpmanagedmachinepool.kb.io")));
        }
        _ => Vec::new(),
    };
    if faults.is_empty() {
        return Ok(());
    }
    let messages: Vec<_> = faults.iter().map(|(_, message)| message.clone()).collect();
    let causes = faults.into_iter().map(|(field, message)| Cause {
        reason: "FieldValueInvalid",
        message,
        field,
    });
    let webhook = resource.group_resource().to_string();
    Err(ApiError::new(403, denial(&webhook) + &aggregate(&messages))
        .with_unsent_causes(causes.collect()))
}

fn denial(webhook: &str) -> String {
    format!("admission webhook \"{webhook}\" denied the request: ")
}
