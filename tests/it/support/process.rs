//! Runs the real binary.

use std::fs::{self, File};
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use super::{Client, patiently};

const LOG: &str = "stderr.log";

/// The binary with `arguments`, set to be killed when its handle is dropped.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_autoscaling-apiserver"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    command
}

/// Runs the binary to its end in an empty folder, with `input` on its standard input.
pub async fn run(arguments: &[&str], input: &[u8]) -> Exit {
    let folder = TempDir::new().unwrap();
    let mut child = command(arguments).current_dir(&folder).stderr(Stdio::piped()).spawn().unwrap();
    let (_, output) = patiently("the program to exit", async {
        tokio::join!(feed(&mut child, input), child.wait_with_output())
    })
    .await;
    let output = output.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Exit { status: output.status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn feed<'a>(child: &mut Child, input: &'a [u8]) -> impl Future<Output = ()> + use<'a> {
    let mut stdin = child.stdin.take().unwrap();
    // A program may exit without reading its input.
    async move { _ = stdin.write_all(input).await }
}

/// How a process ended.
#[derive(Debug)]
pub struct Exit {
    pub status: ExitStatus,
    /// For a [`Process`], what followed the line with its URL.
    pub stdout: String,
    pub stderr: String,
}

/// A server on a free port, in a working folder of its own. Dropping it kills it.
pub struct Process {
    pub url: String,
    pub client: Client,
    child: Child,
    stdout: BufReader<ChildStdout>,
    folder: TempDir,
}

impl Process {
    /// Starts a server with `flags` and waits until it is ready.
    pub async fn start(flags: &[&str]) -> Self {
        Self::start_with_input(flags, None).await
    }

    /// Like [`Process::start`]. Standard input gets `input` and is closed, or else stays open.
    pub async fn start_with_input(flags: &[&str], input: Option<&[u8]>) -> Self {
        Self::launch(&mut command(flags), input).await
    }

    /// Like [`Process::start`], with more variables in its environment.
    pub async fn start_with_variables(flags: &[&str], variables: &[(&str, &Path)]) -> Self {
        Self::launch(command(flags).envs(variables.iter().copied()), None).await
    }

    async fn launch(command: &mut Command, input: Option<&[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let log = folder.path().join(LOG);
        let mut child = command
            .args(["--listen", "127.0.0.1:0"])
            .current_dir(&folder)
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        if let Some(input) = input {
            patiently("the server to read its input", feed(&mut child, input)).await;
        }
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut line = String::new();
        patiently("the server's URL", stdout.read_line(&mut line)).await.unwrap();
        let Some(url) = line.strip_suffix('\n') else {
            panic!("the server did not start: {}", fs::read_to_string(log).unwrap());
        };
        Self { url: url.to_owned(), client: Client::new(url), child, stdout, folder }
    }

    /// `host:port`.
    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    /// The working folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder().join(LOG)).unwrap_or_default()
    }

    /// Sends `signal` and waits for the exit.
    pub async fn stop(mut self, signal: Signal) -> Exit {
        let pid = Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap();
        kill_process(pid, signal).unwrap();
        let status = patiently("the server to exit", self.child.wait()).await.unwrap();
        let mut stdout = String::new();
        self.stdout.read_to_string(&mut stdout).await.unwrap();
        Exit { status, stdout, stderr: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The log of {}:\n{}", self.url, self.log());
        }
    }
}
