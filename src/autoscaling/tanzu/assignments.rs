//! `KEY=value` lines, as in a shell script or an env file. Nothing is expanded or run.

/// A line without its indentation and its `export`.
pub(super) fn statement(line: &str) -> &str {
    let line = line.trim();
    match line.strip_prefix("export") {
        Some(rest) if rest.starts_with([' ', '\t']) => rest.trim_start(),
        _ => line,
    }
}

/// Splits off the variable name that a statement begins with.
pub(super) fn split_name(statement: &str) -> (&str, &str) {
    let end = statement.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    statement.split_at(end.unwrap_or(statement.len()))
}

/// The names and values that a line assigns.
pub(super) fn parse(mut line: &str) -> Vec<(&str, &str)> {
    let mut assignments = Vec::new();
    while let Some((name, right)) = split_assignment(line) {
        let (value, rest) = split_value(right);
        assignments.push((name, value));
        line = rest;
    }
    assignments
}

fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_name(statement(text));
    rest.trim_start().strip_prefix('=').filter(|_| !name.is_empty()).map(|right| (name, right))
}

/// Splits what follows `=` into the value and the next assignment.
fn split_value(right: &str) -> (&str, &str) {
    let text = right.trim_start();
    if text.len() < right.len() && ends_value(text) {
        return ("", text);
    }
    let quoted = |quote| text.strip_prefix(quote)?.split_once(quote);
    let (value, rest) = quoted('"')
        .or_else(|| quoted('\''))
        .unwrap_or_else(|| text.split_at(text.find([' ', '\t', ';']).unwrap_or(text.len())));
    let rest = rest.trim_start_matches([' ', '\t', ';']);
    // All of `1h 30m` is the value, to be refused rather than read as `1h`.
    if ends_value(rest) { (value, rest) } else { (text, "") }
}

fn ends_value(rest: &str) -> bool {
    matches!(rest, "" | "\\") || rest.starts_with('#') || split_assignment(rest).is_some()
}
