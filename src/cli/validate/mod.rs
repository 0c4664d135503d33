//! `validate`: what the server would say to each manifest, and what a cluster would make of them all.

mod output;
mod sarif;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use self::output::{Format, Report};
use super::flags::{ExcludeFlag, OperatorFlags, ProfileFlag};
use crate::BoxError;
use crate::autoscaling::lint::{self, Rule, Warning};
use crate::load::{self, Checked, Finding};
use crate::manifest::{self, Glob};
use crate::server::{self, Config};

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of manifests, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeFlag,
    #[command(flatten)]
    profile: ProfileFlag,
    /// Leave out the warnings of this rule; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<Rule>,
    /// Exit 1 if there is a warning
    #[arg(long)]
    warnings_as_errors: bool,
    /// The format of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// List what was skipped, and why
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    operator: OperatorFlags,
}

/// Reads manifests, and puts them through the write path of a server in memory.
pub(super) async fn read_and_check(
    paths: &[PathBuf],
    exclude: &[Glob],
    config: &Config,
) -> Result<Checked, BoxError> {
    let registry = server::open_registry(config).await?;
    config.profile.bootstrap(&registry).await?;
    Ok(load::check(&registry, manifest::read(paths, exclude)).await)
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    let (profile, operator) = (args.profile.profile, args.operator.running());
    let config = Config { profile, operator, ..Config::default() };
    let mut checked = read_and_check(&args.paths, &args.exclude.exclude, &config).await?;

    let mut warnings = match profile.has_autoscaling() {
        true => lint::run(&checked, &args.operator.settings()),
        false => Vec::new(),
    };
    let under = |rule| move |finding| Warning { finding, rule };
    warnings.extend(checked.warnings.drain(..).map(under(Rule::ServerWarning)));
    warnings.extend(checked.near_misses.drain(..).map(under(Rule::MisspelledGroup)));
    if checked.count() == 0 && checked.faults.is_empty() {
        warnings.extend(
            args.paths.first().map(|it| nothing_checked(it)).map(under(Rule::NothingChecked)),
        );
    }
    warnings.retain(|warning| !args.ignore.contains(&warning.rule));
    warnings.sort();
    warnings.dedup();

    let Args { warnings_as_errors, verbose, .. } = args;
    Report { checked: &checked, warnings: &warnings, warnings_as_errors, verbose }
        .print(args.output)?;
    let passes = checked.faults.is_empty() && (warnings.is_empty() || !warnings_as_errors);
    // Freeing a large repository's documents one by one would only delay the exit.
    std::mem::forget(checked);
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn nothing_checked(path: &Path) -> Finding {
    let message = "nothing was checked, as no given file has an object of a served kind".into();
    Finding { file: manifest::name_of(path), line: None, field: String::new(), message }
}
