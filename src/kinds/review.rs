//! The reviews: questions about the caller, which are answered and not stored.

use apimachinery::field::FieldError;
use apimachinery::validation::{label_value, qualified_name};
use apimachinery::{ApiError, GroupName, Object, time};
use serde_json::{Value, json};

use crate::catalog::{Request, Resource, Strategy};
use crate::registry::{Action, Kind, Registry};
use crate::runtime::MaybeReady;

struct Review;

impl Strategy for Review {}

impl Action for Review {
    fn run<'a>(&'a self, _: &Registry, request: &Request, body: Value) -> MaybeReady<'a, Value> {
        answer(body, request).into()
    }
}

fn kind(api_version: &str, plural: &str) -> Kind {
    Kind::from(Resource::built_in(api_version, plural, Review)).with_action(None, Review)
}

pub fn kinds() -> Vec<Kind> {
    vec![
        kind("authentication.k8s.io/v1", "selfsubjectreviews"),
        kind("authorization.k8s.io/v1", "selfsubjectaccessreviews"),
        kind("authorization.k8s.io/v1", "selfsubjectrulesreviews"),
    ]
}

/// Answers a review. They are served only where every authenticated user may do everything.
fn answer(mut review: Value, request: &Request) -> Result<Value, ApiError> {
    // As in any create, the server has the say over these.
    for field in ["namespace", "uid", "creationTimestamp", "deletionTimestamp", "selfLink"] {
        review.unset(&["metadata", field]);
    }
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
            review.set(&["metadata"], json!({"creationTimestamp": time::format(request.now)}));
            json!({"userInfo": request.user.to_json()})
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
    for name in ["fieldSelector", "labelSelector"] {
        if let Some(selector) = review["spec"]["resourceAttributes"].get(name) {
            errors.extend(selector_errors(name, selector));
        }
    }
    let metadata = &review["metadata"];
    if metadata.as_object().into_iter().flatten().any(|(key, _)| key != "managedFields") {
        errors.push(FieldError::invalid("metadata", metadata.clone(), "must be empty"));
    }
    errors
}

fn selector_errors(name: &str, selector: &Value) -> Vec<FieldError> {
    let path = format!("spec.resourceAttributes.{name}");
    let (raw, requirements) = (selector.text(&["rawSelector"]), selector.list(&["requirements"]));
    let mut errors = Vec::new();
    if raw.is_empty() && requirements.is_empty() {
        let detail = format!("when {path} is specified, requirements or rawSelector is required");
        errors.push(FieldError::required(format!("{path}.requirements"), detail));
    } else if !raw.is_empty() && !requirements.is_empty() {
        let detail = "may not specified at the same time as requirements";
        errors.push(FieldError::invalid(format!("{path}.rawSelector"), raw, detail));
    }
    for (index, requirement) in requirements.iter().enumerate() {
        let field = |name: &str| format!("{path}.requirements[{index}].{name}");
        let (key, values) = (requirement.text(&["key"]), requirement.strings(&["values"]));
        match (requirement.text(&["operator"]), values.is_empty()) {
            ("In" | "NotIn", true) => {
                let detail = "must be specified when `operator` is 'In' or 'NotIn'";
                errors.push(FieldError::required(field("values"), detail));
            }
            ("Exists" | "DoesNotExist", false) => {
                let detail = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'";
                errors.push(FieldError::forbidden(field("values"), detail));
            }
            _ => {}
        }
        if name == "labelSelector" {
            for fault in qualified_name(key) {
                errors.push(FieldError::invalid(field("key"), key, fault));
            }
            for (at, value) in values.into_iter().enumerate() {
                for fault in label_value(value) {
                    errors.push(FieldError::invalid(field(&format!("values[{at}]")), value, fault));
                }
            }
        } else if key.is_empty() {
            errors.push(FieldError::required(field("key"), "must be specified"));
        }
    }
    errors
}
