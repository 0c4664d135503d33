//! Reads manifests as people save them, for `convert`, `validate` and `--load`.

mod files;
mod outline;
mod split;
#[cfg(test)]
mod tests;

use std::fmt::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use apimachinery::codec::json::Parsed;
use serde_json::{Map, Value};

pub use self::files::{Text, read_text};
use self::outline::Source;
use self::split::Piece;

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
    source: Arc<Source>,
    /// Where it is in its source: nowhere else, or at `items[3]` of a list.
    prefix: String,
}

impl Document {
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

/// Reads files, `-` for standard input, and the manifests in and below folders.
pub fn read(paths: &[PathBuf]) -> Vec<Result<Document, ReadError>> {
    let mut documents = Vec::new();
    for file in paths.iter().flat_map(|path| files::find(path)) {
        match file.and_then(|file| read_text(&file)) {
            Ok(Text { name, text }) => documents.extend(parse(&name, &text)),
            Err(error) => documents.push(Err(error)),
        }
    }
    documents
}

/// The objects in a text of YAML or JSON documents, with lists replaced by their items.
pub fn parse(name: &str, text: &str) -> Vec<Result<Document, ReadError>> {
    let mut documents = Vec::new();
    for Piece { text, first_line, parsed } in split::pieces(text) {
        let Parsed { value, duplicates } = match parsed {
            Ok(parsed) => parsed,
            Err(error) => {
                let line = first_line + error.line.saturating_sub(1);
                let message =
                    error.problem + &likely_cause(text, first_line, line).unwrap_or_default();
                documents.push(Err(ReadError::new(name, Some(line), message)));
                continue;
            }
        };
        // Overriding what `<<` brought in is what merging is for.
        let duplicates = duplicates.into_iter().filter(|duplicate| !duplicate.merged);
        let document = Document {
            file: name.to_owned(),
            line: first_line + split::lines_before_content(text),
            value,
            duplicates: duplicates.map(|found| (found.path, first_line + found.line - 1)).collect(),
            source: Arc::new(Source::new(text, first_line)),
            prefix: String::new(),
        };
        flatten(document, &mut documents);
    }
    documents
}

/// What pasting from a web page or a chat leaves behind, which the parser trips over a line later.
fn likely_cause(text: &str, first_line: usize, error_line: usize) -> Option<String> {
    let mut nearby = text.lines().zip(first_line..=error_line).filter(|(_, n)| n + 1 >= error_line);
    nearby.find_map(|(line, number)| {
        let found = match line.trim_start() {
            _ if line.contains('\u{a0}') => "a no-break space (U+00A0)",
            line if line.starts_with("```") => "a Markdown fence",
            line if line.starts_with("//") => "a // comment",
            _ => return None,
        };
        Some(format!("; line {number} has {found}"))
    })
}

fn flatten(mut document: Document, documents: &mut Vec<Result<Document, ReadError>>) {
    let fault = |document: &Document, line, message: &str| {
        Err(ReadError::new(&document.file, Some(line), message))
    };
    let found = match &document.value {
        Value::Null => return,
        Value::Object(_) => None,
        Value::Array(items) if !items.is_empty() && items.iter().all(is_patch_operation) => {
            // kustomize keeps JSON patches among the manifests. This leaves a document of no kind.
            document.value = Value::Object(Map::new());
            None
        }
        Value::Array(_) => Some("a list"),
        Value::String(_) => Some("text"),
        Value::Number(_) => Some("a number"),
        Value::Bool(_) => Some("a boolean"),
    };
    if let Some(found) = found {
        let message = format!("expected an object with keys and values, found {found}");
        return documents.push(fault(&document, document.line, &message));
    }
    let item_kind = document.value["kind"].as_str().and_then(|kind| kind.strip_suffix("List"));
    // An object has a name and a list has none, whatever its kind is called.
    let is_named = document.value["metadata"]["name"].is_string();
    let item_kind = item_kind.filter(|kind| kind.is_empty() || !is_named);
    let Some(item_kind) = item_kind.map(str::to_owned) else {
        return documents.push(Ok(document));
    };
    let items = match document.value.get_mut("items") {
        Some(Value::Array(items)) => std::mem::take(items),
        Some(Value::Null) => Vec::new(),
        // A kind may be called `AllowList` and be no list.
        _ if !item_kind.is_empty() => return documents.push(Ok(document)),
        None => Vec::new(),
        Some(_) => {
            return documents.push(fault(
                &document,
                document.line_of("items"),
                "items: must be a list",
            ));
        }
    };

    let mut duplicates = vec![Vec::new(); items.len()];
    for (path, line) in std::mem::take(&mut document.duplicates) {
        match within_item(&path).and_then(|(index, path)| Some((duplicates.get_mut(index)?, path)))
        {
            Some((of_item, path)) => of_item.push((path.to_owned(), line)),
            None => documents.push(fault(&document, line, &format!("{path}: duplicate field"))),
        }
    }
    let lines = document.source.item_lines(&document.prefix);
    for (index, (mut value, duplicates)) in items.into_iter().zip(duplicates).enumerate() {
        // The items of a built-in kind's list don't repeat their type.
        if let Value::Object(fields) = &mut value
            && !item_kind.is_empty()
        {
            fields.entry("kind").or_insert_with(|| item_kind.as_str().into());
            if let Some(api_version) = document.value.get("apiVersion") {
                fields.entry("apiVersion").or_insert_with(|| api_version.clone());
            }
        }
        let item = Document {
            file: document.file.clone(),
            line: lines.get(index).copied().unwrap_or(document.line),
            value,
            duplicates,
            source: Arc::clone(&document.source),
            prefix: format!("{}.items[{index}]", document.prefix),
        };
        flatten(item, documents);
    }
}

fn is_patch_operation(item: &Value) -> bool {
    item["op"].is_string() && item["path"].is_string()
}

/// Splits `items[3].spec` into 3 and `spec`.
fn within_item(path: &str) -> Option<(usize, &str)> {
    let (index, rest) = path.strip_prefix("items[")?.split_once("].")?;
    Some((index.parse().ok()?, rest))
}
