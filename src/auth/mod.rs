//! Who is calling, and whether they may.

mod access;
mod accounts;
mod cache;
mod certificate;
mod front_proxy;
mod impersonation;
mod jwt;
mod rbac;
mod review;
#[cfg(test)]
mod tests;
mod token;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, future, io};

use apimachinery::ApiError;
pub use apimachinery::User;
use hyper::HeaderMap;

pub use self::access::{Access, Mode};
use self::accounts::Accounts;
use self::certificate::Authority;
pub use self::certificate::Peer;
use self::front_proxy::FrontProxy;
pub use self::rbac::NoEscalation;
use self::rbac::Rbac;
use self::review::Reviews;
use self::token::Tokens;
use crate::cluster;
use crate::registry::Registry;
use crate::registry::authority::{self, AUDIENCE, Bearer, Decision, Grant, Issued, PolicyRule};
pub use crate::registry::authority::{Attributes, ResourceAttributes};

const ANONYMOUS: &str = "system:anonymous";
const UNAUTHENTICATED: &str = "system:unauthenticated";
const BAD_TOKEN: &str = "invalid bearer token";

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
    /// Who a caller without credentials is, if they get in.
    anonymous: Option<Arc<User>>,
    /// With these comes impersonation.
    accounts: Option<Accounts>,
    /// Those that stand for this server.
    audiences: Vec<String>,
    rbac: Option<Rbac>,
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
        Ok(Self {
            everybody: open.then(|| Arc::new(User::admin())),
            tokens,
            client_ca,
            delegate,
            anonymous: None,
            accounts: None,
            audiences: vec![AUDIENCE.into()],
            rbac: None,
        })
    }

    /// Adds what depends on the stored objects, as far as `access` asks for it.
    pub fn with_access(
        mut self,
        access: &Access,
        registry: &Registry,
        directory: Option<&Path>,
    ) -> Result<Self, Error> {
        if !access.is_complete() {
            return Ok(self);
        }
        self.everybody.take_if(|_| access.is_kube_apiserver);
        if let Some(given) = [&access.audiences, &access.issuers].iter().find(|it| !it.is_empty()) {
            self.audiences = given.to_vec();
        }
        self.accounts = Some(Accounts {
            key: access.signing_key(directory)?,
            issuer: access.issuers.first().map_or(AUDIENCE, String::as_str).into(),
            store: registry.store().clone(),
            clock: registry.clock.clone(),
        });
        if access.mode == Mode::Rbac {
            self.rbac = Some(Rbac::new(registry.store().clone()));
            let (name, groups) = (ANONYMOUS.into(), vec![UNAUTHENTICATED.into()]);
            self.anonymous = (!access.refuses_anonymous)
                .then(|| User { name, groups, ..User::default() }.into());
        }
        Ok(self)
    }

    /// Whether roles decide, even about health checks.
    pub fn enforces_rbac(&self) -> bool {
        self.rbac.is_some()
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
    /// proxy's headers, a client certificate, a static token, a service account's, a token that
    /// the cluster knows.
    pub async fn authenticate(
        &self,
        peer: &Peer,
        headers: &HeaderMap,
    ) -> Result<Arc<User>, Refusal> {
        // Where tokens mean something, one that has lapsed must not make its holder `admin`.
        let without_token = self
            .everybody
            .clone()
            .filter(|_| self.accounts.is_none() || token::bearer(headers).is_none())
            .or_else(|| self.delegate.as_ref()?.front_proxy.user(peer, headers))
            .or_else(|| peer.verified_by(self.client_ca.as_ref()?).filter(|user| user.is_named()));
        if let Some(user) = without_token {
            return Ok(user);
        }
        let Some(token) = token::bearer(headers) else {
            let anonymous = self.anonymous.clone().filter(|_| !peer.has_certificate());
            return anonymous.ok_or(Refusal::Unauthenticated);
        };
        let of_account =
            || Some(self.accounts.as_ref()?.review(token, &self.audiences())?.ok()?.user);
        match (self.tokens.user(token).or_else(of_account), &self.delegate) {
            (Some(user), _) => Ok(user),
            // Boxed, so that the common paths do not carry a whole HTTP call's state.
            (None, Some(delegate)) => Box::pin(delegate.reviews.token(token)).await,
            (None, None) => Err(Refusal::Unauthenticated),
        }
    }

    /// Whom the caller acts as instead, if they ask to and may.
    pub fn impersonate(
        &self,
        caller: &User,
        headers: &HeaderMap,
    ) -> Result<Option<User>, ApiError> {
        match self.accounts {
            Some(_) => impersonation::impersonate(caller, headers, |it| self.decide(caller, it)),
            None => Ok(None),
        }
    }

    /// Decides whether `user` may do this. Without a cluster or RBAC, every user may do everything.
    pub async fn authorize(&self, user: &User, attributes: &Attributes<'_>) -> Result<(), Refusal> {
        match &self.delegate {
            Some(delegate) if !user.is_master() => {
                Box::pin(delegate.reviews.access(user, attributes)).await
            }
            _ => match self.decide(user, attributes) {
                Decision { allowed: true, .. } => Ok(()),
                refusal => {
                    Err(Refusal::Forbidden(attributes.forbidden(&user.name, &refusal.reason)))
                }
            },
        }
    }

    fn decide(&self, user: &User, attributes: &Attributes) -> Decision {
        let rbac = self.rbac.as_ref().filter(|_| !user.is_master());
        rbac.map_or(Decision::ALLOW, |rbac| rbac.authorize(user, attributes))
    }

    fn audiences(&self) -> Vec<&str> {
        self.audiences.iter().map(String::as_str).collect()
    }
}

impl authority::Authority for Auth {
    fn review_token(&self, token: &str, audiences: &[&str]) -> Result<Bearer, String> {
        let own = self.audiences();
        let wanted = if audiences.is_empty() { &own[..] } else { audiences };
        if let Some(outcome) = self.accounts.as_ref().and_then(|it| it.review(token, wanted)) {
            return outcome.map_err(|why| format!("[{BAD_TOKEN}, {why}]"));
        }
        // Any other token is good for this server alone.
        let audiences = own.iter().filter(|it| wanted.contains(it)).map(|it| it.to_string());
        let audiences: Vec<_> = audiences.collect();
        let everybody = self.everybody.clone().filter(|_| self.accounts.is_none());
        let user = everybody.or_else(|| self.tokens.user(token)).filter(|_| !audiences.is_empty());
        user.map(|user| Bearer { user, audiences }).ok_or_else(|| BAD_TOKEN.into())
    }

    fn issue_token(&self, mut grant: Grant) -> Option<Result<Issued, ApiError>> {
        if grant.audiences.is_empty() {
            grant.audiences.clone_from(&self.audiences);
        }
        Some(self.accounts.as_ref()?.issue(grant, chrono::Utc::now()))
    }

    fn authorize(&self, user: &User, attributes: &Attributes) -> Decision {
        self.decide(user, attributes)
    }

    fn rules(&self, user: &User, namespace: &str) -> (Vec<PolicyRule>, String) {
        match &self.rbac {
            Some(rbac) => rbac.rules(user, namespace),
            None => (PolicyRule::everything(), String::new()),
        }
    }
}

fn load<T>(path: Option<&Path>, parse: fn(&[u8]) -> Result<T, String>) -> Result<Option<T>, Error> {
    let Some(path) = path else { return Ok(None) };
    let bytes = fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    let invalid = |problem| Error::Invalid { origin: path.display().to_string(), problem };
    parse(&bytes).map(Some).map_err(invalid)
}
