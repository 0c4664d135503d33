//! IngressClass.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use openapi::view::networking_v1::{
    IngressClass, IngressClassMut, IngressClassParametersReference,
};
use openapi::view::prelude::*;
use serde_json::Value;

use super::ingress::validation::reference;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::kinds::core::checks;
use crate::registry::Kind;

const MAX_CONTROLLER_BYTES: usize = 250;

pub fn kind() -> Kind {
    Resource::built_in("networking.k8s.io/v1", "ingressclasses", IngressClasses).into()
}

pub fn is_default(class: &Value) -> bool {
    class.annotation("ingressclass.kubernetes.io/is-default-class") == Some("true")
}

struct IngressClasses;

impl Strategy for IngressClasses {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        if let Some(mut parameters) = IngressClassMut::of(object).spec().parameters().get_mut() {
            parameters.scope().set_default("Cluster");
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<IngressClass>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        let spec = IngressClass::of(object).spec();
        if spec.controller().len() > MAX_CONTROLLER_BYTES {
            errors.push(spec.controller().too_long(MAX_CONTROLLER_BYTES));
        }
        errors.extend(checks::domain_prefixed_path(spec.controller()));
        errors.extend(spec.parameters().into_iter().flat_map(parameter_errors));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [now, before] = [new, old].map(|each| IngressClass::of(each).spec().controller());
        errors.extend(now.immutable(before));
        errors.extend(self.validate(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Controller", "The controller that implements it."),
            Column::text("Parameters", "The object that configures it."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let spec = IngressClass::of(object).spec();
        let parameters = spec.parameters().get().map_or("<none>".into(), |each| {
            let group = each.api_group().value().map(|group| format!(".{group}"));
            format!("{}{}/{}", each.kind(), group.unwrap_or_default(), each.name())
        });
        let controller = spec.controller().value();
        vec![object.name().into(), controller.into(), parameters.into(), age_cell(object, now)]
    }
}

fn parameter_errors(parameters: IngressClassParametersReference) -> Vec<FieldError> {
    let mut errors = reference(parameters.cast());
    let (scope, namespace) = (parameters.scope().or_zero(), parameters.namespace());
    let why = format!("`parameters.scope` is set to '{scope}'");
    match (scope.value(), namespace.get()) {
        ("Namespace", None) => errors.push(namespace.required(why)),
        ("Namespace", Some(name)) => errors.extend(name.check(dns1123_label)),
        ("Cluster", Some(_)) => errors.push(namespace.forbidden(why)),
        _ => errors.extend(scope.one_of(&["Cluster", "Namespace"])),
    }
    errors
}
