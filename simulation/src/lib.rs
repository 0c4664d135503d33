//! A model of an OpenShift cluster that autoscales: the workload controllers, the scheduler,
//! Machines and the cluster autoscaler. It does no I/O and reads no clock. The same objects, seed
//! and times give the same result, however the time between them is cut into steps.
//!
//! This crate is a part of `autoscaling-apiserver` and makes no promise of a stable API.
//!
//! # Offline
//!
//! Give a [`Simulation`] its objects, and advance it. It makes its changes to itself.
//!
//! ```
//! # use autoscaling_apiserver_simulation::*;
//! # use std::time::Duration;
//! let pool = br#"{"metadata": {"name": "a", "namespace": "openshift-machine-api"},
//!     "spec": {"replicas": 0, "template": {"spec": {"providerSpec": {"value": {"instanceType": "m6i.xlarge"}}}}}}"#;
//! let limits = br#"{"metadata": {"name": "a", "namespace": "openshift-machine-api"},
//!     "spec": {"minReplicas": 0, "maxReplicas": 5, "scaleTargetRef": {"name": "a"}}}"#;
//!
//! let start = Time::from_unix_millis(1_767_225_600_000);
//! let mut simulation = Simulation::new(Config { history: true, ..Config::default() }, start);
//! simulation.observe(Object::parse(Kind::MachineSet, pool)?);
//! simulation.observe(Object::parse(Kind::MachineAutoscaler, limits)?);
//! simulation.observe(Object::parse(Kind::ClusterAutoscaler, br#"{"metadata": {"name": "default"}}"#)?);
//! simulation.start_ready();
//!
//! let requests = Resources { cpu: 3000, ..Resources::default() };
//! simulation.submit(&Task { count: 2, duration: Duration::from_secs(60), requests, ..Task::default() })?;
//! while let Some(due) = simulation.next_due() {
//!     simulation.advance(due);
//! }
//! let waits = simulation.take_records().into_iter().filter_map(|record| match record.what {
//!     Happening::PodStarted { pod, .. } => Some(record.at.since(pod.created).as_secs()),
//!     _ => None,
//! });
//! assert_eq!(waits.collect::<Vec<_>>(), [190, 190]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - Every namespaced object needs its namespace. Hand over only what users wrote: no Nodes,
//!   Machines or statuses, and nothing that a controller made.
//! - The model stands in for the operator, for priority admission and for the garbage collector.
//! - To change something at a time, [`advance`](Simulation::advance) to it and then
//!   [`submit`](Simulation::submit), [`scale`](Simulation::scale) or
//!   [`observe`](Simulation::observe).
//! - [`Record`]s give timelines, waits, evictions, and the causes of waits and of kept Nodes. Take
//!   them as you go, and call [`close_spans`](Simulation::close_spans) before the last time.
//! - [`pools`](Simulation::pools), [`warnings`](Simulation::warnings),
//!   [`unplaceable`](Simulation::unplaceable) and [`stuck_budgets`](Simulation::stuck_budgets)
//!   need no time to pass.
//!
//! # Live
//!
//! The model writes through an [`Api`], one ready-made [`Request`] at a time, and waits for each
//! answer, so it runs on a thread of its own. It copes with refusals, and takes a created object as
//! it was stored, with the name, uid and changes that the server gave it.
//!
//! ```text
//! loop {
//!     // observe() or forget() all that was stored up to the model's last write
//!     if simulation.step(&mut api) { continue }
//!     if simulation.now() >= target { break }      // settled: sleep until next_due() or a change
//!     clock.set(simulation.move_towards(target));
//! }
//! ```
//!
//! - Follow each [`Kind`] that [`is_followed`](Kind::is_followed). Before each step, hand over every
//!   object that has changed, whoever wrote it, **in its latest state only** and in the order of the
//!   changes. The model's own writes must come back too.
//! - Let the operator and the garbage collector finish before the time moves.
//! - After a restart or a reset, make a new `Simulation` and hand it every stored object, in the
//!   order of [`Kind::ALL`] and oldest first. Only the autoscaler's timers and back-offs are lost,
//!   as they are on a cluster.
//! - [`Object::warnings`] is what admission should tell an object's author. The model makes Events
//!   of the same.
//! - Service accounts, garbage collection and the expiry of Events are the driver's.

// In layers: a module imports only from its own group and those above it.
mod config;
mod kind;
mod names;
mod time;

mod api;
pub mod keys;
mod reasons;
mod resources;
mod size;

mod history;
mod objects;
mod table;

mod fit;

mod cluster;

mod world;

mod kubelet;
mod scheduler;
mod task;
mod workloads;

mod autoscaler;
mod machines;

mod simulation;

mod explain;

pub use api::{Api, Refusal, Request, Verb};
pub use config::{Config, Part};
pub use explain::{NodeUse, Pool, StuckBudget, Unplaceable, Waiting, Warning};
pub use history::{Evictor, Happening, PodInfo, Record};
pub use kind::Kind;
pub use names::Name;
pub use objects::{Object, Priorities, Unreadable};
pub use reasons::{Blocker, KeepCause, Misfit, Obstacle, WaitCause};
pub use resources::Resources;
pub use simulation::Simulation;
pub use task::Task;
pub use time::Time;
