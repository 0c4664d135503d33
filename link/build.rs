//! Has the linker put the functions of a read, of a write and of the start next to each other.
//!
//! Most of an idle server's memory is its own code, which Linux maps 64 KiB at a time. Left
//! scattered, the 2 MiB that a start runs bring in most of the rest, and a request's code spans
//! more pages than the processor keeps at hand.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=link/start.ld");
    let is = |name, wanted: &str| var(name).unwrap_or_default() == wanted;
    // lld and GNU ld read such a script. A linker that the user has chosen may not.
    let has_usual_linker = is("RUSTC_LINKER", "") && is("CARGO_ENCODED_RUSTFLAGS", "");
    if is("PROFILE", "release") && is("TARGET", "x86_64-unknown-linux-gnu") && has_usual_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/link/start.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
