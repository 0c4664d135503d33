//! What `validate` prints.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::sarif;
use crate::BoxError;
use crate::autoscaling::lint::Warning;
use crate::cli::{count, tell};
use crate::load::{Checked, Finding};
use crate::manifest::{self, ReadError, Skipped};

/// The rule of every fault, in the formats where each finding has one.
pub const FAULT_RULE: &str = "invalid";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

pub struct Report<'a> {
    pub checked: &'a Checked,
    pub warnings: &'a [Warning],
    pub warnings_as_errors: bool,
    pub verbose: bool,
}

impl Report<'_> {
    pub fn print(&self, format: Format) -> Result<(), BoxError> {
        let Checked { faults, skipped, .. } = self.checked;
        let text = match format {
            Format::Text => faults.iter().map(|it| format!("{}\n", ReadError::from(it))).collect(),
            Format::Json => format!("{:#}\n", self.json()),
            Format::Sarif => format!("{:#}\n", sarif::log(self)),
        };
        match io::stdout().write_all(text.as_bytes()) {
            // The exit status still tells if nobody reads the output.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                return Err(format!("cannot write to standard output: {error}").into());
            }
            _ => {}
        }
        for Warning { finding, rule } in self.warnings.iter().filter(|_| format == Format::Text) {
            let text = format!("warning: {} [{rule}]", finding.text());
            tell(ReadError::new(&finding.file, finding.line, text));
        }
        for Skipped { file, line, reason, kind } in skipped.iter().filter(|_| self.verbose) {
            let kind = if kind.is_empty() { String::new() } else { format!(" ({kind})") };
            tell(ReadError::new(file, *line, format!("skipped: {}{kind}", reason.noun(1))));
        }
        if !skipped.is_empty() {
            tell(format_args!("skipped {}", manifest::summarize(skipped)));
        }
        tell(format_args!(
            "{} checked, {} skipped: {}, {}",
            count(self.checked.count(), "document"),
            skipped.len(),
            count(faults.len(), "fault"),
            count(self.warnings.len(), "warning"),
        ));
        Ok(())
    }

    fn json(&self) -> Value {
        let entry = |Finding { file, line, field, message }: &Finding, rule: &str| json!({"file": file, "line": line, "field": field, "message": message, "rule": rule});
        let faults = self.checked.faults.iter().map(|fault| entry(fault, FAULT_RULE));
        let warnings = self.warnings.iter().map(|it| entry(&it.finding, &it.rule.to_string()));
        json!({
            "checked": self.checked.count(),
            "faults": Value::from_iter(faults),
            "warnings": Value::from_iter(warnings),
            "skipped": self.checked.skipped,
        })
    }
}
