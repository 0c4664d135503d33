//! Grants a CustomResourceDefinition the names that it asks for, and establishes it.

use std::collections::HashSet;

use apimachinery::go::{aggregate, quote};
use apimachinery::time::Time;
use apimachinery::{ApiError, Object, Subresource};
use futures_util::future::BoxFuture;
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
    let (mut resources, mut kinds) = (HashSet::new(), HashSet::new());
    // Its own names count too: none of them may move from one role to another in a single step.
    for each in catalog.definitions_in(definition.text(&["spec", "group"])) {
        let names = &each.accepted_names;
        resources.extend(
            [&names.plural, &names.singular]
                .into_iter()
                .chain(&names.short_names)
                .map(String::as_str),
        );
        kinds.extend([names.kind.as_str(), &names.list_kind]);
    }

    let (wanted, mut accepted) =
        (&definition["spec"]["names"], definition["status"]["acceptedNames"].clone());
    let mut conflict = None;
    for (field, taken, reason) in [
        ("plural", &resources, "PluralConflict"),
        ("singular", &resources, "SingularConflict"),
        ("shortNames", &resources, "ShortNamesConflict"),
        ("kind", &kinds, "KindConflict"),
        ("listKind", &kinds, "ListKindConflict"),
    ] {
        let held: HashSet<_> = names_in(&accepted, field).collect();
        let faults: Vec<_> = names_in(wanted, field)
            .filter(|name| taken.contains(name) && !held.contains(name))
            .map(|name| format!("{} is already in use", quote(name)))
            .collect();
        if faults.is_empty() {
            accepted.copy_from(wanted, &[field]);
        } else {
            conflict = Some((reason, aggregate(&faults)));
        }
    }
    accepted.copy_from(wanted, &["categories"]);
    definition.set(&["status", "acceptedNames"], accepted);

    match conflict {
        None => {
            definition.set_condition(
                "NamesAccepted",
                true,
                "NoConflicts",
                "no conflicts found",
                now,
            );
            definition.set_condition(
                "Established",
                true,
                "InitialNamesAccepted",
                "the initial names have been accepted",
                now,
            );
        }
        Some((reason, message)) => {
            definition.set_condition("NamesAccepted", false, reason, &message, now);
            // A kind that is being served stays so, under the names that it had.
            if definition.condition("Established").is_none() {
                definition.set_condition(
                    "Established",
                    false,
                    "NotAccepted",
                    "not all names are accepted",
                    now,
                );
            }
        }
    }
}

/// The name or the names that one field of `spec.names` holds.
fn names_in<'a>(names: &'a Value, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let names = &names[field];
    names.as_array().into_iter().flatten().chain([names]).filter_map(Value::as_str)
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
