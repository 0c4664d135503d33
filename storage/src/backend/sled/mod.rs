//! The backend on local disk: one thread that writes to sled and syncs writes in groups.

mod directory;
mod disk;
mod marker;
mod panics;
mod records;

use std::fmt::Display;
use std::future::ready;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, iter};

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use self::disk::Disk;
use self::records::{Change, MAX_CHANGES};
use super::group::Group;
use super::{Backend, BoxFuture, FORMAT, Opened, Outcome};
use crate::state::State;
use crate::{Error, Item, Leadership, Limits, OpenError, Write};

/// A sync costs as much CPU as a write or two. So after a commit of this many writes, which shows
/// that more are on their way, the next one waits for them as long as that commit took.
const BUSY: usize = 3;
const MAX_DELAY: Duration = Duration::from_micros(700);
/// So many writes wait for no more.
const WORTH_A_SYNC: usize = 12;

/// Why a data directory can't be used. Each message continues "the data directory X".
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("is in use by another server")]
    Locked,
    #[error("has format version {0}, but this program reads only up to {FORMAT}: use a newer one")]
    Newer(u32),
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("cannot be used: {0}")]
    Unusable(String),
    #[error("cannot be used: {0}")]
    Io(#[from] io::Error),
}

impl Fault {
    /// What sled says of a damaged file is of no use to its owner, so it goes to the debug log.
    fn unreadable(detail: impl Display) -> Self {
        tracing::debug!("sled gave up: {detail}");
        Self::Damaged("sled cannot read its files".into())
    }
}

enum Request<T> {
    Commit(Write, oneshot::Sender<Outcome<T>>),
    Close,
}

struct Sled<T> {
    requests: mpsc::Sender<Request<T>>,
    /// Ends when the writer has released the directory.
    running: watch::Receiver<()>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

pub(super) async fn open<T: Item>(path: PathBuf, limits: Limits) -> Result<Opened<T>, OpenError> {
    let (requests, queue) = mpsc::channel();
    let (report, opened) = oneshot::channel();
    let (is_running, running) = watch::channel(());
    let refusal = |fault| OpenError::new(format!("the data directory {} {fault}", path.display()));
    let writer = thread::Builder::new().name("storage-writer".into()).spawn({
        let path = path.clone();
        move || {
            run(&path, limits, report, queue);
            drop(is_running);
        }
    });
    let writer = Mutex::new(Some(writer.map_err(|error| refusal(error.into()))?));
    let stopped = |_| Err(Fault::Unusable("its writer stopped".into()));
    let state = opened.await.unwrap_or_else(stopped).map_err(refusal)?;
    Ok((state, Arc::new(Sled { requests, running, writer })))
}

/// The writer thread, from opening the directory to releasing it.
fn run<T: Item>(
    path: &Path,
    limits: Limits,
    report: oneshot::Sender<Result<Arc<State<T>>, Fault>>,
    queue: mpsc::Receiver<Request<T>>,
) {
    let (mut disk, snapshot) = match Disk::open(path) {
        Ok(opened) => opened,
        Err(fault) => return drop(report.send(Err(fault))),
    };
    let state = State::new(snapshot, limits);
    // If the caller has gone, so has the queue's sender, and the loop ends at once.
    let _ = report.send(Ok(state.clone()));

    let (mut closing, mut delay) = (false, Duration::ZERO);
    while !closing && let Ok(first) = queue.recv() {
        let mut requests: Vec<_> =
            iter::once(first).chain(queue.try_iter()).take(WORTH_A_SYNC).collect();
        if requests.len() < WORTH_A_SYNC {
            thread::sleep(delay);
        }
        requests.extend(queue.try_iter().take(MAX_CHANGES - requests.len()));
        let mut group = Vec::new();
        for request in requests {
            match request {
                Request::Commit(write, reply) => group.push((write, reply)),
                Request::Close => closing = true,
            }
        }
        let (is_busy, began) = (group.len() >= BUSY, Instant::now());
        commit_group(&state, &mut disk, group);
        delay = if is_busy { began.elapsed().min(MAX_DELAY) } else { Duration::ZERO };
    }
    drop(queue);
    state.close();
    disk.close();
}

/// Commits all that queued up during the last sync, with one more.
fn commit_group<T: Item>(
    state: &State<T>,
    disk: &mut Disk,
    requests: Vec<(Write, oneshot::Sender<Outcome<T>>)>,
) {
    let (writes, replies): (Vec<_>, Vec<_>) = requests.into_iter().unzip();
    let saved = state.health().and_then(|()| {
        panics::catch(|| save(state, disk, &writes).map_err(|error| error.to_string()))
            .flatten()
            .inspect_err(|reason| tracing::error!("storage takes no more writes: {reason}"))
            .map_err(Error::Failed)
    });
    let outcomes = saved.unwrap_or_else(|error| {
        state.set_health(Err(error.clone()));
        vec![Err(error); writes.len()]
    });
    let events: Vec<_> = outcomes.iter().flatten().cloned().collect();
    // Conflicts are answered after this too, because their winners may be in this group.
    let wakeups = state.publish(&events);
    for (reply, outcome) in replies.into_iter().zip(outcomes) {
        let _ = reply.send(outcome);
    }
    drop(wakeups);
}

fn save<T: Item>(
    state: &State<T>,
    disk: &mut Disk,
    writes: &[Write],
) -> io::Result<Vec<Outcome<T>>> {
    let mut group = Group::new(state);
    // A value that makes its decoder panic must not end everyone else's writes.
    let stage = |write| panics::catch(|| group.stage(write)).map_err(Error::Rejected).flatten();
    let outcomes: Vec<_> = writes.iter().map(stage).collect();
    let changes: Vec<_> = iter::zip(writes, &outcomes)
        .filter_map(|(write, outcome)| {
            Some(Change { revision: outcome.as_ref().ok()?.revision, write })
        })
        .collect();
    if !changes.is_empty() {
        disk.commit(&changes)?;
    }
    Ok(outcomes)
}

impl<T> Sled<T> {
    fn ask_to_close(&self) {
        // It fails only if the writer has stopped already.
        let _ = self.requests.send(Request::Close);
    }

    fn join(&self) {
        if let Some(writer) = self.writer.lock().take() {
            let _ = writer.join();
        }
    }
}

impl<T: Item> Backend<T> for Sled<T> {
    fn commit(&self, write: Write) -> BoxFuture<'_, Outcome<T>> {
        let (reply, outcome) = oneshot::channel();
        // A stopped writer drops the request, and `reply` with it.
        let _ = self.requests.send(Request::Commit(write, reply));
        Box::pin(async { outcome.await.unwrap_or(Err(Error::Closed)) })
    }

    fn lead(&self, _name: &str) -> BoxFuture<'_, Leadership> {
        Box::pin(ready(Leadership::new(self.running.clone())))
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.ask_to_close();
            let _ = self.running.clone().changed().await;
            self.join();
        })
    }
}

impl<T> Drop for Sled<T> {
    /// Blocks for a last sync, so that the directory can be reopened or removed straight away.
    fn drop(&mut self) {
        self.ask_to_close();
        self.join();
    }
}
