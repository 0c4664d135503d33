//! The scheduler's filters, over Nodes that can be changed on trial. The scheduler and the
//! autoscaler both decide with these.

mod fitter;
mod host;
mod hosts;
mod node_rules;
mod spread;
mod topology;

pub(crate) use fitter::Fitter;
pub(crate) use host::{Host, Profile, Resident};
pub(crate) use hosts::Hosts;
pub(crate) use node_rules::{NodeRules, matches_term};
