//! The group `certificates.k8s.io`, which has CertificateSigningRequest.

mod validation;
pub mod x509;

use apimachinery::field::FieldError;
use apimachinery::time::{self, Time};
use apimachinery::{Object, Subresource};
use openapi::view::certificates_v1::{
    CertificateSigningRequest as Csr, CertificateSigningRequestMut as CsrMut,
};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use self::validation::of_type;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata, supports_label};
use crate::registry::Kind;

/// Where they are stored.
pub const PREFIX: &str = "certificates.k8s.io/certificatesigningrequests/";

pub fn kinds() -> Vec<Kind> {
    vec![
        Resource::built_in("certificates.k8s.io/v1", "certificatesigningrequests", SigningRequests)
            .into(),
    ]
}

struct SigningRequests;

impl Strategy for SigningRequests {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, Request { user, .. }: &Request, object: &mut Value) {
        let mut csr = CsrMut::of(object);
        csr.status().clear();
        let mut spec = csr.spec();
        spec.username().set(user.name.as_str());
        spec.uid().set(user.uid.as_str());
        spec.groups().set(user.groups.clone());
        spec.extra().set(json!(user.extra));
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        let (mut new, old) = (CsrMut::of(new), Csr::of(old));
        new.spec().set(old.spec());
        match request.subresource() {
            None => return new.status().set(old.status()),
            Some(Subresource::Approval) => {
                new.status().certificate().set(old.status().certificate())
            }
            Some(_) => keep_decisions(&mut new, old),
        }
        for mut condition in new.status().conditions().iter_mut() {
            let view = condition.view();
            let before =
                of_type(old, view.r#type().value()).find(|it| it.status() == view.status());
            let since = before.and_then(|it| it.last_transition_time().value());
            condition.last_update_time().set_default(request.now);
            condition.last_transition_time().set_default(since.unwrap_or(request.now));
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        match subresource {
            None => &[&["spec"], &["status"]],
            Some(Subresource::Approval) => &[&["spec"], &["status", "certificate"]],
            Some(_) => &[&["spec"], &["status", "conditions"]],
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, false, |_| Vec::new());
        errors.extend(validation::errors(Csr::of(object)));
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let is_approval = request.subresource() == Some(Subresource::Approval);
        let changes = validation::update_errors(Csr::of(new), Csr::of(old), is_approval);
        [self.validate(new), changes, metadata::update_errors(new, old)].concat()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(label, &["metadata.name", "spec.signerName"])
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::age(),
            Column::text("SignerName", "Who is asked to sign."),
            Column::text("Requestor", "Who asks."),
            Column::text("RequestedDuration", "How long the certificate should last."),
            Column::text("Condition", "What has become of the request."),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let csr = Csr::of(object);
        let has = |r#type: &&str| of_type(csr, r#type).next().is_some();
        let states = [
            ["Denied", "Approved"].into_iter().find(has).or(Some("Pending")),
            Some("Failed").filter(has),
            (!csr.status().certificate().is_unset()).then_some("Issued"),
        ];
        vec![
            object.name().into(),
            age_cell(object, now),
            cells::or_none(&csr.spec().signer_name()),
            csr.spec().username().value().into(),
            cells::or_none(
                &csr.spec().expiration_seconds().value().map(time::abbreviate).unwrap_or_default(),
            ),
            cells::joined(states.into_iter().flatten()).into(),
        ]
    }
}

/// A write to the status can't reword an approval or a denial.
fn keep_decisions(new: &mut CsrMut, old: Csr) {
    for mut condition in new.status().conditions().iter_mut() {
        let decision =
            ["Approved", "Denied"].into_iter().find(|it| condition.view().r#type() == *it);
        if let Some(before) = decision.and_then(|it| of_type(old, it).next()) {
            condition.set(before);
        }
    }
}
