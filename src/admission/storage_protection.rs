//! StorageObjectInUseProtection: volumes, claims and their attribute classes get a finalizer, which
//! a controller takes away once nothing uses them.

use apimachinery::Object;
use serde_json::Value;

use super::{CLAIMS, creates, unless_exported};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

const FINALIZERS: [(&str, &str); 3] = [
    (CLAIMS, "kubernetes.io/pvc-protection"),
    ("core/persistentvolumes/", "kubernetes.io/pv-protection"),
    ("storage.k8s.io/volumeattributesclasses/", "kubernetes.io/vac-protection"),
];

pub struct StorageObjectInUseProtection;

impl Plugin for StorageObjectInUseProtection {
    fn handles(&self, attributes: &Attributes) -> bool {
        finalizer(attributes).is_some()
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        if let Some((new, finalizer)) = unless_exported(new).zip(finalizer(attributes)) {
            new.set_finalizer(finalizer, true);
        }
        MaybeReady::ok(())
    }
}

fn finalizer(attributes: &Attributes) -> Option<&'static str> {
    FINALIZERS.into_iter().find(|(prefix, _)| creates(attributes, prefix)).map(|(_, name)| name)
}
