//! The tokens of service accounts. Like certificates they keep real time, as their clients do.

use apimachinery::time::Time;
use apimachinery::{ApiError, User};
use chrono::{TimeDelta, Utc};
use openapi::view::meta_v1::PartialObjectMetadata;
use openapi::view::prelude::*;
use serde::{Deserialize, Serialize};

use super::jwt::Key;
use super::rbac::list;
use crate::registry::authority::{Bearer, Grant, Issued, Reference, TokenOwner, service_account};
use crate::registry::{Store, parse};
use crate::runtime::Clock;

/// How long a token outlasts its expiry, or the time at which its object was due to be gone.
const LEEWAY: TimeDelta = TimeDelta::minutes(1);
const INVALIDATED: &str = "service account token has been invalidated";

pub struct Accounts {
    pub key: Key,
    pub issuer: String,
    pub store: Store,
    /// The one that deletions are timed by.
    pub clock: Clock,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    aud: Vec<String>,
    exp: i64,
    iat: i64,
    iss: String,
    jti: String,
    #[serde(rename = "kubernetes.io")]
    owner: TokenOwner,
    nbf: i64,
    sub: String,
}

impl Accounts {
    pub fn issue(&self, grant: Grant, now: Time) -> Result<Issued, ApiError> {
        let Grant { owner, audiences, seconds } = grant;
        let expiry = now + TimeDelta::seconds(seconds);
        let claims = Claims {
            aud: audiences.clone(),
            exp: expiry.timestamp(),
            iat: now.timestamp(),
            iss: self.issuer.clone(),
            jti: uuid::Uuid::new_v4().to_string(),
            nbf: now.timestamp(),
            sub: service_account(&owner.namespace, &owner.account.name).name,
            owner,
        };
        let token = self.key.sign(&serde_json::to_vec(&claims).map_err(ApiError::internal)?);
        let token = token.ok_or_else(|| ApiError::internal("the token could not be signed"))?;
        Ok(Issued { token, audiences, expiry })
    }

    /// `None` for a token that this server did not sign.
    pub fn review(&self, token: &str, audiences: &[&str]) -> Option<Result<Bearer, String>> {
        let claims = serde_json::from_slice(&self.key.verify(token)?).ok()?;
        Some(self.check(claims, audiences))
    }

    fn check(&self, claims: Claims, wanted: &[&str]) -> Result<Bearer, String> {
        let Claims { aud, exp, jti, owner, .. } = claims;
        let audiences: Vec<_> = aud.iter().filter(|it| wanted.contains(&&***it)).cloned().collect();
        if audiences.is_empty() {
            let (own, wanted) = (list(&aud), list(wanted));
            return Err(format!(
                "token audiences {own} is invalid for the target audiences {wanted}"
            ));
        }
        if (Utc::now() - LEEWAY).timestamp() > exp {
            return Err("service account token has expired".into());
        }
        let TokenOwner { namespace, account, pod, secret, node } = &owner;
        let missing = format!("serviceaccounts {:?} not found", account.name);
        self.find(&format!("serviceaccounts/{namespace}"), account, "service account", &missing)?;
        let bound = [
            (format!("secrets/{namespace}"), secret.as_ref(), "secret"),
            (format!("pods/{namespace}"), pod.as_ref(), "pod"),
            ("nodes".into(), node.as_ref().filter(|_| pod.is_none()), "node"),
        ];
        for (folder, object, noun) in bound {
            object.map_or(Ok(()), |object| self.find(&folder, object, noun, INVALIDATED))?;
        }

        let mut user =
            User { uid: account.uid.clone(), ..service_account(namespace, &account.name) };
        let mut tell = |key: &str, value: &str| {
            if !value.is_empty() {
                user.extra
                    .insert(format!("authentication.kubernetes.io/{key}"), vec![value.into()]);
            }
        };
        tell("credential-id", &format!("JTI={jti}"));
        for (noun, object) in [("pod", pod), ("node", node)] {
            if let Some(Reference { name, uid }) = object {
                tell(&format!("{noun}-name"), name);
                tell(&format!("{noun}-uid"), uid);
            }
        }
        Ok(Bearer { user: user.authenticated().into(), audiences })
    }

    /// Fails unless this very object is still there.
    fn find(&self, folder: &str, it: &Reference, noun: &str, missing: &str) -> Result<(), String> {
        let entry = self.store.get(&format!("core/{folder}/{}", it.name)).ok_or(missing)?;
        let uid = entry.item.uid();
        if uid != it.uid {
            return Err(format!("{noun} UID ({uid}) does not match claim ({})", it.uid));
        }
        if !entry.item.is_deleting() {
            return Ok(());
        }
        let object = parse(entry.item.json());
        let due = PartialObjectMetadata::of(&object).metadata().deletion_timestamp().value();
        match due.flatten().is_some_and(|due| due + LEEWAY < self.clock.now()) {
            true => Err(INVALIDATED.into()),
            false => Ok(()),
        }
    }
}
