//! The controllers of a cluster, driven by the feed of commits.
//!
//! One loop shows each commit to every controller, which may queue jobs, and runs the jobs side by
//! side. A job reads the current state, so it is safe to run it again. Starting is a resync: every
//! object is shown as if it had just been made, which also picks up unfinished work.

mod autoscaler;
mod definitions;
mod events;
mod garbage;
mod leftovers;
mod namespaces;
mod queue;
mod scale_target;
#[cfg(test)]
mod tests;

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use apimachinery::ApiError;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use storage::{Event, Revision, Watcher};
use tokio::sync::watch;

use self::autoscaler::Autoscalers;
pub use self::autoscaler::Operator;
use self::events::Recorder;
use self::garbage::Collector;
use self::namespaces::Namespaces;
use self::queue::{Job, Queue};
pub use self::scale_target::is_supported_target;
use crate::cluster;
use crate::registry::{Registry, Stored};

/// The field manager of the controllers that are Kubernetes' own.
const MANAGER: &str = "kube-controller-manager";
const MAX_RUNNING_JOBS: usize = 64;
/// How many commits to look at before the running jobs get their turn.
const COMMITS_PER_TURN: usize = 256;

type Commit = Event<Stored>;

/// Which controllers run, and how.
#[derive(Clone)]
pub struct Settings {
    pub operator: Option<Operator>,
    pub event_ttl: Duration,
    /// This cluster collects garbage, empties namespaces and keeps Events in our stead.
    pub cluster: Option<cluster::Client>,
}

/// Runs the controllers, and tells when they are idle.
pub struct Controllers {
    registry: Arc<Registry>,
    settings: Settings,
    /// The newest revision at which there was nothing left to do.
    idle_at: watch::Sender<Revision>,
    paused: watch::Sender<bool>,
    /// Held while they run.
    running: tokio::sync::Mutex<()>,
}

impl Controllers {
    pub fn new(registry: Arc<Registry>, settings: Settings) -> Self {
        let (idle_at, paused) = (watch::Sender::new(0), watch::Sender::new(false));
        Self { registry, settings, idle_at, paused, running: tokio::sync::Mutex::default() }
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
    /// It waits for no timer, be it an Event's expiry or the retry of a job that failed.
    pub async fn settle(&self) {
        let revision = self.registry.store().revision();
        // The sender lives in `self`, so this can't fail.
        let _ = self.idle_at.subscribe().wait_for(|&idle_at| idle_at >= revision).await;
    }

    async fn resync_and_follow(&self) -> storage::Error {
        let set = Set::new(&self.registry, &self.settings);
        let snapshot = self.registry.store().snapshot();
        let feed = match self.registry.store().watch("", snapshot.revision()) {
            Ok(feed) => feed,
            Err(error) => return error,
        };
        let mut queue = Queue::default();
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
            set.observe(&made, &mut queue);
        }
        drop(snapshot);
        let Err(error) = self.follow(&set, feed, queue).await;
        error
    }

    async fn follow(
        &self,
        set: &Set<'_>,
        mut feed: Watcher<Stored>,
        mut queue: Queue,
    ) -> Result<std::convert::Infallible, storage::Error> {
        let mut running = FuturesUnordered::new();
        loop {
            let mut seen = 0;
            while seen < COMMITS_PER_TURN
                && let Some(commit) = feed.try_next()?
            {
                set.observe(&commit, &mut queue);
                seen += 1;
            }
            while running.len() < MAX_RUNNING_JOBS
                && let Some(job) = queue.start_next()
            {
                running.push(async move { (set.run(&job).await, job) });
            }
            let caught_up = seen < COMMITS_PER_TURN;
            if caught_up && running.is_empty() {
                self.idle_at.send_replace(feed.progress());
            }
            // Many jobs finish without ever waiting, and must not keep the thread from requests.
            tokio::task::coop::consume_budget().await;
            tokio::select! {
                biased;
                Some((outcome, job)) = running.next() => conclude(job, outcome, &mut queue),
                // The feed may have ended with this very turn, which only another look tells.
                () = ready(()), if !caught_up => tokio::task::yield_now().await,
                commit = feed.next() => set.observe(&*commit?, &mut queue),
                () = queue.timer() => {}
            }
        }
    }
}

fn conclude(job: Job, outcome: Result<(), ApiError>, queue: &mut Queue) {
    match outcome {
        // The object has changed since the job read it.
        Err(error) if error.code() == 409 => {
            queue.finish(&job);
            queue.add(job);
        }
        Err(error) if !error.is_not_found() => {
            tracing::warn!(?job, error = error.to_string(), "a controller will try again");
            queue.fail(job);
        }
        _ => queue.finish(&job),
    }
}

/// The controllers, with what they have learnt since the last resync.
struct Set<'a> {
    registry: &'a Registry,
    settings: &'a Settings,
    collector: Collector<'a>,
    namespaces: Namespaces<'a>,
    autoscalers: Option<Autoscalers<'a>>,
}

impl<'a> Set<'a> {
    fn new(registry: &'a Registry, settings: &'a Settings) -> Self {
        let recorder = Recorder { registry, cluster: settings.cluster.as_ref() };
        let autoscalers = settings
            .operator
            .as_ref()
            .map(|operator| Autoscalers::new(registry, operator, recorder));
        Self {
            registry,
            settings,
            collector: Collector::new(registry),
            namespaces: Namespaces::new(registry),
            autoscalers,
        }
    }

    fn observe(&self, commit: &Commit, queue: &mut Queue) {
        definitions::observe(self.registry, commit, queue);
        if self.settings.cluster.is_none() {
            self.collector.observe(commit, queue);
            self.namespaces.observe(commit, queue);
            events::observe(commit, self.settings.event_ttl, queue);
        }
        if let Some(autoscalers) = &self.autoscalers {
            autoscalers.observe(commit, queue);
        }
    }

    async fn run(&self, job: &Job) -> Result<(), ApiError> {
        match job {
            Job::Collect(key) => self.collector.collect(key).await,
            Job::EmptyNamespace(name) => self.namespaces.empty(name).await,
            Job::Definition(name) => definitions::reconcile(self.registry, name).await,
            Job::Expire(key, revision) => events::expire(self.registry, key, *revision).await,
            Job::Autoscaler(key) => match &self.autoscalers {
                Some(autoscalers) => autoscalers.reconcile(key).await,
                None => Ok(()),
            },
        }
    }
}
