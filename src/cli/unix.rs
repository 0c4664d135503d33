//! What the command needs of Unix: signals, exit codes and limits.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use futures_util::FutureExt;
use futures_util::future::select_all;
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use tokio::signal::unix::{SignalKind, signal};

/// Listens from the moment that it is made.
pub struct Signals(Vec<(Signal, tokio::signal::unix::Signal)>);

impl Signals {
    fn of(numbers: &[Signal]) -> io::Result<Self> {
        let listen =
            |&number: &Signal| Ok((number, signal(SignalKind::from_raw(number.as_raw()))?));
        numbers.iter().map(listen).collect::<io::Result<_>>().map(Self)
    }

    pub fn that_end_the_server() -> io::Result<Self> {
        Self::of(&[Signal::INT, Signal::TERM])
    }

    pub fn to_pass_on() -> io::Result<Self> {
        Self::of(&[
            Signal::INT,
            Signal::TERM,
            Signal::HUP,
            Signal::QUIT,
            Signal::USR1,
            Signal::USR2,
        ])
    }

    pub async fn next(&mut self) -> Signal {
        let arrivals =
            self.0.iter_mut().map(|(number, stream)| Box::pin(stream.recv().map(|_| *number)));
        select_all(arrivals).await.0
    }
}

pub fn pass_on(signal: Signal, child: &mut tokio::process::Child) {
    // Until it is waited for, the id can't belong to another process.
    if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        let _ = process::kill_process(pid, signal);
    }
}

/// As a shell gives it: 128 and the signal's number for a command that was killed.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}

/// Each watch over HTTP/1.1 takes a descriptor, and the usual soft limit is 1,024.
pub fn raise_file_limit() {
    let maximum = process::getrlimit(Resource::Nofile).maximum;
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Makes a write beyond `ulimit -f` fail as on a full disk, where it would kill the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    // The handler outlives its listener.
    Signals::of(&[Signal::XFSZ]).map(drop)
}
