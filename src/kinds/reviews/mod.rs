//! The reviews and TokenRequest: questions about identity and access, which are answered and not
//! stored.

mod access;
mod identity;
pub mod token_request;

use apimachinery::ApiError;
use openapi::view::meta_v1::PartialObjectMetadataMut;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Request, Resource, Strategy};
use crate::registry::{Action, Kind, Registry};
use crate::runtime::MaybeReady;

const AUTHENTICATION: &str = "authentication.k8s.io/v1";
const AUTHORIZATION: &str = "authorization.k8s.io/v1";

/// Those about the caller, which every profile has.
pub fn essential() -> Vec<Kind> {
    vec![
        kind(AUTHENTICATION, "selfsubjectreviews", identity::review_self),
        kind(AUTHENTICATION, "tokenreviews", identity::review_token),
        kind(AUTHORIZATION, "selfsubjectaccessreviews", access::review_self),
        kind(AUTHORIZATION, "selfsubjectrulesreviews", access::review_rules),
    ]
}

/// The others.
pub fn kinds() -> Vec<Kind> {
    vec![
        kind(AUTHORIZATION, "localsubjectaccessreviews", access::review_subject),
        kind(AUTHORIZATION, "subjectaccessreviews", access::review_subject),
    ]
}

/// Fills in a review's status.
type Answer = fn(&Registry, &Request, &mut Value) -> Result<(), ApiError>;

fn kind(api_version: &str, plural: &str, answer: Answer) -> Kind {
    Kind::from(Resource::built_in(api_version, plural, Review(answer)))
        .with_action(None, Review(answer))
}

struct Review(Answer);

impl Strategy for Review {}

impl Action for Review {
    fn run<'a>(
        &'a self,
        registry: &Registry,
        request: &Request,
        mut review: Value,
    ) -> MaybeReady<'a, Value> {
        // As in any create, the server has the say over these.
        let mut object = PartialObjectMetadataMut::of(&mut review);
        let mut metadata = object.metadata();
        metadata.uid().clear();
        metadata.creation_timestamp().clear();
        metadata.deletion_timestamp().clear();
        metadata.self_link().clear();
        self.0(registry, request, &mut review).map(|()| review).into()
    }
}
