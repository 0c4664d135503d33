//! Reads manifests as people save them, for `convert`, `validate` and `--load`.

mod caveats;
mod files;
mod kustomize;
mod outline;
mod parse;
mod read;
mod skip;
mod split;
mod template;
#[cfg(test)]
mod tests;
mod walk;

use std::fmt::{self, Write};
use std::sync::Arc;

use serde_json::Value;

pub use self::caveats::Caveats;
pub use self::files::{Text, name_of, read_text};
use self::outline::Source;
pub use self::outline::dotted;
pub use self::parse::parse;
pub use self::read::{Generated, Manifests, read};
pub use self::skip::{Reason, Skipped, summarize};
pub use self::walk::Glob;

/// One object of a manifest.
#[derive(Debug, Clone)]
pub struct Document {
    /// The name of its file.
    pub file: String,
    /// The line on which it begins, counted from 1.
    pub line: usize,
    /// Always a JSON object.
    pub value: Value,
    /// The path and line of each repeated key.
    pub duplicates: Vec<(String, usize)>,
    /// Why it isn't to be judged as a whole object, if it isn't.
    pub skip: Option<Reason>,
    /// How it may differ from what reaches a cluster.
    pub caveats: Caveats,
    source: Arc<Source>,
    /// Where it is in its source: nowhere else, or at `items[3]` of a list.
    prefix: String,
}

impl Document {
    /// The object at `list[index]` of this one.
    fn item(&self, list: &str, index: usize, line: usize, value: Value) -> Self {
        Self {
            file: self.file.clone(),
            line,
            value,
            duplicates: Vec::new(),
            skip: None,
            caveats: Caveats::default(),
            source: Arc::clone(&self.source),
            prefix: format!("{}.{list}[{index}]", self.prefix),
        }
    }

    /// The line of a field such as `spec.gpus[0].min`, or else of its nearest parent that exists.
    pub fn line_of(&self, field: &str) -> usize {
        match field {
            "" => self.line,
            _ => self.source.line_of(&format!("{}.{field}", self.prefix)).max(self.line),
        }
    }
}

/// Why a file, or a document in it, can't be read. It displays on one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReadError {
    /// The name of the file.
    pub file: String,
    /// The line at fault, if one is.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl ReadError {
    /// An error in `file`.
    pub fn new(file: &str, line: Option<usize>, message: impl ToString) -> Self {
        Self { file: file.to_owned(), line, message: message.to_string() }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", self.file, self.message).chars().try_for_each(|character| {
            if character.is_control() {
                write!(f, "{}", character.escape_default())
            } else {
                f.write_char(character)
            }
        })
    }
}

impl std::error::Error for ReadError {}

/// Everything that is wrong with an input. It displays one fault a line.
#[derive(Debug)]
pub struct Faults(pub Vec<ReadError>);

impl From<ReadError> for Faults {
    fn from(fault: ReadError) -> Self {
        Self(vec![fault])
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Faults {}
