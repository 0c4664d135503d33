//! What a reader keeps of a past moment while its client takes it in.
//!
//! The values cost nothing while they are current, and only a write supersedes them. So writes do
//! the letting go, and there is no timer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::Limits;

/// A value that refers to entries, and is dropped if its reader stalls while they go out of date.
pub struct Held<V> {
    slot: Arc<Slot<V>>,
    holds: Arc<Holds>,
    id: u64,
}

/// The value and the time of its last use, until it is released.
struct Slot<V>(Mutex<Option<(V, Instant)>>);

trait Release: Send + Sync {
    fn release_if_stalled(&self, limits: &Limits) -> bool;
}

#[derive(Default)]
pub(crate) struct Holds(Mutex<Register>);

#[derive(Default)]
struct Register {
    /// The bytes of all the values that were ever superseded.
    superseded: u64,
    last_id: u64,
    /// Oldest first, each with what `superseded` was when it began.
    slots: BTreeMap<u64, (u64, Arc<dyn Release>)>,
}

impl<V> Held<V> {
    /// Uses the value, or gives `None` if it has been dropped.
    pub fn with<R>(&mut self, work: impl FnOnce(&mut V) -> R) -> Option<R> {
        let mut slot = self.slot.0.lock();
        let (value, used_at) = slot.as_mut()?;
        let result = work(value);
        *used_at = Instant::now();
        Some(result)
    }
}

impl<V> Drop for Held<V> {
    fn drop(&mut self) {
        self.holds.0.lock().slots.remove(&self.id);
    }
}

impl<V: Send> Release for Slot<V> {
    fn release_if_stalled(&self, limits: &Limits) -> bool {
        let Some(mut slot) = self.0.try_lock() else { return false };
        slot.take_if(|(_, used_at)| used_at.elapsed() >= limits.held_stall).is_some()
    }
}

impl Holds {
    pub(crate) fn hold<V: Send + 'static>(self: &Arc<Self>, value: V) -> Held<V> {
        let slot = Arc::new(Slot(Mutex::new(Some((value, Instant::now())))));
        let register = &mut *self.0.lock();
        register.last_id += 1;
        register.slots.insert(register.last_id, (register.superseded, slot.clone()));
        Held { slot, holds: self.clone(), id: register.last_id }
    }

    /// All that stalled readers keep was superseded since the oldest of them began, so the limit
    /// holds for them together.
    pub(crate) fn charge(&self, bytes: usize, limits: &Limits) {
        let mut register = self.0.lock();
        register.superseded += bytes as u64;
        let overdrawn: Vec<_> = (register.slots.iter())
            .take_while(|(_, (then, _))| register.superseded - then > limits.held_bytes as u64)
            .map(|(id, (_, slot))| (*id, slot.clone()))
            .collect();
        // A value may have a hold of its own, which takes this lock as it drops.
        drop(register);
        for (id, slot) in overdrawn {
            if slot.release_if_stalled(limits) {
                self.0.lock().slots.remove(&id);
            }
        }
    }
}
