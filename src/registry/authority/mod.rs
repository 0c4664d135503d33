//! What reviews and admission ask of whoever authenticates and authorizes the server's callers.

mod attributes;

use std::sync::Arc;

use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use apimachinery::{ApiError, GroupName, User};
use serde::{Deserialize, Serialize};

pub use self::attributes::{Attributes, ResourceAttributes};
use super::Registry;

/// The audience that stands for this server, unless it is given others.
pub const AUDIENCE: &str = "https://kubernetes.default.svc";
const ACCOUNT_PREFIX: &str = "system:serviceaccount:";

pub trait Authority: Send + Sync {
    /// Who a caller with this bearer token would be, and for which of `audiences`. With none, the
    /// server's own are meant.
    fn review_token(&self, token: &str, audiences: &[&str]) -> Result<Bearer, String>;

    /// Signs a service account's token, unless the server has no key for that.
    fn issue_token(&self, grant: Grant) -> Option<Result<Issued, ApiError>>;

    fn authorize(&self, user: &User, attributes: &Attributes) -> Decision;

    /// All that `user` may do in a namespace, and what kept that from being complete.
    fn rules(&self, user: &User, namespace: &str) -> (Vec<PolicyRule>, String);
}

pub struct Bearer {
    pub user: Arc<User>,
    pub audiences: Vec<String>,
}

/// What a service account's token is asked for.
pub struct Grant {
    pub owner: TokenOwner,
    /// With none, the server's own.
    pub audiences: Vec<String>,
    pub seconds: i64,
}

pub struct Issued {
    pub token: String,
    pub audiences: Vec<String>,
    pub expiry: Time,
}

/// The objects that a token lives and dies with, as its claim `kubernetes.io` names them.
#[derive(Default, Serialize, Deserialize)]
pub struct TokenOwner {
    pub namespace: String,
    #[serde(rename = "serviceaccount")]
    pub account: Reference,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Reference>,
    /// Beside a Pod, it only tells where that runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Reference>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reference {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
}

#[derive(Debug, Default)]
pub struct Decision {
    pub allowed: bool,
    /// May be empty.
    pub reason: String,
}

impl Decision {
    pub const ALLOW: Self = Self { allowed: true, reason: String::new() };
}

/// A rule of a role.
#[derive(Clone, Debug, Default)]
pub struct PolicyRule {
    pub verbs: Vec<String>,
    pub api_groups: Vec<String>,
    pub resources: Vec<String>,
    pub resource_names: Vec<String>,
    pub non_resource_urls: Vec<String>,
}

impl PolicyRule {
    /// The rules that leave nothing out.
    pub fn everything() -> Vec<Self> {
        let all = || vec!["*".to_owned()];
        vec![
            Self { verbs: all(), api_groups: all(), resources: all(), ..Self::default() },
            Self { verbs: all(), non_resource_urls: all(), ..Self::default() },
        ]
    }
}

/// The user that a service account acts as.
pub fn service_account(namespace: &str, name: &str) -> User {
    let all = "system:serviceaccounts";
    User {
        name: format!("{ACCOUNT_PREFIX}{namespace}:{name}"),
        groups: vec![all.into(), format!("{all}:{namespace}")],
        ..User::default()
    }
}

/// The namespace and the name of the service account that has this user name.
pub fn split_service_account(user: &str) -> Option<(&str, &str)> {
    let (namespace, name) = user.strip_prefix(ACCOUNT_PREFIX)?.split_once(':')?;
    (dns1123_label(namespace).is_empty() && dns1123_subdomain(name).is_empty())
        .then_some((namespace, name))
}

impl Attributes<'_> {
    /// The answer to a user who may not do this.
    pub fn refusal(&self, user: &str, reason: &str) -> ApiError {
        let error = ApiError::new(403, self.forbidden(user, reason)).with_causes([]);
        match self.resource {
            Some(it) => error.about(GroupName { group: it.group, name: it.resource }, it.name),
            None => error,
        }
    }
}

impl Registry {
    /// It comes late, because a server sets up its authentication while it fills its store.
    pub fn set_authority(&self, authority: Arc<dyn Authority>) {
        self.authority.get_or_init(|| authority);
    }

    /// There is none without a running server, where the only user is the server itself.
    pub fn authority(&self) -> Option<&dyn Authority> {
        self.authority.get().map(Arc::as_ref)
    }

    pub fn authorize(&self, user: &User, attributes: &Attributes) -> Decision {
        self.authority().map_or(Decision::ALLOW, |it| it.authorize(user, attributes))
    }
}
