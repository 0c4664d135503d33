//! The log, which goes to standard error.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    Error,
    Warn,
    Info,
    /// Also a line for each request
    Debug,
}

#[derive(clap::Args)]
#[group(id = "logging")]
#[command(next_help_heading = "Logging")]
pub struct Flags {
    /// How log lines are written
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
    /// The least that is logged [default: info, or warn under `run`]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<Level>,
}

impl Flags {
    pub fn start(&self, default: Level) {
        start(self.log_format == Format::Json, self.log_level.unwrap_or(default));
    }
}

pub fn start(json: bool, level: Level) {
    let level = match level {
        Level::Error => LevelFilter::ERROR,
        Level::Warn => LevelFilter::WARN,
        Level::Info => LevelFilter::INFO,
        Level::Debug => LevelFilter::DEBUG,
    };
    // Only our own crates: the libraries' debug output can hold headers, and so credentials.
    let ours = Targets::new().with_target("autoscaling_apiserver", level);
    let layer = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false);
    let layer = match json {
        true => layer.with_writer(io::stderr).json().flatten_event(true).boxed(),
        false => layer.with_writer(|| Lines).boxed(),
    };
    tracing_subscriber::registry().with(layer.with_filter(ours)).init();
}

/// Standard error, with each event kept on one line whatever users' text it quotes.
struct Lines;

impl Write for Lines {
    /// The formatter hands over one whole event at a time.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        super::tell(String::from_utf8_lossy(event).trim_end_matches('\n'));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
