//! Grants a CustomResourceDefinition the names that it asks for, and establishes it.

use std::collections::HashSet;

use apimachinery::go::{aggregate, quote};
use apimachinery::time::Time;
use apimachinery::{ApiError, Object, Subresource};
use futures_util::future::BoxFuture;
use openapi::view::apiextensions_v1::{
    CustomResourceDefinition, CustomResourceDefinitionMut, CustomResourceDefinitionNames as Names,
    CustomResourceDefinitionNamesMut as NamesMut,
};
use openapi::view::prelude::{Scalar, Struct, StructMut, View};
use serde_json::Value;

use super::PREFIX;
use crate::catalog::{Catalog, Request};
use crate::registry::{Commit, Hook, Registry, name_in_key};

/// The controller would do this too, but the client's next request could come sooner.
pub(super) struct AcceptNames;

impl Hook for AcceptNames {
    fn after_commit<'a>(
        &'a self,
        registry: &'a Registry,
        request: &'a Request,
        commit: &'a Commit,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async {
            let name = name_in_key(&commit.key).1;
            if request.subresource().is_none()
                && commit.after.as_ref().is_some_and(|entry| !entry.item.is_deleting())
                && let Err(error) = accept(registry, name).await
            {
                tracing::debug!(name, %error, "leaving a definition's names to the controller");
            }
        })
    }
}

/// Brings the status of one definition up to date with its spec and with its neighbours.
pub async fn accept(registry: &Registry, name: &str) -> Result<(), ApiError> {
    // Two definitions must not be given the same name at once.
    let _turn = registry.take_turn(PREFIX).await;
    let catalog = registry.catalog();
    let awaits_names = catalog.definition(name).is_some_and(|each| each.awaits_names);
    if !awaits_names && !needs_approval(name) {
        return Ok(());
    }
    let Some(target) = registry.target_of(&[PREFIX, name].concat()) else { return Ok(()) };
    let Some(mut definition) = registry.peek(&target) else { return Ok(()) };
    let (before, now) = (definition["status"].clone(), registry.clock.now());
    note_approval(&mut definition, now);
    grant(&catalog, &mut definition, now);
    if definition["status"] != before {
        registry
            .replace("kube-apiserver", &target.subresource(Subresource::Status), definition)
            .await?;
    }
    Ok(())
}

fn grant(catalog: &Catalog, definition: &mut Value, now: Time) {
    let (accepted, conflict) = available(catalog, CustomResourceDefinition::of(definition));
    CustomResourceDefinitionMut::of(definition).status().accepted_names().set(accepted);
    let Some((reason, message)) = conflict else {
        definition.set_condition("NamesAccepted", true, "NoConflicts", "no conflicts found", now);
        let message = "the initial names have been accepted";
        return definition.set_condition("Established", true, "InitialNamesAccepted", message, now);
    };
    definition.set_condition("NamesAccepted", false, reason, &message, now);
    // A kind that is being served stays so, under the names that it had.
    if definition.condition("Established").is_none() {
        let message = "not all names are accepted";
        definition.set_condition("Established", false, "NotAccepted", message, now);
    }
}

/// The names that a definition can have now, and the reason and message of the last conflict.
fn available(
    catalog: &Catalog,
    definition: CustomResourceDefinition,
) -> (Value, Option<(&'static str, String)>) {
    let (mut resources, mut kinds) = (HashSet::new(), HashSet::new());
    // Its own names count too: none of them may move from one role to another in a single step.
    for each in catalog.definitions_in(definition.spec().group().value()) {
        let names = &each.accepted_names;
        let own = [&names.plural, &names.singular].into_iter().chain(&names.short_names);
        resources.extend(own.map(String::as_str));
        kinds.extend([names.kind.as_str(), &names.list_kind]);
    }

    let (wanted, held) = (definition.spec().names(), definition.status().accepted_names());
    let mut conflict = None;
    let mut is_free = |taken: &HashSet<&str>, reason, role: fn(Names<'_>) -> Vec<&str>| {
        let held = HashSet::<_>::from_iter(role(held));
        let faults: Vec<_> = role(wanted)
            .into_iter()
            .filter(|name| taken.contains(name) && !held.contains(name))
            .map(|name| format!("{} is already in use", quote(name)))
            .collect();
        if !faults.is_empty() {
            conflict = Some((reason, aggregate(&faults)));
        }
        faults.is_empty()
    };
    let mut accepted = wanted.json().clone();
    let mut names = NamesMut::of(&mut accepted);
    if !is_free(&resources, "PluralConflict", |names| vec![names.plural().value()]) {
        names.plural().set(held.plural());
    }
    if !is_free(&resources, "SingularConflict", |names| vec![names.singular().value()]) {
        names.singular().set(held.singular());
    }
    if !is_free(&resources, "ShortNamesConflict", |names| names.short_names().values().collect()) {
        names.short_names().set(held.short_names());
    }
    if !is_free(&kinds, "KindConflict", |names| vec![names.kind().value()]) {
        names.kind().set(held.kind());
    }
    if !is_free(&kinds, "ListKindConflict", |names| vec![names.list_kind().value()]) {
        names.list_kind().set(held.list_kind());
    }
    (accepted, conflict)
}

fn needs_approval(name: &str) -> bool {
    name.ends_with(".k8s.io") || name.ends_with(".kubernetes.io")
}

/// Kubernetes' own groups carry a condition that says whether the project approved the API.
fn note_approval(definition: &mut Value, now: Time) {
    const CONDITION: &str = "KubernetesAPIApprovalPolicyConformant";
    let protected = needs_approval(definition.name());
    match definition
        .annotation("api-approved.kubernetes.io")
        .filter(|_| protected)
        .map(String::from)
    {
        Some(text) if text.starts_with("unapproved") => {
            definition.set_condition(
                CONDITION,
                false,
                "UnapprovedAnnotation",
                &format!("not approved: {}", quote(&text)),
                now,
            );
        }
        Some(url) => definition.set_condition(
            CONDITION,
            true,
            "ApprovedAnnotation",
            &format!("approved in {url}"),
            now,
        ),
        None => {}
    }
}

/// The status of a definition that has no neighbours to quarrel with.
pub fn establish(definition: &mut Value, now: Time) {
    grant(&Catalog::default(), definition, now);
}
