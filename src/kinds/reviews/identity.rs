//! Who somebody is.

use apimachinery::ApiError;
use openapi::view::authentication_v1::{SelfSubjectReviewMut, TokenReview, TokenReviewMut};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::Request;
use crate::registry::Registry;

/// The audience that stands for this server.
pub const AUDIENCE: &str = "https://kubernetes.default.svc";

pub fn review_self(_: &Registry, request: &Request, review: &mut Value) -> Result<(), ApiError> {
    let mut review = SelfSubjectReviewMut::of(review);
    review.metadata().clear();
    review.metadata().creation_timestamp().set(request.now);
    review.status().user_info().set(request.user.to_json());
    Ok(())
}

pub fn review_token(registry: &Registry, _: &Request, review: &mut Value) -> Result<(), ApiError> {
    let spec = TokenReview::of(review).spec();
    if spec.token().is_empty() {
        return Err(ApiError::bad_request("token is required for TokenReview in authentication"));
    }
    let is_for_us = spec.audiences().is_empty() || spec.audiences().contains(AUDIENCE);
    let user = registry.user_of_token(&spec.token()).filter(|_| is_for_us);

    let mut review = TokenReviewMut::of(review);
    let mut status = review.status();
    status.clear();
    match user {
        Some(user) => {
            status.authenticated().set(true);
            status.user().set(user.to_json());
            status.audiences().set([AUDIENCE]);
        }
        None => status.error().set("invalid bearer token"),
    }
    Ok(())
}
