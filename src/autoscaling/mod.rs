//! The domain: what autoscalers and node pools mean, beyond being stored.

pub mod tanzu;
