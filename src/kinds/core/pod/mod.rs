//! Pod, and the template of one that workloads hold.

mod binding;
mod columns;
mod create;
mod defaults;
mod eviction;
mod gates;
pub mod parts;
mod resize;
pub mod resources;
mod status;
pub mod template;
mod update;
pub mod validation;
mod warnings;

use std::sync::Arc;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::{Object, Subresource};
use openapi::view::core_v1::{Pod, PodMut};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, ServedSubresource, Strategy};
use crate::kinds::common::status::keep_metadata;
use crate::kinds::common::supports_label;
use crate::registry::Kind;

pub fn kind() -> Kind {
    let mut resource = Resource::built_in("v1", "pods", Pods);
    let actions =
        [(Subresource::Binding, "v1", "Binding"), (Subresource::Eviction, "policy/v1", "Eviction")];
    resource.subresources.extend(actions.map(|(name, api_version, kind)| ServedSubresource {
        body: Some(Arc::new(Resource::body(api_version, kind, NoRules))),
        ..name.into()
    }));
    resource.subresources.sort_by_key(|each| each.name.as_str());
    Kind::from(resource)
        .with_action(Some(Subresource::Binding), binding::Bind)
        .with_action(Some(Subresource::Eviction), eviction::Evict)
}

/// The older way to bind, which names the Pod only in the body.
pub fn bindings_kind() -> Kind {
    Kind::from(Resource::built_in("v1", "bindings", NoRules)).with_action(None, binding::Bind)
}

struct NoRules;

impl Strategy for NoRules {}

struct Pods;

impl Strategy for Pods {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        defaults::apply_to_pod(PodMut::of(object));
    }

    fn prepare_for_create(&self, request: &Request, object: &mut Value) {
        create::prepare(request, PodMut::of(object));
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        let (mut pod, before) = (PodMut::of(new), Pod::of(old));
        match request.subresource() {
            Some(Subresource::Status) => return status::prepare(pod, before),
            Some(Subresource::Resize) => resize::prepare(&mut pod, before),
            Some(Subresource::EphemeralContainers) => {
                let containers = pod.view().spec().ephemeral_containers().json().clone();
                pod.spec().set(before.spec());
                pod.spec().ephemeral_containers().set(containers);
            }
            _ => {}
        }
        pod.status().set(before.status());
        gates::drop_from_spec(pod.spec());
        if !pod.view().spec().same_as(before.spec()) {
            new.bump_generation();
        }
        if request.subresource().is_some() {
            keep_metadata(new, old);
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        match subresource {
            Some(Subresource::Status) => {
                &[&["spec"], &["metadata", "deletionTimestamp"], &["metadata", "ownerReferences"]]
            }
            _ => &[&["status"]],
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validation::validate_new_pod(Pod::of(object))
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let (new, old) = (Pod::of(new), Pod::of(old));
        match request.subresource() {
            Some(Subresource::Status) => status::validate(request, new, old),
            Some(Subresource::Resize) => resize::validate(new, old),
            Some(Subresource::EphemeralContainers) => update::validate_ephemeral(new, old),
            _ => update::validate(new, old),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        if old.is_some() { Vec::new() } else { warnings::for_pod(Pod::of(new)) }
    }

    /// Only a Pod that may be running has anything to shut down.
    fn grace_period(&self, object: &Value, asked: Option<i64>) -> Option<i64> {
        let pod = Pod::of(object);
        let may_run = !pod.spec().node_name().is_empty() && !parts::has_finished(pod);
        let period = asked.or(pod.spec().termination_grace_period_seconds().value());
        Some(period.filter(|_| may_run).unwrap_or(0))
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        const LABELS: [&str; 12] = [
            "metadata.name",
            "metadata.namespace",
            "spec.host",
            "spec.hostNetwork",
            "spec.nodeName",
            "spec.restartPolicy",
            "spec.schedulerName",
            "spec.serviceAccountName",
            "status.nominatedNodeName",
            "status.phase",
            "status.podIP",
            "status.podIPs",
        ];
        supports_label(label, &LABELS)
    }

    fn derived_field(&self, label: &str) -> Option<fn(&Value) -> String> {
        Some(match label {
            "spec.host" => |pod| Pod::of(pod).spec().node_name().to_string(),
            "spec.hostNetwork" => |pod| Pod::of(pod).spec().host_network().value().to_string(),
            // Upstream takes this label, and then has no value for it.
            "status.podIPs" => |_| String::new(),
            _ => return None,
        })
    }

    fn columns(&self) -> Vec<Column> {
        columns::definitions()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        columns::cells(Pod::of(object), now)
    }

    fn row_conditions(&self, object: &Value) -> Vec<Value> {
        columns::conditions(Pod::of(object)).into_iter().collect()
    }
}
