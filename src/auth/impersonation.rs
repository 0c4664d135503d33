//! Acting as somebody else, by the headers `Impersonate-*`.

use apimachinery::{ApiError, User};
use hyper::HeaderMap;

use super::front_proxy::{all, extra, first};
use super::{ANONYMOUS, UNAUTHENTICATED};
use crate::registry::authority::{
    Attributes, Decision, ResourceAttributes, service_account, split_service_account,
};

const GROUP: &str = "authentication.k8s.io";

/// Whom `caller` asks to be, if anybody. Each part of that needs the verb `impersonate`.
pub fn impersonate(
    caller: &User,
    headers: &HeaderMap,
    authorize: impl Fn(&Attributes) -> Decision,
) -> Result<Option<User>, ApiError> {
    if !headers.keys().any(|name| name.as_str().starts_with("impersonate-")) {
        return Ok(None);
    }
    let mut user = User {
        name: first(headers, &["impersonate-user".into()]).unwrap_or_default(),
        uid: first(headers, &["impersonate-uid".into()]).unwrap_or_default(),
        groups: all(headers, &["impersonate-group".into()]),
        extra: extra(headers, &["impersonate-extra-".into()]),
    };
    if user == User::default() {
        return Ok(None);
    }
    if !user.is_named() {
        let why = "requested a group, a uid or an extra without impersonating a user";
        return Err(ApiError::internal(why));
    }

    let account = split_service_account(&user.name);
    let mut parts = vec![match account {
        Some((namespace, name)) => {
            ResourceAttributes { namespace, ..part("", "serviceaccounts", name) }
        }
        None => part("", "users", &user.name),
    }];
    parts.extend(user.groups.iter().map(|group| part("", "groups", group)));
    for (subresource, values) in &user.extra {
        let extra = |value| ResourceAttributes { subresource, ..part(GROUP, "userextras", value) };
        parts.extend(values.iter().map(String::as_str).map(extra));
    }
    parts.extend((!user.uid.is_empty()).then(|| part(GROUP, "uids", &user.uid)));
    for part in parts {
        let asked = Attributes { verb: "impersonate", path: "", resource: Some(part) };
        let decision = authorize(&asked);
        if !decision.allowed {
            return Err(asked.refusal(&caller.name, &decision.reason));
        }
    }

    if let Some((namespace, name)) = account.filter(|_| user.groups.is_empty()) {
        user.groups = service_account(namespace, name).groups;
    }
    if user.name == ANONYMOUS && !user.groups.iter().any(|group| group == UNAUTHENTICATED) {
        user.groups.push(UNAUTHENTICATED.into());
    }
    Ok(Some(user.authenticated()))
}

fn part<'a>(group: &'a str, resource: &'a str, name: &'a str) -> ResourceAttributes<'a> {
    ResourceAttributes { group, resource, name, ..ResourceAttributes::default() }
}
