//! RoleBinding and ClusterRoleBinding, which have the same fields.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_subdomain, path_segment};
use openapi::view::prelude::*;
use openapi::view::rbac_v1::{RoleBinding, RoleBindingMut, Subject};
use serde_json::Value;

use super::GROUP;
use crate::catalog::{Column, Request, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::core::checks;

pub struct Bindings {
    pub namespaced: bool,
}

impl Strategy for Bindings {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut binding = RoleBindingMut::of(object);
        binding.role_ref().api_group().set_default(GROUP);
        for mut subject in binding.subjects().iter_mut() {
            if matches!(subject.view().kind().value(), "User" | "Group") {
                subject.api_group().set_default(GROUP);
            }
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let binding = RoleBinding::of(object);
        let role = binding.role_ref();
        let mut errors = metadata::errors(object, self.namespaced, path_segment);
        errors.extend(role.api_group().one_of(&[GROUP]));
        errors.extend(role.kind().one_of(if self.namespaced {
            &["Role", "ClusterRole"]
        } else {
            &["ClusterRole"]
        }));
        errors.extend(checks::required(role.name(), path_segment));
        errors.extend(binding.subjects().iter().flat_map(|subject| self.subject_errors(subject)));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        // Upstream reports each fault twice.
        let errors = self.validate(new);
        let mut errors = [errors.clone(), errors, metadata::update_errors(new, old)].concat();
        let [new, old] = [new, old].map(|each| RoleBinding::of(each).role_ref());
        errors.extend((!new.same_as(old)).then(|| new.invalid("cannot change roleRef")));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Role", "The role that it grants."),
            Column::age(),
            Column::text("Users", "The users who get it.").wide(),
            Column::text("Groups", "The groups that get it.").wide(),
            Column::text("ServiceAccounts", "The service accounts that get it.").wide(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let binding = RoleBinding::of(object);
        let subjects = |kind: &str| {
            let names =
                binding.subjects().iter().filter(|each| each.kind() == kind).map(
                    |each| match kind {
                        "ServiceAccount" => format!("{}/{}", each.namespace(), each.name()),
                        _ => each.name().to_string(),
                    },
                );
            Value::from(Vec::from_iter(names).join(", "))
        };
        let role = format!("{}/{}", binding.role_ref().kind(), binding.role_ref().name());
        let mut cells = vec![object.name().into(), role.into(), age_cell(object, now)];
        cells.extend(["User", "Group", "ServiceAccount"].map(subjects));
        cells
    }
}

impl Bindings {
    fn subject_errors(&self, subject: Subject) -> Vec<FieldError> {
        let mut errors = Vec::from_iter(subject.name().non_empty());
        match subject.kind().value() {
            "ServiceAccount" => {
                errors.extend(checks::optional(subject.name(), dns1123_subdomain));
                errors.extend(subject.api_group().one_of(&[""]));
                errors.extend(subject.namespace().non_empty().filter(|_| !self.namespaced));
            }
            "User" | "Group" => errors.extend(subject.api_group().one_of(&[GROUP])),
            _ => errors.push(subject.kind().not_supported(&["ServiceAccount", "User", "Group"])),
        }
        errors
    }
}
