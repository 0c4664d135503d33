//! Opening a store under another profile than before, which must lose nothing.
//!
//! The garbage collector leaves an object alone while it can't look up its owner. A larger profile
//! can, finds none, and would delete the object. So the store keeps the name of the last profile.

use std::collections::HashSet;

use apimachinery::Object;
use clap::ValueEnum;
use openapi::view::meta_v1::PartialObjectMetadata;
use openapi::view::prelude::*;
use serde_json::json;
use storage::{Location, Write};

use super::{Config, Profile};
use crate::BoxError;
use crate::catalog::split_api_version;
use crate::kinds::definition;
use crate::registry::{Registry, name_in_key, parse};

/// Absent for the default profile.
const LAST_PROFILE: &str = "server/profile";
/// How many objects a refusal names.
const MAX_NAMED: usize = 20;

/// Refuses a store that would lose objects under the profile, and else notes the profile in it.
pub async fn check(registry: &Registry, config: &Config) -> Result<(), BoxError> {
    if matches!(config.location, Location::Memory) {
        return Ok(());
    }
    registry.barrier().await?;
    let note = registry.store().get(LAST_PROFILE);
    let last = note.as_ref().map(|entry| parse(entry.item.json()));
    let last = last.and_then(|note| Profile::from_str(note.name(), false).ok()).unwrap_or_default();
    let (profile, shadowed) = (config.profile, shadowed_definitions(registry));
    if !shadowed.is_empty() {
        return Err(format!(
            "--profile {profile} has the groups of these definitions built in, so their objects \
             could not be served. Delete them under --profile {last}, or keep to that profile: {}",
            listed(&shadowed)
        )
        .into());
    }
    if last == profile {
        return Ok(());
    }
    match ownerless(registry, config, last) {
        none if none.is_empty() => {}
        // The question comes up again when the collector first runs.
        _ if !profile.collects_garbage(config) => return Ok(()),
        objects => {
            return Err(format!(
                "--profile {profile} would collect these objects as garbage, because it serves \
                 their owners' kinds and the owners don't exist. Remove those ownerReferences \
                 under --profile {last}, or keep to that profile: {}",
                listed(&objects)
            )
            .into());
        }
    }
    let value = (profile != Profile::default())
        .then(|| json!({"metadata": {"name": profile.to_string(), "uid": ""}}).to_string().into());
    let expected = note.map(|entry| entry.revision);
    registry.swap(Write { key: LAST_PROFILE.into(), expected, value, guards: Vec::new() }).await?;
    Ok(())
}

fn shadowed_definitions(registry: &Registry) -> Vec<String> {
    let (catalog, snapshot) = (registry.catalog(), registry.store().snapshot());
    let names = snapshot.scan(definition::PREFIX, None).map(|entry| name_in_key(&entry.key).1);
    let is_shadowed =
        |name: &&str| name.split_once('.').is_some_and(|(_, group)| catalog.is_built_in(group));
    names.filter(is_shadowed).map(|name| format!("CustomResourceDefinition {name}")).collect()
}

/// The objects that `last` served, and whose missing owners only the new profile can look up.
fn ownerless(registry: &Registry, config: &Config, last: Profile) -> Vec<String> {
    let mut new_kinds = &config.profile.group_kinds(config) - &last.group_kinds(config);
    for defined in registry.catalog().stored().filter(|resource| resource.is_custom()) {
        new_kinds.remove(&(defined.group.clone(), defined.kind.clone()));
    }
    let is_new = |api_version: &str, kind: &str| {
        new_kinds.contains(&(split_api_version(api_version).0.into(), kind.into()))
    };
    let snapshot = registry.store().snapshot();
    let uids: HashSet<_> = snapshot.scan("", None).map(|entry| entry.item.uid()).collect();
    let mut found = Vec::new();
    for entry in snapshot.scan("", None) {
        if entry.item.owner_uids().all(|uid| uids.contains(uid)) {
            continue;
        }
        let object = parse(entry.item.json());
        let mut owners = PartialObjectMetadata::of(&object).metadata().owner_references().iter();
        let missing = owners
            .find(|it| is_new(&it.api_version(), &it.kind()) && !uids.contains(it.uid().value()));
        if let Some(owner) = missing.filter(|_| !is_new(object.api_version(), object.kind())) {
            let name = [object.namespace(), object.name()].join("/");
            let name = name.trim_start_matches('/');
            let owner = format!("{} {}", owner.kind(), owner.name().escape_debug());
            found.push(format!("{} {name}, owned by {owner}", object.kind()));
        }
    }
    found
}

fn listed(objects: &[String]) -> String {
    let named = objects[..objects.len().min(MAX_NAMED)].join("; ");
    match objects.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named}; and {more} more"),
    }
}
