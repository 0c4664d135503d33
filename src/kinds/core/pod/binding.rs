//! Binding: how a scheduler gives a Pod its node.

use apimachinery::field::FieldError;
use apimachinery::go::{aggregate, quote};
use apimachinery::{ApiError, GroupName};
use openapi::view::core_v1::{Binding, Pod, PodMut};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::parts::Condition;
use crate::catalog::{Request, Target};
use crate::registry::{Action, Registry};
use crate::runtime::MaybeReady;

const SCHEDULED: Condition =
    Condition { r#type: "PodScheduled", status: "True", reason: "", message: "" };

/// The answer to a binding or an eviction.
pub fn success() -> Value {
    json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": 201})
}

pub struct Bind;

impl Action for Bind {
    fn run<'a>(
        &'a self,
        registry: &'a Registry,
        request: &'a Request,
        body: Value,
    ) -> MaybeReady<'a, Value> {
        MaybeReady::later(async move {
            let binding = Binding::of(&body);
            let name = binding.metadata().name();
            if request.subresource().is_some() && name != request.target.name.as_str() {
                let why = "name in URL does not match name in Binding object";
                return Err(ApiError::bad_request(why));
            }
            validate(binding)?;
            if name.is_empty() {
                return Err(ApiError::bad_request("Name parameter required."));
            }
            let pods = registry.catalog().find("", "v1", "pods").cloned();
            let pods = pods.ok_or_else(|| ApiError::generic(404))?;
            let request = request.retarget(Target::new(&pods, &request.target.namespace, &name));
            request.target.check_name()?;
            registry.amend(&request, |pod| assign(&request, PodMut::of(pod), binding)).await?;
            Ok(success())
        })
    }
}

fn validate(binding: Binding<'_>) -> Result<(), ApiError> {
    let kind = binding.target().kind();
    let wrong_kind =
        (!kind.is_empty() && kind != "Node").then(|| kind.not_supported(&["Node", "<empty>"]));
    let errors = wrong_kind.into_iter().chain(binding.target().name().non_empty());
    let errors: Vec<_> = errors.map(|error: FieldError| error.to_string()).collect();
    if errors.is_empty() { Ok(()) } else { Err(ApiError::unclassified(aggregate(&errors))) }
}

fn assign(request: &Request, mut pod: PodMut<'_>, binding: Binding<'_>) -> Result<(), ApiError> {
    check_preconditions(&request.target, pod.view(), binding)?;
    let (name, spec) = (&request.target.name, pod.view().spec());
    let obstacle = if pod.view().metadata().deletion_timestamp().is_some() {
        Some("is being deleted, cannot be assigned to a host".to_owned())
    } else if !spec.node_name().is_empty() {
        Some(format!("is already assigned to node {}", quote(&spec.node_name())))
    } else {
        (!spec.scheduling_gates().is_empty()).then(|| "has non-empty .spec.schedulingGates".into())
    };
    if let Some(why) = obstacle {
        let subresource = GroupName { group: "", name: "pods/binding" };
        return Err(ApiError::conflict(subresource, name, format!("pod {name} {why}")));
    }
    pod.spec().node_name().set(binding.target().name());
    for (key, value) in binding.metadata().annotations().iter() {
        pod.metadata().annotations().insert(key, value);
    }
    SCHEDULED.set(&mut pod, request.now);
    Ok(())
}

fn check_preconditions(
    target: &Target,
    pod: Pod<'_>,
    binding: Binding<'_>,
) -> Result<(), ApiError> {
    let (wanted, found) = (binding.metadata(), pod.metadata());
    let checks = [
        ("UID", wanted.uid(), found.uid()),
        ("ResourceVersion", wanted.resource_version(), found.resource_version()),
    ];
    match checks.into_iter().find(|(_, wanted, found)| !wanted.is_empty() && wanted != found) {
        None => Ok(()),
        Some((field, wanted, found)) => Err(ApiError::conflict(
            target.resource.group_resource(),
            &target.name,
            format!(
                "Precondition failed: {field} in precondition: {wanted}, {field} in object meta: {found}"
            ),
        )),
    }
}
