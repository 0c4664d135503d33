//! `spec.conversion`.

use std::collections::HashSet;

use apimachinery::field::{FieldError, MAX_ECHOES};
use apimachinery::go::Url;
use apimachinery::validation;

use super::{Spec, one_of};
use crate::view::apiextensions_v1::{ServiceReference, WebhookClientConfig};
use crate::view::prelude::*;

const URL_FORM: &str = "desired format: https://host[/path]";

/// `established` is that of the definition which is being replaced, if it is in service.
pub(super) fn check(spec: Spec, established: Option<Spec>, errors: &mut Vec<FieldError>) {
    let Some(conversion) = spec.conversion().get() else { return };
    let (strategy, client) = (conversion.strategy(), client_of(spec));
    let versions = conversion.webhook().or_zero().conversion_review_versions();
    let versions = versions.at(conversion.trail().field("conversionReviewVersions"));
    if strategy != "None" && spec.preserve_unknown_fields().value() {
        errors.push(strategy.invalid("must be None if spec.preserveUnknownFields is true"));
    }
    errors.extend(one_of(strategy, &["None", "Webhook"]));
    if strategy != "Webhook" {
        let detail = "should not be set when strategy is not set to Webhook";
        errors.extend(client.get().map(|client| client.forbidden(detail)));
        errors.extend((!versions.is_empty()).then(|| versions.forbidden(detail)));
        return;
    }
    match client.get().map(|client| (client.url().get(), client.service().get())) {
        None => errors.push(client.required("required when strategy is set to Webhook")),
        Some((Some(url), None)) => check_url(url, errors),
        Some((None, Some(service))) => check_service(service, errors),
        Some(_) => errors.push(client.required("exactly one of url or service is required")),
    }
    // Until then a placeholder is allowed, since a bundle is often injected after the install.
    if established.is_some_and(|old| bundle_fault(old).is_none()) {
        errors.extend(bundle_fault(spec));
    }
    check_review_versions(versions, errors);
}

fn client_of(spec: Spec<'_>) -> Opt<'_, WebhookClientConfig<'_>> {
    let conversion = spec.conversion().or_zero();
    let client = conversion.webhook().or_zero().client_config();
    client.at(conversion.trail().field("webhookClientConfig"))
}

/// Checks the URL of any webhook.
pub fn check_url(text: Text, errors: &mut Vec<FieldError>) {
    let path = text.trail();
    let url = match Url::parse(text.value()) {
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

fn check_service(service: ServiceReference, errors: &mut Vec<FieldError>) {
    errors.extend([service.name(), service.namespace()].into_iter().filter_map(Text::non_empty));
    check_port_and_path(service, errors);
}

/// Checks the port and the path of any reference to a Service.
pub fn check_port_and_path(service: ServiceReference, errors: &mut Vec<FieldError>) {
    if let Some(port) = service.port().get().filter(|port| !(1..=65535).contains(&port.value())) {
        errors.push(port.invalid("port is not valid: must be between 1 and 65535, inclusive"));
    }

    let path = service.path().or_zero();
    let text = path.value();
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
    errors.extend(faults.map(|detail| path.invalid(detail)));
}

/// Looks only for the PEM frame of a certificate.
fn bundle_fault(spec: Spec) -> Option<FieldError> {
    let encoded = client_of(spec).or_zero().ca_bundle();
    let bundle = encoded.value();
    let bundle = String::from_utf8_lossy(&bundle);
    let labels: Vec<_> = apimachinery::pem::blocks(&bundle).map(|block| block.label).collect();
    let reason = match labels.is_empty() {
        _ if bundle.is_empty() || labels.contains(&"CERTIFICATE") => return None,
        false => "no valid certificate authority data seen",
        true => "unable to parse bytes as PEM block",
    };
    let detail = format!("unable to load root certificates: {reason}");
    Some(encoded.invalid(detail))
}

/// Checks the versions of the review that any webhook takes.
pub fn check_review_versions<'a>(versions: List<'a, Text<'a>>, errors: &mut Vec<FieldError>) {
    let mut seen = HashSet::new();
    for version in versions {
        match seen.insert(version.value()) {
            true => errors.extend(version.check(validation::dns1035_label)),
            false => errors.push(version.invalid("duplicate version")),
        }
    }
    if seen.is_empty() {
        errors.push(versions.required(""));
    } else if !seen.contains("v1") && !seen.contains("v1beta1") {
        errors.push(versions.invalid("must include at least one of v1, v1beta1"));
    }
}
