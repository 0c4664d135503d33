//! Finds manifest files, and turns their bytes into text.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::ReadError;

const STANDARD_INPUT: &str = "-";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The contents of a file.
#[derive(Debug, Clone)]
pub struct Text {
    /// What messages call the file.
    pub name: String,
    /// Its text, with `\n` at the end of lines.
    pub text: String,
}

/// Reads a file, or standard input for `-`: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path) -> Result<Text, ReadError> {
    let (name, bytes) = if path == Path::new(STANDARD_INPUT) {
        let mut bytes = Vec::new();
        ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), fs::read(path))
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

/// The path itself, or for a folder the manifests in and below it, in the order of their names.
pub(super) fn find(path: &Path) -> Vec<Result<PathBuf, ReadError>> {
    if path == Path::new(STANDARD_INPUT) {
        return vec![Ok(path.to_owned())];
    }
    let mut files = Vec::new();
    let mut visited = HashSet::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        if !path.is_dir() {
            files.push(Ok(path));
            continue;
        }
        match entries(&path, &mut visited) {
            Ok(entries) => pending.extend(entries.into_iter().rev()),
            Err(error) => files.push(Err(ReadError::new(&path.display().to_string(), None, error))),
        }
    }
    files
}

/// The folders and manifests in a folder; none if a symbolic link has led here before.
fn entries(folder: &Path, visited: &mut HashSet<PathBuf>) -> io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    if visited.insert(folder.canonicalize()?) {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let path = entry.path();
            if !hidden && (is_manifest(&path) || path.is_dir()) {
                entries.push(path);
            }
        }
    }
    entries.sort();
    Ok(entries)
}

fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
