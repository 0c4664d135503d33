//! PodTemplate.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::core_v1::{PodTemplate, PodTemplateMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::pod::template;
use super::workload;
use crate::catalog::{Column, Request, Resource, Strategy};
use crate::kinds::common::cells;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "podtemplates", PodTemplates).into()
}

struct PodTemplates;

impl Strategy for PodTemplates {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        template::apply_defaults(PodTemplateMut::of(object).template());
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        let mut object = PodTemplateMut::of(object);
        object.metadata().generation().set(1);
        template::drop_gated_fields(object.template());
    }

    fn prepare_for_update(&self, _: &Request, new: &mut Value, old: &Value) {
        template::drop_gated_fields(PodTemplateMut::of(new).template());
        let changed = !PodTemplate::of(new).template().same_as(PodTemplate::of(old).template());
        workload::count_generation(new, changed);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validate(object, None)
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        validate(new, Some(old))
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        workload::warnings(new, old, PodTemplate::of(new).template())
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Containers", "The names of the containers in the template."),
            Column::text("Images", "The images of those containers."),
            Column::text("Pod Labels", "The labels that its Pods get."),
        ]
    }

    fn cells(&self, object: &Value, _: Time) -> Vec<Value> {
        let (name, template) =
            (PodTemplate::of(object).metadata().name(), PodTemplate::of(object).template());
        let [names, images] = workload::container_cells(template);
        vec![name.value().into(), names, images, cells::labels(template.metadata().labels())]
    }
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    template::validate(PodTemplate::of(new).template(), &mut errors);
    errors
}
