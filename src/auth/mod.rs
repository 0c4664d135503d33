//! Who is calling, and whether they may.

mod attributes;
mod cache;
mod certificate;
mod front_proxy;
mod review;
#[cfg(test)]
mod tests;
mod token;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, future, io};

pub use apimachinery::User;
use hyper::HeaderMap;

pub use self::attributes::{Attributes, ResourceAttributes};
use self::certificate::Authority;
pub use self::certificate::Peer;
use self::front_proxy::FrontProxy;
use self::review::Reviews;
use self::token::Tokens;
use crate::{cluster, registry};

/// The sources of identity. With none, the server is open.
#[derive(Default)]
pub struct Options {
    /// Static tokens, in kube-apiserver's CSV format.
    pub token_file: Option<PathBuf>,
    /// A token for [`User::admin`].
    pub admin_token: Option<String>,
    /// The CAs whose client certificates name a user.
    pub client_ca_file: Option<PathBuf>,
    /// The cluster whose front proxy is believed, and which reviews tokens and access.
    pub cluster: Option<cluster::Client>,
}

/// Why authentication could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{origin}: {problem}")]
    Invalid { origin: String, problem: String },
    #[error("cannot learn how to recognise the cluster's front proxy: {0}")]
    FrontProxy(cluster::Error),
}

/// Why a request may not go on. The messages are fit to send to the caller.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// There are no valid credentials.
    #[error("Unauthorized")]
    Unauthenticated,
    /// The user lacks the permission.
    #[error("{0}")]
    Forbidden(String),
    /// The cluster could not be asked.
    #[error("{0}")]
    Unavailable(String),
}

/// Authenticates and authorizes requests.
pub struct Auth {
    /// Who everybody is, when nothing is configured.
    everybody: Option<Arc<User>>,
    tokens: Tokens,
    client_ca: Option<Arc<Authority>>,
    delegate: Option<Delegate>,
}

/// What is left to a cluster.
struct Delegate {
    front_proxy: FrontProxy,
    reviews: Reviews,
}

impl Auth {
    /// Reads the files and, with a cluster, its front proxy's settings.
    pub async fn new(options: Options) -> Result<Self, Error> {
        let Options { token_file, admin_token, client_ca_file, cluster } = options;
        let open = token_file.is_none()
            && admin_token.is_none()
            && client_ca_file.is_none()
            && cluster.is_none();
        let mut tokens = load(token_file.as_deref(), Tokens::from_csv)?.unwrap_or_default();
        if let Some(token) = admin_token {
            tokens.insert(token.as_bytes(), User::admin());
        }
        let client_ca = load(client_ca_file.as_deref(), Authority::from_pem)?;
        let delegate = match cluster {
            Some(client) => Some(Delegate {
                front_proxy: FrontProxy::new(client.clone()).await?,
                reviews: Reviews::new(client),
            }),
            None => None,
        };
        Ok(Self { everybody: open.then(|| Arc::new(User::admin())), tokens, client_ca, delegate })
    }

    /// Whether nothing is configured, so that everybody is [`User::admin`].
    pub fn is_open(&self) -> bool {
        self.everybody.is_some()
    }

    /// Whether the TLS handshake should ask for a client certificate.
    pub fn wants_client_certificates(&self) -> bool {
        self.client_ca.is_some() || self.delegate.is_some()
    }

    /// Follows changes to the front proxy's settings. Never returns.
    pub async fn follow(&self) {
        match &self.delegate {
            Some(delegate) => delegate.front_proxy.follow().await,
            None => future::pending().await,
        }
    }

    /// Finds the caller. As in kube-apiserver, the first credential that holds decides: the front
    /// proxy's headers, a client certificate, a static token, a token that the cluster knows.
    pub async fn authenticate(
        &self,
        peer: &Peer,
        headers: &HeaderMap,
    ) -> Result<Arc<User>, Refusal> {
        let without_token = self
            .everybody
            .clone()
            .or_else(|| self.delegate.as_ref()?.front_proxy.user(peer, headers))
            .or_else(|| peer.verified_by(self.client_ca.as_ref()?).filter(|user| user.is_named()));
        if let Some(user) = without_token {
            return Ok(user);
        }
        let token = token::bearer(headers).ok_or(Refusal::Unauthenticated)?;
        match (self.tokens.user(token), &self.delegate) {
            (Some(user), _) => Ok(user),
            // Boxed, so that the common paths do not carry a whole HTTP call's state.
            (None, Some(delegate)) => Box::pin(delegate.reviews.token(token)).await,
            (None, None) => Err(Refusal::Unauthenticated),
        }
    }

    /// Decides whether `user` may do this. Without a cluster, every user may do everything.
    pub async fn authorize(&self, user: &User, attributes: &Attributes<'_>) -> Result<(), Refusal> {
        match &self.delegate {
            Some(delegate) if !user.is_master() => {
                Box::pin(delegate.reviews.access(user, attributes)).await
            }
            _ => Ok(()),
        }
    }
}

impl registry::Authority for Auth {
    fn user_of_token(&self, token: &str) -> Option<Arc<User>> {
        self.everybody.clone().or_else(|| self.tokens.user(token))
    }
}

fn load<T>(path: Option<&Path>, parse: fn(&[u8]) -> Result<T, String>) -> Result<Option<T>, Error> {
    let Some(path) = path else { return Ok(None) };
    let bytes = fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    let invalid = |problem| Error::Invalid { origin: path.display().to_string(), problem };
    parse(&bytes).map(Some).map_err(invalid)
}
