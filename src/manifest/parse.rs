//! From a text to its objects.

use std::sync::Arc;

use apimachinery::Object;
use apimachinery::codec::json::Parsed;
use serde_json::{Map, Value};

use super::outline::Source;
use super::split::{self, Piece};
use super::{Caveats, Document, ReadError, skip};

/// The objects in a text of YAML or JSON documents, with lists replaced by their items.
pub fn parse(name: &str, text: &str) -> Vec<Result<Document, ReadError>> {
    parse_as(name, text, false)
}

/// The same. In a file that was only `found` in a folder, it marks what is no whole object.
pub(super) fn parse_as(name: &str, text: &str, found: bool) -> Vec<Result<Document, ReadError>> {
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
        let mut document = Document {
            file: name.to_owned(),
            line: first_line + split::lines_before_content(text),
            value,
            duplicates: duplicates.map(|found| (found.path, first_line + found.line - 1)).collect(),
            source: Arc::new(Source::new(text, first_line)),
            prefix: String::new(),
            skip: None,
            caveats: Caveats::default(),
        };
        if let Some(reason) = skip::of_list(&document.value, found) {
            (document.value, document.skip) = (Value::Object(Map::new()), Some(reason));
        }
        flatten(document, &mut documents);
    }
    for document in documents.iter_mut().flatten().filter(|_| found) {
        document.skip = document.skip.or_else(|| skip::of_object(&document.value));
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
        Value::Array(_) => Some("a list"),
        Value::String(_) => Some("text"),
        Value::Number(_) => Some("a number"),
        Value::Bool(_) => Some("a boolean"),
    };
    if let Some(found) = found {
        let message = format!("expected an object with keys and values, found {found}");
        return documents.push(fault(&document, document.line, &message));
    }
    let item_kind = document.value.kind().strip_suffix("List");
    // An object has a name and a list has none, whatever its kind is called.
    let is_named = !document.value.name().is_empty();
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
        match within_item("items", &path)
            .and_then(|(index, path)| Some((duplicates.get_mut(index)?, path)))
        {
            Some((of_item, path)) => of_item.push((path.to_owned(), line)),
            None => documents.push(fault(&document, line, &format!("{path}: duplicate field"))),
        }
    }
    let lines = document.source.item_lines(&document.prefix, "items");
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
        let line = lines.get(index).copied().unwrap_or(document.line);
        let item = document.item("items", index, line, value);
        flatten(Document { duplicates, ..item }, documents);
    }
}

/// Splits `items[3].spec` into 3 and `spec`.
pub(super) fn within_item<'a>(list: &str, path: &'a str) -> Option<(usize, &'a str)> {
    let (index, rest) = path.strip_prefix(list)?.strip_prefix('[')?.split_once("].")?;
    Some((index.parse().ok()?, rest))
}
