//! ResourceClaimTemplate.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::prelude::*;
use openapi::view::resource_v1::{
    ResourceClaimTemplate, ResourceClaimTemplateMut, ResourceClaimTemplateSpec,
};
use serde_json::Value;

use super::{API, devices};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in(API, "resourceclaimtemplates", Templates).into()
}

struct Templates;

impl Strategy for Templates {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        devices::apply_defaults(ResourceClaimTemplateMut::of(object).spec().spec().devices());
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        devices::drop_disabled(ResourceClaimTemplateMut::of(object).spec().spec().devices());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, _: &Value) {
        self.prepare_for_create(request, new);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = ResourceClaimTemplate::of(object).spec();
        [metadata::errors(object, true, dns1123_subdomain), spec_errors(spec)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        errors.extend(self.validate(new));
        let [new, old] = [new, old].map(|each| ResourceClaimTemplate::of(each).spec());
        errors.extend(new.immutable(old));
        errors.extend(spec_errors(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        vec![object.name().into(), age_cell(object, now)]
    }
}

fn spec_errors(spec: ResourceClaimTemplateSpec) -> Vec<FieldError> {
    [metadata::template_errors(spec.metadata()), devices::errors(spec.spec().devices())].concat()
}
