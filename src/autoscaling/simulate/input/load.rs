//! The load: a trace and replicas, on one clock.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use simulation::{Config, Task, Time};

use super::cells::{LONGEST, Moment};
use super::cluster::Key;
use super::{replicas, trace};
use crate::autoscaling::simulate::note::Note;
use crate::autoscaling::simulate::words::number;
use crate::manifest::{self, Faults, ReadError, Text};

const LARGEST_FILE_MIB: u64 = 256;
/// Where a run starts if its load has no timestamps: where a manual clock does.
const DEFAULT_START_MILLIS: i64 = 1_735_689_600_000;

pub enum Action {
    Submit(Box<Task>),
    /// A workload's index, and its replicas.
    Scale(usize, i32),
}

pub struct Load {
    pub start: Time,
    /// Whether `start` is the load's own first timestamp.
    pub is_dated: bool,
    /// In the order of time.
    pub actions: Vec<(Time, Action)>,
    pub workloads: Vec<Key>,
    /// The time of its last row.
    pub end: Time,
}

fn open(path: &Path) -> Result<Text, ReadError> {
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > LARGEST_FILE_MIB << 20) {
        return Err(ReadError::new(
            &manifest::name_of(path),
            None,
            format!("larger than the limit of {LARGEST_FILE_MIB} MiB"),
        ));
    }
    manifest::read_text(path)
}

/// A file's times are all timestamps or all offsets, and within the longest run.
fn check_times(
    file: &str,
    column: &str,
    start: Time,
    times: impl Iterator<Item = (Option<usize>, Moment)>,
) -> Result<(), ReadError> {
    let mut are_timestamps = None;
    for (line, time) in times {
        let is_timestamp = matches!(time, Moment::At(_));
        let fault = match time {
            _ if *are_timestamps.get_or_insert(is_timestamp) != is_timestamp => {
                "timestamps and times from the start are mixed; use one kind"
            }
            Moment::At(time) if time.since(start) > LONGEST => {
                "this is past the limit of ten years after the first time"
            }
            _ => continue,
        };
        return Err(ReadError::new(file, line, format!("{column}: {fault}")));
    }
    Ok(())
}

/// Spreadsheets keep a date as the days since 1900, and the time of day as their fraction.
fn note_serial_dates(
    file: &str,
    column: &str,
    times: impl Iterator<Item = (Option<usize>, Moment)> + Clone,
) -> Option<Note> {
    let days = |time| match time {
        Moment::After(offset) if (40_000..50_000).contains(&offset.as_secs()) => Some(offset),
        _ => None,
    };
    let is_all = times.clone().all(|(_, time)| days(time).is_some());
    let mut found = times.filter(|_| is_all).filter_map(|(line, time)| line.zip(days(time)));
    let (line, offset) = found.find(|(_, offset)| offset.subsec_millis() > 0)?;
    let text = format!(
        "{column}: {} is read as seconds; if it is a spreadsheet's date, format the column as 2025-01-31 09:00:00",
        offset.as_secs_f64()
    );
    Some(Note::warning(text).at(file, line))
}

/// Refuses a trace that has too many Pods at once even if none of them waits.
fn check_crowding<'a>(
    file: &str,
    tasks: impl Iterator<Item = (usize, Time, &'a Task)>,
) -> Result<(), ReadError> {
    let changes = tasks.flat_map(|(line, start, task)| {
        let count = i64::from(task.count);
        [(start, count, line), (start + task.duration, -count, line)]
    });
    let mut changes: Vec<_> = changes.collect();
    changes.sort_unstable();
    let (mut pods, most) = (0, Config::default().max_pods);
    for (_, change, line) in changes {
        pods += change;
        if pods > most as i64 {
            let message = format!(
                "count: with this row, the trace is past the limit of {} Pods at once",
                number(most as f64, 0)
            );
            return Err(ReadError::new(file, Some(line), message));
        }
    }
    Ok(())
}

