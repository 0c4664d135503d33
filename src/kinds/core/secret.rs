//! Secret.

use apimachinery::codec::json;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, pem};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::payload::{self, entries};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, supports_label};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "secrets", Secret).into()
}

struct Secret;

impl Strategy for Secret {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        if object.text(&["type"]).is_empty() {
            object.set(&["type"], "Opaque");
        }
        if let Some(Value::Object(texts)) = object.unset(&["stringData"]) {
            for (key, text) in texts {
                let encoded = BASE64_STANDARD.encode(text.as_str().unwrap_or_default());
                object.set(&["data", &key], encoded);
            }
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        let mut bytes = 0;
        for (key, base64) in entries(object, "data") {
            errors.extend(payload::key_errors("data", key));
            bytes += payload::decoded_len(base64);
        }
        errors.extend(payload::size_error("data", bytes));
        errors.extend(errors_of_type(object));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        if new["type"] != old["type"] {
            errors.push(FieldError::invalid("type", new["type"].clone(), "field is immutable"));
        }
        errors.extend(payload::immutability_errors(new, old, &["data"]));
        errors.extend(self.validate(new));
        errors
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        if new["type"] != "kubernetes.io/tls" {
            return Vec::new();
        }
        let [certificates, keys] = ["tls.crt", "tls.key"].map(|key| pem_types(&decoded(new, key)));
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
        let keys = entries(object, "data").count();
        vec![object.name().into(), object["type"].clone(), keys.into(), age_cell(object, now)]
    }
}

fn decoded(secret: &Value, key: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(secret.text(&["data", key])).unwrap_or_default()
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
fn errors_of_type(secret: &Value) -> Vec<FieldError> {
    const ACCOUNT: &str = "kubernetes.io/service-account.name";
    let lacks = |key: &&str| secret["data"].get(*key).is_none();
    let required = |key: &str| FieldError::required(format!("data[{key}]"), "");
    match secret.text(&["type"]).strip_prefix("kubernetes.io/").unwrap_or_default() {
        "service-account-token" if secret.annotation(ACCOUNT).is_none_or(str::is_empty) => {
            vec![FieldError::required(format!("metadata.annotations[{ACCOUNT}]"), "")]
        }
        name @ ("dockercfg" | "dockerconfigjson") => {
            let key = format!(".{name}");
            if lacks(&key.as_str()) {
                return vec![required(&key)];
            }
            let fault = match json::decode(&decoded(secret, &key)) {
                Ok(config) if config.value.is_object() || config.value.is_null() => {
                    return Vec::new();
                }
                Ok(config) => {
                    apimachinery::codec::type_mismatch(&config.value, apimachinery::go::MAP_TYPE)
                }
                Err(error) => error.to_string(),
            };
            vec![FieldError::invalid(format!("data[{key}]"), "<secret contents redacted>", fault)]
        }
        "basic-auth" if ["username", "password"].iter().all(lacks) => {
            vec![required("username"), required("password")]
        }
        "ssh-auth" if secret.text(&["data", "ssh-privatekey"]).is_empty() => {
            vec![required("ssh-privatekey")]
        }
        "tls" => ["tls.crt", "tls.key"].into_iter().filter(lacks).map(required).collect(),
        _ => Vec::new(),
    }
}
