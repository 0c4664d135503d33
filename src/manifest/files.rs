//! Turns the bytes of a file into text.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use super::ReadError;

pub(super) const STANDARD_INPUT: &str = "-";

/// The contents of a file.
#[derive(Debug, Clone)]
pub struct Text {
    /// What messages call the file.
    pub name: String,
    /// Its text, with `\n` at the end of lines.
    pub text: String,
}

/// What messages call a file.
pub fn name_of(path: &Path) -> String {
    if path == Path::new(STANDARD_INPUT) { "<stdin>".into() } else { path.display().to_string() }
}

/// Reads a file, or standard input for `-`: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path) -> Result<Text, ReadError> {
    let name = name_of(path);
    let bytes = if path == Path::new(STANDARD_INPUT) {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    let bytes = bytes.map_err(|error| ReadError::new(&name, None, error))?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        let message = format!("not valid {}; save the file as UTF-8", encoding.name());
        return Err(ReadError::new(&name, line.map(|index| index + 1), message));
    }
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    };
    Ok(Text { name, text })
}
