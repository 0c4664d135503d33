//! The integration tests, in one binary so that they link once.
#![cfg(test)]

mod api;
mod cluster;
mod commands;
mod controller;
mod definitions;
mod durability;
mod fixture;
mod limits;
mod operator;
mod process;
mod security;
mod support;
mod transcripts;
