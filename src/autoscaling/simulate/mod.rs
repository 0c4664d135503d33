//! `simulate`: drives the model offline, with no store and no JSON, and reports on the run.

mod findings;
pub mod input;
pub mod note;
mod outcome;
pub mod output;
pub mod plan;
mod run;
mod series;
mod tally;
mod words;
