//! Grants a CustomResourceDefinition the names that it asks for, and establishes it.

use std::collections::HashSet;

use openapi::go::{aggregate, quote};
use serde_json::Value;

use super::{Registry, Target};
use crate::catalog::Catalog;
use crate::kinds::definition::PREFIX;
use crate::meta::{ApiError, Object, Subresource};

impl Registry {
    /// Brings the status of one definition up to date with its spec and with its neighbours.
    pub async fn accept_names(&self, name: &str) -> Result<(), ApiError> {
        let _turn = self.naming.lock().await;
        let catalog = self.catalog();
        if !catalog.definition(name).is_some_and(|definition| definition.awaits_names) {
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
    for other in catalog
        .definitions_in(definition.text(&["spec", "group"]))
        .filter(|other| other.name != definition.name())
    {
        let names = &other.accepted_names;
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
        let names = wanted[field].as_str().into_iter().chain(wanted.strings(&[field]));
        let faults: Vec<_> = names
            .filter(|name| taken.contains(name))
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

/// Kubernetes' own groups carry a condition that says whether the project approved the API.
fn note_approval(definition: &mut Value) {
    const CONDITION: &str = "KubernetesAPIApprovalPolicyConformant";
    let group = format!(".{}", definition.text(&["spec", "group"]));
    let protected = group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io");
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
