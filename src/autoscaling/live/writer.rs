//! Puts the model's writes through the pipeline, from the thread of a step.

use apimachinery::ApiError;
use apimachinery::codec::json::Decoded;
use apimachinery::options::SentDeleteOptions;
use apimachinery::time::Time;
use bytes::Bytes;
use simulation::{Api, Refusal, Verb};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::catalog::{Request, Target};
use crate::registry::{Change, Patch, Registry};

pub(super) struct Writer<'a> {
    registry: &'a Registry,
    /// The model's time, which a running clock may be ahead of.
    now: Time,
    stop: &'a CancellationToken,
    count: usize,
}

impl<'a> Writer<'a> {
    pub fn new(registry: &'a Registry, now: Time, stop: &'a CancellationToken) -> Self {
        Self { registry, now, stop, count: 0 }
    }

    /// How many writes it has been asked for.
    pub fn count(&self) -> usize {
        self.count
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
}

impl Api for Writer<'_> {
    fn write(&mut self, write: simulation::Request) -> Result<Vec<u8>, Refusal> {
        self.count += 1;
        let stopped = || ApiError::unavailable("the simulation is stopping");
        let outcome = match self.target(&write) {
            _ if self.stop.is_cancelled() => Err(stopped()),
            Some(target) => {
                let request = Request::internal(write.manager, target, self.now);
                let sent = self.stop.run_until_cancelled(send(self.registry, request, write));
                Handle::current().block_on(sent).unwrap_or_else(|| Err(stopped()))
            }
            None => Err(ApiError::generic(404)),
        };
        outcome.map(Vec::from).map_err(|error| {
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
        Verb::Create => Change::Create(Decoded { value: body, duplicates: Vec::new() }),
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
