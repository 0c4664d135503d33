//! The client's side of the handshake.

use std::sync::Arc;

use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

/// Which servers a client believes.
#[derive(Debug)]
pub enum Trust {
    SignedBy(RootCertStore),
    /// As Go reads a bundle: a server's certificate is signed by one of these, or is one of them.
    Bundle(Vec<CertificateDer<'static>>),
    /// What a kubeconfig's `insecure-skip-tls-verify` asks for.
    Anybody,
}

pub fn connector(
    trust: Trust,
    server_name: Option<ServerName<'static>>,
    certificate: Option<CertifiedKey>,
) -> Result<HttpsConnector<HttpConnector>, rustls::Error> {
    let provider = super::provider();
    let algorithms = provider.signature_verification_algorithms;
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { trust, algorithms }));
    let config = match certificate {
        Some(pair) => config.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair))),
        None => config.with_no_client_auth(),
    };
    let mut https = HttpsConnectorBuilder::new().with_tls_config(config).https_or_http();
    if let Some(name) = server_name {
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    Ok(https.enable_http1().wrap_connector(tcp))
}

#[derive(Debug)]
struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let check_chain = |roots: &RootCertStore| {
            let (leaf, all) = (ParsedCertificate::try_from(leaf)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&leaf, roots, intermediates, now, all)
        };
        match &self.trust {
            Trust::Anybody => return Ok(ServerCertVerified::assertion()),
            Trust::SignedBy(roots) => check_chain(roots)?,
            Trust::Bundle(bundle) if bundle.contains(leaf) => check_period(leaf, now)?,
            Trust::Bundle(bundle) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(bundle.iter().cloned());
                check_chain(&roots)?;
            }
        }
        verify_server_name(&ParsedCertificate::try_from(leaf)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn check_period(der: &CertificateDer<'_>, now: UnixTime) -> Result<(), CertificateError> {
    let (_, certificate) =
        x509_parser::parse_x509_certificate(der).map_err(|_| CertificateError::BadEncoding)?;
    let (period, now) = (certificate.validity(), now.as_secs().cast_signed());
    match now {
        _ if now < period.not_before.timestamp() => Err(CertificateError::NotValidYet),
        _ if now > period.not_after.timestamp() => Err(CertificateError::Expired),
        _ => Ok(()),
    }
}
