//! The rules for a CertificateSigningRequest.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use apimachinery::validation::{NameRule, dns1123_label, dns1123_subdomain};
use openapi::view::certificates_v1::{
    CertificateSigningRequest as Csr, CertificateSigningRequestCondition as Condition,
};
use openapi::view::prelude::*;

use super::x509;
use crate::kinds::core::checks;

#[rustfmt::skip]
const USAGES: &[&str] = &[
    "any", "cert sign", "client auth", "code signing", "content commitment", "crl sign",
    "data encipherment", "decipher only", "digital signature", "email protection", "encipher only",
    "ipsec end system", "ipsec tunnel", "ipsec user", "key agreement", "key encipherment",
    "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime", "server auth", "signing",
    "timestamping",
];
/// The conditions that can only be true, and that stay.
const FINAL: [&str; 3] = ["Approved", "Denied", "Failed"];
const MAX_DOMAIN_BYTES: usize = 253;
const MAX_SIGNER_BYTES: usize = 571;

pub fn of_type<'a>(csr: Csr<'a>, r#type: &str) -> impl Iterator<Item = Condition<'a>> {
    csr.status().conditions().iter().filter(move |condition| condition.r#type() == r#type)
}

pub fn errors(csr: Csr) -> Vec<FieldError> {
    let spec = csr.spec();
    let (request, usages) = (spec.request(), spec.usages());
    let mut errors =
        Vec::from_iter(x509::organizations(&request.value()).err().map(|why| request.invalid(why)));
    errors.extend(usages.non_empty(""));
    errors.extend(usages.iter().filter_map(|usage| usage.one_of(USAGES)));
    let mut seen = HashSet::new();
    errors.extend(usages.iter().filter_map(|usage| checks::unique(usage, &mut seen)));
    errors.extend(signer_errors(spec.signer_name()));
    if let Some(seconds) = spec.expiration_seconds().get().filter(|seconds| *seconds < 600) {
        errors
            .push(seconds.invalid("may not specify a duration less than 600 seconds (10 minutes)"));
    }
    errors.extend(condition_errors(csr.status().conditions()));
    errors
}

fn signer_errors(signer: Text) -> Vec<FieldError> {
    if signer == "kubernetes.io/legacy-unknown" {
        return vec![signer.invalid("the legacy signerName is not allowed via this API version")];
    }
    let Some((domain, path)) = signer.split_once('/').filter(|(_, path)| !path.contains('/'))
    else {
        let detail =
            "must be a fully qualified domain and path of the form 'example.com/signer-name'";
        return vec![signer.non_empty().unwrap_or_else(|| signer.invalid(detail))];
    };
    let first_bad_label = |part: &str, rule: NameRule| {
        let label = part.split('.').find(|label| !rule(label).is_empty());
        let faults = label.into_iter().flat_map(|label| {
            rule(label)
                .into_iter()
                .map(move |fault| format!("validating label {}: {fault}", quote(label)))
        });
        checks::invalid_each(signer.trail(), part, faults.collect())
    };
    let mut errors = Vec::from_iter(
        (domain.len() > MAX_DOMAIN_BYTES).then(|| signer.too_long(MAX_DOMAIN_BYTES)),
    );
    errors.extend(first_bad_label(domain, dns1123_label));
    if !domain.contains('.') {
        let detail = "should be a domain with at least two segments separated by dots";
        errors.push(FieldError::invalid(signer.trail(), domain, detail));
    }
    errors.extend(first_bad_label(path, dns1123_subdomain));
    errors.extend((signer.len() > MAX_SIGNER_BYTES).then(|| signer.too_long(MAX_SIGNER_BYTES)));
    errors
}

fn condition_errors<'a>(conditions: List<'a, Condition<'a>>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let mut seen = HashSet::new();
    for condition in conditions {
        let r#type = condition.r#type();
        errors.extend(r#type.non_empty());
        let statuses: &[_] =
            if FINAL.contains(&r#type.value()) { &["True"] } else { &["False", "True", "Unknown"] };
        errors.extend(checks::required_one_of(condition.status(), statuses));
        if (r#type == "Approved" && seen.contains("Denied"))
            || (r#type == "Denied" && seen.contains("Approved"))
        {
            errors.push(
                r#type
                    .at(conditions.trail())
                    .invalid("Approved and Denied conditions are mutually exclusive"),
            );
        }
        errors.extend(checks::unique(r#type, &mut seen));
    }
    errors
}

pub fn update_errors(new: Csr, old: Csr, is_approval: bool) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for r#type in FINAL {
        let (now, before) = (of_type(new, r#type).count(), of_type(old, r#type).count());
        let change = match now.cmp(&before) {
            std::cmp::Ordering::Less => "remove",
            std::cmp::Ordering::Greater if !is_approval && r#type != "Failed" => "add",
            _ => continue,
        };
        let detail = format!(r#"updates may not {change} a condition of type "{type}""#);
        errors.push(new.status().conditions().forbidden(detail));
    }
    let (certificate, before) = (new.status().certificate(), old.status().certificate());
    if !certificate.same_as(before) {
        let fault = x509::check_certificates(&certificate.value()).err();
        errors.extend(
            fault.map(|why| FieldError::invalid(certificate.trail(), "<certificate data>", why)),
        );
        if !before.is_unset() {
            errors
                .push(certificate.forbidden("updates may not modify existing certificate content"));
        }
    }
    errors
}
