//! Finds TKG's settings in a file of any of their forms.

use std::collections::HashMap;

use apimachinery::Object;
use serde_json::Value;

use super::keys::{self, Key};
use super::{Report, assignments, values};
use crate::manifest::{self, Document};

/// Where in a document settings may be.
const PLACES: [&str; 3] = ["", "autoscaler.", "spec.cluster.clusterConfigSpec.autoscaler."];

/// A setting as the user wrote it.
#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    pub line: usize,
    pub text: String,
}

impl Entry {
    pub fn parse<T>(
        &self,
        read: fn(&str) -> Result<T, String>,
        report: &mut Report<'_>,
    ) -> Option<T> {
        let fault = |reason| report.fault(Some(self.line), format!("{}: {reason}", self.name));
        read(&self.text).map_err(fault).ok()
    }
}

/// The settings of a file that have a value.
#[derive(Default)]
pub(super) struct Input {
    entries: HashMap<&'static str, Entry>,
}

impl Input {
    pub fn read(text: &str, report: &mut Report<'_>) -> Self {
        let mut input = Self::default();
        let results = manifest::parse(report.file, text);
        let is_yaml =
            results.iter().all(Result::is_ok) && results.iter().flatten().any(has_settings);
        if !is_yaml && is_assignments(text) {
            input.read_assignments(text, report);
            return input;
        }
        let mut first_line = None;
        for result in results {
            match result {
                Ok(document) if has_settings(&document) => match first_line.replace(document.line) {
                    None => input.read_document(&document, report),
                    Some(line) => report.fault(
                        Some(document.line),
                        format!("the document on line {line} has autoscaler settings too; convert one cluster at a time"),
                    ),
                },
                Ok(document) if document.value.kind() == "MachineAutoscaler" => report.fault(
                    Some(document.line),
                    "this is a MachineAutoscaler already; use --to tkg to convert it back",
                ),
                Ok(_) => {}
                Err(fault) => report.faults.push(fault),
            }
        }
        input
    }

    pub fn get(&self, key: Key) -> Option<&Entry> {
        self.entries.get(key.flat)
    }

    /// The name of a setting in the spelling that the file uses.
    pub fn spell(&self, key: Key) -> &'static str {
        let is_block = self.get(keys::ENABLE).is_some_and(|entry| entry.name == keys::ENABLE.block);
        if is_block { key.block } else { key.flat }
    }

    fn read_document(&mut self, document: &Document, report: &mut Report<'_>) {
        for (place, name, value) in fields(document) {
            let path = format!("{place}{name}");
            let line = document.line_of(&path);
            if keys::find(name).is_some() && document.duplicates.iter().any(|(p, _)| *p == path) {
                report
                    .notice(Some(line), format!("{name}: set more than once; this value is used"));
            }
            self.insert(Entry { name: name.clone(), line, text: values::text(value) }, report);
        }
    }

    fn read_assignments(&mut self, text: &str, report: &mut Report<'_>) {
        for (text, line) in text.lines().zip(1..) {
            let found = assignments::parse(text);
            let (name, rest) = assignments::split_name(assignments::statement(text));
            if found.is_empty() && rest.trim_start().starts_with(':') && keys::find(name).is_some()
            {
                report
                    .fault(Some(line), format!("{name}: expected {name}=value, as on other lines"));
            }
            for (name, value) in found {
                // As in a shell, the last assignment counts, even an empty one.
                if let Some(key) = keys::find(name) {
                    self.entries.remove(key.flat);
                }
                self.insert(Entry { name: name.into(), line, text: value.trim().into() }, report);
            }
        }
    }

    fn insert(&mut self, entry: Entry, report: &mut Report<'_>) {
        let Entry { name, line, text } = &entry;
        match keys::find(name) {
            _ if text.is_empty() => {}
            Some(key) => match self.get(key) {
                Some(other) if other.text != *text => report.fault(
                    Some(*line),
                    format!("{name}: contradicts {} on line {}", other.name, other.line),
                ),
                _ => {
                    self.entries.insert(key.flat, entry);
                }
            },
            None if keys::is_near_miss(name) => {
                report.notice(Some(*line), format!("{name}: not a setting that converts; ignored"));
            }
            None => {}
        }
    }
}

/// The place, name and value of each field that could be a setting.
fn fields(document: &Document) -> impl Iterator<Item = (&'static str, &String, &Value)> {
    PLACES.into_iter().flat_map(|place| {
        let block = place.split_terminator('.').fold(&document.value, |value, name| &value[name]);
        block.as_object().into_iter().flatten().map(move |(name, value)| (place, name, value))
    })
}

fn has_settings(document: &Document) -> bool {
    fields(document).any(|(_, name, _)| keys::find(name).is_some())
}

/// Whether a text begins with an assignment, or assigns a setting anywhere.
fn is_assignments(text: &str) -> bool {
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.enumerate().any(|(index, line)| {
        assignments::parse(line).iter().any(|(name, _)| index == 0 || keys::find(name).is_some())
    })
}
