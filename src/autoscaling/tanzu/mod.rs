//! Converts between the autoscaler settings of Tanzu Kubernetes Grid (TKG) and OpenShift's objects.

mod assignments;
mod from_objects;
mod input;
mod keys;
mod pools;
mod settings;
#[cfg(test)]
mod tests;
mod to_objects;
mod values;

pub use self::from_objects::from_objects;
pub use self::to_objects::to_objects;
use crate::manifest::{Faults, ReadError};

/// The result of a conversion.
#[derive(Debug)]
pub struct Converted<T> {
    /// What the input became.
    pub output: T,
    /// What the user should know about it, such as settings that were left out.
    pub notices: Vec<ReadError>,
}

/// Collects the faults and notices about one file.
struct Report<'a> {
    file: &'a str,
    faults: Vec<ReadError>,
    notices: Vec<ReadError>,
}

impl<'a> Report<'a> {
    fn new(file: &'a str) -> Self {
        Self { file, faults: Vec::new(), notices: Vec::new() }
    }

    fn fault(&mut self, line: Option<usize>, message: impl ToString) {
        let fault = ReadError::new(self.file, line, message);
        // One worker count stands in for both a minimum and a maximum.
        if self.faults.last() != Some(&fault) {
            self.faults.push(fault);
        }
    }

    fn notice(&mut self, line: Option<usize>, message: impl ToString) {
        self.notices.push(ReadError::new(self.file, line, message));
    }

    fn finish<T>(self, output: T) -> Result<Converted<T>, Faults> {
        if self.faults.is_empty() {
            Ok(Converted { output, notices: self.notices })
        } else {
            Err(Faults(self.faults))
        }
    }
}
