//! `convert`: Tanzu (TKG) autoscaler settings to OpenShift's objects, and back.

use std::io::{self, Write};
use std::path::PathBuf;

use apimachinery::codec::yaml;
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::autoscaling::tanzu::{self, Converted};
use crate::{BoxError, manifest};

/// Convert Tanzu (TKG) autoscaler settings to OpenShift's autoscalers, or back
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The file to convert, or - for standard input
    file: PathBuf,

    /// The MachineSet of each pool, in order [default: md-0, md-1, md-2]
    #[arg(long = "pool", value_name = "NAME", value_parser = object_name)]
    pools: Vec<String>,

    /// The namespace of the MachineAutoscalers
    #[arg(short, long, default_value = "openshift-machine-api", value_parser = namespace_name)]
    namespace: String,

    /// The format of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,

    /// What to convert to
    #[arg(long, value_name = "TARGET", default_value = "openshift")]
    to: Target,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Yaml,
    Json,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Target {
    Openshift,
    Tkg,
}

/// Prints the converted file on standard output, and notices on standard error.
pub fn run(args: Args) -> Result<(), BoxError> {
    let file = manifest::read_text(&args.file)?;
    let (text, notices) = match args.to {
        Target::Openshift => {
            let Converted { output, notices } =
                tanzu::to_objects(&file, &args.pools, &args.namespace)?;
            (args.output.objects(&output), notices)
        }
        Target::Tkg => {
            let Converted { output, notices } = tanzu::from_objects(&file, &args.pools)?;
            (args.output.document(&output), notices)
        }
    };
    for notice in notices {
        super::tell(format_args!("notice: {notice}"));
    }
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

impl Format {
    fn document(self, value: &Value) -> String {
        match self {
            Self::Yaml => yaml::encode(value),
            Self::Json => format!("{value:#}\n"),
        }
    }

    fn objects(self, objects: &[Value]) -> String {
        match self {
            Self::Yaml => objects.iter().map(yaml::encode).collect::<Vec<_>>().join("---\n"),
            Self::Json => {
                self.document(&json!({"apiVersion": "v1", "kind": "List", "items": objects}))
            }
        }
    }
}

fn object_name(name: &str) -> Result<String, String> {
    checked(name, &apimachinery::validation::dns1123_subdomain(name))
}

fn namespace_name(name: &str) -> Result<String, String> {
    checked(name, &apimachinery::validation::dns1123_label(name))
}

fn checked(name: &str, faults: &[String]) -> Result<String, String> {
    if faults.is_empty() { Ok(name.to_owned()) } else { Err(faults.join("; ")) }
}
