//! The server's side of the handshake.

mod renewal;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, future, io};

use arc_swap::ArcSwap;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{DigitallySignedStruct, DistinguishedName, NamedGroup, ServerConfig, SignatureScheme};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;

use super::{Error, Identity, pem};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
const QUICK_GROUPS: [NamedGroup; 2] = [NamedGroup::X25519, NamedGroup::secp256r1];
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Turns TCP connections into TLS connections that speak HTTP/2 or HTTP/1.1.
///
/// With `ask_client_certificate`, a client may present a certificate and must then prove that it
/// holds the key. Whether anybody vouches for it is left to the caller, so that an unknown
/// certificate gets a 401 and not a broken handshake.
#[derive(Clone)]
pub struct Acceptor {
    /// Lacks P-384, which rustls would pick from any client that has it, for another round trip
    /// and 5 ms.
    usual: Arc<ServerConfig>,
    /// For a client that has no other key exchange.
    with_p384: Arc<ServerConfig>,
    serving: Arc<Serving>,
    files: Option<Arc<Files>>,
}

impl Acceptor {
    /// Serves a generated certificate.
    pub fn from_identity(identity: &Identity, ask_client_certificate: bool) -> Result<Self, Error> {
        Self::new(identity.key_pair()?, None, ask_client_certificate)
    }

    /// Serves the certificate chain and the key in these PEM files.
    pub fn from_files(
        cert: &Path,
        key: &Path,
        ask_client_certificate: bool,
    ) -> Result<Self, Error> {
        let files = Files { cert: cert.to_owned(), key: key.to_owned() };
        let pair = files.parse(&files.read()?)?;
        Self::new(pair, Some(Arc::new(files)), ask_client_certificate)
    }

    fn new(pair: CertifiedKey, files: Option<Arc<Files>>, ask: bool) -> Result<Self, Error> {
        let provider = super::provider();
        let algorithms = provider.signature_verification_algorithms;
        let serving = Arc::new(Serving(ArcSwap::from_pointee(pair)));
        let configure = |provider| {
            let mut config = ServerConfig::builder_with_provider(provider)
                .with_safe_default_protocol_versions()
                .map_err(|error| Error::unusable("TLS", error))?
                .with_client_cert_verifier(Arc::new(ProofOfPossession { ask, algorithms }))
                .with_cert_resolver(serving.clone());
            config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
            Ok::<_, Error>(Arc::new(config))
        };
        let mut quick = CryptoProvider::clone(&provider);
        quick.kx_groups.retain(|group| QUICK_GROUPS.contains(&group.name()));
        let (usual, with_p384) = (configure(quick.into())?, configure(provider)?);
        Ok(Self { usual, with_p384, serving, files })
    }

    /// Completes the handshake, or gives up on a client that stalls.
    pub async fn accept(&self, tcp: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let handshake = async {
            let begun = LazyConfigAcceptor::new(Default::default(), tcp).await?;
            let offered = begun.client_hello().named_groups().unwrap_or_default();
            let is_usual = offered.iter().any(|group| QUICK_GROUPS.contains(group));
            begun.into_stream(if is_usual { &self.usual } else { &self.with_p384 }.clone()).await
        };
        tokio::time::timeout(HANDSHAKE_LIMIT, handshake).await?
    }

    /// Serves each new pair that appears in the files. Never returns.
    pub async fn follow_files(self) {
        let Some(files) = self.files else { return future::pending().await };
        let mut rotation = Rotation::default();
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let reader = files.clone();
            if let Ok(seen) = tokio::task::spawn_blocking(move || reader.read()).await {
                rotation.step(seen, &files, &self.serving);
            }
        }
    }
}

struct Files {
    cert: PathBuf,
    key: PathBuf,
}

#[derive(PartialEq)]
struct Contents {
    cert: Vec<u8>,
    key: Vec<u8>,
}

impl Files {
    fn read(&self) -> Result<Contents, Error> {
        let read = |path| fs::read(path).map_err(Error::io("read", path));
        Ok(Contents { cert: read(&self.cert)?, key: read(&self.key)? })
    }

    fn parse(&self, contents: &Contents) -> Result<CertifiedKey, Error> {
        pem::key_pair(&contents.cert, &contents.key).map_err(|problem| {
            let (cert, key) = (self.cert.display(), self.key.display());
            Error::unusable(format_args!("certificate {cert} with key {key}"), problem)
        })
    }
}

/// Acts once on each state of the files, when it has been seen twice in a row: a chain that is
/// still being written can look complete.
#[derive(Default)]
struct Rotation {
    /// `None` while the files cannot be read.
    last: Option<Contents>,
    settled: bool,
}

impl Rotation {
    fn step(&mut self, seen: Result<Contents, Error>, files: &Files, serving: &Serving) {
        if seen.as_ref().ok() != self.last.as_ref() {
            *self = Self { last: seen.ok(), settled: false };
            return;
        }
        if std::mem::replace(&mut self.settled, true) {
            return;
        }
        match seen.and_then(|contents| files.parse(&contents)) {
            Ok(pair) if pair.cert == serving.0.load().cert => {}
            Ok(pair) => {
                serving.0.store(Arc::new(pair));
                tracing::info!(file = %files.cert.display(), "serving a new certificate");
            }
            Err(error) => tracing::warn!(%error, "still serving the old certificate"),
        }
    }
}

/// The certificate that new connections get.
#[derive(Debug)]
struct Serving(ArcSwap<CertifiedKey>);

impl ResolvesServerCert for Serving {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.load_full())
    }
}

/// Takes any client certificate, or none, but checks the handshake's signature.
#[derive(Debug)]
struct ProofOfPossession {
    ask: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for ProofOfPossession {
    fn offer_client_auth(&self) -> bool {
        self.ask
    }

    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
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
