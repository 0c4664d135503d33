//! Reading signing requests and certificates.

use apimachinery::go::quote;
use apimachinery::pem::{self, Block};
use x509_parser::oid_registry::{
    OID_PKCS1_SHA256WITHRSA, OID_PKCS1_SHA384WITHRSA, OID_PKCS1_SHA512WITHRSA,
    OID_SIG_ECDSA_WITH_SHA256, OID_SIG_ECDSA_WITH_SHA384,
};
use x509_parser::prelude::{FromDer, X509Certificate, X509CertificationRequest, parse_x509_pem};
use x509_parser::public_key::PublicKey;

fn contents(block: &Block) -> Vec<u8> {
    parse_x509_pem(block.text.as_bytes()).map(|(_, pem)| pem.contents).unwrap_or_default()
}

/// The organizations in the subject of a request, if it is well-formed and signed by its own key.
pub fn organizations(file: &[u8]) -> Result<Vec<String>, String> {
    let text = String::from_utf8_lossy(file);
    let block = pem::blocks(&text).next().filter(|block| block.label == "CERTIFICATE REQUEST");
    let der = contents(&block.ok_or("PEM block type must be CERTIFICATE REQUEST")?);
    let (_, request) =
        X509CertificationRequest::from_der(&der).map_err(|error| format!("asn1: {error}"))?;
    check_signature(&request)?;
    let names = request.certification_request_info.subject.iter_organization();
    Ok(names.filter_map(|name| name.as_str().ok().map(String::from)).collect())
}

/// Keys and hashes that TLS has no use for go unchecked.
fn check_signature(request: &X509CertificationRequest) -> Result<(), &'static str> {
    let info = &request.certification_request_info;
    let (algorithms, failure): (&[_], _) = match info.subject_pki.parsed() {
        Ok(PublicKey::RSA(key)) if (2048..=8192).contains(&key.key_size()) => (
            &[OID_PKCS1_SHA256WITHRSA, OID_PKCS1_SHA384WITHRSA, OID_PKCS1_SHA512WITHRSA],
            "crypto/rsa: verification error",
        ),
        Ok(PublicKey::EC(key)) if matches!(key.key_size(), 256 | 384) => (
            &[OID_SIG_ECDSA_WITH_SHA256, OID_SIG_ECDSA_WITH_SHA384],
            "x509: ECDSA verification failure",
        ),
        _ => return Ok(()),
    };
    let (key, signature) =
        (&info.subject_pki.subject_public_key.data, &request.signature_value.data);
    let verifiers = crate::tls::provider().signature_verification_algorithms.all;
    let holds = !algorithms.contains(&request.signature_algorithm.algorithm)
        || verifiers
            .iter()
            .any(|verifier| verifier.verify_signature(key, info.raw, signature).is_ok());
    if holds { Ok(()) } else { Err(failure) }
}

/// Whether a file is empty, or holds certificates and nothing else.
pub fn check_certificates(file: &[u8]) -> Result<(), String> {
    let text = String::from_utf8_lossy(file);
    if !file.is_empty() && pem::blocks(&text).next().is_none() {
        return Err("must contain at least one CERTIFICATE PEM block".into());
    }
    pem::blocks(&text).try_for_each(|block| match block.label {
        "CERTIFICATE" if block.text.contains(':') => {
            Err("no PEM block headers are permitted".into())
        }
        "CERTIFICATE" => X509Certificate::from_der(&contents(&block))
            .map(drop)
            .map_err(|_| "x509: malformed certificate".into()),
        other => Err(format!("only CERTIFICATE PEM blocks are allowed, found {}", quote(other))),
    })
}
