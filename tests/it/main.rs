//! The integration tests, in one binary so that they link once.
#![cfg(test)]

mod controller;
mod durability;
mod process;
mod support;
mod transcripts;
