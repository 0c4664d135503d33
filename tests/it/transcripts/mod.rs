//! Replays the answers recorded from kube-apiserver. `tests/transcripts/README.md` has the format.

mod compare;
mod mask;
mod replay;

use std::path::{Path, PathBuf};
use std::{env, fs};

use futures_util::{StreamExt, stream};
use regex::Regex;

use self::replay::{Case, replay};
use crate::support::Process;

const CASES_AT_ONCE: usize = 8;

#[tokio::test]
async fn api() {
    check("api", &["--no-operator"]).await;
}

#[tokio::test]
async fn cluster() {
    check("cluster", &["--no-operator"]).await;
}

#[tokio::test]
async fn corners() {
    check("corners", &["--no-operator"]).await;
}

#[tokio::test]
async fn crds() {
    check("crds", &["--no-operator"]).await;
}

#[tokio::test]
async fn kinds() {
    check("kinds", &["--no-operator"]).await;
}

#[tokio::test]
async fn kubernetes() {
    check("kubernetes", &["--profile", "kubernetes", "--authorization-mode", "RBAC"]).await;
}

#[tokio::test]
async fn operator() {
    check("operator", &[]).await;
}

#[test]
fn every_folder_has_a_test() {
    assert_eq!(folders(), ["api", "cluster", "corners", "crds", "kinds", "kubernetes", "operator"]);
}

async fn check(folder: &str, flags: &[&str]) {
    let cases = selected(folder);
    if cases.is_empty() {
        assert!(env::var_os("CASES").is_some(), "{folder} has no cases");
        assert!(folders().iter().any(|other| !selected(other).is_empty()), "CASES matches nothing");
        return;
    }
    let server = Process::start(flags).await;
    let client = &server.client;
    let mut faults: Vec<String> = stream::iter(&cases)
        .map(async |case| Some(format!("{}: {}", case.name, replay(client, case).await.err()?)))
        .buffer_unordered(CASES_AT_ONCE)
        .filter_map(async |fault| fault)
        .collect()
        .await;
    faults.sort();
    assert!(
        faults.is_empty(),
        "{}\n\n{} of {} cases failed",
        faults.join("\n\n"),
        faults.len(),
        cases.len()
    );
}

/// The cases of `folder`, named `folder/file/case`, that the pattern in `CASES` matches.
fn selected(folder: &str) -> Vec<Case> {
    let filter = Regex::new(&env::var("CASES").unwrap_or_default()).expect("CASES is a regex");
    let mut selected = Vec::new();
    for file in entries(folder) {
        let topic = file.file_stem().unwrap().display();
        let cases: Vec<Case> = serde_json::from_slice(&fs::read(&file).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let cases = cases
            .into_iter()
            .map(|case| Case { name: format!("{folder}/{topic}/{}", case.name), ..case });
        selected.extend(cases.filter(|case| filter.is_match(&case.name)));
    }
    selected
}

fn folders() -> Vec<String> {
    let folders = entries("").into_iter().filter(|path| path.is_dir());
    folders.map(|path| path.file_name().unwrap().display().to_string()).collect()
}

fn entries(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transcripts").join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}
