//! Reads PEM. The parser's own errors quote their input, which may be a key, so none is passed on.

use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

/// What is wrong with a PEM text. The caller says where the text came from.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("no PEM certificate found")]
    NoCertificate,
    #[error("a PEM certificate is malformed or cut short")]
    BadCertificate,
    #[error("the certificate is not a valid X.509 version 3 certificate")]
    UnsupportedCertificate,
    #[error("no complete, unencrypted PEM private key found")]
    NoKey,
    #[error("the private key is not RSA (2048 to 4096 bits), ECDSA (P-256, P-384) or Ed25519")]
    UnsupportedKey,
    #[error("the private key does not belong to the certificate")]
    Mismatch,
}

/// Every certificate in `pem`, of which there must be at least one.
pub fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, Problem> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if certificates.is_empty() => Err(Problem::NoCertificate),
        Ok(certificates) => Ok(certificates),
        Err(_) => Err(Problem::BadCertificate),
    }
}

/// A bundle of CA certificates, to verify others against.
pub fn roots(pem: &[u8]) -> Result<RootCertStore, Problem> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(pem)? {
        roots.add(certificate).map_err(|_| Problem::BadCertificate)?;
    }
    Ok(roots)
}

/// A certificate chain with the key of its first certificate.
pub fn key_pair(chain: &[u8], key: &[u8]) -> Result<CertifiedKey, Problem> {
    let chain = certificates(chain)?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| Problem::NoKey)?;
    CertifiedKey::from_der(chain, key, &super::provider()).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => Problem::Mismatch,
        rustls::Error::InvalidCertificate(_) => Problem::UnsupportedCertificate,
        _ => Problem::UnsupportedKey,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tls::testing::localhost;

    #[test]
    fn names_what_is_wrong_with_a_pair() {
        let (ours, other) = (localhost(), localhost());
        let (cert, key) = (ours.cert_pem.as_str(), ours.key_pem.as_str());
        let junk = |label| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
        for (chain, key, expected) in [
            (cert, key, None),
            ("", key, Some(Problem::NoCertificate)),
            (key, cert, Some(Problem::NoCertificate)),
            (&cert[..200], key, Some(Problem::BadCertificate)),
            (&junk("CERTIFICATE"), key, Some(Problem::UnsupportedCertificate)),
            (cert, &key[..100], Some(Problem::NoKey)),
            (cert, &junk("PRIVATE KEY"), Some(Problem::UnsupportedKey)),
            (cert, &other.key_pem, Some(Problem::Mismatch)),
        ] {
            assert_eq!(key_pair(chain.as_bytes(), key.as_bytes()).err(), expected);
        }
    }
}
