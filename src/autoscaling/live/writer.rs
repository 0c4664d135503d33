//! Puts the model's writes through the pipeline, from the thread of a step.
//!
//! The model gets its answer once a write has passed every check, so the next ones share its sync.

use std::collections::HashSet;
use std::future::poll_fn;
use std::task::{Context, Poll};

use apimachinery::codec::json::Decoded;
use apimachinery::options::SentDeleteOptions;
use apimachinery::time::Time;
use apimachinery::{ApiError, Object};
use bytes::Bytes;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use simulation::{Api, Kind, Refusal, Verb};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::catalog::{Request, Target};
use crate::registry::{CONCURRENT_WRITES, Change, Patch, Registry, Submission};

pub(super) struct Writer<'a> {
    registry: &'a Registry,
    /// The model's time, which a running clock may be ahead of.
    now: Time,
    stop: &'a CancellationToken,
    /// Whether each write is answered only once it is stored.
    is_wary: bool,
    count: usize,
    /// The writes that have been answered but aren't stored yet. Each ends with its key and its fate.
    under_way: FuturesUnordered<LocalBoxFuture<'a, (String, bool)>>,
    keys_under_way: HashSet<String>,
    /// The keys of those that then failed.
    lost: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(
        registry: &'a Registry,
        now: Time,
        stop: &'a CancellationToken,
        is_wary: bool,
    ) -> Self {
        let (count, under_way, keys_under_way, lost) = Default::default();
        Self { registry, now, stop, is_wary, count, under_way, keys_under_way, lost }
    }

    /// How many writes it has been asked for.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Waits for all writes, and returns the keys of which the model was told something untrue.
    pub fn finish(mut self) -> Vec<String> {
        Handle::current().block_on(self.until(HashSet::is_empty));
        self.lost
    }

    fn target(&self, write: &simulation::Request) -> Option<Target> {
        let catalog = self.registry.catalog();
        let resource = catalog.find_kind(write.kind.api_version(), write.kind.name())?;
        let target = Target::new(resource, &write.namespace, &write.name);
        match write.subresource {
            Some(name) => Some(target.subresource(resource.subresource(name)?.name)),
            None => Some(target),
        }
    }

    async fn submit(&mut self, write: simulation::Request) -> Result<Bytes, ApiError> {
        let target = self.target(&write).ok_or_else(|| ApiError::generic(404))?;
        // An eviction reads a budget and the Pod, and a ConfigMap's writer needs its version.
        let goes_alone =
            self.is_wary || write.subresource == Some("eviction") || write.kind == Kind::ConfigMap;
        let name = if write.name.is_empty() { write.body.name() } else { &write.name };
        let key = target.resource.key(&target.namespace, name);
        let most = if goes_alone { 0 } else { CONCURRENT_WRITES };
        self.until(|keys| keys.len() <= most && !keys.contains(&key)).await;

        let submission = Submission::of(&target);
        let request = Request::internal(write.manager, target, self.now);
        let mut sent = submission.watch(send(self.registry, request, write)).boxed_local();
        let first = poll_fn(|context| {
            self.collect(context);
            match sent.poll_unpin(context) {
                Poll::Pending if submission.get().is_some() => Poll::Ready(None),
                poll => poll.map(Some),
            }
        });
        if let Some(outcome) = first.await {
            return outcome;
        }
        // A generated name may be that of a write under way, and will then be drawn again.
        let is_new = |(key, _): &&(String, _)| !goes_alone && !self.keys_under_way.contains(key);
        let Some((key, object)) = submission.get().filter(is_new).cloned() else {
            self.until(HashSet::is_empty).await;
            return sent.await;
        };
        self.keys_under_way.insert(key.clone());
        self.under_way.push(sent.map(|outcome| (key, outcome.is_ok())).boxed_local());
        Ok(object)
    }

    async fn until(&mut self, holds: impl Fn(&HashSet<String>) -> bool) {
        while !holds(&self.keys_under_way)
            && let Some(ended) = self.under_way.next().await
        {
            self.note(ended);
        }
    }

    fn collect(&mut self, context: &mut Context) {
        while let Poll::Ready(Some(ended)) = self.under_way.poll_next_unpin(context) {
            self.note(ended);
        }
    }

    fn note(&mut self, (key, is_stored): (String, bool)) {
        self.keys_under_way.remove(&key);
        self.lost.extend((!is_stored).then_some(key));
    }
}

impl Api for Writer<'_> {
    fn write(&mut self, write: simulation::Request) -> Result<Vec<u8>, Refusal> {
        self.count += 1;
        let stop = self.stop;
        let outcome = Handle::current().block_on(stop.run_until_cancelled(self.submit(write)));
        let stopped = || Err(ApiError::unavailable("the simulation is stopping"));
        outcome.unwrap_or_else(stopped).map(Vec::from).map_err(|error| {
            tracing::debug!(%error, "a write of the simulation was refused");
            Refusal { code: error.code(), message: error.to_string() }
        })
    }
}

async fn send(
    registry: &Registry,
    request: Request,
    simulation::Request { verb, body, .. }: simulation::Request,
) -> Result<Bytes, ApiError> {
    let change = match verb {
        Verb::Create => Change::Create(Decoded { value: body, duplicates: Vec::new() }, None),
        Verb::MergePatch => Change::Patch(Patch::Merge(body), Vec::new()),
        Verb::StrategicPatch => Change::Patch(Patch::Strategic(body), Vec::new()),
        Verb::Delete => {
            let sent: SentDeleteOptions =
                serde_json::from_value(body).map_err(ApiError::internal)?;
            return registry.delete(&request, &sent.check()?).await.map(|_| Bytes::new());
        }
    };
    Ok(registry.write(request, change).await?.object)
}
