//! ServiceAccount.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::core_v1::{ServiceAccount, ServiceAccountMut};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::reviews::token_request;
use crate::registry::Kind;

const ENFORCE_SECRETS: &str = "kubernetes.io/enforce-mountable-secrets";

pub fn kind() -> Kind {
    token_request::serve(Resource::built_in("v1", "serviceaccounts", ServiceAccounts))
}

struct ServiceAccounts;

impl Strategy for ServiceAccounts {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        for mut secret in ServiceAccountMut::of(object).secrets().iter_mut() {
            let name = secret.view().name().to_string();
            secret.clear();
            secret.name().set(name);
        }
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, _: &Value) {
        self.prepare_for_create(request, new);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        metadata::errors(object, true, dns1123_subdomain)
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        [metadata::update_errors(new, old), self.validate(new)].concat()
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let enforces = |object: &Value| object.annotation(ENFORCE_SECRETS).is_some();
        Vec::from_iter((enforces(new) && !old.is_some_and(enforces)).then(|| format!(
            "metadata.annotations[{ENFORCE_SECRETS}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets"
        )))
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Secrets", "How many secrets it lists."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let secrets = ServiceAccount::of(object).secrets().len();
        vec![object.name().into(), secrets.into(), age_cell(object, now)]
    }
}
