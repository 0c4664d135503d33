//! A damaged data directory, as the user of the binary meets it.

use std::fs;

use super::sample::{Directory, FILES};
use super::{assert_refused, succeeded};
use crate::support::run;

#[tokio::test]
async fn a_damaged_directory_opens_whole_or_is_refused_unchanged() {
    let whole = succeeded(Directory::sample().export().await);
    let mut random = fastrand::Rng::with_seed(1);
    let mut refusals = 0;
    for name in [FILES[0], FILES[1], FILES[2], FILES[2], FILES[2]] {
        for truncate in [true, false] {
            let directory = Directory::sample();
            let mut bytes = fs::read(directory.file(name)).unwrap();
            let at = random.usize(..bytes.len());
            if truncate {
                bytes.truncate(at)
            } else {
                bytes[at] ^= 0x55
            }
            fs::write(directory.file(name), bytes).unwrap();
            let contents = || FILES.map(|name| fs::read(directory.file(name)).unwrap());
            let before = contents();

            let exit = directory.export().await;
            if exit.status.success() {
                assert!(exit.stdout == whole, "{name} opened with less after damage at {at}");
                assert!(!exit.stderr.contains("panicked"), "{}", exit.stderr);
                continue;
            }
            assert_refused(&exit, "is damaged");
            let serve = ["--data-dir", directory.path(), "--listen", "127.0.0.1:0"];
            assert_refused(&run(&serve, b"").await, "is damaged");
            assert!(contents() == before, "a refusal changed {name}");
            refusals += 1;
        }
    }
    assert!(refusals > 0);
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let directory = Directory::sample();
    let marker = fs::read_to_string(directory.file("STORE")).unwrap();
    fs::write(directory.file("STORE"), marker.replace("format 1", "format 999")).unwrap();
    let serve = ["--data-dir", directory.path(), "--listen", "127.0.0.1:0"];
    assert_refused(&run(&serve, b"").await, "format version 999");
}
