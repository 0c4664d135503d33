//! Stores manifests, for `--load` and `import`.

use std::collections::{BTreeSet, HashMap};

use apimachinery::go::quote;
use apimachinery::{ApiError, Object};
use futures_util::{StreamExt, stream};

use super::{
    Fate, Finding, Mode, ensure_namespaces, faults, is_foundation, namespace_of, resource_of,
    spelling, write,
};
use crate::catalog::{Catalog, Warnings};
use crate::kinds::core::service;
use crate::manifest::{self, Document, Faults, Manifests, ReadError, Reason, Skipped};
use crate::registry::{CONCURRENT_WRITES, Registry};

/// How many of the unserved kinds the log names.
const MAX_NAMED_KINDS: usize = 10;

/// Stores the documents, definitions and namespaces first, and logs what it skips. Returns how many
/// were written, or every fault.
pub async fn strictly(
    registry: &Registry,
    manifests: Manifests,
    mode: Mode,
) -> Result<usize, Faults> {
    let Manifests { documents, faults, skipped, .. } = manifests;
    let mut tally = Tally { mode, faults, skipped, written: 0, defined: HashMap::new() };
    let (foundations, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(is_foundation);
    let store = |document: Document| async move {
        let warnings = Warnings::default();
        let fate = write(registry, &document, mode, &warnings).await;
        (document, fate, warnings.take())
    };
    for document in foundations {
        let (document, fate, warnings) = store(document).await;
        tally.add(&registry.catalog(), document, fate, warnings);
    }
    ensure_namespaces(registry, &others).await;
    let mut stages: [Vec<Document>; 3] = Default::default();
    others.into_iter().for_each(|document| stages[stage(&document)].push(document));
    for documents in stages {
        let mut outcomes = stream::iter(documents).map(store).buffered(CONCURRENT_WRITES);
        while let Some((document, fate, warnings)) = outcomes.next().await {
            tally.add(&registry.catalog(), document, fate, warnings);
        }
    }
    tally.finish()
}

/// What shapes other objects comes first. A Service that names no address and no node port comes
/// last, lest it be given one that another names.
fn stage(document: &Document) -> usize {
    match document.value.kind() {
        "IPAddress" | "IngressClass" | "LimitRange" | "StorageClass" => 0,
        "Service" if !service::names_allocations(&document.value) => 2,
        _ => 1,
    }
}

struct Tally {
    mode: Mode,
    faults: Vec<ReadError>,
    skipped: Vec<Skipped>,
    written: usize,
    /// The first document for each key of the store.
    defined: HashMap<String, Document>,
}

impl Tally {
    fn add(&mut self, catalog: &Catalog, document: Document, fate: Fate, warnings: Vec<String>) {
        let is_stored = matches!(fate, Fate::Written(_) | Fate::Existed);
        if let Some(reason) = document.skip.filter(|_| !is_stored && self.mode == Mode::Load) {
            return self.skipped.push(Skipped::of(&document, reason));
        }
        if is_stored {
            self.log_warnings(&document, warnings);
        }
        let (kind, name) = (document.value.kind(), document.value.name());
        let fault = match (fate, self.mode) {
            (Fate::Refused(error), _) => {
                return self.faults.push(refusal(catalog, document, &error));
            }
            (Fate::Written(_), _) => {
                self.written += 1;
                return self.define(catalog, document, true);
            }
            (Fate::Existed, Mode::Load) => return self.define(catalog, document, false),
            (Fate::Foreign, Mode::Load) => {
                return self.skipped.push(Skipped::of(&document, Reason::Data));
            }
            (Fate::Unserved, Mode::Load) => {
                let slip = spelling::of_type(catalog, &document);
                if let Some((field, why)) = slip.or_else(|| spelling::of_group(catalog, &document))
                {
                    tracing::warn!("{}", ReadError::from(&Finding::new(&document, field, why)));
                }
                return self.skipped.push(Skipped::of(&document, Reason::UnservedKind));
            }
            (Fate::Existed, _) => format!("{kind} {} is given twice", quote(name)),
            (Fate::Foreign, _) => {
                "this is not a Kubernetes object: it lacks an apiVersion or a kind".into()
            }
            (Fate::Unserved, _) => spelling::of_type(catalog, &document).map_or_else(
                || format!("{kind} is not served in {}", document.value.api_version()),
                |(_, why)| why,
            ),
        };
        self.faults.push(ReadError::new(&document.file, Some(document.line), fault));
    }

    fn log_warnings(&self, document: &Document, mut warnings: Vec<String>) {
        // Advice is no use in a restore, but a dropped field is a loss.
        warnings.retain(|it| self.mode != Mode::Import || it.starts_with("unknown field "));
        let duplicates = document.duplicates.iter();
        let duplicates =
            duplicates.map(|(at, line)| (*line, format!("duplicate field {}", quote(at))));
        for (line, text) in duplicates.chain(warnings.into_iter().map(|it| (document.line, it))) {
            tracing::warn!("{}", ReadError::new(&document.file, Some(line), text));
        }
    }

    /// Notes what a document defines, and warns if an earlier one defines that differently.
    fn define(&mut self, catalog: &Catalog, mut document: Document, is_written: bool) {
        let is_compared = self.mode == Mode::Load && !document.value.name().is_empty();
        let Some(resource) = resource_of(catalog, &document).filter(|_| is_compared) else {
            return;
        };
        let namespace = if resource.namespaced { namespace_of(&document) } else { "" };
        let key = resource.key(namespace, document.value.name());
        // One may spell out `default` and the other not.
        document.value.unset(&["metadata", "namespace"]);
        let Some(first) = self.defined.get(&key) else {
            self.defined.insert(key, document);
            return;
        };
        if let Some(reason) = document.skip.filter(|_| !is_written) {
            self.skipped.push(Skipped::of(&document, reason));
        } else if first.value != document.value {
            let (used, unused) = if is_written { (&document, first) } else { (first, &document) };
            let message = format!(
                "{} {} is defined differently at {}:{}, so this one is not loaded",
                used.value.kind(),
                quote(used.value.name()),
                used.file,
                used.line
            );
            tracing::warn!("{}", ReadError::new(&unused.file, Some(unused.line), message));
        }
    }

    fn finish(mut self) -> Result<usize, Faults> {
        if !self.faults.is_empty() {
            self.faults.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
            return Err(Faults(self.faults));
        }
        if !self.skipped.is_empty() {
            let unserved = self.skipped.iter().filter(|each| each.reason == Reason::UnservedKind);
            let kinds: BTreeSet<_> =
                unserved.map(|each| each.kind.escape_default().to_string()).collect();
            let more = (kinds.len() > MAX_NAMED_KINDS).then(|| "and more".into());
            let kinds: Vec<_> = kinds.into_iter().take(MAX_NAMED_KINDS).chain(more).collect();
            let mut line = manifest::summarize(&self.skipped);
            if !kinds.is_empty() {
                line += &format!(" (not served: {})", kinds.join(", "));
            }
            tracing::warn!("skipped {line}; `validate --verbose` lists them");
        }
        Ok(self.written)
    }
}

/// A refusal, at the line of its first fault.
fn refusal(catalog: &Catalog, document: Document, error: &ApiError) -> ReadError {
    let obstacle = resource_of(catalog, &document)
        .and_then(|it| faults::remove_obstacles(it, &mut document.clone()).0.into_iter().next());
    if let Some((field, message)) = obstacle {
        return (&Finding::new(&document, field, message)).into();
    }
    let first = faults::of_refusal(&document, error).into_iter().next();
    let line = first.map_or(document.line, |(field, _)| document.line_of(&field));
    ReadError::new(&document.file, Some(line), error)
}
