//! What happened, for a driver that reports on a whole run.

use std::sync::Arc;

use crate::names::Name;
use crate::reasons::{KeepCause, WaitCause};
use crate::resources::Resources;
use crate::time::Time;

/// One thing that happened. Records come in the order of their times.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// When.
    pub at: Time,
    /// What.
    pub what: Happening,
}

/// A Pod in a [`Record`].
#[derive(Clone, Debug, PartialEq)]
pub struct PodInfo {
    /// No other Pod of the run has it. A task that starts over is a new Pod of the same name.
    pub serial: u32,
    /// Its namespace.
    pub namespace: Name,
    /// Its name.
    pub name: Name,
    /// Whether it is a DaemonSet's.
    pub daemon: bool,
    /// Whether it is a [`Task`](crate::Task)'s.
    pub task: bool,
    /// When it was created.
    pub created: Time,
    /// What it asks for.
    pub requests: Resources,
}

/// What a [`Record`] tells. A pool is a MachineSet's name, and is empty for what has none.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Happening {
    /// A pool's `spec.replicas` was first seen, or changed.
    Scaled { pool: Name, replicas: i32 },
    /// A Machine was created. It is paid for from now.
    MachineAdded { pool: Name },
    /// A Machine is gone.
    MachineRemoved { pool: Name },
    /// A Node joined.
    NodeAdded { pool: Name, allocatable: Resources },
    /// A Node is gone.
    NodeRemoved { pool: Name, allocatable: Resources },
    /// A Pod was created, and waits. `again` marks a task that starts over.
    PodCreated { pod: PodInfo, again: bool },
    /// A Pod got a Node, after waiting since it was created.
    PodStarted { pod: PodInfo, pool: Name },
    /// A Pod that had started no longer takes room.
    PodStopped { pod: PodInfo, pool: Name },
    /// A Pod was deleted while it waited.
    PodWithdrawn { pod: PodInfo },
    /// A Pod is about to be stopped against its will.
    PodEvicted { pod: PodInfo, by: Evictor },
    /// A Pod has waited for this cause from `since` until now. A Pod's spans cover its whole wait.
    Waited { pod: PodInfo, cause: Arc<WaitCause>, since: Time },
    /// The autoscaler has kept a Node for this cause from `since` until now.
    Kept { node: Name, pool: Name, cause: KeepCause, since: Time },
}

/// Who evicts a Pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Evictor {
    /// The autoscaler, to remove a Node.
    ScaleDown,
    /// The scheduler, for a Pod of higher priority.
    Preemption,
    /// The drain of a deleted Machine, the loss of a Node, or a `NoExecute` taint.
    NodeLoss,
}
