//! A standalone Kubernetes API server that emulates `autoscaling.openshift.io`.
//!
//! As a library it gives each test a server of its own. See [`Fixture`].
//!
//! ```
//! use autoscaling_apiserver::{Fault, Fixture, Verb};
//!
//! let server = Fixture::builder().load("examples/manifests").start()?;
//! server.add_fault(Fault::status(429).verb(Verb::Update).times(1));
//!
//! // Point the code under test at `server.url()` or `server.kubeconfig()`, and then:
//! server.settle();
//! assert!(server.requests().iter().all(|request| request.code < 500));
//! # Ok::<(), autoscaling_apiserver::Error>(())
//! ```

mod admission;
mod auth;
mod autoscaling;
mod catalog;
#[doc(hidden)]
pub mod cli;
mod cluster;
mod controllers;
mod controls;
mod endpoints;
mod fingerprint;
mod fixture;
mod kinds;
mod load;
mod manifest;
mod registry;
mod runtime;
mod server;
mod tls;

pub use apimachinery::Verb;
pub use controls::{Fault, LoggedRequest};
pub use fixture::{Builder, Error, Fixture};
pub use server::Profile;

/// A failure that needs only to be told, in one line.
type BoxError = Box<dyn std::error::Error + Send + Sync>;
