//! Reads all that the paths of a command line stand for, on every core.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use super::kustomize::Kustomized;
use super::parse::parse_as;
use super::walk::{File, Glob, Walk};
use super::{Document, ReadError, Reason, Skipped, Text, read_text};

/// Fewer files than this aren't worth a thread.
const BATCH: usize = 64;

/// What some files hold.
#[derive(Debug, Default)]
pub struct Manifests {
    /// In the order of the files. Those with a `skip` are among them, as `--load` tries them too.
    pub documents: Vec<Document>,
    pub faults: Vec<ReadError>,
    /// What was excluded, or can't be read and needn't be.
    pub skipped: Vec<Skipped>,
    pub generated: Generated,
}

/// What Helm's templates, kustomize's generators and broken documents seem to make.
#[derive(Debug, Default)]
pub struct Generated {
    pub kinds: BTreeSet<String>,
    pub names: BTreeSet<String>,
}

impl Generated {
    /// Reads a text that is no YAML line by line.
    fn scan(&mut self, text: &str) {
        let values = |key: &'static str| {
            let values = text.lines().filter_map(move |line| line.trim_start().strip_prefix(key));
            values.map(|value| value.trim().trim_matches(['"', '\'']).to_owned())
        };
        self.kinds.extend(values("kind:"));
        self.names.extend(values("name:"));
    }
}

impl Manifests {
    /// Adds what a text was parsed to.
    pub fn extend(&mut self, parsed: Vec<Result<Document, ReadError>>) {
        for result in parsed {
            match result {
                Ok(document) => self.documents.push(document),
                Err(fault) => self.faults.push(fault),
            }
        }
    }

    fn append(&mut self, other: Self) {
        self.documents.extend(other.documents);
        self.faults.extend(other.faults);
        self.skipped.extend(other.skipped);
        self.generated.kinds.extend(other.generated.kinds);
        self.generated.names.extend(other.generated.names);
    }
}

impl From<Vec<Document>> for Manifests {
    fn from(documents: Vec<Document>) -> Self {
        Self { documents, ..Self::default() }
    }
}

/// Reads files, `-` for standard input, and the manifests in and below folders. Only in a folder is
/// anything excluded or marked to be skipped.
pub fn read(paths: &[PathBuf], exclude: &[Glob]) -> Manifests {
    let mut walk = Walk::default();
    paths.iter().for_each(|path| walk.add(path, exclude));
    walk.kustomizations.sort();
    walk.kustomizations.dedup();
    let kustomized = on_all_cores(&walk.kustomizations, |path| Kustomized::read(path));
    let kustomized = Kustomized::join(kustomized);

    let mut all = Manifests { faults: walk.faults, ..Manifests::default() };
    let files = on_all_cores(&walk.files, |file| read_file(file, &kustomized));
    files.into_iter().for_each(|file| all.append(file));
    all.generated.names.extend(kustomized.generated);
    all
}

fn read_file(file: &File, kustomized: &Kustomized) -> Manifests {
    let mut read = Manifests::default();
    let found_at = file.found_at.as_deref();
    let skip = file.skip.or_else(|| kustomized.role(found_at?));
    if skip == Some(Reason::Excluded) {
        read.skipped.push(Skipped::unread(file.path.display().to_string(), None, Reason::Excluded));
        return read;
    }
    match read_text(&file.path) {
        Ok(Text { name, text }) => {
            read.extend(parse_as(&name, &text, found_at.is_some()));
            if skip == Some(Reason::HelmChart) || !read.faults.is_empty() {
                read.generated.scan(&text);
            }
        }
        Err(fault) => read.faults.push(fault),
    }
    for document in &mut read.documents {
        document.skip = skip.or(document.skip);
        if let Some(path) = found_at {
            document.caveats = kustomized.caveats(path, &document.value);
        }
    }
    if let Some(reason) = skip {
        let unread = read.faults.drain(..).map(|it| Skipped::unread(it.file, it.line, reason));
        read.skipped.extend(unread);
    }
    read
}

/// Maps items in their order. A pool of threads would outlive the server whose files it read.
fn on_all_cores<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= BATCH {
        return items.iter().map(map).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || -> Vec<(usize, Vec<R>)> {
        let batches = std::iter::from_fn(|| {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, items.chunks(BATCH).nth(index)?.iter().map(&map).collect()))
        });
        batches.collect()
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut batches = thread::scope(|scope| {
        // Where the system gives no thread, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..cores).filter_map(spawn).collect();
        let mut batches = work();
        for other in others {
            batches.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        batches
    });
    batches.sort_by_key(|(index, _)| *index);
    batches.into_iter().flat_map(|(_, batch)| batch).collect()
}
