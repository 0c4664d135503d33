//! OpenShift's cluster-autoscaler-operator, which applies each MachineAutoscaler to its target.

mod reconciler;
mod scale_target;

pub use self::reconciler::Reconciler;
pub use self::scale_target::{TargetKind, annotated_limits};

/// How the operator is set up.
#[derive(Clone, Debug)]
pub struct Operator {
    /// The namespace that it works in, or `*` for all.
    pub namespace: String,
    pub extra_targets: bool,
}

impl Default for Operator {
    fn default() -> Self {
        Self { namespace: super::NAMESPACE.into(), extra_targets: false }
    }
}
