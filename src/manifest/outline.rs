//! Which line each field is on. Only faults ask, so a document is outlined on first use.

use std::collections::HashMap;
use std::sync::OnceLock;

use apimachinery::codec::yaml::{self, Event};

/// A longer path gets its parent's line, so that a huge key is not copied for all that it holds.
const MAX_PATH_BYTES: usize = 1024;

/// The text of one document, in YAML or JSON.
#[derive(Debug)]
pub(super) struct Source {
    text: Box<str>,
    first_line: usize,
    lines: OnceLock<HashMap<String, usize>>,
}

impl Source {
    pub fn new(text: &str, first_line: usize) -> Self {
        Self { text: text.into(), first_line, lines: OnceLock::new() }
    }

    /// The line of a path or of its nearest parent, and 0 if not even that exists.
    pub fn line_of(&self, path: &str) -> usize {
        let lines = self.lines.get_or_init(|| {
            let mut lines = HashMap::new();
            self.walk(|path, line| {
                if path.len() <= MAX_PATH_BYTES {
                    lines.insert(path.to_owned(), line);
                }
            });
            lines
        });
        // A schema's fault names `properties[spec]` and an object's `labels.app`, for the same step.
        let path = dotted(path);
        let parents = path.rmatch_indices('.').map(|(end, _)| &path[..end]);
        [path.as_str()].into_iter().chain(parents).find_map(|p| lines.get(p).copied()).unwrap_or(0)
    }

    /// The line of each item of `list` at `prefix`, found without keeping an outline of them all.
    pub fn item_lines(&self, prefix: &str, list: &str) -> Vec<usize> {
        let items = format!("{}.{list}.", dotted(prefix));
        let mut lines = Vec::new();
        self.walk(|path, line| {
            if let Some(Ok(index)) = path.strip_prefix(&items).map(str::parse::<usize>) {
                lines.truncate(index);
                lines.push(line);
            }
        });
        lines
    }

    /// Visits each key and list item, with a path such as `.spec.gpus.0.min`.
    fn walk(&self, mut visit: impl FnMut(&str, usize)) {
        let mut path = String::new();
        // For each open collection: its path's length, whether it is a list, and its nodes so far.
        let mut open: Vec<(usize, bool, usize)> = Vec::new();
        for (event, line) in yaml::events(&self.text) {
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                open.pop();
            }
            if !event.is_node() {
                continue;
            }
            if let Some((length, is_list, nodes)) = open.last_mut() {
                if *is_list || nodes.is_multiple_of(2) {
                    path.truncate(*length);
                    path.push('.');
                    match event.scalar() {
                        Some((key, _)) if !*is_list => path += &dotted(key),
                        _ => path += &nodes.to_string(),
                    }
                    visit(&path, self.first_line + line - 1);
                }
                *nodes += 1;
            }
            match event {
                Event::SequenceStart { .. } => open.push((path.len(), true, 0)),
                Event::MappingStart { .. } => open.push((path.len(), false, 0)),
                _ => {}
            }
        }
    }
}

/// Spells `a[b].c` as `a.b.c`.
pub fn dotted(path: &str) -> String {
    path.chars().filter(|&c| c != ']').map(|c| if c == '[' { '.' } else { c }).collect()
}
