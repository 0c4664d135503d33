//! `simulate`: what autoscaler settings would do to a load, and at what cost.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use simulation::Kind;

use super::flags::ExcludeFlag;
use super::tell;
use crate::BoxError;
use crate::autoscaling::simulate::input::load::Load;
use crate::autoscaling::simulate::input::prices::Price;
use crate::autoscaling::simulate::input::vary::{self, Axis};
use crate::autoscaling::simulate::input::{cluster, span};
use crate::autoscaling::simulate::note::Note;
use crate::autoscaling::simulate::output::{Format, Report};
use crate::autoscaling::simulate::plan::{Plan, Progress};
use crate::load;
use crate::manifest::{self, Faults, ReadError};
use crate::server::{self, Config, Profile};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of manifests, or an export of a cluster, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeFlag,
    /// A CSV of Pods: start, duration, cpu, memory, and optionally name, gpu, count, priority,
    /// nodeSelector and tolerations
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Workloads' replicas over time: a CSV of time, workload and replicas, or the JSON of a
    /// Prometheus range query on kube_deployment_spec_replicas
    #[arg(long, value_name = "FILE")]
    replicas: Option<PathBuf>,
    /// How long to run, such as 7d [default: until the load has ended and the cluster is at rest]
    #[arg(long = "for", value_name = "DURATION", value_parser = |text: &str| span(text).map_err(|why| format!("it {why}")))]
    length: Option<Duration>,
    /// Run with each of these values in a field; if repeated, with each combination
    #[arg(long, value_name = "KIND/NAME:PATH=A,B,...")]
    vary: Vec<Axis>,
    /// The hourly cost of a pool or an instance type; may be repeated
    #[arg(long, value_name = "NAME=AMOUNT", value_delimiter = ',')]
    price: Vec<Price>,
    /// Settles what a cluster leaves to chance
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The format of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    let (mut notes, format) = (Vec::new(), args.output);
    let plan = plan(args, &mut notes).await?;
    notes.iter().for_each(tell);
    let progress = Progress::new(&plan);
    let runs = showing(&progress, || plan.run(&progress))?;
    if runs.iter().any(|run| run.is_restless) {
        let text = "the cluster never comes to rest, as with a CronJob or a pool that keeps failing, \
                    so the run was cut short; see --for";
        tell(notes.push_mut(Note::new(text)));
    }
    let start = plan.load.is_dated.then_some(plan.load.start);
    let report = Report { runs: &runs, notes: &notes, start }.render(format)?;
    match io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

async fn plan(args: Args, notes: &mut Vec<Note>) -> Result<Plan, BoxError> {
    let config = Config { profile: Profile::Cluster, ..Config::default() };
    let registry = server::open_registry(&config).await?;
    config.profile.bootstrap(&registry).await?;
    let mut manifests = manifest::read(&args.paths, &args.exclude.exclude);
    manifests.documents.iter_mut().for_each(cluster::drop_generated_selector);
    let checked = load::check(&registry, manifests).await;
    if !checked.faults.is_empty() {
        return Err(Faults(checked.faults.iter().map(ReadError::from).collect()).into());
    }
    for finding in &checked.near_misses {
        notes.push(Note::warning(finding.text()).at(&finding.file, finding.line.unwrap_or(1)));
    }
    let cluster = cluster::select(checked, notes)?;
    if !cluster.keys().any(|key| key.kind == Kind::MachineSet) {
        return Err("the manifests have no MachineSet, so there are no Nodes to simulate".into());
    }
    let scalable = cluster
        .keys()
        .filter(|key| matches!(key.kind, Kind::Deployment | Kind::StatefulSet | Kind::ReplicaSet));
    let load = Load::read(
        args.trace.as_deref(),
        args.replicas.as_deref(),
        scalable.cloned().collect(),
        notes,
    )?;
    let variants = vary::variants(&registry, &cluster, &args.vary).await?;
    let plan =
        Plan { cluster, variants, load, prices: args.price, length: args.length, seed: args.seed };
    plan.check(notes)?;
    Ok(plan)
}

/// Does `work`, and if that takes long shows a terminal how far it has come.
fn showing<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(io::stderr(), "\rsimulating: {}%", progress.percent());
            }
            let _ = write!(io::stderr(), "\r{:16}\r", "");
        });
        let _working = working;
        work()
    })
}
