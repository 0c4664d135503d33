//! What an applier is told when it would change the fields of others.

use apimachinery::go;

use super::entries::{Operation, Owner};
use super::manager::ApplyError;
use super::set::FieldSet;

/// One field that another manager owns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The field's path, such as `.spec.ports[name="web"].port`.
    pub field: String,
    /// Who owns it.
    pub message: String,
}

/// The fields that a write takes from each of their owners.
pub(super) type Taken<'a> = Vec<(Owner<'a>, FieldSet<'a>)>;

/// Fails if anything was taken.
pub(super) fn refuse(mut taken: Taken<'_>) -> Result<(), ApplyError> {
    taken.retain(|(_, fields)| !fields.is_empty());
    taken.sort_by_cached_key(|(owner, _)| owner.rank());
    let mut causes = Vec::new();
    let mut lines = Vec::new();
    for (owner, fields) in taken {
        let owner = describe(&owner);
        lines.push(format!("conflicts with {owner}:"));
        for field in fields.paths() {
            lines.push(format!("- {field}"));
            causes.push(Conflict { field, message: format!("conflict with {owner}") });
        }
    }
    let message = match &causes[..] {
        [] => return Ok(()),
        [only] => format!("Apply failed with 1 conflict: {}: {}", only.message, only.field),
        _ => format!("Apply failed with {} conflicts: {}", causes.len(), lines.join("\n")),
    };
    Err(ApplyError::Conflicts { message, causes })
}

fn describe(owner: &Owner<'_>) -> String {
    let mut text = go::quote(owner.manager);
    if !owner.subresource.is_empty() {
        text = format!("{text} with subresource {}", go::quote(owner.subresource));
    }
    match owner.operation {
        Operation::Apply => text,
        Operation::Update => format!("{text} using {}", owner.api_version),
    }
}
