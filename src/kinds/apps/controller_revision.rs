//! ControllerRevision.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::apps_v1::ControllerRevision;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell, split_api_version};
use crate::kinds::common::{cells, metadata};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("apps/v1", "controllerrevisions", Revisions).into()
}

struct Revisions;

impl Strategy for Revisions {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let (mut errors, data) = (common_errors(object), ControllerRevision::of(object).data());
        match data.value() {
            Value::Object(_) => {}
            Value::Null => errors.push(data.required("data is mandatory")),
            _ => errors.push(data.required("data must be a valid JSON object")),
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        errors.extend(common_errors(new));
        errors.extend(
            ControllerRevision::of(new).data().immutable(ControllerRevision::of(old).data()),
        );
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Controller", "The object whose history it is part of."),
            Column::text("Revision", "Its number in that history."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let revision = ControllerRevision::of(object);
        let mut owners = revision.metadata().owner_references().iter();
        let controller = owners.find(|owner| owner.controller().or_zero().value()).map(|owner| {
            let kind = format!("{}.{}", owner.kind(), split_api_version(&owner.api_version()).0);
            format!("{}/{}", kind.trim_end_matches('.').to_lowercase(), owner.name())
        });
        vec![
            object.name().into(),
            cells::or_none(&controller.unwrap_or_default()),
            revision.revision().value().into(),
            age_cell(object, now),
        ]
    }
}

fn common_errors(object: &Value) -> Vec<FieldError> {
    let mut errors = metadata::errors(object, true, dns1123_subdomain);
    errors.extend(ControllerRevision::of(object).revision().non_negative());
    errors
}
