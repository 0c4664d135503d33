//! MutatingWebhookConfiguration, and ValidatingWebhookConfiguration, which has all but one of its
//! fields.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1123_subdomain};
use openapi::view::admissionregistration_v1::{
    MutatingWebhook, MutatingWebhookConfiguration, MutatingWebhookConfigurationMut,
    WebhookClientConfig,
};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::{API, FAILURE_POLICIES, matching};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::selector;
use crate::kinds::core::checks;
use crate::registry::Kind;

pub fn mutating_kind() -> Kind {
    Resource::built_in(API, "mutatingwebhookconfigurations", Configurations { mutating: true })
        .into()
}

pub fn validating_kind() -> Kind {
    Resource::built_in(API, "validatingwebhookconfigurations", Configurations { mutating: false })
        .into()
}

struct Configurations {
    mutating: bool,
}

fn webhooks(object: &Value) -> List<'_, MutatingWebhook<'_>> {
    MutatingWebhookConfiguration::of(object).webhooks()
}

impl Strategy for Configurations {
    fn is_costly(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        for mut webhook in MutatingWebhookConfigurationMut::of(object).webhooks().iter_mut() {
            webhook.failure_policy().set_default("Fail");
            webhook.match_policy().set_default("Equivalent");
            webhook.namespace_selector().set_default(json!({}));
            webhook.object_selector().set_default(json!({}));
            webhook.timeout_seconds().set_default(10);
            webhook.rules().iter_mut().for_each(|mut rule| rule.scope().set_default("*"));
            if let Some(mut service) = webhook.client_config().service().get_mut() {
                service.port().set_default(443);
            }
            if self.mutating {
                webhook.reinvocation_policy().set_default("Never");
            }
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        MutatingWebhookConfigurationMut::of(object).metadata().generation().set(1);
    }

    fn prepare_for_update(&self, _: &Request, new: &mut Value, old: &Value) {
        if !webhooks(new).same_as(webhooks(old)) {
            new.bump_generation();
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = validation::metadata(&object["metadata"], false, dns1123_subdomain);
        let mut names = HashSet::new();
        for webhook in webhooks(object) {
            errors.extend(webhook_errors(webhook));
            errors.extend(
                checks::unique(webhook.name(), &mut names).filter(|_| !webhook.name().is_empty()),
            );
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        self.validate(new)
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::typed("integer", "Webhooks", "How many it has."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        vec![object.name().into(), webhooks(object).len().into(), age_cell(object, now)]
    }
}

fn webhook_errors(webhook: MutatingWebhook) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(name_error(webhook.name()));
    errors.extend(webhook.rules().iter().flat_map(matching::rule_errors));
    errors.extend(webhook.failure_policy().or_zero().one_of(FAILURE_POLICIES));
    errors.extend(webhook.match_policy().or_zero().one_of(matching::MATCH_POLICIES));
    errors.extend(match webhook.side_effects().get() {
        Some(effects) => effects.one_of(&["None", "NoneOnDryRun"]),
        None => Some(webhook.side_effects().required("must specify one of None, NoneOnDryRun")),
    });
    let timeout = webhook.timeout_seconds().or_zero();
    if !(1..=30).contains(&timeout.value()) {
        errors.push(timeout.invalid("the timeout value must be between 1 and 30 seconds"));
    }
    errors.extend(selector::errors(webhook.namespace_selector().or_zero()));
    errors.extend(selector::errors(webhook.object_selector().or_zero()));
    errors.extend(
        webhook.reinvocation_policy().get().and_then(|it| it.one_of(&["IfNeeded", "Never"])),
    );
    errors.extend(client_errors(webhook.client_config()));
    errors.extend(matching::condition_errors(webhook.match_conditions(), false));
    let versions = webhook.admission_review_versions();
    match versions.non_empty("must specify one of v1, v1beta1") {
        Some(missing) => errors.push(missing),
        None => openapi::crd::check_review_versions(versions, &mut errors),
    }
    errors
}

fn name_error(name: Text) -> Option<FieldError> {
    let detail = match dns1123_subdomain(&name) {
        faults if !faults.is_empty() => faults.join(","),
        _ if name.split('.').count() < 3 => {
            "should be a domain with at least three segments separated by dots".into()
        }
        _ => return None,
    };
    name.non_empty().or_else(|| Some(name.invalid(detail)))
}

fn client_errors(client: WebhookClientConfig) -> Vec<FieldError> {
    let mut errors = Vec::new();
    match (client.url().get(), client.service().get()) {
        (Some(url), None) => openapi::crd::check_url(url, &mut errors),
        (None, Some(service)) => {
            // Upstream reports each of these two under the other's path.
            let (name, namespace) = (service.name(), service.namespace());
            errors.extend(namespace.at(name.trail()).non_empty());
            errors.extend(name.at(namespace.trail()).non_empty());
            openapi::crd::check_port_and_path(service.cast(), &mut errors);
        }
        _ => errors.push(client.required("exactly one of url or service is required")),
    }
    errors
}
