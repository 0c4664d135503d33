//! PersistentVolumeClaimResize: only a bound claim whose class allows it may grow.

use openapi::view::core_v1::PersistentVolumeClaim;
use openapi::view::prelude::*;
use openapi::view::storage_v1::StorageClass;
use serde_json::Value;

use super::{CLAIMS, forbidden, is_about, stored_one};
use crate::kinds::core::claim;
use crate::kinds::storage::storage_class;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

pub struct PersistentVolumeClaimResize;

impl Plugin for PersistentVolumeClaimResize {
    fn handles(&self, attributes: &Attributes) -> bool {
        attributes.operation == Operation::Update && is_about(attributes, CLAIMS)
    }

    // Validation has already refused any change of a claim that isn't bound.
    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let Some(versions) = new.zip(attributes.old) else { return MaybeReady::ok(()) };
        let [now, before] = <[_; 2]>::from(versions).map(PersistentVolumeClaim::of);
        let size = |claim: PersistentVolumeClaim| {
            claim.spec().resources().requests().entry("storage").or_zero().value()
        };
        let class = claim::class(before).filter(|&class| claim::class(now) == Some(class));
        if size(now) <= size(before) || class.is_some_and(|name| allows_expansion(attributes, name))
        {
            return MaybeReady::ok(());
        }
        let why = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize";
        Err(forbidden(attributes, new, why)).into()
    }
}

fn allows_expansion(attributes: &Attributes, class: &str) -> bool {
    stored_one(attributes, storage_class::PREFIX, class)
        .is_some_and(|class| StorageClass::of(&class).allow_volume_expansion().or_zero().value())
}
