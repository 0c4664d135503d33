//! The subcommands that work on files and stores.

mod backup;
mod convert;
mod damage;
#[cfg(target_os = "linux")]
mod full_disk;
mod sample;
mod simulate;
mod validate;

use crate::support::Exit;

/// Asserts exit status 0, and returns standard output.
#[track_caller]
fn succeeded(exit: Exit) -> String {
    assert!(exit.status.success(), "{exit:?}");
    exit.stdout
}

/// Asserts exit status 1 with one line on standard error, which names `cause`.
#[track_caller]
fn assert_refused(exit: &Exit, cause: &str) {
    assert_eq!((exit.status.code(), &*exit.stdout), (Some(1), ""), "{exit:?}");
    assert!(exit.stderr.lines().count() == 1 && exit.stderr.contains(cause), "{exit:?}");
}

fn example(name: &str) -> String {
    format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))
}
