//! The cluster that this server is registered with.

mod client;
mod connection;
mod kubeconfig;
#[cfg(test)]
pub(crate) mod mock;
mod namespaces;
mod retry;
mod service;

use hyper::{Method, StatusCode};

pub use self::client::Client;
pub use self::kubeconfig::current_namespace;
pub use self::namespaces::{NamespacePhase, Namespaces};
pub use self::service::Service;
use crate::tls;

/// Why a cluster could not be reached or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{origin}: {problem}")]
    Config { origin: String, problem: String },
    #[error("{method} {url}: {cause}")]
    Call { method: Method, url: String, cause: String },
    #[error("{method} {url}: {code}: {message}")]
    Refused { method: Method, url: String, code: StatusCode, message: String },
    #[error(transparent)]
    Tls(#[from] tls::Error),
}

impl Error {
    /// The HTTP status, if the cluster answered and refused.
    pub fn code(&self) -> Option<StatusCode> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    fn config(origin: impl ToString, problem: impl ToString) -> Self {
        Self::Config { origin: origin.to_string(), problem: problem.to_string() }
    }
}

/// Whether `name` can name a namespace or a Service, which also makes it safe in a path.
fn is_dns_label(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !name.starts_with('-')
        && !name.ends_with('-')
}
