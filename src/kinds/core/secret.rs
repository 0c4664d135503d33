//! Secret.

use apimachinery::codec::json;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, pem};
use openapi::view::core_v1::{Secret, SecretMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::payload;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, supports_label};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "secrets", Secrets).into()
}

struct Secrets;

impl Strategy for Secrets {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut secret = SecretMut::of(object);
        secret.r#type().set_default("Opaque");
        let texts = secret
            .view()
            .string_data()
            .iter()
            .map(|(key, text)| (key.to_owned(), text.to_string()));
        for (key, text) in Vec::from_iter(texts) {
            secret.data().insert(&key, text.as_bytes());
        }
        secret.string_data().clear();
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        let secret = Secret::of(object);
        errors.extend(payload::key_errors(secret.data()));
        errors.extend(payload::size_error("data", payload::size(secret.data())));
        errors.extend(errors_of_type(secret));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [after, before] = [new, old].map(Secret::of);
        errors.extend(after.r#type().immutable(before.r#type()));
        if before.immutable().or_zero().value() {
            errors.extend(payload::frozen(after.immutable(), before.immutable()));
            errors.extend(payload::frozen(after.data(), before.data()));
        }
        errors.extend(self.validate(new));
        errors
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let secret = Secret::of(new);
        if secret.r#type() != "kubernetes.io/tls" {
            return Vec::new();
        }
        let [certificates, keys] = ["tls.crt", "tls.key"]
            .map(|key| pem_types(&secret.data().entry(key).or_zero().value()));
        let fault = certificate_fault(&certificates).or_else(|| key_fault(&keys));
        fault.map(|fault| format!("tls: {fault}")).into_iter().collect()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(label, &["metadata.name", "metadata.namespace", "type"])
    }

    fn columns(&self) -> Vec<Column> {
        let r#type = Column::text("Type", "What the secret is for.");
        vec![Column::name(), r#type, Column::text("Data", "How many keys it holds."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (r#type, keys) = (Secret::of(object).r#type(), Secret::of(object).data().len());
        vec![object.name().into(), r#type.value().into(), keys.into(), age_cell(object, now)]
    }
}

/// The types of the well-formed blocks in a PEM file.
fn pem_types(file: &[u8]) -> Vec<String> {
    pem::blocks(&String::from_utf8_lossy(file)).map(|block| block.label.into()).collect()
}

fn certificate_fault(types: &[String]) -> Option<String> {
    Some(match types {
        _ if types.iter().any(|each| each == "CERTIFICATE") => return None,
        [] => "failed to find any PEM data in certificate input".into(),
        [only] if only.ends_with("PRIVATE KEY") => {
            "failed to find certificate PEM data in certificate input, but did find a private key; \
             PEM inputs may have been switched"
                .into()
        }
        _ => format!(r#"failed to find "CERTIFICATE" PEM block in certificate {}"#, skipped(types)),
    })
}

fn key_fault(types: &[String]) -> Option<String> {
    Some(match types {
        _ if types.iter().any(|each| each.ends_with("PRIVATE KEY")) => return None,
        [] => "failed to find any PEM data in key input".into(),
        [only] if only == "CERTIFICATE" => {
            "found a certificate rather than a key in the PEM for the private key".into()
        }
        _ => format!(
            r#"failed to find PEM block with type ending in "PRIVATE KEY" in key {}"#,
            skipped(types)
        ),
    })
}

fn skipped(types: &[String]) -> String {
    format!("input after skipping PEM blocks of the following types: [{}]", types.join(" "))
}

/// The well-known types each need certain keys.
fn errors_of_type(secret: Secret) -> Vec<FieldError> {
    let data = secret.data();
    let missing = |key| (!data.contains_key(key)).then(|| data.entry(key).required(""));
    let docker_errors =
        |key| Vec::from_iter(missing(key).or_else(|| docker_error(data.entry(key).or_zero())));
    match secret.r#type().strip_prefix("kubernetes.io/").unwrap_or_default() {
        "service-account-token" => {
            let account =
                secret.metadata().annotations().entry("kubernetes.io/service-account.name");
            Vec::from_iter(account.or_zero().non_empty())
        }
        "dockercfg" => docker_errors(".dockercfg"),
        "dockerconfigjson" => docker_errors(".dockerconfigjson"),
        // Either will do.
        "basic-auth" => {
            Option::from_iter(["username", "password"].map(missing)).unwrap_or_default()
        }
        "ssh-auth" => {
            let key = data.entry("ssh-privatekey").or_zero();
            Vec::from_iter(key.is_unset().then(|| key.required("")))
        }
        "tls" => ["tls.crt", "tls.key"].into_iter().filter_map(missing).collect(),
        _ => Vec::new(),
    }
}

fn docker_error(config: Bytes) -> Option<FieldError> {
    let fault = match json::decode(&config.value()) {
        Ok(parsed) if parsed.value.is_object() || parsed.value.is_null() => return None,
        Ok(parsed) => apimachinery::codec::type_mismatch(&parsed.value, apimachinery::go::MAP_TYPE),
        Err(error) => error.to_string(),
    };
    Some(FieldError::invalid(config.trail(), "<secret contents redacted>", fault))
}
