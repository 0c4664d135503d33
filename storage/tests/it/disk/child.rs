//! Running part of a test in a process of its own, which can be killed or limited.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const VARIABLE: &str = "STORAGE_TEST_DIRECTORY";

/// The directory to work in, if this process is the child.
pub fn directory() -> Option<PathBuf> {
    env::var_os(VARIABLE).map(PathBuf::from)
}

/// Runs the calling test again, as the child.
pub fn command(directory: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture", "--quiet"]);
    command.env(VARIABLE, directory).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs the child to its end. It must pass, and print no panic on the way.
pub fn run(directory: &Path) {
    let output = command(directory).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
