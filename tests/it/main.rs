//! The integration tests, in one binary so that they link once.
#![cfg(test)]

mod api;
#[path = "../ca/mod.rs"]
mod ca;
mod cluster;
mod commands;
mod controller;
mod definitions;
mod durability;
mod fixture;
mod imports;
mod limits;
mod live;
mod operator;
mod process;
mod profiles;
mod security;
mod support;
mod transcripts;
mod webhooks;
