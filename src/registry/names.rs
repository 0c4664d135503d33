//! Grants a CustomResourceDefinition the names that it asks for, and establishes it.

use std::collections::HashSet;

use apimachinery::go::{aggregate, quote};
use apimachinery::{ApiError, Object, Subresource};
use serde_json::Value;

use super::{Registry, Target};
use crate::catalog::Catalog;
use crate::kinds::definition::PREFIX;

impl Registry {
    /// Brings the status of one definition up to date with its spec and with its neighbours.
    pub async fn accept_names(&self, name: &str) -> Result<(), ApiError> {
        let _turn = self.naming.lock().await;
        let catalog = self.catalog();
        let awaits_names = catalog.definition(name).is_some_and(|each| each.awaits_names);
        if !awaits_names && !needs_approval(name) {
            return Ok(());
        }
        let Some(target) = self.definition_target(name) else { return Ok(()) };
        let Some(mut definition) = self.peek(&target) else { return Ok(()) };
        let before = definition["status"].clone();
        note_approval(&mut definition);
        grant(&catalog, &mut definition);
        if definition["status"] != before {
            self.replace("kube-apiserver", &target.part(Subresource::Status), definition).await?;
        }
        Ok(())
    }

    pub fn definition_target(&self, name: &str) -> Option<Target> {
        self.target_of(&[PREFIX, name].concat())
    }
}

fn grant(catalog: &Catalog, definition: &mut Value) {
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
            definition.set_condition("NamesAccepted", true, "NoConflicts", "no conflicts found");
            definition.set_condition(
                "Established",
                true,
                "InitialNamesAccepted",
                "the initial names have been accepted",
            );
        }
        Some((reason, message)) => {
            definition.set_condition("NamesAccepted", false, reason, &message);
            // A kind that is being served stays so, under the names that it had.
            if definition.condition("Established").is_none() {
                definition.set_condition(
                    "Established",
                    false,
                    "NotAccepted",
                    "not all names are accepted",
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
fn note_approval(definition: &mut Value) {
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
            );
        }
        Some(url) => definition.set_condition(
            CONDITION,
            true,
            "ApprovedAnnotation",
            &format!("approved in {url}"),
        ),
        None => {}
    }
}

/// The status of a definition that has no neighbours to quarrel with.
pub(super) fn establish(definition: &mut Value) {
    grant(&Catalog::default(), definition);
}
