//! What other tools may still do to an object before it reaches a cluster.

use std::sync::Arc;

use super::outline::dotted;

/// Where kustomize puts its labels, besides an object's metadata.
const LABELLED: [&str; 2] = ["spec.selector", "spec.template.metadata.labels"];

#[derive(Debug, Clone, Default)]
pub struct Caveats {
    /// A kustomization or `oc process` may put it into another namespace.
    pub relocated: bool,
    /// A kustomization adds labels to it.
    pub(super) labelled: bool,
    /// The text of the patches for objects of its kind and name.
    pub(super) patches: Vec<Arc<String>>,
    /// The fields that a Template fills from a parameter with no default, a dot after each step.
    pub(super) unknown: Vec<String>,
    /// The fields that use one of kustomize's `vars`, written in the same way.
    pub(super) variables: Vec<String>,
}

/// Whether `field` is one of `open`, a part of one, or what holds one.
fn touches(open: &[String], field: &str) -> bool {
    let field = dotted(field) + ".";
    open.iter().any(|open| open.starts_with(&field) || field.starts_with(open))
}

impl Caveats {
    /// Whether a kustomization changes an object of its kind and name.
    pub fn is_patched(&self) -> bool {
        !self.patches.is_empty()
    }

    /// Whether a Template leaves any of it open.
    pub fn has_unknowns(&self) -> bool {
        !self.unknown.is_empty()
    }

    /// Whether a Template leaves open this field, a part of it or what holds it.
    pub fn is_unknown(&self, field: &str) -> bool {
        touches(&self.unknown, field)
    }

    /// Whether a fault may be gone by then: the field is open, or it is missing and may be filled in.
    pub fn may_mend(&self, field: &str, fault: &str) -> bool {
        let is_missing =
            fault.starts_with("Required value") || fault.starts_with("Invalid value: null");
        let path = dotted(field);
        let name = path.rsplit('.').next().unwrap_or_default();
        let is_filled_in = (self.labelled && LABELLED.contains(&field))
            // A subject's namespace follows its ServiceAccount's.
            || (self.relocated && path.starts_with("subjects.") && name == "namespace")
            || self.patches.iter().any(|patch| patch.contains(name));
        (is_missing && is_filled_in) || self.is_unknown(field) || touches(&self.variables, field)
    }
}
