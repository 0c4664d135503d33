//! Runs the controllers on the feed of commits, and tells when they are idle.

use std::any::type_name;
use std::convert::Infallible;
use std::future::{pending, ready};
use std::sync::Arc;

use apimachinery::time::Time;
use futures_util::StreamExt;
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use storage::{Revision, Watcher};
use tokio::sync::watch;
use tokio::time::Instant;

use super::{Client, Commit, Controller, Queue};
use crate::registry::{Registry, Stored};

const MAX_RUNNING_JOBS: usize = 64;
/// How many commits to look at before the running jobs get their turn.
pub(super) const COMMITS_PER_TURN: usize = 256;

/// The controllers of one server.
pub struct Controllers {
    pub(super) registry: Arc<Registry>,
    makers: Vec<Box<dyn Fn() -> Box<dyn Work> + Send + Sync>>,
    /// The newest revision at which there was nothing left to do.
    pub(super) idle_at: watch::Sender<Revision>,
    paused: watch::Sender<bool>,
    /// Held while they run.
    running: tokio::sync::Mutex<()>,
}

impl Controllers {
    pub fn new(registry: Arc<Registry>) -> Self {
        let (makers, idle_at, paused, running) = Default::default();
        Self { registry, makers, idle_at, paused, running }
    }

    /// Adds a controller, which `make` builds anew for each resync.
    pub fn add<C: Controller>(&mut self, make: impl Fn() -> C + Send + Sync + 'static) {
        let registry = self.registry.clone();
        self.makers.push(Box::new(move || {
            let client = Client::new(registry.clone(), C::MANAGER);
            Box::new(Worker { controller: make(), client, queue: Mutex::new(Queue::new()) })
        }));
    }

    /// Runs them whenever this replica leads. It ends only with the store.
    pub async fn run(&self) {
        let mut paused = self.paused.subscribe();
        while paused.wait_for(|paused| !paused).await.is_ok() {
            let _running = self.running.lock().await;
            let leadership = self.registry.store().lead("controllers").await;
            tokio::select! {
                biased;
                _ = paused.wait_for(|paused| *paused) => {}
                () = leadership.lost() => tracing::info!("another replica now runs the controllers"),
                error = self.resync_and_follow() => if matches!(error, storage::Error::Closed) { return },
            }
        }
    }

    /// Runs `work` while the controllers are stopped. They resync afterwards.
    pub async fn while_paused<T>(&self, work: impl Future<Output = T>) -> T {
        self.paused.send_replace(true);
        let _stopped = self.running.lock().await;
        self.idle_at.send_replace(0);
        let result = work.await;
        self.paused.send_replace(false);
        result
    }

    /// Returns once they have dealt with every write so far, and with what followed from it.
    /// It waits out a brief conflict, but no other timer, be it an Event's expiry or a retry.
    pub async fn settle(&self) {
        let revision = self.registry.store().revision();
        // The sender lives in `self`, so this can't fail.
        let _ = self.idle_at.subscribe().wait_for(|&idle_at| idle_at >= revision).await;
    }

    async fn resync_and_follow(&self) -> storage::Error {
        let workers: Vec<_> = self.makers.iter().map(|make| make()).collect();
        let snapshot = self.registry.store().snapshot();
        let feed = match self.registry.store().watch("", snapshot.revision()) {
            Ok(feed) => feed,
            Err(error) => return error,
        };

        let mut entries: Vec<_> = snapshot.scan("", None).collect();
        // Oldest first, as the feed would have shown them.
        entries.sort_unstable_by_key(|entry| entry.revision);
        for entry in entries {
            let made = Commit {
                revision: entry.revision,
                key: entry.key.clone(),
                before: None,
                after: Some(entry.clone()),
            };
            workers.iter().for_each(|worker| worker.observe(&made));
        }
        drop(snapshot);
        let Err(error) = self.follow(&workers, feed).await;
        error
    }

