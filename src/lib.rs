//! A standalone Kubernetes API server that emulates `autoscaling.openshift.io`.
//!
//! As a library it gives each test a server of its own. See [`Fixture`].
//!
//! ```
//! use autoscaling_apiserver::{Fault, Fixture, Verb};
//! # use std::io::{Read, Write};
//! # fn list_machine_sets(url: &str) -> std::io::Result<()> {
//! #     let address = url.trim_start_matches("http://");
//! #     let path = "/apis/machine.openshift.io/v1beta1/machinesets";
//! #     loop {
//! #         let mut stream = std::net::TcpStream::connect(address)?;
//! #         write!(stream, "GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n")?;
//! #         let mut answer = String::new();
//! #         stream.read_to_string(&mut answer)?;
//! #         if !answer.starts_with("HTTP/1.0 429") { return Ok(()) }
//! #     }
//! # }
//!
//! let server = Fixture::builder().load("examples/manifests").start()?;
//! server.add_fault(Fault::status(429).verb(Verb::List).times(1));
//!
//! // The code under test, which should try again after a 429.
//! list_machine_sets(server.url())?;
//!
//! let codes: Vec<_> = server.requests().iter().map(|request| request.code).collect();
//! assert_eq!(codes, [429, 200]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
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
mod dialer;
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
pub use runtime::ClockMode;
pub use server::Profile;

/// A failure that needs only to be told, in one line.
type BoxError = Box<dyn std::error::Error + Send + Sync>;
