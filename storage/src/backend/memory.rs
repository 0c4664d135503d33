//! The backend that keeps nothing, and starts no thread or task.

use std::future::ready;
use std::slice;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::group::Group;
use super::{Backend, BoxFuture, Opened, Outcome};
use crate::entry::FIRST_REVISION;
use crate::state::State;
use crate::{Error, Item, Leadership, Limits, Snapshot, Write};

struct Memory<T> {
    state: Arc<State<T>>,
    /// Held for the length of a write. Closing takes the sender, which ends `term`.
    open: Mutex<Option<watch::Sender<()>>>,
    term: watch::Receiver<()>,
}

pub(super) fn open<T: Item>(limits: Limits) -> Opened<T> {
    let state = State::new(Snapshot::new(FIRST_REVISION, Vec::new()), limits);
    let (open, term) = watch::channel(());
    (state.clone(), Arc::new(Memory { state, open: Mutex::new(Some(open)), term }))
}

impl<T: Item> Memory<T> {
    fn write(&self, write: &Write) -> Outcome<T> {
        let open = self.open.lock();
        open.as_ref().ok_or(Error::Closed)?;
        let event = Group::new(&self.state).stage(write)?;
        let wakeups = self.state.publish(slice::from_ref(&event));
        drop(open);
        drop(wakeups);
        Ok(event)
    }
}

impl<T: Item> Backend<T> for Memory<T> {
    fn commit(&self, write: Write) -> BoxFuture<'_, Outcome<T>> {
        Box::pin(async move {
            let outcome = self.write(&write);
            // Nothing here waits, so a loop of writes would starve the watchers on its thread.
            tokio::task::coop::consume_budget().await;
            outcome
        })
    }

    fn lead(&self, _name: &str) -> BoxFuture<'_, Leadership> {
        Box::pin(ready(Leadership::new(self.term.clone())))
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.open.lock().take();
        self.state.close();
        Box::pin(ready(()))
    }
}

impl<T> Drop for Memory<T> {
    fn drop(&mut self) {
        self.state.close();
    }
}
