//! Judges manifests as creates, each on its own, on every core.

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;

use super::{Fate, Mode, ensure_namespaces, faults, is_kept, resource_of, spelling, write};
use crate::catalog::Warnings;
use crate::manifest::{Document, Generated, Manifests, ReadError, Reason, Skipped, dotted};
use crate::registry::Registry;

/// How many documents one task takes.
const BATCH: usize = 64;

/// Something to say about a place in a file. Findings sort into reading order.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub file: String,
    pub line: Option<usize>,
    /// Empty if it is about a whole document or file.
    pub field: String,
    pub message: String,
}

impl Finding {
    pub fn new(document: &Document, field: impl Into<String>, message: impl Into<String>) -> Self {
        let field = field.into();
        let (file, line) = (document.file.clone(), Some(document.line_of(&field)));
        Self { file, line, field, message: message.into() }
    }

    /// `field: message`.
    pub fn text(&self) -> String {
        let Self { field, message, .. } = self;
        if field.is_empty() { message.clone() } else { format!("{field}: {message}") }
    }
}

impl From<ReadError> for Finding {
    fn from(ReadError { file, line, message }: ReadError) -> Self {
        Self { file, line, field: String::new(), message }
    }
}

impl From<&Finding> for ReadError {
    fn from(finding: &Finding) -> Self {
        Self::new(&finding.file, finding.line, finding.text())
    }
}

/// An object with no fault.
pub struct Accepted {
    /// As it was written, and where.
    pub document: Document,
    /// As the server would store it, with its defaults and its namespace.
    pub json: Bytes,
}

impl Accepted {
    /// The stored object as a typed view, or as a `Value`.
    pub fn view<T: DeserializeOwned + Default>(&self) -> T {
        serde_json::from_slice(&self.json).unwrap_or_default()
    }
}

/// What the server would say to some manifests.
#[derive(Default)]
pub struct Checked {
    /// Definitions and classes first, and then in the order of the files. Several may have one name.
    pub accepted: Vec<Accepted>,
    /// The documents that have a fault, or that a Template or kustomize has yet to complete.
    pub doubtful: Vec<Document>,
    /// In reading order.
    pub faults: Vec<Finding>,
    /// What the server would send as `Warning` headers.
    pub warnings: Vec<Finding>,
    /// About the skipped documents whose group is nearly a served one.
    pub near_misses: Vec<Finding>,
    /// In reading order.
    pub skipped: Vec<Skipped>,
    pub generated: Generated,
}

/// Checks manifests. The registry keeps only their definitions, classes and namespaces.
pub async fn check(registry: &Arc<Registry>, manifests: Manifests) -> Checked {
    let Manifests { documents, faults, skipped, generated } = manifests;
    let faults = faults.into_iter().map(Finding::from).collect();
    let mut all = Checked { faults, skipped, generated, ..Checked::default() };
    let mut objects = Vec::with_capacity(documents.len());
    for document in documents {
        match document.skip {
            Some(reason) => all.skipped.push(Skipped::of(&document, reason)),
            None => match document.template_objects() {
                None => objects.push(document),
                Some(Ok(inner)) => objects.extend(inner),
                Some(Err(fault)) => all.faults.push(fault.into()),
            },
        }
    }

    for document in objects.extract_if(.., |each| is_kept(each)).collect::<Vec<_>>() {
        all.judge(registry, document).await;
    }
    ensure_namespaces(registry, &objects).await;
    let judge = |batch: Vec<Document>| {
        let registry = registry.clone();
        tokio::spawn(async move {
            let mut checked = Checked::default();
            for document in batch {
                checked.judge(&registry, document).await;
            }
            checked
        })
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut batches = stream::iter(objects).chunks(BATCH).map(judge).buffered(4 * cores);
    while let Some(batch) = batches.next().await {
        all.append(batch.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())));
    }
    all.faults.sort();
    all.faults.dedup();
    all.skipped.sort();
    all
}

impl Checked {
    /// How many documents were checked.
    pub fn count(&self) -> usize {
        self.accepted.len() + self.doubtful.len()
    }

    fn append(&mut self, other: Self) {
        self.accepted.extend(other.accepted);
        self.doubtful.extend(other.doubtful);
        self.faults.extend(other.faults);
        self.warnings.extend(other.warnings);
        self.near_misses.extend(other.near_misses);
        self.skipped.extend(other.skipped);
    }

    async fn judge(&mut self, registry: &Registry, mut document: Document) {
        let catalog = registry.catalog();
        let (mut found, unknown) = resource_of(&catalog, &document)
            .map(|resource| faults::remove_obstacles(resource, &mut document))
            .unwrap_or_default();
        let warnings = Warnings::default();
        let mut json = None;
        match write(registry, &document, Mode::Check, &warnings).await {
            Fate::Written(answer) => json = Some(answer),
            Fate::Existed => json = Some(document.value.to_string().into()),
            Fate::Refused(error) => {
                // A blanked field has its fault already, and would be missed as well.
                let blanked: HashSet<_> = found.iter().map(|(field, _)| dotted(field)).collect();
                let refused = faults::of_refusal(&document, &error).into_iter();
                found.extend(refused.filter(|(field, _)| !blanked.contains(&dotted(field))));
            }
            Fate::Unserved if let Some(fault) = spelling::of_type(&catalog, &document) => {
                found.push(fault);
            }
            Fate::Unserved => {
                let near_miss = spelling::of_group(&catalog, &document);
                let near_miss = near_miss.map(|(field, why)| Finding::new(&document, field, why));
                self.near_misses.extend(near_miss);
                return self.skipped.push(Skipped::of(&document, Reason::UnservedKind));
            }
            Fate::Foreign => return self.skipped.push(Skipped::of(&document, Reason::Data)),
        }

        let (earlier, was_flawless) = (self.faults.len(), found.is_empty());
        found.retain(|(field, fault)| !document.caveats.may_mend(field, fault));
        // A strict write would stop at these. The lenient one went on, and found the other faults too.
        found.extend(unknown.into_iter().map(|field| (field, "unknown field".into())));
        self.faults.extend(found.into_iter().map(|(at, why)| Finding::new(&document, at, why)));
        self.faults.extend(document.duplicates.iter().map(|(field, line)| Finding {
            file: document.file.clone(),
            line: Some(*line),
            field: field.clone(),
            message: "duplicate field".into(),
        }));
        let warnings = warnings.take().into_iter().filter(|it| !it.starts_with("unknown field "));
        self.warnings.extend(warnings.map(|warning| Finding::new(&document, "", warning)));
        let is_whole = was_flawless && !document.caveats.has_unknowns();
        match json.filter(|_| is_whole && self.faults.len() == earlier) {
            Some(json) => self.accepted.push(Accepted { document, json }),
            None => self.doubtful.push(document),
        }
    }
}
