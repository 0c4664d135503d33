//! Admission webhooks: MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

mod hook;
mod mutating;
mod review;
mod validating;

pub use self::mutating::MutatingWebhooks;
pub use self::validating::ValidatingWebhooks;
