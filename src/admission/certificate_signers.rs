//! CertificateApproval and CertificateSigning: each needs its verb on the request's signer.

use apimachinery::go::quote;
use apimachinery::{ApiError, Subresource};
use openapi::view::certificates_v1::CertificateSigningRequest;
use openapi::view::prelude::*;
use serde_json::Value;

use super::forbidden;
use crate::registry::authority::{self, ResourceAttributes};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

pub enum CertificateSigners {
    Approval,
    Signing,
}

impl Plugin for CertificateSigners {
    fn handles(&self, Attributes { request, .. }: &Attributes) -> bool {
        let own = match self {
            Self::Approval => Subresource::Approval,
            Self::Signing => Subresource::Status,
        };
        request.subresource() == Some(own)
            && request.target.resource.storage.prefix
                == "certificates.k8s.io/certificatesigningrequests/"
    }

    fn validate<'a>(&'a self, write: &'a Attributes, new: Option<&'a Value>) -> MaybeReady<'a> {
        new.zip(write.old).map_or(Ok(()), |(new, old)| check(write, new, old)).into()
    }
}

fn check(write: &Attributes, new: &Value, old: &Value) -> Result<(), ApiError> {
    let (new, old) = (CertificateSigningRequest::of(new), CertificateSigningRequest::of(old));
    let verb = match write.request.subresource() {
        Some(Subresource::Approval) => "approve",
        _ if new.status().same_as(old.status()) => return Ok(()),
        _ => "sign",
    };
    let signer = old.spec().signer_name().value();
    let whole_domain = format!("{}/*", signer.split('/').next().unwrap_or_default());
    let may = |name| {
        let (group, resource) = ("certificates.k8s.io", "signers");
        let signer = ResourceAttributes { group, resource, name, ..ResourceAttributes::default() };
        let asked = authority::Attributes { verb, path: "", resource: Some(signer) };
        write.registry.authorize(&write.request.user, &asked).allowed
    };
    if may(signer) || may(&whole_domain) {
        return Ok(());
    }
    let why = format!("user not permitted to {verb} requests with signerName {}", quote(signer));
    Err(forbidden(write, None, why))
}
