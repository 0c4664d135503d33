//! Where a store lives and how much of its past it keeps.

use std::path::PathBuf;
use std::time::Duration;

/// Where a store keeps its data.
#[derive(Debug, Clone)]
pub enum Location {
    /// Nowhere but in memory.
    Memory,
    /// In this directory, which is made if it is missing and locked while the store is open.
    Sled(PathBuf),
    /// In etcd, where any number of stores with the same prefix act as one.
    #[cfg(feature = "etcd")]
    Etcd(EtcdOptions),
}

/// How to reach etcd.
#[derive(Debug, Clone, Default)]
pub struct EtcdOptions {
    /// The members' client URLs.
    pub servers: Vec<String>,
    /// The PEM file of the authority that signed the members' certificates.
    pub ca_file: Option<PathBuf>,
    /// The PEM file of the client certificate.
    pub cert_file: Option<PathBuf>,
    /// The PEM file of the client certificate's key.
    pub key_file: Option<PathBuf>,
    /// What every key of this store begins with.
    pub prefix: String,
    /// How often to compact all of etcd, which then keeps this much history. Zero never does.
    pub compaction_interval: Duration,
}

/// Bounds on the past that a store keeps in memory.
///
/// The byte limits count superseded values only, since current ones are in memory anyway.
#[derive(Debug, Clone)]
pub struct Limits {
    /// How many events history holds, which is also how far a watcher may fall behind.
    pub history_events: usize,
    /// How many bytes history holds.
    pub history_bytes: usize,
    /// How long history may keep an event beyond those two limits, in the room that deletions
    /// have freed. It is the time that a watcher has to take in a mass deletion.
    pub deletion_grace: Duration,
    /// How many snapshots are pinned at once.
    pub pinned_snapshots: usize,
    /// How many bytes the pinned snapshots hold together.
    pub pinned_bytes: usize,
    /// How long a snapshot is kept after it was last pinned.
    pub pinned_age: Duration,
    /// How many bytes may be superseded during a [`Held`](crate::Held) before a stall ends it.
    pub held_bytes: usize,
    /// How long a [`Held`](crate::Held) must lie unused to count as stalled.
    pub held_stall: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            history_events: 10_000,
            history_bytes: 32 << 20,
            deletion_grace: Duration::from_secs(30),
            pinned_snapshots: 128,
            pinned_bytes: 64 << 20,
            pinned_age: Duration::from_secs(5 * 60),
            held_bytes: 64 << 20,
            held_stall: Duration::from_secs(1),
        }
    }
}
