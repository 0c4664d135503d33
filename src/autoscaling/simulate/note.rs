//! Remarks on the input.

use std::fmt;

/// Something that was left out, is missing, or looks like a slip.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// The file and line. Reports leave it out, so that they are the same wherever the files are.
    pub place: Option<String>,
    pub text: String,
    pub is_warning: bool,
}

impl Note {
    pub fn new(text: impl Into<String>) -> Self {
        Self { place: None, text: text.into(), is_warning: false }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::new(text) }
    }

    pub fn at(self, file: &str, line: usize) -> Self {
        Self { place: Some(format!("{file}:{line}")), ..self }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_warning { "warning: " } else { "note: " })?;
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.text)
    }
}
