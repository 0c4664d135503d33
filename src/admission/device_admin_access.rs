//! A claim may have `adminAccess` to devices only in a namespace that is labelled for it.

use apimachinery::field::FieldError;
use apimachinery::{ApiError, Object};
use openapi::view::core_v1::Namespace;
use openapi::view::prelude::*;
use openapi::view::resource_v1::{ResourceClaim, ResourceClaimTemplate};
use serde_json::Value;

use super::stored_one;
use crate::catalog::Source;
use crate::kinds::namespace;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

const LABEL: &str = "resource.kubernetes.io/admin-access";

pub struct DeviceAdminAccess;

impl Plugin for DeviceAdminAccess {
    fn handles(&self, Attributes { request, operation, .. }: &Attributes) -> bool {
        let resource = &request.target.resource;
        resource.group == "resource.k8s.io"
            && resource.namespaced
            && *operation != Operation::Delete
            && request.source == Source::Api
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        check(attributes, new.unwrap_or(&Value::Null)).into()
    }
}

fn check(attributes: &Attributes, new: &Value) -> Result<(), ApiError> {
    let Attributes { request, old, .. } = attributes;
    let asked = match old {
        None => requested(new),
        Some(old) => granted(new).filter(|_| granted(old).is_none()),
    };
    let Some(path) = asked else { return Ok(()) };
    let home =
        stored_one(attributes, namespace::PREFIX, &request.target.namespace).unwrap_or_default();
    if Namespace::of(&home).metadata().labels().entry(LABEL).value() == Some("true") {
        return Ok(());
    }
    let detail = format!(
        "admin access to devices requires the `{LABEL}: true` label on the containing namespace"
    );
    let error = FieldError::forbidden(path, detail);
    Err(ApiError::invalid(request.target.resource.group_kind(), new.name(), &[error]))
}

/// The path that upstream gives the first request with admin access, in a claim or a template.
fn requested(object: &Value) -> Option<String> {
    let spec = match object.kind() {
        "ResourceClaim" => ResourceClaim::of(object).spec(),
        _ => ResourceClaimTemplate::of(object).spec().spec(),
    };
    let mut requests = spec.devices().requests().iter();
    let index =
        requests.position(|each| each.exactly().or_zero().admin_access().or_zero().value())?;
    Some(format!("spec.devices.requests[{index}].adminAccess"))
}

fn granted(claim: &Value) -> Option<String> {
    let results = ResourceClaim::of(claim).status().allocation().or_zero().devices().results();
    let mut flags = results.iter().map(|result| result.admin_access().or_zero());
    flags.find(|flag| flag.value()).map(|flag| flag.trail().into())
}