    async fn follow(
        &self,
        workers: &[Box<dyn Work>],
        mut feed: Watcher<Stored>,
    ) -> Result<Infallible, storage::Error> {
        let observe = |commit: &Commit| workers.iter().for_each(|worker| worker.observe(commit));
        let mut running = FuturesUnordered::new();
        loop {
            let mut seen = 0;
            while seen < COMMITS_PER_TURN
                && let Some(commit) = feed.try_next()?
            {
                observe(&commit);
                seen += 1;
            }
            // One job of each controller in turn, so that a long queue starves no other.
            while running.len() < MAX_RUNNING_JOBS {
                let before = running.len();
                running.extend(workers.iter().filter_map(|worker| worker.start_next()));
                if running.len() == before {
                    break;
                }
            }
            let caught_up = seen < COMMITS_PER_TURN;
            if caught_up
                && running.is_empty()
                && !workers.iter().any(|worker| worker.retries_soon())
            {
                self.idle_at.send_replace(feed.progress());
            }
            // Many jobs finish without ever waiting, and must not keep the thread from requests.
            tokio::task::coop::consume_budget().await;
            tokio::select! {
                biased;
                Some(()) = running.next() => {}
                // The feed may have ended with this very turn, which only another look tells.
                () = ready(()), if !caught_up => tokio::task::yield_now().await,
                () = self.until_due(workers) => {}
                commit = feed.next() => observe(&*commit?),
            }
        }
    }

    /// Waits for the earliest timer, and queues all that is due. Cancel-safe.
    async fn until_due(&self, workers: &[Box<dyn Work>]) {
        let (mut scheduled, mut retry) = (None, None);
        for (time, instant) in workers.iter().map(|worker| worker.next_due()) {
            scheduled = scheduled.into_iter().chain(time).min();
            retry = retry.into_iter().chain(instant).min();
        }
        let clock = &self.registry.clock;
        tokio::select! {
            Some(()) = OptionFuture::from(scheduled.map(|time| clock.sleep_until(time))) => {}
            Some(()) = OptionFuture::from(retry.map(tokio::time::sleep_until)) => {}
            else => pending().await,
        }
        workers.iter().for_each(|worker| worker.add_due(clock.now(), Instant::now()));
    }
}

/// A controller with its queue, whatever its key.
trait Work: Send + Sync {
    fn observe(&self, commit: &Commit);
    fn start_next(&self) -> Option<BoxFuture<'_, ()>>;
    fn retries_soon(&self) -> bool;
    fn next_due(&self) -> (Option<Time>, Option<Instant>);
    fn add_due(&self, now: Time, instant: Instant);
}

struct Worker<C: Controller> {
    controller: C,
    client: Client,
    queue: Mutex<Queue<C::Key>>,
}

impl<C: Controller> Work for Worker<C> {
    fn observe(&self, commit: &Commit) {
        self.controller.observe(&self.client, commit, &mut self.queue.lock());
    }

    fn start_next(&self) -> Option<BoxFuture<'_, ()>> {
        let key = self.queue.lock().start_next()?;
        Some(Box::pin(async move {
            match self.controller.reconcile(&self.client, &key).await {
                // The object has changed since it was read.
                Err(error) if error.code() == 409 => self.queue.lock().fail(key, true),
                Err(error) if !error.is_not_found() => {
                    let (controller, error) =
                        (type_name::<C>().rsplit("::").next(), error.to_string());
                    tracing::warn!(controller, ?key, error, "a controller will try again");
                    self.queue.lock().fail(key, false);
                }
                _ => self.queue.lock().finish(&key),
            }
        }))
    }

    fn retries_soon(&self) -> bool {
        self.queue.lock().retries_soon()
    }

    fn next_due(&self) -> (Option<Time>, Option<Instant>) {
        self.queue.lock().next_due()
    }

    fn add_due(&self, now: Time, instant: Instant) {
        self.queue.lock().add_due(now, instant);
    }
}
