//! The group `admissionregistration.k8s.io`.

mod binding;
mod expressions;
mod matching;
mod policy;
mod webhooks;

pub use self::expressions::Scope;
use crate::registry::Kind;

const API: &str = "admissionregistration.k8s.io/v1";
const FAILURE_POLICIES: &[&str] = &["Fail", "Ignore"];

pub fn kinds() -> Vec<Kind> {
    vec![binding::kind(), policy::kind(), webhooks::mutating_kind(), webhooks::validating_kind()]
}
