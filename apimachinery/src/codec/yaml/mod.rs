//! YAML as Kubernetes reads and prints it: YAML 1.1, by way of JSON.

mod emitter;
mod events;
mod key_order;
mod loader;
mod scalar;
mod syntax;
#[cfg(test)]
mod tests;

pub use granit_parser::Event;
use serde_json::Value;

pub use self::events::events;
use self::loader::Loader;
use super::json::{self, MAX_DEPTH, Parsed};
pub use super::json::{DecodeError, Decoded};

/// Decodes the first document of a YAML stream, which is null if there is none.
///
/// Repeated keys make one entry of [`Decoded::duplicates`], with a line for each.
pub fn decode(bytes: &[u8]) -> Result<Decoded, DecodeError> {
    let text = syntax::text(bytes)?;
    syntax::check_characters(&text)?;
    if let Some(value) = plain_json(&text) {
        return Ok(Decoded { value, duplicates: Vec::new() });
    }
    let mut loader = Loader::new(&text, MAX_DEPTH);
    let value =
        loader.document().map_err(|error| syntax::first_error(&text).unwrap_or(error))?.value;
    Ok(Decoded { value, duplicates: loader.strict_error().into_iter().collect() })
}

/// Like [`decode`], for a format of strings: a bare `007` or `no` stays as it is written.
pub fn decode_as_written(bytes: &[u8]) -> Result<Value, DecodeError> {
    let text = syntax::text(bytes)?;
    syntax::check_characters(&text)?;
    let mut loader = Loader::new(&text, MAX_DEPTH);
    loader.keeps_text = true;
    Ok(loader.document()?.value)
}

/// Prints a value as one YAML document, without a `---`.
pub fn encode(value: &Value) -> String {
    emitter::emit(value)
}

/// Parses a text that holds one document at most.
pub fn parse(text: &str, max_depth: usize) -> Result<Parsed, DecodeError> {
    syntax::check_characters(text)?;
    let mut loader = Loader::new(text, max_depth);
    let parsed = loader.document()?;
    loader.expect_end()?;
    Ok(parsed)
}

/// The short way for the apply patches of kubectl and client-go, which are JSON.
fn plain_json(text: &str) -> Option<Value> {
    if !text.starts_with('{') || syntax::unknown_escape(text).is_some() {
        return None;
    }
    let parsed = json::Parser::new(text, MAX_DEPTH).only_document().ok()?;
    parsed.duplicates.is_empty().then_some(parsed.value)
}
