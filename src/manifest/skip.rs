//! What is among a repository's YAML but is no whole object, and why.

use std::collections::BTreeMap;

use apimachinery::Object;
use serde::Serialize;
use serde_json::Value;

use super::Document;

/// Why a document is passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    UnservedKind,
    HelmChart,
    Patch,
    Data,
    Encrypted,
    Excluded,
}

impl Reason {
    /// What to call that many.
    pub fn noun(self, count: usize) -> &'static str {
        let (one, many) = match self {
            Self::UnservedKind => ("object of an unserved kind", "objects of unserved kinds"),
            Self::HelmChart => ("part of a Helm chart", "parts of Helm charts"),
            Self::Patch => ("kustomize patch", "kustomize patches"),
            Self::Data => ("data document", "data documents"),
            Self::Encrypted => ("SOPS-encrypted document", "SOPS-encrypted documents"),
            Self::Excluded => ("excluded file", "excluded files"),
        };
        if count == 1 { one } else { many }
    }
}

/// A document or a file that was passed over.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Skipped {
    pub file: String,
    pub line: Option<usize>,
    pub reason: Reason,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
}

impl Skipped {
    pub fn of(document: &Document, reason: Reason) -> Self {
        let (file, kind) = (document.file.clone(), document.value.kind().to_owned());
        Self { file, line: Some(document.line), reason, kind }
    }

    pub(super) fn unread(file: String, line: Option<usize>, reason: Reason) -> Self {
        Self { file, line, reason, kind: String::new() }
    }
}

/// `3 parts of Helm charts, 1 kustomize patch`.
pub fn summarize(skipped: &[Skipped]) -> String {
    let mut counts = BTreeMap::<Reason, usize>::new();
    skipped.iter().for_each(|each| *counts.entry(each.reason).or_default() += 1);
    let counts =
        counts.into_iter().map(|(reason, count)| format!("{count} {}", reason.noun(count)));
    counts.collect::<Vec<_>>().join(", ")
}

/// Why a document that is a list is no fault: it is a JSON patch or, if it was only `found` in a
/// folder, something like a playbook.
pub(super) fn of_list(value: &Value, found: bool) -> Option<Reason> {
    let items = value.as_array()?;
    let is_operation = |item: &Value| ["op", "path"].iter().all(|key| item[key].is_string());
    if !items.is_empty() && items.iter().all(is_operation) {
        return Some(Reason::Patch);
    }
    let is_object = |item: &Value| !item.api_version().is_empty() && !item.kind().is_empty();
    (found && !items.iter().any(is_object)).then_some(Reason::Data)
}

/// Why a document that was found in a folder is no whole object.
pub(super) fn of_object(value: &Value) -> Option<Reason> {
    let has = |key| value.get(key).is_some();
    let is_meant_as_object = match (value.api_version(), value.kind()) {
        ("", "Kustomization" | "Component") => false,
        ("", "") => has("metadata") && ["spec", "data", "stringData"].into_iter().any(has),
        // An install-config.yaml has the version `v1` and metadata.
        (version, "") => {
            version.contains('/') || ["spec", "data", "stringData"].into_iter().any(has)
        }
        _ => true,
    };
    if has_patch_directive(value) {
        Some(Reason::Patch)
    } else if value.get("sops").is_some_and(|sops| sops.get("mac").is_some()) {
        Some(Reason::Encrypted)
    } else {
        (!is_meant_as_object).then_some(Reason::Data)
    }
}

fn has_patch_directive(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            fields.iter().any(|(key, each)| key == "$patch" || has_patch_directive(each))
        }
        Value::Array(items) => items.iter().any(has_patch_directive),
        _ => false,
    }
}
