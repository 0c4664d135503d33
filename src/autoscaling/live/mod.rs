//! The live driver: it shows the model what is stored, and stores what the model does.

mod admission;
mod changes;
mod writer;

use std::sync::Arc;

use apimachinery::ApiError;
use apimachinery::time::Time;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use simulation::{Config, Kind, Simulation};
use tokio_util::sync::CancellationToken;

pub use self::admission::Advice;
use self::changes::Changes;
use self::writer::Writer;
use crate::controllers::{Commit, Stepper};
use crate::registry::Registry;
use crate::runtime::compute;

/// After this many writes the controllers get their turn. It is well within what history holds.
const WRITES_PER_STEP: usize = 1000;

/// The simulated cluster of one server.
pub struct Live {
    registry: Arc<Registry>,
    config: Config,
    changes: Mutex<Changes>,
    /// When the model is next due if nothing changes.
    due: Mutex<Option<Time>>,
    /// The thread of a step holds the lock, even after its caller has gone.
    model: Arc<tokio::sync::Mutex<Model>>,
}

enum Model {
    Unstarted,
    Running(Box<Simulation>),
    /// A step has panicked.
    Broken,
}

impl Live {
    pub fn new(registry: Arc<Registry>, config: Config) -> Self {
        let (changes, due) = Default::default();
        Self { registry, config, changes, due, model: Arc::new(Model::Unstarted.into()) }
    }

    /// Why a Pod, Node or MachineSet is as it is. `None` if there is none of that name.
    pub async fn why(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Vec<String>>, ApiError> {
        let (mut model, now) = (self.model.clone().lock_owned().await, self.registry.clock.now());
        let (namespace, name) = (namespace.to_owned(), name.to_owned());
        compute(true, move || match &mut *model {
            Model::Running(simulation) => {
                simulation.move_towards(now.into());
                Ok(simulation.why(kind, &namespace, &name))
            }
            Model::Unstarted => Err(ApiError::unavailable("this server isn't running the cluster")),
            Model::Broken => Err(ApiError::internal("the simulation has stopped: see the log")),
        })
        .await
    }

    async fn take_step(&self) -> Result<Option<Time>, ApiError> {
        let mut model = self.model.clone().lock_owned().await;
        let (changes, now) = (std::mem::take(&mut *self.changes.lock()), self.registry.clock.now());
        let (config, stop) = (self.config.clone(), CancellationToken::new());
        let (registry, _stop_with_caller) = (self.registry.clone(), stop.clone().drop_guard());
        // The model must meet a failing store itself, or it would try again without a pause.
        let is_wary = changes.has_corrections;
        let step = compute(true, move || {
            let mut simulation = match std::mem::replace(&mut *model, Model::Broken) {
                Model::Broken => return Ok((None, Vec::new())),
                Model::Unstarted => {
                    let mut simulation = Box::new(Simulation::new(config, now.into()));
                    changes.show_oldest_first(&mut simulation);
                    simulation
                }
                Model::Running(mut simulation) => {
                    simulation.move_towards(now.into());
                    changes.show(&mut simulation);
                    simulation
                }
            };
            let mut writer = Writer::new(&registry, simulation.now().into(), &stop, is_wary);
            while writer.count() < WRITES_PER_STEP
                && !stop.is_cancelled()
                && simulation.step(&mut writer)
            {}
            let (due, lost) = (simulation.next_due(), writer.finish());
            *model = Model::Running(simulation);
            Ok((due, lost))
        });
        let (due, lost) = step.await?;
        lost.iter().for_each(|key| self.changes.lock().correct(self.registry.store(), key));
        Ok(due.map(Time::from))
    }
}

impl Stepper for Live {
    fn observe(&self, commit: &Commit) {
        self.changes.lock().note(commit);
    }

    fn next_due(&self) -> Option<Time> {
        if self.changes.lock().is_empty() { *self.due.lock() } else { Some(Time::MIN_UTC) }
    }

    fn step(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            let due = self.take_step().await.unwrap_or_else(|error| {
                tracing::error!(%error, "the simulation has stopped until a restart or a reset");
                None
            });
            *self.due.lock() = due;
        })
    }

    fn forget(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            *self.model.lock().await = Model::Unstarted;
            (*self.changes.lock(), *self.due.lock()) = Default::default();
        })
    }
}