impl Load {
    pub fn read(
        trace: Option<&Path>,
        replicas: Option<&Path>,
        workloads: Vec<Key>,
        notes: &mut Vec<Note>,
    ) -> Result<Self, Faults> {
        let tasks =
            trace.map(|path| trace::read(&open(path)?, notes)).transpose()?.unwrap_or_default();
        let samples = replicas
            .map(|path| replicas::read(&open(path)?, &workloads, notes))
            .transpose()?
            .unwrap_or_default();
        let [trace, replicas] =
            [trace, replicas].map(|path| path.map(manifest::name_of).unwrap_or_default());
        let task_times = || tasks.iter().map(|(line, time, _)| (Some(*line), *time));
        let sample_times = || samples.iter().map(|sample| (sample.line, sample.time));
        let dated = task_times()
            .chain(sample_times())
            .filter_map(|(_, time)| if let Moment::At(time) = time { Some(time) } else { None });
        let first = dated.min();
        let start = first.unwrap_or(Time::from_unix_millis(DEFAULT_START_MILLIS));
        check_times(&trace, "start", start, task_times())?;
        check_times(&replicas, "time", start, sample_times())?;
        notes.extend(note_serial_dates(&trace, "start", task_times()));
        notes.extend(note_serial_dates(&replicas, "time", sample_times()));
        let resolve = |moment| match moment {
            Moment::After(offset) => start + offset,
            Moment::At(time) => time,
        };
        check_crowding(
            &trace,
            tasks.iter().map(|(line, time, task)| (*line, resolve(*time), task)),
        )?;

        let mut scalings = BTreeMap::new();
        for sample in &samples {
            let (count, line) = scalings
                .entry((resolve(sample.time), sample.workload))
                .or_insert((sample.replicas, sample.line));
            if let Some(line) = line.filter(|_| *count != sample.replicas) {
                let message =
                    format!("replicas: line {line} gives this workload {count} at the same time");
                return Err(ReadError::new(&replicas, sample.line, message).into());
            }
            *count = sample.replicas.max(*count);
        }
        let end = scalings
            .keys()
            .map(|(time, _)| *time)
            .chain(task_times().map(|(_, time)| resolve(time)))
            .max()
            .unwrap_or(start);
        let mut last = vec![None; workloads.len()];
        let changes = scalings
            .into_iter()
            .filter(|((_, workload), (count, _))| last[*workload].replace(*count) != Some(*count));
        let mut actions: Vec<_> = changes
            .map(|((time, workload), (count, _))| (time, Action::Scale(workload, count)))
            .collect();

        // The order of the rows must not matter, so Pods of one instant go by what they are.
        let mut tasks: Vec<_> =
            tasks.into_iter().map(|(_, time, task)| (resolve(time), Box::new(task))).collect();
        fn order((time, task): &(Time, Box<Task>)) -> impl Ord {
            let size = Reverse((task.requests.gpus, task.requests.cpu, task.requests.memory));
            (
                time,
                size,
                task.duration,
                task.priority,
                task.count,
                &task.node_selector,
                &task.tolerated,
                &task.name,
            )
        }
        tasks.sort_by(|a, b| order(a).cmp(&order(b)));
        for (index, (_, task)) in
            tasks.iter_mut().enumerate().filter(|(_, (_, task))| task.name.is_empty())
        {
            task.name = format!("pod-{}", index + 1).into();
        }
        actions.extend(tasks.into_iter().map(|(time, task)| (time, Action::Submit(task))));
        actions.sort_by_key(|(time, _)| *time);
        Ok(Self { start, is_dated: first.is_some(), actions, workloads, end })
    }

    /// How long it would last if no Pod waited.
    pub fn length(&self) -> Duration {
        let ends = self.actions.iter().map(|(time, action)| match action {
            Action::Submit(task) => *time + task.duration,
            Action::Scale(..) => *time,
        });
        ends.fold(self.end, Time::max).since(self.start)
    }
}
