//! Asks the cluster about tokens and permissions.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cache::{Cache, Digest};
use super::{Attributes, Refusal, User};
use crate::cluster::Client;

/// How long a revoked token or permission may go on working.
const REMEMBER_YES: Duration = Duration::from_secs(10);
/// Shorter, because whoever was just granted a role is waiting for it.
const REMEMBER_NO: Duration = Duration::from_secs(1);

struct Kind {
    name: &'static str,
    api_version: &'static str,
    plural: &'static str,
}

const TOKEN_REVIEW: Kind =
    Kind { name: "TokenReview", api_version: "authentication.k8s.io/v1", plural: "tokenreviews" };
const ACCESS_REVIEW: Kind = Kind {
    name: "SubjectAccessReview",
    api_version: "authorization.k8s.io/v1",
    plural: "subjectaccessreviews",
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenStatus {
    authenticated: bool,
    user: User,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct AccessStatus {
    allowed: bool,
    denied: bool,
    reason: String,
}

/// TokenReviews and SubjectAccessReviews, with their recent answers. Failures are not remembered.
pub struct Reviews {
    client: Client,
    tokens: Cache<Option<Arc<User>>>,
    access: Cache<AccessStatus>,
}

impl Reviews {
    pub fn new(client: Client) -> Self {
        Self { client, tokens: Cache::new(), access: Cache::new() }
    }

    pub async fn token(&self, token: &str) -> Result<Arc<User>, Refusal> {
        let key = Digest::of(token.as_bytes());
        if let Some(user) = self.tokens.get(&key) {
            return user.ok_or(Refusal::Unauthenticated);
        }
        let status: TokenStatus = self.ask(&TOKEN_REVIEW, json!({"token": token})).await?;
        let user = status.authenticated.then(|| Arc::new(status.user.authenticated()));
        self.tokens.insert(key, user.clone(), lifetime(user.is_some()));
        user.ok_or(Refusal::Unauthenticated)
    }

    pub async fn access(&self, user: &User, attributes: &Attributes<'_>) -> Result<(), Refusal> {
        let spec = access_spec(user, attributes);
        let key = Digest::of(spec.to_string().as_bytes());
        let status = match self.access.get(&key) {
            Some(status) => status,
            None => {
                let status: AccessStatus = self.ask(&ACCESS_REVIEW, spec).await?;
                self.access.insert(key, status.clone(), lifetime(status.allowed));
                status
            }
        };
        if status.allowed && !status.denied {
            return Ok(());
        }
        Err(Refusal::Forbidden(attributes.forbidden(&user.name, &status.reason)))
    }

    async fn ask<T: DeserializeOwned>(&self, kind: &Kind, spec: Value) -> Result<T, Refusal> {
        let Kind { name, api_version, plural } = kind;
        // The caller may be a stranger, so the details go to the log alone.
        let unavailable = |error: &dyn Display| {
            tracing::warn!(%error, "a {name} failed");
            Refusal::Unavailable(format!("the cluster did not answer a {name}"))
        };
        let review = json!({"apiVersion": api_version, "kind": name, "spec": spec});
        let answer = self.client.create(&format!("/apis/{api_version}/{plural}"), &review).await;
        let answer = answer.map_err(|error| unavailable(&error))?;
        T::deserialize(&answer["status"]).map_err(|_| unavailable(&"its status is malformed"))
    }
}

fn lifetime(granted: bool) -> Duration {
    if granted { REMEMBER_YES } else { REMEMBER_NO }
}

fn access_spec(user: &User, attributes: &Attributes<'_>) -> Value {
    let Attributes { verb, path, resource } = attributes;
    let (field, request) = match resource {
        None => ("nonResourceAttributes", json!({"verb": verb, "path": path})),
        Some(resource) => (
            "resourceAttributes",
            json!({
                "verb": verb,
                "group": resource.group,
                "version": resource.version,
                "resource": resource.resource,
                "subresource": resource.subresource,
                "namespace": resource.namespace,
                "name": resource.name,
            }),
        ),
    };
    json!({
        "user": user.name,
        "uid": user.uid,
        "groups": user.groups,
        "extra": user.extra,
        field: request,
    })
}
