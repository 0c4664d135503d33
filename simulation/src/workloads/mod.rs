//! The controllers that make Pods, and the one that keeps disruption budgets' status.

pub(crate) mod budget;
mod claims;
pub(crate) mod cron_job;
pub(crate) mod daemon_set;
pub(crate) mod deployment;
pub(crate) mod job;
mod pods;
pub(crate) mod replica_set;
mod revisions;
mod rollout;
pub(crate) mod stateful_set;
