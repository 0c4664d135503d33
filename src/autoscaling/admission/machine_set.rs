//! The machine API operator's rules for a MachineSet's selector.

use apimachinery::field::{ErrorKind, FieldError};
use apimachinery::selector::LabelSelector;
use serde_json::json;

use super::{Fault, Webhook, deny};
use crate::autoscaling::types::{self, MachineSet, MachineSetSpec};

pub(super) const WEBHOOK: Webhook = Webhook {
    name: "validation.machineset.machine.openshift.io",
    group: "machine.openshift.io",
    kind: "MachineSet",
    check: |_, new, old| {
        let spec = |object| types::read::<MachineSet>(object).spec;
        let errors = errors(&spec(new), old.map(spec).as_ref());
        deny(errors.iter().map(|error| Fault::new(&error.field, error.to_string())))
    },
};

fn errors(new: &MachineSetSpec, old: Option<&MachineSetSpec>) -> Vec<FieldError> {
    let template = &new.template.metadata;
    let mut errors = Vec::new();
    match old {
        Some(old) if old.selector != new.selector => {
            errors.push(FieldError::forbidden("spec.selector", "selector is immutable"));
        }
        // One that was stored with a mismatch can still be scaled and annotated.
        Some(old) if old.template.metadata == *template => return errors,
        _ => {}
    }
    match LabelSelector::try_from(&new.selector) {
        Err(why) => {
            let detail = format!("could not convert label selector to selector: {why}");
            let shown = serde_json::to_string(&new.selector).unwrap_or_default();
            errors.push(
                FieldError::new(ErrorKind::Invalid, "spec.selector", detail).with_rendered(shown),
            );
        }
        Ok(selector) if !selector.matches(|key| template.label(key)) => {
            let detail = "`selector` does not match template `labels`";
            errors.push(FieldError::invalid(
                "spec.template.metadata.labels",
                json!(template.labels),
                detail,
            ));
        }
        Ok(_) => {}
    }
    errors
}
