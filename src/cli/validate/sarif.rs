//! Findings as SARIF 2.1.0, for code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::output::{FAULT_RULE, Report};
use crate::autoscaling::lint::Rule;
use crate::load::Finding;

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(report: &Report<'_>) -> Value {
    let here = std::env::current_dir().unwrap_or_default();
    let result = |finding: &Finding, rule: String, level: &str| {
        let place = json!({
            "artifactLocation": {"uri": uri(&finding.file, &here)},
            // Code scanning shows nothing that has no line.
            "region": {"startLine": finding.line.unwrap_or(1)},
        });
        json!({
            "ruleId": rule,
            "level": level,
            // Single braces would mark a placeholder.
            "message": {"text": finding.text().replace('{', "{{").replace('}', "}}")},
            "locations": [{"physicalLocation": place}],
        })
    };
    let level = if report.warnings_as_errors { "error" } else { "warning" };
    let faults = report.checked.faults.iter().map(|it| result(it, FAULT_RULE.into(), "error"));
    let warnings = report.warnings.iter().map(|it| result(&it.finding, it.rule.to_string(), level));

    let fault_rule =
        (FAULT_RULE.into(), "A document that can't be read or would be refused".into());
    let rules = [fault_rule].into_iter().chain(Rule::all());
    let rules = rules.map(|(id, text): (String, String)| {
        let help = match id == FAULT_RULE {
            true => "Mend the document, or leave its file out with --exclude.".to_owned(),
            false => format!("The message says what would happen. --ignore {id} turns this off."),
        };
        // GitHub asks for all three.
        let text = json!({"text": text});
        json!({"id": id, "shortDescription": text, "fullDescription": text, "help": {"text": help}})
    });
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Value::from_iter(rules),
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": Value::from_iter(faults.chain(warnings))}],
    })
}

/// Relative to the working directory where it can be, which code scanning takes for the repository.
fn uri(file: &str, here: &Path) -> String {
    let path = Path::new(file);
    let path = path.strip_prefix(here).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
    let scheme = if path.is_absolute() { "file://" } else { "" };
    let text = Some(path.to_string_lossy()).filter(|text| !text.is_empty()).unwrap_or(".".into());
    format!("{scheme}{}", utf8_percent_encode(&text, NOT_IN_A_PATH))
}
