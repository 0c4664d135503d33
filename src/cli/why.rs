//! `why`: asks a running cluster about a Pod, a Node or a MachineSet.

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use apimachinery::go::quote;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use simulation::Kind;

use crate::cluster::{self, Client};
use crate::{BoxError, autoscaling};

#[derive(clap::Args)]
pub struct Args {
    /// pod/NAME, node/NAME or machineset/NAME
    #[arg(value_name = "KIND/NAME")]
    subject: String,
    /// The name, if it is given apart from the kind
    #[arg(hide = true)]
    name: Option<String>,
    /// [default: the context's for a Pod, openshift-machine-api for a MachineSet]
    #[arg(long, short)]
    namespace: Option<String>,
    /// Ask the server in this kubeconfig [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Ask the server at this URL
    #[arg(long, short, value_name = "URL", conflicts_with = "kubeconfig")]
    server: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    sentences: Vec<String>,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    let (kind, name) = parse_subject(&args.subject, args.name.as_deref())?;
    let (client, current) = match &args.server {
        Some(url) => (Client::anonymous(url)?, None),
        None => {
            let path = args.kubeconfig.or_else(default_kubeconfig);
            let path = path.ok_or("set KUBECONFIG, or give --kubeconfig or --server")?;
            (Client::from_kubeconfig(&path)?, cluster::current_namespace(&path))
        }
    };
    let usual =
        if kind == Kind::MachineSet { Some(autoscaling::NAMESPACE.into()) } else { current };
    let namespace = args.namespace.or(usual).unwrap_or_else(|| "default".into());

    let escape = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
    let path = format!("/why/{}/{}?namespace={}", kind.plural(), escape(name), escape(&namespace));
    let Some(answer) = client.get(&path).await? else {
        let place = format!(" in the namespace {}", quote(&namespace));
        let place = if kind.is_namespaced() { &place } else { "" };
        return Err(match client.get("/why").await? {
            Some(_) => format!("there is no {kind} {}{place}", quote(name)).into(),
            None => "this server has no live cluster: start one with --profile cluster".into(),
        });
    };
    let Answer { sentences } = serde_json::from_value(answer)?;
    let lines: String = sentences.iter().map(|each| super::one_line(each) + "\n").collect();
    // A reader that has had enough is no failure.
    let _ = std::io::stdout().write_all(lines.as_bytes());
    Ok(ExitCode::SUCCESS)
}

/// Takes a kind as kubectl does, and as `-o name` prints it.
fn parse_subject<'a>(subject: &'a str, name: Option<&'a str>) -> Result<(Kind, &'a str), String> {
    let wrong = || format!("{} is not pod/NAME, node/NAME or machineset/NAME", quote(subject));
    let parts = name.map_or(subject.split_once('/'), |name| Some((subject, name)));
    let (kind, name) = parts.filter(|(_, name)| !name.is_empty()).ok_or_else(wrong)?;
    match kind.to_lowercase().trim_end_matches(".machine.openshift.io") {
        "pod" | "pods" | "po" => Ok((Kind::Pod, name)),
        "node" | "nodes" | "no" => Ok((Kind::Node, name)),
        "machineset" | "machinesets" => Ok((Kind::MachineSet, name)),
        _ => Err(wrong()),
    }
}

/// Of several files in `KUBECONFIG`, the first that exists.
fn default_kubeconfig() -> Option<PathBuf> {
    let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) else {
        return Some(env::home_dir()?.join(".kube/config")).filter(|path| path.exists());
    };
    env::split_paths(&list).find(|path| path.exists()).or_else(|| env::split_paths(&list).next())
}
