//! StorageClass.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use apimachinery::Object;
use apimachinery::field::{FieldError, MAX_ECHOES};
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_subdomain, qualified_name};
use openapi::view::core_v1::TopologySelectorTerm;
use openapi::view::prelude::*;
use openapi::view::storage_v1::{StorageClass, StorageClassMut};
use serde_json::Value;

use super::provisioning::{self, unchangeable};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::core::checks;
use crate::kinds::core::node::labels;
use crate::registry::Kind;

/// Where storage classes are stored.
pub const PREFIX: &str = "storage.k8s.io/storageclasses/";

pub fn kind() -> Kind {
    Resource::built_in("storage.k8s.io/v1", "storageclasses", StorageClasses).into()
}

pub fn is_default(class: &Value) -> bool {
    [
        "storageclass.kubernetes.io/is-default-class",
        "storageclass.beta.kubernetes.io/is-default-class",
    ]
    .into_iter()
    .any(|key| class.annotation(key) == Some("true"))
}

struct StorageClasses;

impl Strategy for StorageClasses {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut class = StorageClassMut::of(object);
        class.reclaim_policy().set_default("Delete");
        class.volume_binding_mode().set_default("Immediate");
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let class = StorageClass::of(object);
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        errors.extend(provisioning::errors(class.provisioner(), class.parameters()));
        let policy = class.reclaim_policy().or_zero();
        errors.extend(policy.one_of(&["Delete", "Retain"]).filter(|_| !policy.is_empty()));
        let mode = class.volume_binding_mode().or_zero();
        errors.extend(mode.one_of(&["Immediate", "WaitForFirstConsumer"]));
        errors.extend(topology_errors(class.allowed_topologies()));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = [self.validate(new), metadata::update_errors(new, old)].concat();
        let [new, old] = [new, old].map(StorageClass::of);
        errors.extend(unchangeable(new.parameters(), old.parameters()));
        errors.extend(unchangeable(new.provisioner(), old.provisioner()));
        errors.extend(unchangeable(new.reclaim_policy(), old.reclaim_policy()));
        errors.extend(new.volume_binding_mode().immutable(old.volume_binding_mode()));
        errors
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let terms = StorageClass::of(new).allowed_topologies().iter();
        let keys = terms.flat_map(|term| term.match_label_expressions()).map(|each| each.key());
        keys.filter_map(|key| Some(format!("{}: {}", key.trail(), labels::deprecation(&key)?)))
            .collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Provisioner", "What makes its volumes."),
            Column::text("ReclaimPolicy", "What becomes of a volume whose claim is deleted."),
            Column::text("VolumeBindingMode", "When a claim gets its volume."),
            Column::text("AllowVolumeExpansion", "Whether a claim may grow."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let class = StorageClass::of(object);
        vec![
            [object.name(), if is_default(object) { " (default)" } else { "" }].concat().into(),
            class.provisioner().value().into(),
            class.reclaim_policy().into_json(),
            class.volume_binding_mode().into_json(),
            class.allow_volume_expansion().or_zero().value().into(),
            age_cell(object, now),
        ]
    }
}

fn topology_errors<'a>(terms: List<'a, TopologySelectorTerm<'a>>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    // Upstream takes an empty term for a repetition, once for each term that there is.
    let mut counts = HashMap::from([(BTreeMap::new(), terms.len())]);
    for expressions in terms.iter().map(TopologySelectorTerm::match_label_expressions) {
        let mut meaning = BTreeMap::new();
        for each in expressions {
            let (key, values, mut seen) = (each.key(), each.values(), HashSet::new());
            errors.extend(values.is_empty().then(|| values.required("")));
            errors.extend(values.iter().filter_map(|value| checks::unique(value, &mut seen)));
            errors.extend(key.check(qualified_name));
            let earlier = meaning.insert(key.value(), BTreeSet::from_iter(seen));
            errors.extend(earlier.map(|_| key.duplicate()));
        }
        let count = counts.entry(meaning).or_default();
        errors.extend(vec![FieldError::duplicate(expressions.trail(), ""); MAX_ECHOES.min(*count)]);
        *count += 1;
    }
    errors
}
