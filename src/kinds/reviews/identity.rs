//! Who somebody is.

use apimachinery::ApiError;
use openapi::view::authentication_v1::{SelfSubjectReviewMut, TokenReview, TokenReviewMut};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::Request;
use crate::registry::Registry;
use crate::registry::authority::Bearer;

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
    let authority = registry.authority().ok_or_else(|| ApiError::generic(503))?;
    let bearer = authority.review_token(&spec.token(), &Vec::from_iter(spec.audiences().values()));

    let mut review = TokenReviewMut::of(review);
    let mut status = review.status();
    status.clear();
    match bearer {
        Ok(Bearer { user, audiences }) => {
            status.authenticated().set(true);
            status.user().set(user.to_json());
            status.audiences().set(audiences);
        }
        Err(why) => status.error().set(why),
    }
    Ok(())
}
