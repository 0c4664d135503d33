//! `run`: a private server for the lifetime of one command.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;
use std::time::Duration;

use rustix::process::Signal;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::flags::ServerFlags;
use super::logging::Level;
use super::serve::write_kubeconfig;
use super::unix::{Signals, exit_code, pass_on, raise_file_limit};
use crate::BoxError;
use crate::server::{Config, Server};

#[derive(clap::Args)]
pub struct Args {
    /// The command, which gets KUBECONFIG, AUTOSCALING_APISERVER_URL and USE_EXISTING_CLUSTER=true
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Always on here; accepted so that the flags of `serve` can be reused
    #[arg(long = "in-memory", hide = true)]
    _in_memory: bool,
    /// Likewise
    #[arg(long = "fixture", hide = true)]
    _fixture: bool,
    #[command(flatten)]
    server: ServerFlags,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    args.server.logging.start(Level::Warn);
    let (program, arguments) = args.command.split_first().ok_or("no command was given")?;
    let server = Server::start(Config { fixture: true, ..args.server.config(0) }).await?;
    if let Some(controls) = &server.controls {
        controls.settle().await;
    }
    // From here on no signal may end us before the folder is removed.
    let mut keyboard = Keyboard::listen()?;
    let mut signals = Signals::to_pass_on()?;
    let folder = tempfile::Builder::new().prefix("autoscaling-apiserver-").tempdir()?;
    let kubeconfig = std::path::absolute(
        args.server.kubeconfig_out.unwrap_or_else(|| folder.path().join("kubeconfig")),
    )?;
    write_kubeconfig(&server, &kubeconfig)?;

    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .env("KUBECONFIG", kubeconfig)
        .env("AUTOSCALING_APISERVER_URL", &server.url);
    // kubectl would leave a cache for this port in the user's home, and trust it on the next run.
    command.env("USE_EXISTING_CLUSTER", "true").env("KUBECACHEDIR", folder.path().join("cache"));
    let spawned = command.spawn();
    // Only now, so that the command inherits the limit that its user chose.
    raise_file_limit();
    let code = match spawned {
        Ok(mut child) => loop {
            tokio::select! {
                status = child.wait() => break exit_code(status?),
                signal = signals.next() => if !keyboard.sent(signal) {
                    pass_on(signal, &mut child);
                },
            }
        },
        Err(error) => {
            super::tell(format_args!("error: cannot run {}: {error}", program.display()));
            // A shell's codes for the same.
            if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
        }
    };
    server.stop(Duration::ZERO).await;
    Ok(u8::try_from(code).unwrap_or(u8::MAX).into())
}

/// Tells Ctrl-C and Ctrl-\ from `kill`. The terminal sends those to the command too, and many
/// programs take a second one as the order to skip their clean-up.
struct Keyboard(SignalsInfo<WithRawSiginfo>);

impl Keyboard {
    const SIGNALS: [Signal; 2] = [Signal::INT, Signal::QUIT];
    /// Linux's `si_code` for a signal that no process sent. Elsewhere every signal is passed on.
    const SI_KERNEL: i32 = 0x80;

    /// Handlers run in the order that they were added, so this must come before [`Signals`].
    fn listen() -> std::io::Result<Self> {
        SignalsInfo::new(Self::SIGNALS.map(Signal::as_raw)).map(Self)
    }

    fn sent(&mut self, signal: Signal) -> bool {
        if !Self::SIGNALS.contains(&signal) {
            return false;
        }
        let arrivals = self.0.pending().filter(|info| info.si_signo == signal.as_raw());
        arrivals.last().is_some_and(|info| info.si_code == Self::SI_KERNEL)
    }
}
