//! Cuts a text into documents, each parsed alone so that a broken one hides no other.

use apimachinery::codec::json::{self, DecodeError, Parsed};
use apimachinery::codec::yaml;

/// Leaves room for a list around the deepest object that the server takes, and for its
/// `managedFields`, so that every backup can be read.
const MAX_DEPTH: usize = json::MAX_DEPTH + 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of one document, and what it parses to.
pub(super) struct Piece<'a> {
    pub text: &'a str,
    pub first_line: usize,
    /// Its lines count from the start of `text`.
    pub parsed: Result<Parsed, DecodeError>,
}

pub(super) fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    sections(text).into_iter().flat_map(|(first_line, text)| parse_section(text, first_line))
}

/// How many lines of comments and white space a text begins with.
pub(super) fn lines_before_content(text: &str) -> usize {
    text.lines().take_while(|line| is_blank(line)).count()
}

fn is_blank(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| first == '#')
}

/// The texts between `---` and `...` lines that hold anything, each with its first line.
fn sections(text: &str) -> Vec<(usize, &str)> {
    let mut sections = Vec::new();
    let (mut start, mut first_line, mut offset) = (0, 1, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if let Some(rest) = after_marker(line) {
            sections.push((first_line, &text[start..offset]));
            (start, first_line) = (offset + line.len() - rest.len(), number);
        }
        offset += line.len();
    }
    sections.push((first_line, &text[start..]));
    sections.retain_mut(|(_, text)| {
        // Files that were joined with `cat` keep their marks.
        *text = text.trim_start_matches(BYTE_ORDER_MARK);
        !text.lines().all(|line| is_blank(line) || line.starts_with("%YAML"))
    });
    sections
}

/// What follows the document marker that a line begins with.
fn after_marker(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(BYTE_ORDER_MARK);
    let rest = line.strip_prefix("---").or_else(|| line.strip_prefix("..."))?;
    rest.chars().next().is_none_or(|next| next.is_ascii_whitespace()).then_some(rest)
}

/// A section is a run of JSON objects, or else one YAML document.
fn parse_section(text: &str, first_line: usize) -> Vec<Piece<'_>> {
    let as_yaml = || Piece { text, first_line, parsed: yaml::parse(text, MAX_DEPTH) };
    if !text.trim_start().starts_with('{') {
        return vec![as_yaml()];
    }
    let pieces = json_objects(text, first_line);
    if pieces.len() <= 2 && pieces.iter().any(|piece| piece.parsed.is_err()) {
        // It may be YAML's flow style, or JSON with a comment after it.
        let piece = as_yaml();
        let meant_as_json = text.trim_start_matches(['{', ' ', '\t', '\n']).starts_with('"');
        if piece.parsed.is_ok() || !meant_as_json {
            return vec![piece];
        }
    }
    pieces
}

fn json_objects(mut text: &str, mut first_line: usize) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let mut parser = json::Parser::new(text, MAX_DEPTH);
        let parsed = parser.document();
        let rest = if parsed.is_ok() {
            parser.rest()
        } else {
            // Go on at the next `{` that begins a line, which may be the one at fault.
            let stop = text.len() - parser.rest().len();
            let mut starts = text.match_indices("\n{").map(|(newline, _)| newline + 1);
            starts.find(|&start| start >= stop).map_or("", |start| &text[start..])
        };
        let own = &text[..text.len() - rest.len()];
        pieces.push(Piece { text: own, first_line, parsed });
        first_line += own.matches('\n').count();
        text = rest.trim_start_matches(BYTE_ORDER_MARK);
    }
    pieces
}
