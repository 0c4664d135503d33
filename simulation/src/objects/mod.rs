//! Typed views of the stored objects: the fields that the model reads, and no others.

mod constraints;
mod cron;
mod hardware;
mod likeness;
mod machine;
mod meta;
mod node;
mod object;
mod pod;
mod pod_spec;
mod settings;
mod shape;
mod workloads;

pub(crate) use constraints::*;
pub(crate) use cron::Schedule;
pub(crate) use hardware::{Failure, Hardware};
pub(crate) use machine::*;
pub(crate) use meta::*;
pub(crate) use node::*;
pub(crate) use object::{Body, PriorityClass};
pub use object::{Object, Unreadable};
pub(crate) use pod::{Phase, Pod, Template};
pub use settings::Priorities;
pub(crate) use settings::{Expander, Limit, Settings};
pub(crate) use shape::{Role, Shape};
pub(crate) use workloads::*;
