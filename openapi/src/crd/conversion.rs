//! `spec.conversion`.

use std::collections::HashSet;

use apimachinery::field::{FieldError, FieldPath, MAX_ECHOES};
use apimachinery::go::Url;
use apimachinery::validation;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::json::Json;
use super::one_of;

const STRATEGY: &str = "spec.conversion.strategy";
const CLIENT: FieldPath<'_> = FieldPath::Root("spec.conversion.webhookClientConfig");
const REVIEW_VERSIONS: FieldPath<'_> = FieldPath::Root("spec.conversion.conversionReviewVersions");
const URL_FORM: &str = "desired format: https://host[/path]";

/// `established` is the definition that is being replaced, if it is in service.
pub(super) fn check(spec: &Value, established: Option<&Value>, errors: &mut Vec<FieldError>) {
    let Some(conversion) = spec.get("conversion") else { return };
    let (strategy, webhook) = (conversion.text("strategy"), &conversion["webhook"]);
    if strategy != "None" && spec.flag("preserveUnknownFields") {
        let detail = "must be None if spec.preserveUnknownFields is true";
        errors.push(FieldError::invalid(STRATEGY, strategy, detail));
    }
    one_of(strategy, &["None", "Webhook"], STRATEGY, errors);
    if strategy != "Webhook" {
        let has_versions = !webhook.list("conversionReviewVersions").is_empty();
        for (is_set, path) in
            [(webhook.has("clientConfig"), CLIENT), (has_versions, REVIEW_VERSIONS)]
        {
            let detail = "should not be set when strategy is not set to Webhook";
            errors.extend(is_set.then(|| FieldError::forbidden(path, detail)));
        }
        return;
    }
    check_client(&webhook["clientConfig"], errors);
    // Until then a placeholder is allowed, since a bundle is often injected after the install.
    if established.is_some_and(|old| bundle_fault(&old["spec"]).is_none()) {
        errors.extend(bundle_fault(spec));
    }
    check_review_versions(webhook, errors);
}

fn check_client(client: &Value, errors: &mut Vec<FieldError>) {
    match (client["url"].as_str(), client.get("service")) {
        _ if client.is_null() => {
            errors.push(FieldError::required(CLIENT, "required when strategy is set to Webhook"));
        }
        (Some(url), None) => check_url(url, errors),
        (None, Some(service)) => check_service(service, errors),
        _ => errors.push(FieldError::required(CLIENT, "exactly one of url or service is required")),
    }
}

fn check_url(text: &str, errors: &mut Vec<FieldError>) {
    let path = CLIENT.field("url");
    let url = match Url::parse(text) {
        Ok(url) => url,
        Err(error) => {
            let detail = format!("url must be a valid URL: {error}; {URL_FORM}");
            return errors.push(FieldError::required(path, detail));
        }
    };
    let mut refuse =
        |part: &str, detail: &str| errors.push(FieldError::invalid(path, part, detail));
    let scheme = url.scheme.to_ascii_lowercase();
    if scheme != "https" {
        refuse(&scheme, &format!("'https' is the only allowed URL scheme; {URL_FORM}"));
    }
    if url.host.is_empty() {
        refuse("", &format!("host must be specified; {URL_FORM}"));
    }
    if let Some(user) = url.user {
        refuse(user, "user information is not permitted in the URL");
    }
    if !url.fragment.is_empty() {
        refuse(url.fragment, "fragments are not permitted in the URL");
    }
    if !url.query.is_empty() {
        refuse(url.query, "query parameters are not permitted in the URL");
    }
}

fn check_service(service: &Value, errors: &mut Vec<FieldError>) {
    let path = CLIENT.field("service");
    for field in ["name", "namespace"] {
        if service.text(field).is_empty() {
            errors.push(FieldError::required(path.field(field), ""));
        }
    }
    if let Some(port) = service["port"].as_i64().filter(|port| !(1..=65535).contains(port)) {
        let detail = "port is not valid: must be between 1 and 65535, inclusive";
        errors.push(FieldError::invalid(path.field("port"), port, detail));
    }

    let text = service.text("path");
    if matches!(text, "" | "/") {
        return;
    }
    let mut faults = Vec::new();
    if !text.starts_with('/') {
        faults.push("must start with a '/'".to_owned());
    }
    // The first byte is taken for the slash, whatever it is.
    let segments = String::from_utf8_lossy(&text.as_bytes()[1..]);
    for (index, segment) in segments.strip_suffix('/').unwrap_or(&segments).split('/').enumerate() {
        if segment.is_empty() {
            faults.push(format!("segment[{index}] may not be empty"));
        } else {
            let found = validation::dns1123_subdomain(segment);
            faults.extend(found.iter().map(|fault| format!("segment[{index}]: {fault}")));
        }
    }
    let faults = faults.into_iter().take(MAX_ECHOES);
    errors.extend(faults.map(|detail| FieldError::invalid(path.field("path"), text, detail)));
}

/// Looks only for the PEM frame of a certificate, since the webhook is never called.
fn bundle_fault(spec: &Value) -> Option<FieldError> {
    let encoded = spec["conversion"]["webhook"]["clientConfig"].text("caBundle");
    let bundle = STANDARD.decode(encoded).unwrap_or_default();
    let bundle = String::from_utf8_lossy(&bundle);
    let labels: Vec<_> = apimachinery::pem::blocks(&bundle).map(|block| block.label).collect();
    let reason = match labels.is_empty() {
        _ if encoded.is_empty() || labels.contains(&"CERTIFICATE") => return None,
        false => "no valid certificate authority data seen",
        true => "unable to parse bytes as PEM block",
    };
    let detail = format!("unable to load root certificates: {reason}");
    Some(FieldError::invalid(CLIENT.field("caBundle"), encoded, detail))
}

fn check_review_versions(webhook: &Value, errors: &mut Vec<FieldError>) {
    let mut seen = HashSet::new();
    for (index, version) in webhook.texts("conversionReviewVersions").enumerate() {
        let faults = match seen.insert(version) {
            true => validation::dns1035_label(version),
            false => vec!["duplicate version".into()],
        };
        let path = REVIEW_VERSIONS.index(index);
        errors.extend(faults.into_iter().map(|detail| FieldError::invalid(path, version, detail)));
    }
    if seen.is_empty() {
        errors.push(FieldError::required(REVIEW_VERSIONS, ""));
    } else if !seen.contains("v1") && !seen.contains("v1beta1") {
        let all = webhook["conversionReviewVersions"].clone();
        errors.push(FieldError::invalid(
            REVIEW_VERSIONS,
            all,
            "must include at least one of v1, v1beta1",
        ));
    }
}
