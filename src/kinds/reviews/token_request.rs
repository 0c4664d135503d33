//! TokenRequest: the subresource `token` of a ServiceAccount.

use std::sync::Arc;

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use apimachinery::{ApiError, GroupName, Object, Subresource};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::TimeDelta;
use openapi::view::authentication_v1::{BoundObjectReference, TokenRequest, TokenRequestMut};
use openapi::view::core_v1::Pod;
use openapi::view::prelude::*;
use ring::rand::{self, SystemRandom};
use serde_json::Value;

use crate::catalog::{Request, Resource, ServedSubresource, Strategy, Target, split_api_version};
use crate::registry::authority::{AUDIENCE, Grant, Issued, Reference, TokenOwner};
use crate::registry::{Action, Kind, Registry};
use crate::runtime::MaybeReady;

const KIND: GroupName = GroupName { group: "authentication.k8s.io", name: "TokenRequest" };

/// Gives ServiceAccounts the subresource.
pub fn serve(mut accounts: Resource) -> Kind {
    let body = Resource::body("authentication.k8s.io/v1", KIND.name, TokenRequests);
    accounts
        .subresources
        .push(ServedSubresource { body: Some(Arc::new(body)), ..Subresource::Token.into() });
    Kind::from(accounts).with_action(Some(Subresource::Token), TokenRequests)
}

struct TokenRequests;

impl Strategy for TokenRequests {
    fn apply_defaults(&self, object: &mut Value) {
        TokenRequestMut::of(object).spec().expiration_seconds().set_default(3600);
    }
}

impl Action for TokenRequests {
    fn run<'a>(
        &'a self,
        registry: &Registry,
        request: &Request,
        body: Value,
    ) -> MaybeReady<'a, Value> {
        answer(registry, request, body).into()
    }
}

fn answer(registry: &Registry, request: &Request, mut body: Value) -> Result<Value, ApiError> {
    let (target, asked) = (&request.target, TokenRequest::of(&body));
    let name = asked.metadata().name();
    if !name.is_empty() && name != target.name.as_str() {
        let error = name.invalid("must match the service account name if specified");
        return Err(ApiError::invalid(KIND, &target.name, &[error]));
    }
    let account = registry.peek(target).ok_or_else(|| target.not_found())?;
    if !body.uid().is_empty() && body.uid() != account.uid() {
        let (given, own) = (body.uid(), account.uid());
        let why = format!(
            "the UID in the token request ({given}) does not match the UID of the service account ({own})"
        );
        return Err(ApiError::conflict(KIND, &target.name, why));
    }
    let seconds = asked.spec().expiration_seconds().or_zero();
    ApiError::check(KIND, "", lifetime_error(seconds).as_slice())?;
    let namespace = target.namespace.clone();
    let mut owner = TokenOwner { namespace, account: reference(&account), ..TokenOwner::default() };
    if let Some(bound) = asked.spec().bound_object_ref().get() {
        bind(registry, target, bound, &mut owner)?;
    }
    let audiences: Vec<_> = asked.spec().audiences().values().map(String::from).collect();
    let grant = Grant { owner, audiences: audiences.clone(), seconds: seconds.value() };
    let signed = registry.authority().and_then(|authority| authority.issue_token(grant));
    let Issued { token, audiences, expiry } =
        signed.unwrap_or_else(|| issue_opaque(registry, request, audiences, seconds.value()))?;

    let mut answer = TokenRequestMut::of(&mut body);
    answer.metadata().name().set(account.name());
    answer.metadata().uid().set(account.uid());
    answer.metadata().creation_timestamp().set(request.now);
    answer.spec().audiences().set(audiences);
    answer.status().token().set(token);
    answer.status().expiration_timestamp().set(expiry);
    Ok(body)
}

/// The token of a server without a signing key. It stands for nothing, so it is taken only where
/// everybody is let in.
fn issue_opaque(
    registry: &Registry,
    request: &Request,
    audiences: Vec<String>,
    seconds: i64,
) -> Result<Issued, ApiError> {
    let random = rand::generate::<[u8; 32]>(&SystemRandom::new());
    let random = random.map_err(|_| ApiError::internal("the system gives no random numbers"))?;
    let token = BASE64_URL_SAFE_NO_PAD.encode(random.expose());
    if registry.authority().is_none_or(|it| it.review_token(&token, &[]).is_err()) {
        request
            .warnings
            .push("this server authenticates service accounts only with --authorization-mode=RBAC");
    }
    let audiences = if audiences.is_empty() { vec![AUDIENCE.into()] } else { audiences };
    Ok(Issued { token, audiences, expiry: request.now + TimeDelta::seconds(seconds) })
}

fn lifetime_error(seconds: Int) -> Option<FieldError> {
    match seconds.value() {
        ..600 => Some(seconds.invalid("may not specify a duration less than 10 minutes")),
        600..=0x1_0000_0000 => None,
        _ => Some(seconds.invalid("may not specify a duration larger than 2^32 seconds")),
    }
}

/// Has the token end with another object too.
fn bind(
    registry: &Registry,
    account: &Target,
    bound: BoundObjectReference,
    owner: &mut TokenOwner,
) -> Result<(), ApiError> {
    let ((group, version), kind) =
        (split_api_version(bound.api_version().value()), bound.kind().value());
    let catalog = registry.catalog();
    let can_bind = group.is_empty() && matches!(kind, "Pod" | "Node" | "Secret");
    let Some(resource) = catalog.find_kind("v1", kind).filter(|_| can_bind) else {
        return Err(ApiError::bad_request(format!(
            "cannot bind token to object of type {group}/{version}, Kind={kind}"
        )));
    };
    let target = Target::new(resource, &account.namespace, &bound.name());
    let object = registry.peek(&target).ok_or_else(|| target.not_found())?;
    if kind == "Pod" && Pod::of(&object).spec().service_account_name() != account.name.as_str() {
        return Err(ApiError::bad_request(format!(
            "cannot bind token for serviceaccount {} to pod running with different serviceaccount name.",
            quote(&account.name)
        )));
    }
    if !bound.uid().is_empty() && bound.uid() != object.uid() {
        let why = format!(
            "the UID in the bound object reference ({}) does not match the UID in record. \
             The object might have been deleted and then recreated",
            bound.uid()
        );
        return Err(ApiError::conflict(GroupName { group, name: kind }, &target.name, why));
    }
    let own = Some(reference(&object));
    match kind {
        "Node" => owner.node = own,
        "Secret" => owner.secret = own,
        _ => {
            let name = Pod::of(&object).spec().node_name().value();
            let node = registry.store().get(&format!("core/nodes/{name}"));
            let uid = node.map(|entry| entry.item.uid()).unwrap_or_default();
            owner.node = (!name.is_empty()).then(|| Reference { name: name.into(), uid });
            owner.pod = own;
        }
    }
    Ok(())
}

fn reference(object: &Value) -> Reference {
    Reference { name: object.name().into(), uid: object.uid().into() }
}
