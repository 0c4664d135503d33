//! `--trace`: a CSV of Pods.

use std::collections::BTreeMap;

use simulation::{Config, Name, Resources, Task};

use super::cells::{self, Moment};
use super::sheet::{self, Columns, Row};
use crate::autoscaling::simulate::note::Note;
use crate::autoscaling::simulate::words::{counted, number};
use crate::manifest::{Faults, ReadError, Text};

const COLUMNS: Columns = Columns {
    required: &["start", "duration", "cpu", "memory"],
    optional: &["name", "gpu", "count", "priority", "nodeSelector", "tolerations"],
};
const MOST_PODS: usize = 2_000_000;
const MOST_CORES: i64 = 100_000;
/// No container starts in less.
const LEAST_LIKELY_MEMORY: i64 = 1 << 20;

/// Each row's line, start and Pods.
pub fn read(file: &Text, notes: &mut Vec<Note>) -> Result<Vec<(usize, Moment, Task)>, Faults> {
    let too_many = |line| {
        ReadError::new(
            &file.name,
            line,
            format!("count: a trace is limited to {} Pods", number(MOST_PODS as f64, 0)),
        )
    };
    if file.text.lines().filter(|line| line.contains(char::is_numeric)).count() > MOST_PODS + 50 {
        return Err(too_many(None).into());
    }
    let (mut rows, mut pods) = (Vec::new(), 0);
    sheet::read(file, &COLUMNS, notes, |row| {
        let (start, task) = (row.required("start", Moment::parse)?, task(row)?);
        pods += task.count as usize;
        if pods > MOST_PODS {
            return Err(too_many(Some(row.line)));
        }
        rows.push((row.line, start, task));
        Ok(())
    })?;
    let mut tiny =
        rows.iter().filter(|(.., task)| (1..LEAST_LIKELY_MEMORY).contains(&task.requests.memory));
    if let Some((line, _, task)) = tiny.next() {
        let (bytes, rows) = (task.requests.memory, counted(tiny.count() + 1, "row"));
        let text = format!(
            "memory: {bytes} bytes is surely a slip for a size with a unit, such as {bytes}Mi ({rows} under 1Mi)"
        );
        notes.push(Note::warning(text).at(&file.name, *line));
    }
    if rows.is_empty() {
        notes.push(Note::warning("the trace has no rows").at(&file.name, 1));
    }
    Ok(rows)
}

fn task(row: &Row) -> Result<Task, ReadError> {
    let cpu = row.required("cpu", |text| match cells::quantity(text)? {
        amount if amount.value() > MOST_CORES => {
            Err("is more cores than any machine has; thousandths are written 500m".to_owned())
        }
        amount => Ok(amount.milli_value()),
    })?;
    let memory = row.required("memory", cells::quantity)?.value();
    let gpus = row.optional("gpu", cells::whole::<u16>)?.unwrap_or(0).into();
    let count = row.optional("count", |text| {
        match (cells::whole::<u32>(text)?, Config::default().max_pods) {
            (count, most) if count as usize > most => {
                Err(format!("is past the limit of {} Pods at once", number(most as f64, 0)))
            }
            (count, _) => Ok(count),
        }
    })?;
    let name = row.optional("name", |text| {
        if text.len() > 253 {
            Err("is past the limit of 253 bytes".to_owned())
        } else {
            Ok(Name::from(text))
        }
    })?;
    let mut tolerated = row
        .optional("tolerations", |text| Ok(items(text).map(taint_key).collect::<Vec<_>>()))?
        .unwrap_or_default();
    if gpus > 0 {
        tolerated.push("nvidia.com/gpu".into());
    }
    Ok(Task {
        name: name.unwrap_or_default(),
        count: count.unwrap_or(1),
        duration: row.required("duration", cells::span)?,
        requests: Resources { cpu, memory, gpus, ..Resources::default() },
        priority: row.optional("priority", cells::whole)?.unwrap_or(0),
        node_selector: row.optional("nodeSelector", selector)?.unwrap_or_default(),
        tolerated,
    })
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';']).map(str::trim).filter(|item| !item.is_empty())
}

fn taint_key(item: &str) -> Name {
    item.split(['=', ':']).next().unwrap_or(item).trim().into()
}

fn selector(text: &str) -> Result<BTreeMap<Name, Name>, String> {
    let is_plain = |part: &str| !part.contains(|c: char| c.is_whitespace() || "=!".contains(c));
    let pairs = items(text).map(|item| {
        let (key, value) = item.split_once('=').map(|(key, value)| (key.trim(), value.trim()))?;
        (!key.is_empty() && is_plain(key) && is_plain(value)).then(|| (key.into(), value.into()))
    });
    pairs
        .collect::<Option<_>>()
        .ok_or_else(|| "is not a list of labels such as pool=gpu,zone=a".to_owned())
}
