//! `validate`: what the server would say to each manifest, without a server.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use apimachinery::Object;
use apimachinery::go::quote;
use futures_util::StreamExt;

use super::flags::ProfileFlag;
use super::{count, one_line, tell};
use crate::autoscaling::operator::{Operator, is_supported_target};
use crate::catalog::{Catalog, Resource, split_api_version};
use crate::load::{self, Fate, Mode, Outcome};
use crate::manifest::{self, Document};
use crate::server::Config;
use crate::{BoxError, server};

const OUR_GROUP: &str = "autoscaling.openshift.io";
/// The one kind of that group which belongs to another operator.
const NEIGHBOUR: &str = "VerticalPodAutoscalerController";

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of manifests, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the schemas only, without the admission rules
    #[arg(long)]
    no_operator: bool,
    /// Take a GCPManagedMachinePool or an AutoscalingGroup for a supported target
    #[arg(long)]
    extra_scale_targets: bool,
    #[command(flatten)]
    profile: ProfileFlag,
}

/// Findings as their file, their line and the rest, so that they sort into reading order.
#[derive(Default)]
struct Report {
    faults: Vec<(String, usize, String)>,
    warnings: Vec<(String, usize, String)>,
    checked: Vec<Document>,
    skipped: usize,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    let (profile, operator) = (args.profile.profile, (!args.no_operator).then(Operator::default));
    let registry =
        server::open_registry(&Config { profile, operator, ..Config::default() }).await?;
    profile.bootstrap(&registry).await?;
    let mut report = Report::default();
    let mut documents = Vec::new();
    for read in manifest::read(&args.paths) {
        match read {
            Ok(document) => documents.push(document),
            Err(error) => {
                report.faults.push((error.file, error.line.unwrap_or_default(), error.message))
            }
        }
    }
    let mut outcomes = std::pin::pin!(load::write_all(&registry, documents, Mode::Check));
    while let Some(outcome) = outcomes.next().await {
        report.add(&registry.catalog(), outcome);
    }
    report.check_targets(args.extra_scale_targets);
    Ok(report.print())
}

fn finding(document: &Document, field: &str, message: &str) -> (String, usize, String) {
    let text = if field.is_empty() { message.into() } else { format!("{field}: {message}") };
    (document.file.clone(), document.line_of(field.trim_start_matches('.')), text)
}

impl Report {
    fn add(&mut self, catalog: &Catalog, outcome: Outcome) {
        let Outcome { document, fate, warnings, obstacles } = outcome;
        let (resource, refusal) = match fate {
            Fate::Written(resource) => (Some(resource), None),
            Fate::Refused(resource, error) => (resource, Some(error)),
            Fate::Unserved if let Some((field, message)) = misspelling(catalog, &document) => {
                self.faults.push(finding(&document, field, &message));
                (None, None)
            }
            Fate::Unserved | Fate::Foreign | Fate::Existed => return self.skipped += 1,
        };
        for (field, line) in &document.duplicates {
            self.faults.push((document.file.clone(), *line, format!("{field}: duplicate field")));
        }
        // A strict write would stop at these. The lenient one went on, and found the other faults too.
        for field in resource.iter().flat_map(|resource| unknown_fields(resource, &document)) {
            self.faults.push(finding(&document, &field, "unknown field"));
        }
        let warnings = warnings.iter().filter(|warning| !warning.starts_with("unknown field "));
        self.warnings
            .extend(warnings.map(|warning| finding(&document, "", &format!("warning: {warning}"))));
        // A blanked field has its fault already, and would be missed as well.
        let blanked: HashSet<_> = obstacles.iter().map(|(field, _)| field).collect();
        let mut faults =
            refusal.map_or(Vec::new(), |error| load::faults::of_refusal(&document, &error));
        faults.retain(|(field, _)| !blanked.contains(field));
        let faults = obstacles.iter().chain(&faults);
        self.faults.extend(faults.map(|(field, message)| finding(&document, field, message)));
        self.checked.push(document);
    }

