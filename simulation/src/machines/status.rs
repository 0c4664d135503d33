//! Writes a Machine's status.

use serde_json::json;

use crate::objects::{Machine, MachineStatus};
use crate::table::Id;
use crate::world::{Outcome, Patch, World};

/// Changes the status by `edit`, and writes it if it differs.
pub(super) fn update(
    world: &mut World,
    id: Id<Machine>,
    edit: impl FnOnce(&mut MachineStatus),
) -> Outcome {
    let Some(machine) = world.get(id) else { return Ok(()) };
    let mut status = machine.status.clone();
    edit(&mut status);
    if status == machine.status {
        return Ok(());
    }
    status.last_updated = Some(world.now);
    world.patch(
        id,
        Patch::Status,
        || json!({"status": status}),
        |machine| machine.status = status.clone(),
    )
}
