//! DefaultStorageClass and DefaultIngressClass: a new claim or Ingress that names no class gets the
//! one that is marked as the default.

use std::cmp::Reverse;

use apimachinery::Object;
use openapi::view::core_v1::{PersistentVolumeClaim, PersistentVolumeClaimMut};
use openapi::view::meta_v1::PartialObjectMetadata;
use openapi::view::networking_v1::IngressMut;
use openapi::view::prelude::*;
use serde_json::Value;

use super::{CLAIMS, creates, stored, unless_exported};
use crate::kinds::core::claim;
use crate::kinds::networking::{ingress, ingress_class};
use crate::kinds::storage::storage_class;
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

pub struct DefaultStorageClass;

impl Plugin for DefaultStorageClass {
    fn handles(&self, attributes: &Attributes) -> bool {
        creates(attributes, CLAIMS)
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        if let Some(new) = unless_exported(new)
            && claim::class(PersistentVolumeClaim::of(new)).is_none()
        {
            let class = newest(attributes, storage_class::PREFIX, storage_class::is_default);
            PersistentVolumeClaimMut::of(new).spec().storage_class_name().set(class);
        }
        MaybeReady::ok(())
    }
}

pub struct DefaultIngressClass;

impl Plugin for DefaultIngressClass {
    fn handles(&self, attributes: &Attributes) -> bool {
        creates(attributes, "networking.k8s.io/ingresses/")
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        if let Some(new) = unless_exported(new)
            && new.annotation(ingress::CLASS_ANNOTATION).is_none()
        {
            let class =
                newest(attributes, "networking.k8s.io/ingressclasses/", ingress_class::is_default);
            IngressMut::of(new).spec().ingress_class_name().set_default(class);
        }
        MaybeReady::ok(())
    }
}

/// The name of the newest default class. Of equally new ones it is the first.
fn newest(attributes: &Attributes, prefix: &str, is_default: fn(&Value) -> bool) -> Option<String> {
    let created =
        |class: &Value| PartialObjectMetadata::of(class).metadata().creation_timestamp().value();
    let classes = stored(attributes, prefix).into_iter().filter(|class| is_default(class));
    classes.min_by_key(|class| Reverse(created(class))).map(|class| class.name().into())
}
