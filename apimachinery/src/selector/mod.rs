//! The `labelSelector` and `fieldSelector` of lists and watches.

mod field;
mod label;
mod structured;
#[cfg(test)]
mod tests;

pub use self::field::FieldSelector;
pub use self::label::LabelSelector;
pub use self::structured::StructuredSelector;

/// Small enough that a longer selector, percent-encoded, still fits a URL and gets its `Status`.
const MAX_BYTES: usize = 16 * 1024;

fn check_length(kind: &str, selector: &str) -> Result<(), String> {
    match selector.len() {
        ..=MAX_BYTES => Ok(()),
        length => Err(format!(
            "{kind} selector is too long: {length} bytes, and the limit is {MAX_BYTES} bytes"
        )),
    }
}
