//! CertificateSubjectRestriction: nobody may ask for a client certificate of `system:masters`.

use openapi::view::certificates_v1::CertificateSigningRequest;
use openapi::view::prelude::*;
use serde_json::Value;

use super::{creates, forbidden};
use crate::kinds::certificates::{PREFIX, x509};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

const CLIENT_SIGNER: &str = "kubernetes.io/kube-apiserver-client";

pub struct CertificateSubjectRestriction;

impl Plugin for CertificateSubjectRestriction {
    fn handles(&self, attributes: &Attributes) -> bool {
        creates(attributes, PREFIX)
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let spec = CertificateSigningRequest::of(new.unwrap_or(&Value::Null)).spec();
        // The request has passed validation, so it can be read.
        let groups = || x509::organizations(&spec.request().value()).unwrap_or_default();
        if spec.signer_name() != CLIENT_SIGNER
            || !groups().iter().any(|group| group == "system:masters")
        {
            return MaybeReady::ok(());
        }
        let why = format!("use of {CLIENT_SIGNER} signer with system:masters group is not allowed");
        Err(forbidden(attributes, new, why)).into()
    }
}
