//! Ingress.

pub(super) mod validation;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::networking_v1::{Ingress, IngressSpec};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata, status};
use crate::kinds::core::load_balancer;
use crate::registry::Kind;

/// What named an Ingress's class before `spec.ingressClassName`.
pub const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub fn kind() -> Kind {
    Resource::built_in("networking.k8s.io/v1", "ingresses", Ingresses).into()
}

struct Ingresses;

impl Strategy for Ingresses {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<Ingress>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = errors(object);
        let class = Ingress::of(object).spec().ingress_class_name().value();
        if let Some((annotated, class)) = object.annotation(CLASS_ANNOTATION).zip(class)
            && annotated != class
        {
            let detail = "must match `ingressClassName` when both are specified";
            errors.push(FieldError::invalid(
                format!("annotations.{CLASS_ANNOTATION}"),
                annotated,
                detail,
            ));
        }
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let balancer = Ingress::of(new).status().load_balancer().cast();
        let own = match request.subresource() {
            Some(_) => load_balancer::check(request, balancer),
            None => errors(new),
        };
        [metadata::update_errors(new, old), own].concat()
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let is_only_annotated = new.annotation(CLASS_ANNOTATION).is_some()
            && Ingress::of(new).spec().ingress_class_name().is_none();
        Vec::from_iter((is_only_annotated && old.is_none()).then(|| format!(
            "annotation \"{CLASS_ANNOTATION}\" is deprecated, please use 'spec.ingressClassName' instead"
        )))
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Class", "Its IngressClass."),
            Column::text("Hosts", "The hosts that its rules are for."),
            Column::text("Address", "Where it is reached."),
            Column::text("Ports", "The ports that it is reached on."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) = (Ingress::of(object).spec(), Ingress::of(object).status());
        vec![
            object.name().into(),
            spec.ingress_class_name().value().unwrap_or("<none>").into(),
            hosts(spec).into(),
            cells::joined(load_balancer::hosts(status.load_balancer().cast())).into(),
            if spec.tls().is_empty() { "80" } else { "80, 443" }.into(),
            age_cell(object, now),
        ]
    }
}

fn errors(object: &Value) -> Vec<FieldError> {
    let spec = validation::spec(Ingress::of(object).spec());
    [metadata::errors(object, true, dns1123_subdomain), spec].concat()
}

fn hosts(spec: IngressSpec) -> String {
    let mut rules = spec.rules().iter();
    let hosts = rules.by_ref().map(|rule| rule.host()).filter(|host| !host.is_empty());
    let shown: Vec<_> = hosts.take(3).collect();
    match (shown.len(), rules.len()) {
        (0, _) => "*".into(),
        (_, 0) => cells::joined(shown),
        _ => cells::first_three(shown, spec.rules().len()),
    }
}
