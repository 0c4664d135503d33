//! Runs the controllers on the feed of commits, and tells when they are idle.

use std::any::type_name;
use std::convert::Infallible;
use std::future::{pending, ready};
use std::sync::Arc;
use std::time::Duration;

use apimachinery::time::Time;
use futures_util::StreamExt;
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use storage::{Revision, Watcher};
use tokio::sync::watch;
use tokio::time::Instant;

use super::{Client, Commit, Controller, Queue, Stepper};
use crate::registry::{Registry, Stored};

const MAX_RUNNING_JOBS: usize = 64;
/// How many commits to look at before the running jobs get their turn.
pub(super) const COMMITS_PER_TURN: usize = 256;
const FEED_INTERVAL: Duration = Duration::from_millis(20);

/// The controllers of one server.
pub struct Controllers {
    pub(super) registry: Arc<Registry>,
    makers: Vec<Box<dyn Fn() -> Box<dyn Work> + Send + Sync>>,
    stepper: Option<Arc<dyn Stepper>>,
    pub(super) idle: watch::Sender<Idle>,
    /// How many callers keep the stepper waiting.
    holds: watch::Sender<usize>,
    paused: watch::Sender<bool>,
    /// Held while they run.
    running: tokio::sync::Mutex<()>,
}

/// The latest state in which there was nothing left to do.
#[derive(Clone, Copy, Default)]
pub(super) struct Idle {
    pub revision: Revision,
    /// On the server's clock.
    next_due: Option<Time>,
}

impl Controllers {
    pub fn new(registry: Arc<Registry>) -> Self {
        let (makers, stepper, idle, holds, paused, running) = Default::default();
        Self { registry, makers, stepper, idle, holds, paused, running }
    }

    /// Adds a controller, which `make` builds anew for each resync.
    pub fn add<C: Controller>(&mut self, make: impl Fn() -> C + Send + Sync + 'static) {
        let registry = self.registry.clone();
        self.makers.push(Box::new(move || {
            let client = Client::new(registry.clone(), C::MANAGER);
            Box::new(Worker { controller: make(), client, queue: Mutex::new(Queue::new()) })
        }));
    }

    pub fn set_stepper(&mut self, stepper: Arc<dyn Stepper>) {
        self.stepper = Some(stepper);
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
            self.idle.send_replace(Idle::default());
            OptionFuture::from(self.stepper.as_ref().map(|stepper| stepper.forget())).await;
        }
    }

    /// Runs `work` while the controllers are stopped. They resync afterwards.
    pub async fn while_paused<T>(&self, work: impl Future<Output = T>) -> T {
        self.paused.send_replace(true);
        let _stopped = self.running.lock().await;
        let result = work.await;
        self.paused.send_replace(false);
        result
    }

    /// Runs `work`, and lets the stepper see its commits only all at once.
    pub async fn as_one_change<T>(&self, work: impl Future<Output = T>) -> T {
        struct Hold<'a>(&'a watch::Sender<usize>);
        impl Drop for Hold<'_> {
            fn drop(&mut self) {
                self.0.send_modify(|holds| *holds -= 1);
            }
        }
        self.holds.send_modify(|holds| *holds += 1);
        let _hold = Hold(&self.holds);
        work.await
    }

    /// Returns once they have dealt with every write so far, with all that is due by now, and with
    /// what followed from those. It waits out a brief conflict, but no other retry. The answer is
    /// when something is next due.
    pub async fn settle(&self) -> Option<Time> {
        let (revision, now) = (self.registry.store().revision(), self.registry.clock.now());
        let is_past = |idle: &Idle| {
            // A reset may take the clock back meanwhile.
            let now = now.min(self.registry.clock.now());
            idle.revision >= revision && idle.next_due.is_none_or(|due| due > now)
        };
        // The sender lives in `self`, so this can't fail.
        self.idle.subscribe().wait_for(is_past).await.ok()?.next_due
    }

    fn observe(&self, workers: &[Box<dyn Work>], commit: &Commit) {
        workers.iter().for_each(|worker| worker.observe(commit));
        self.stepper.iter().for_each(|stepper| stepper.observe(commit));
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
            self.observe(&workers, &made);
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
        let (mut running, mut holds) = (FuturesUnordered::new(), self.holds.subscribe());
        loop {
            let was_held = *holds.borrow_and_update() > 0;
            let mut seen = 0;
            while seen < COMMITS_PER_TURN
                && let Some(commit) = feed.try_next()?
            {
                self.observe(workers, &commit);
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
            let mut next_due = workers.iter().filter_map(|worker| worker.next_due().0).min();
            if caught_up
                && running.is_empty()
                && !workers.iter().any(|worker| worker.retries_soon())
            {
                let now = self.registry.clock.now();
                let step_due = self.stepper.as_ref().and_then(|stepper| stepper.next_due());
                let is_due = |time: Option<Time>| time.is_some_and(|time| time <= now);
                if is_due(next_due) || !is_due(step_due) {
                    next_due = next_due.into_iter().chain(step_due).min();
                    self.idle.send_replace(Idle { revision: feed.progress(), next_due });
                } else if !was_held && !holds.has_changed().unwrap_or(true) {
                    self.step(workers, &mut feed).await?;
                    continue;
                }
            }
            // Many jobs finish without ever waiting, and must not keep the thread from requests.
            tokio::task::coop::consume_budget().await;
            tokio::select! {
                biased;
                Some(()) = running.next() => {}
                // The feed may have ended with this very turn, which only another look tells.
                () = ready(()), if !caught_up => tokio::task::yield_now().await,
                () = self.until_due(workers, next_due) => {}
                _ = holds.changed() => {}
                commit = feed.next() => self.observe(workers, &*commit?),
            }
        }
    }

    /// Lets the stepper take a step. The feed is read in batches meanwhile, so that it can't expire
    /// and yet doesn't wake this task for each of the step's writes.
    async fn step(
        &self,
        workers: &[Box<dyn Work>],
        feed: &mut Watcher<Stored>,
    ) -> Result<(), storage::Error> {
        let mut step = OptionFuture::from(self.stepper.as_ref().map(|stepper| stepper.step()));
        loop {
            let is_done = tokio::time::timeout(FEED_INTERVAL, &mut step).await.is_ok();
            while let Some(commit) = feed.try_next()? {
                self.observe(workers, &commit);
            }
            if is_done {
                return Ok(());
            }
        }
    }

    /// Waits for `scheduled` or the earliest retry, and queues all that is due. Cancel-safe.
    async fn until_due(&self, workers: &[Box<dyn Work>], scheduled: Option<Time>) {
        let retry = workers.iter().filter_map(|worker| worker.next_due().1).min();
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