    /// Warns of what only shows between documents.
    fn check_targets(&mut self, extras: bool) {
        let identity = |document, api_version: &str, kind: &str, name: &str| {
            [load::namespace_of(document), api_version, kind, name].join("\n")
        };
        let defined: HashSet<_> = self
            .checked
            .iter()
            .map(|each| {
                identity(each, each.value.api_version(), each.value.kind(), each.value.name())
            })
            .collect();
        let mut claims = HashMap::new();
        for autoscaler in
            self.checked.iter().filter(|each| each.value.kind() == "MachineAutoscaler")
        {
            let reference = autoscaler.value.at(&["spec", "scaleTargetRef"]);
            let (kind, name) = (reference.kind(), reference.text(&["name"]));
            if kind.is_empty() || name.is_empty() {
                continue;
            }
            let mut warn = |message: String| {
                let (file, line, text) = finding(autoscaler, "spec.scaleTargetRef", &message);
                self.warnings.push((file, line, format!("warning: {text}")));
            };
            let (target, shown) = (
                identity(autoscaler, reference.api_version(), kind, name),
                format!("{kind} {}", quote(name)),
            );
            if !is_supported_target(reference, extras) {
                warn(format!(
                    "the operator does not support {shown} with apiVersion {} as a target",
                    quote(reference.api_version())
                ));
            } else if !defined.contains(&target) {
                warn(format!(
                    "no given file defines the target {shown} in the namespace {}",
                    load::namespace_of(autoscaler)
                ));
            }
            let first: &Document = claims.entry(target).or_insert(autoscaler);
            if first.value.name() != autoscaler.value.name() {
                let (this, other) = (quote(autoscaler.value.name()), quote(first.value.name()));
                warn(format!(
                    "{this} has the same target, {shown}, as {other} at {}:{}; only the first gets it",
                    first.file, first.line
                ));
            }
        }
    }

    fn print(mut self) -> ExitCode {
        let show = |(file, line, text): &(String, usize, String)| match line {
            0 => one_line(&format!("{file}: {text}")),
            _ => one_line(&format!("{file}:{line}: {text}")),
        };
        for findings in [&mut self.faults, &mut self.warnings] {
            findings.sort();
            findings.dedup();
        }
        // The exit status still tells if nobody reads the output.
        let _ =
            self.faults.iter().try_for_each(|fault| writeln!(std::io::stdout(), "{}", show(fault)));
        self.warnings.iter().map(show).for_each(tell);
        tell(format_args!(
            "{} checked, {} skipped: {}, {}",
            count(self.checked.len(), "document"),
            self.skipped,
            count(self.faults.len(), "fault"),
            count(self.warnings.len(), "warning"),
        ));
        if self.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

fn unknown_fields(resource: &Resource, document: &Document) -> Vec<String> {
    resource.schema.coerce(&mut document.value.clone()).unwrap_or_default()
}

/// The fault in a document that is meant for a served kind but doesn't name it rightly.
fn misspelling(catalog: &Catalog, document: &Document) -> Option<(&'static str, String)> {
    let (api_version, kind) = (document.value.api_version(), document.value.kind());
    let group = split_api_version(api_version).0;
    let mut versions = load::served_versions(catalog, document);
    if versions.is_empty() && (group == "autoscaling" || catalog.served_in(group).next().is_some())
    {
        let ours = catalog.served_in(OUR_GROUP).filter(|each| each.kind == kind);
        versions = ours.map(|each| each.api_version.clone()).collect();
    }
    if !versions.is_empty() {
        return Some((
            "apiVersion",
            format!(
                "{kind} is not served in {}: use {}",
                quote(api_version),
                versions.join(" or ")
            ),
        ));
    }
    let kinds = || {
        let served = catalog.served_in(group).filter(|each| !each.is_action());
        served.map(|each| each.kind.as_str())
    };
    let near = match kinds().find(|each| each.eq_ignore_ascii_case(kind)) {
        Some(same) => same.to_owned(),
        None if group == OUR_GROUP && kind != NEIGHBOUR => kinds().collect::<Vec<_>>().join(" or "),
        None => return None,
    };
    Some(("kind", format!("there is no kind {} in {api_version}: use {near}", quote(kind))))
}
