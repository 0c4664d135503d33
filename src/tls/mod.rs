//! Certificates and the TLS handshake.

mod acceptor;
mod connector;
mod identity;
pub(crate) mod pem;
mod self_signed;
#[cfg(test)]
pub(crate) mod testing;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};

pub use self::acceptor::Acceptor;
pub use self::connector::{Trust, connector};
pub use self::identity::{Identity, Issued};
pub use self::self_signed::SelfSigned;

/// Why a certificate could not be made, kept or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{origin}: {problem}")]
    Unusable { origin: String, problem: String },
    #[error("a certificate needs at least one DNS name or IP address")]
    NoNames,
    #[error("cannot make a certificate for {0:?}: it is neither a DNS name nor an IP address")]
    Name(String),
    #[error("cannot make a certificate: {0}")]
    Generate(String),
}

impl Error {
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    fn unusable(origin: impl ToString, problem: impl ToString) -> Self {
        Self::Unusable { origin: origin.to_string(), problem: problem.to_string() }
    }
}

impl From<rcgen::Error> for Error {
    fn from(error: rcgen::Error) -> Self {
        Self::Generate(error.to_string())
    }
}

/// Our cryptography. It is always passed by hand, because the process-wide default belongs to the
/// program that embeds us.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is small and quick to build"
)]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    // A client opens with the first, which by default is the slowest.
    let kx_groups = vec![X25519, SECP256R1, SECP384R1];
    Arc::new(CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() })
}
