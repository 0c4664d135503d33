//! Checks TKG's settings and fills in their defaults.

use super::input::Input;
use super::keys::{ENABLE, MAX_NODES, TIMINGS};
use super::pools::{self, Pool};
use super::{Report, values};

/// The settings of an autoscaler that is on.
pub(super) struct Settings {
    /// 0 for no cap.
    pub max_nodes: i32,
    /// In the order of [`TIMINGS`].
    pub timings: [String; TIMINGS.len()],
    pub pools: Vec<Pool>,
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
        if !enable.parse(values::boolean, report)? {
            let notice = format!("{}: the autoscaler is off; no objects", enable.name);
            report.notice(Some(enable.line), notice);
            return None;
        }
        let pools = pools::read(&input, report);
        let max_nodes = input.get(MAX_NODES).and_then(|entry| entry.parse(values::count, report));
        let timings = TIMINGS.map(|timing| {
            let given = input.get(timing.key).and_then(|e| e.parse(values::duration, report));
            given.unwrap_or_else(|| timing.default.to_owned())
        });
        Some(Self { max_nodes: max_nodes.unwrap_or(0), timings, pools })
    }
}
