//! The command line, a file for each subcommand. This is not part of the library's API.

mod convert;
mod envtest;
mod export;
mod flags;
mod import;
mod logging;
mod run;
mod serve;
mod simulate;
mod unix;
mod validate;
mod why;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use futures_util::future::LocalBoxFuture;

use crate::BoxError;
use crate::manifest::Faults;

/// A standalone Kubernetes API server that emulates autoscaling.openshift.io.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the API (the default)
    Serve(Box<serve::Args>),
    /// Run a command against a private server in memory
    Run(Box<run::Args>),
    /// Fill a folder with a kube-apiserver and an etcd for envtest, and print its path
    Envtest(envtest::Args),
    /// Ask a live cluster why a Pod waits, a Node stays or a MachineSet has its size
    Why(why::Args),
    /// Work out what autoscaler settings would do to a load, and at what cost
    Simulate(simulate::Args),
    /// Check manifests, with no server running
    Validate(validate::Args),
    /// Turn Tanzu autoscaler settings into OpenShift's objects, or back
    Convert(convert::Args),
    /// Write every object of a store or a running server as YAML
    Export(export::Args),
    /// Restore an export into an empty store
    Import(import::Args),
}

fn dispatch(cli: Cli) -> Result<ExitCode, BoxError> {
    match cli.command.unwrap_or(Command::Serve(Box::new(cli.serve))) {
        Command::Serve(args) => block_on(Box::pin(serve::run(*args))),
        Command::Run(args) => block_on(Box::pin(run::run(*args))),
        Command::Why(args) => block_on(Box::pin(why::run(args))),
        Command::Simulate(args) => block_on(Box::pin(simulate::run(args))),
        Command::Validate(args) => block_on(Box::pin(validate::run(args))),
        Command::Export(args) => block_on(Box::pin(export::run(args))),
        Command::Import(args) => block_on(Box::pin(import::run(args))),
        Command::Convert(args) => convert::run(args).map(|()| ExitCode::SUCCESS),
        Command::Envtest(args) => envtest::run(args).map(|()| ExitCode::SUCCESS),
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let outcome = envtest::stand_in().unwrap_or_else(|| dispatch(Cli::parse()));
    outcome.unwrap_or_else(|error| {
        match error.downcast_ref() {
            Some(Faults(all)) => all.iter().for_each(|fault| tell(format_args!("error: {fault}"))),
            None => tell(format_args!("error: {error}")),
        }
        ExitCode::FAILURE
    })
}

/// Boxed, so that the runtime is compiled once for all commands.
fn block_on(command: LocalBoxFuture<Result<ExitCode, BoxError>>) -> Result<ExitCode, BoxError> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        unix::survive_file_size_limit()?;
        command.await
    });
    // A read of standard input can't be interrupted, so waiting for it could take for ever.
    runtime.shutdown_background();
    outcome
}

/// Writes one line to standard error. Unlike `eprintln!`, it doesn't panic if that is closed.
fn tell(message: impl std::fmt::Display) {
    let line = one_line(&message.to_string()) + "\n";
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// `1 fault`, `2 faults`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Escapes what could break a line or steer a terminal.
fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}
