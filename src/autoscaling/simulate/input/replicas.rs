//! `--replicas`: workloads' replicas over time, from a CSV or from Prometheus.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use simulation::{Config, Kind};

use super::cells::{self, Moment};
use super::cluster::Key;
use super::sheet::{self, Columns};
use crate::autoscaling::simulate::note::Note;
use crate::autoscaling::simulate::words::{number, some_of};
use crate::manifest::{Faults, ReadError, Text};

const COLUMNS: Columns =
    Columns { required: &["time", "workload", "replicas"], optional: &["namespace"] };

pub struct Sample {
    /// `None` in Prometheus' answer, where several series may tell of one workload.
    pub line: Option<usize>,
    pub time: Moment,
    /// An index among the workloads.
    pub workload: usize,
    pub replicas: i32,
}

pub fn read(file: &Text, workloads: &[Key], notes: &mut Vec<Note>) -> Result<Vec<Sample>, Faults> {
    if file.text.trim_start().starts_with('{') {
        return Ok(from_prometheus(file, workloads, notes)?);
    }
    let (mut samples, mut known) = (Vec::new(), BTreeMap::new());
    sheet::read(file, &COLUMNS, notes, |row| {
        let namespace =
            row.optional("namespace", |text| Ok(format!("{text}/")))?.unwrap_or_default();
        let workload = row.required("workload", |text| {
            let name = namespace.clone() + text;
            known.entry(name).or_insert_with_key(|name| find(workloads, name)).clone()
        })?;
        let (time, replicas) =
            (row.required("time", Moment::parse)?, row.required("replicas", replicas)?);
        samples.push(Sample { line: Some(row.line), time, workload, replicas });
        Ok(())
    })?;
    Ok(samples)
}

fn replicas(text: &str) -> Result<i32, String> {
    let most = Config::default().max_pods;
    let count =
        i32::try_from(cells::whole::<u64>(text)?).ok().filter(|count| *count as usize <= most);
    count.ok_or_else(|| format!("is past the limit of {} Pods at once", number(most as f64, 0)))
}

/// A name, with a namespace, a kind or both before it.
fn find(workloads: &[Key], text: &str) -> Result<usize, String> {
    let mut parts = text.rsplit('/');
    let name = parts.next().unwrap_or(text);
    let fits = |key: &Key| {
        key.name == name && parts.clone().all(|part| part == key.namespace || key.is_of_kind(part))
    };
    let found: Vec<_> = (0..workloads.len()).filter(|index| fits(&workloads[*index])).collect();
    let full = |index: &usize| {
        let Key { kind, namespace, name } = &workloads[*index];
        format!("{kind}/{namespace}/{name}")
    };
    match found[..] {
        [index] => Ok(index),
        [] => Err("is no Deployment, StatefulSet or ReplicaSet that is simulated".to_owned()),
        _ => Err(format!(
            "is ambiguous: write one of {}",
            some_of(found.iter().map(full), found.len())
        )),
    }
}

#[derive(Deserialize)]
struct Answer {
    data: Option<Data>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: Labels,
    values: Vec<(f64, String)>,
}

#[derive(Deserialize)]
struct Labels {
    namespace: Option<String>,
    /// The workload's, where the scrape has put the exporter's in `namespace`.
    exported_namespace: Option<String>,
    deployment: Option<String>,
    statefulset: Option<String>,
}

fn from_prometheus(
    file: &Text,
    workloads: &[Key],
    notes: &mut Vec<Note>,
) -> Result<Vec<Sample>, ReadError> {
    let fault = |message: String| ReadError::new(&file.name, None, message);
    let answer: Answer = serde_json::from_str(&file.text).map_err(|error| {
        ReadError::new(
            &file.name,
            Some(error.line()),
            format!("not the answer to a Prometheus range query: {error}"),
        )
    })?;
    let cause = answer.error.unwrap_or_else(|| "it has no data".to_owned());
    let data = answer.data.ok_or_else(|| fault(format!("the query failed: {cause}")))?;
    let (mut samples, mut unknown) = (Vec::new(), BTreeSet::new());
    for Series { metric, values } in data.result {
        let named = metric
            .deployment
            .map(|name| (Kind::Deployment, name))
            .or(metric.statefulset.map(|name| (Kind::StatefulSet, name)));
        let (kind, name) = named
            .ok_or_else(|| fault("a series has no label deployment or statefulset".to_owned()))?;
        let name = metric
            .exported_namespace
            .or(metric.namespace)
            .map_or(name.clone(), |namespace| format!("{namespace}/{name}"));
        let workload = match find(workloads, &format!("{kind}/{name}")) {
            Ok(workload) => workload,
            Err(why) if why.contains("ambiguous") => return Err(fault(format!("{name} {why}"))),
            Err(_) => {
                unknown.insert(name);
                continue;
            }
        };
        for (time, value) in values {
            let time = Moment::unix(time)
                .map_err(|why| fault(format!("{name}: the time {time} {why}")))?;
            let replicas = replicas(&value)
                .map_err(|why| fault(format!("{name}: the value {value:?} {why}")))?;
            samples.push(Sample { line: None, time, workload, replicas });
        }
    }
    let names = some_of(&unknown, unknown.len());
    if samples.is_empty() {
        let found =
            if unknown.is_empty() { "it has none".to_owned() } else { format!("it has {names}") };
        return Err(fault(format!("no series is of a workload that is simulated; {found}")));
    }
    if !unknown.is_empty() {
        notes.push(Note::new(format!(
            "left out the series of workloads that aren't simulated: {names}"
        )));
    }
    Ok(samples)
}
