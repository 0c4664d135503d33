//! Checks TKG's settings and fills in their defaults.

use super::input::{Entry, Input};
use super::keys::{ENABLE, MAX_NODES, POOLS, PoolKeys, TIMINGS};
use super::{Report, values};

/// The settings of an autoscaler that is on.
pub(super) struct Settings {
    /// 0 for no cap.
    pub max_nodes: i32,
    /// In the order of [`TIMINGS`].
    pub timings: [String; TIMINGS.len()],
    pub pools: Vec<Pool>,
}

pub(super) struct Pool {
    /// Its place in [`POOLS`].
    pub index: usize,
    pub min: i32,
    pub max: i32,
}

impl Settings {
    /// Reads the settings of a file, unless its autoscaler is off.
    pub fn read(text: &str, report: &mut Report<'_>) -> Option<Self> {
        if text.trim().is_empty() {
            report.notice(None, "the file is empty, so the autoscaler is off; no objects");
            return None;
        }
        let input = Input::read(text, report);
        let Some(enable) = input.get(ENABLE) else {
            let (block, flat) = (ENABLE.block, ENABLE.flat);
            report.notice(
                None,
                format!("the autoscaler is off, as neither {block} nor {flat} is set; no objects"),
            );
            return None;
        };
        if !parse(enable, values::boolean, report)? {
            let notice = format!("{}: the autoscaler is off; no objects", enable.name);
            report.notice(Some(enable.line), notice);
            return None;
        }
        let pools = (0..POOLS.len()).filter_map(|index| pool(&input, index, report)).collect();
        let max_nodes = input.get(MAX_NODES).and_then(|entry| parse(entry, values::count, report));
        let timings = TIMINGS.map(|timing| {
            let given = input.get(timing.key).and_then(|e| parse(e, values::duration, report));
            given.unwrap_or_else(|| timing.default.to_owned())
        });
        Some(Self { max_nodes: max_nodes.unwrap_or(0), timings, pools })
    }
}

fn pool(input: &Input, index: usize, report: &mut Report<'_>) -> Option<Pool> {
    let PoolKeys { min, max, count, .. } = POOLS[index];
    let has_workers = input.get(count).is_some_and(|entry| entry.text != "0");
    if index > 0 && !has_workers && input.get(min).or(input.get(max)).is_none() {
        return None;
    }
    let mut bound = |key, read: fn(&str) -> Result<i32, String>| {
        let Some(entry) = input.get(key).or(input.get(count)) else {
            report.fault(
                None,
                format!("{}: required, unless {} is set", input.spell(key), count.flat),
            );
            return None;
        };
        Some((entry, parse(entry, read, report)?))
    };
    let (min, max) = (bound(min, values::count), bound(max, values::max_size));
    let ((min_entry, min), (max_entry, max)) = min.zip(max)?;
    if min > max {
        let fault =
            format!("{}: {min} is above {}, which is {max}", min_entry.name, max_entry.name);
        report.fault(Some(min_entry.line), fault);
    }
    Some(Pool { index, min, max })
}

fn parse<T>(
    entry: &Entry,
    read: fn(&str) -> Result<T, String>,
    report: &mut Report<'_>,
) -> Option<T> {
    read(&entry.text)
        .map_err(|reason| report.fault(Some(entry.line), format!("{}: {reason}", entry.name)))
        .ok()
}
