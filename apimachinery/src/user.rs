//! The caller of a request.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MASTERS: &str = "system:masters";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";
const ANONYMOUS: &str = "system:anonymous";

/// Somebody who has been authenticated. Serializes as a `UserInfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct User {
    /// The name that RBAC knows.
    #[serde(rename = "username")]
    pub name: String,
    /// Tells apart users who had the same name. May be empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// The user's groups.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// Whatever else the authenticator tells the authorizer.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, Vec<String>>,
}

impl User {
    /// The caller of an open server, and the user of the token that `--tls` makes.
    pub fn admin() -> Self {
        Self { name: "admin".into(), groups: vec![MASTERS.into()], ..Self::default() }
            .authenticated()
    }

    /// The server itself, and its controllers.
    pub fn api_server() -> Self {
        Self { name: "system:apiserver".into(), ..Self::admin() }
    }

    /// The user as a `UserInfo`.
    pub fn to_json(&self) -> Value {
        json!(self)
    }

    /// Adds `system:authenticated`, except to the anonymous callers that a front proxy passes on.
    pub fn authenticated(mut self) -> Self {
        if self.name != ANONYMOUS && !self.is_in(AUTHENTICATED) && !self.is_in(UNAUTHENTICATED) {
            self.groups.push(AUTHENTICATED.into());
        }
        self
    }

    pub fn is_named(&self) -> bool {
        !self.name.is_empty()
    }

    pub fn is_master(&self) -> bool {
        self.is_in(MASTERS)
    }

    fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|each| each == group)
    }
}
