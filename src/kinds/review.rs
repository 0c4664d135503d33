//! The reviews: questions about the caller, which are answered and not stored.

use openapi::field::FieldError;
use serde_json::{Value, json};

use super::Strategy;
use crate::auth::User;
use crate::catalog::Resource;
use crate::meta::{ApiError, GroupName, Object, Verb, time};

struct Review;

impl Strategy for Review {}

fn resource(api_version: &str, kind: &str) -> Resource {
    let resource =
        Resource::built_in(api_version, kind, &format!("{}s", kind.to_lowercase()), Review);
    Resource { namespaced: false, verbs: &[Verb::Create], ..resource }
}

pub fn identity_resource() -> Resource {
    resource("authentication.k8s.io/v1", "SelfSubjectReview")
}

pub fn access_resource() -> Resource {
    resource("authorization.k8s.io/v1", "SelfSubjectAccessReview")
}

pub fn rules_resource() -> Resource {
    resource("authorization.k8s.io/v1", "SelfSubjectRulesReview")
}

/// Answers a review. They are served only where every authenticated user may do everything.
pub fn answer(mut review: Value, user: &User) -> Result<Value, ApiError> {
    let status = match review.kind() {
        "SelfSubjectAccessReview" => {
            ApiError::check(
                GroupName { group: "authorization.k8s.io", name: "" },
                "",
                &access_errors(&review),
            )?;
            json!({"allowed": true})
        }
        "SelfSubjectRulesReview" => {
            if review.unset(&["spec", "namespace"]).is_none() {
                return Err(ApiError::bad_request("no namespace on request"));
            }
            review.set(&["metadata"], json!({}));
            json!({
                "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
                "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
                "incomplete": false,
            })
        }
        _ => {
            review.set(&["metadata"], json!({"creationTimestamp": time::now()}));
            json!({"userInfo": user.to_json()})
        }
    };
    review.set(&["status"], status);
    Ok(review)
}

fn access_errors(review: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    match (review["spec"].get("resourceAttributes"), review["spec"].get("nonResourceAttributes")) {
        (None, None) => {
            let detail =
                "exactly one of nonResourceAttributes or resourceAttributes must be specified";
            errors.push(FieldError::invalid("spec.resourceAttributes", (), detail));
        }
        (Some(_), Some(other)) => {
            let shown = json!({"Path": other.text(&["path"]), "Verb": other.text(&["verb"])});
            let detail = "cannot be specified in combination with resourceAttributes";
            errors.push(FieldError::invalid("spec.nonResourceAttributes", shown, detail));
        }
        _ => {}
    }
    let metadata = &review["metadata"];
    if metadata.as_object().into_iter().flatten().any(|(key, _)| key != "managedFields") {
        errors.push(FieldError::invalid("metadata", metadata.clone(), "must be empty"));
    }
    errors
}
