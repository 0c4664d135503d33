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

use super::identity::AUDIENCE;
use crate::catalog::{Request, Resource, ServedSubresource, Strategy, Target, split_api_version};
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
    if let Some(bound) = asked.spec().bound_object_ref().get() {
        check_bound_object(registry, target, bound)?;
    }
    let expiry = request.now.checked_add_signed(TimeDelta::seconds(seconds.value()));
    let token = issue()?;
    if registry.user_of_token(&token).is_none() {
        request.warnings.push("this server does not authenticate the tokens of service accounts");
    }

    let mut answer = TokenRequestMut::of(&mut body);
    answer.metadata().name().set(account.name());
    answer.metadata().uid().set(account.uid());
    answer.metadata().creation_timestamp().set(request.now);
    answer.spec().audiences().set_default([AUDIENCE]);
    answer.status().token().set(token);
    answer.status().expiration_timestamp().set(expiry);
    Ok(body)
}

/// An opaque token. It stands for nothing, so only a server that lets everybody in takes it.
fn issue() -> Result<String, ApiError> {
    let random = rand::generate::<[u8; 32]>(&SystemRandom::new());
    let random = random.map_err(|_| ApiError::internal("the system gives no random numbers"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random.expose()))
}

fn lifetime_error(seconds: Int) -> Option<FieldError> {
    match seconds.value() {
        ..600 => Some(seconds.invalid("may not specify a duration less than 10 minutes")),
        600..=0x1_0000_0000 => None,
        _ => Some(seconds.invalid("may not specify a duration larger than 2^32 seconds")),
    }
}

fn check_bound_object(
    registry: &Registry,
    account: &Target,
    bound: BoundObjectReference,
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
    Ok(())
}
