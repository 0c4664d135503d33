//! Node.

pub mod labels;
mod table;
mod validation;

use apimachinery::Subresource;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use openapi::view::core_v1::{Node, NodeMut, NodeSpecMut};
use openapi::view::prelude::*;
use serde_json::Value;

pub use self::validation::TAINT_EFFECTS;
use super::{addresses, resources};
use crate::catalog::{Column, Request, Resource, Strategy};
use crate::kinds::common::{status, supports_label};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "nodes", Nodes).into()
}

struct Nodes;

impl Strategy for Nodes {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut node = NodeMut::of(object);
        reconcile_pod_cidrs(node.spec());
        let mut status = node.status();
        resources::round_up(status.capacity());
        resources::round_up(status.allocatable());
        if status.view().allocatable().is_empty() {
            let capacity = status.view().capacity().into_json();
            status.allocatable().set(capacity);
        }
    }

    // A new Node keeps its status, but dynamic kubelet configuration is gone.
    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        let mut node = NodeMut::of(object);
        node.spec().config_source().clear();
        node.status().config().clear();
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        self.prepare_for_create(request, new);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validation::node(Node::of(object))
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors =
            if request.subresource().is_some() { Vec::new() } else { self.validate(new) };
        errors.extend(validation::update(Node::of(new), Node::of(old)));
        errors
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let spec = Node::of(new).spec();
        let unused = "spec.externalID: this field is deprecated, and is unused by Kubernetes";
        let unused = (!spec.external_id().is_empty()).then(|| unused.into());
        unused
            .into_iter()
            .chain(spec.pod_cidrs().iter().flat_map(addresses::cidr_warnings))
            .collect()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(label, &["metadata.name", "spec.unschedulable"])
    }

    fn derived_field(&self, label: &str) -> Option<fn(&Value) -> String> {
        (label == "spec.unschedulable")
            .then_some(|node| Node::of(node).spec().unschedulable().value().to_string())
    }

    fn columns(&self) -> Vec<Column> {
        table::columns()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        table::cells(Node::of(object), now)
    }
}

/// `podCIDR` is the first of `podCIDRs`, and wins where they differ.
fn reconcile_pod_cidrs(mut spec: NodeSpecMut) {
    let single = spec.view().pod_cidr().to_string();
    let first = spec.view().pod_cidrs().get(0).map(|first| first.to_string());
    if single.is_empty() {
        spec.pod_cidr().set(first);
    } else if first.as_ref() != Some(&single) {
        spec.pod_cidrs().set([single]);
    }
}
