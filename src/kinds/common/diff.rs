//! The difference between two values, as the refusal of a change shows it.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use apimachinery::codec::pretty::Indenter;

const CONTEXT: usize = 3;
/// Matching takes quadratic time, so longer values are not compared.
const MAX_LINES: usize = 4000;

/// Lines of the old text, and those that take their place.
type Change = (Range<usize>, Range<usize>);

/// A unified diff of two pieces of compact JSON, with the hunks that Python's difflib would choose.
pub fn unified(old: &str, new: &str) -> String {
    let (old, new) = (lines(old), lines(new));
    if old.len().max(new.len()) > MAX_LINES {
        return String::new();
    }
    let changes = changes(&old, &new);
    let mut out = String::new();
    for hunk in changes.chunk_by(|(one, _), (next, _)| next.start - one.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, tail) = (CONTEXT.min(first.0.start), CONTEXT.min(old.len() - last.0.end));
        let span = |first: &Range<usize>, last: &Range<usize>| match last.end + tail
            - (first.start - lead)
        {
            1 => (first.start - lead + 1).to_string(),
            length => format!("{},{length}", first.start - lead + 1),
        };
        let _ = writeln!(out, "@@ -{} +{} @@", span(&first.0, &last.0), span(&first.1, &last.1));
        let mut print = |mark, lines: &[String]| {
            lines.iter().for_each(|line| _ = writeln!(out, "{mark}{line}"))
        };
        let mut shown = first.0.start - lead;
        for (removed, added) in hunk {
            print(' ', &old[shown..removed.start]);
            print('-', &old[removed.clone()]);
            print('+', &new[added.clone()]);
            shown = removed.end;
        }
        print(' ', &old[shown..shown + tail]);
    }
    out
}

/// Indented by one space for each level.
fn lines(json: &str) -> Vec<String> {
    let text = Indenter::default().indent(json.as_bytes());
    let halve = |line: &str| line[(line.len() - line.trim_start().len()) / 2..].to_owned();
    String::from_utf8_lossy(&text).lines().map(halve).collect()
}

/// Splits the texts at their longest common run, and then each side of it, until none is left.
fn changes(old: &[String], new: &[String]) -> Vec<Change> {
    let mut places: HashMap<&String, Vec<usize>> = HashMap::new();
    new.iter().enumerate().for_each(|(at, line)| places.entry(line).or_default().push(at));
    // In a long text a frequent line may lengthen a run, but not start one.
    places.retain(|_, places| new.len() < 200 || places.len() <= new.len() / 100 + 1);

    let (mut changes, mut open) = (Vec::new(), vec![(0..old.len(), 0..new.len())]);
    while let Some((a, b)) = open.pop() {
        let (mut i, mut j, mut length) = (a.start, b.start, 0);
        let mut runs = HashMap::new();
        for at in a.clone() {
            let matches = places.get(&old[at]).into_iter().flatten().filter(|to| b.contains(to));
            let longer: Vec<_> =
                matches.map(|&to| (to + 1, runs.get(&to).unwrap_or(&0) + 1)).collect();
            for &(end, run) in &longer {
                if run > length {
                    (i, j, length) = (at + 1 - run, end - run, run);
                }
            }
            runs = longer.into_iter().collect();
        }
        while i > a.start && j > b.start && old[i - 1] == new[j - 1] {
            (i, j, length) = (i - 1, j - 1, length + 1);
        }
        let after = old[i + length..a.end].iter().zip(&new[j + length..b.end]);
        length += after.take_while(|(old, new)| old == new).count();
        if length > 0 {
            open.extend([(i + length..a.end, j + length..b.end), (a.start..i, b.start..j)]);
        } else if !a.is_empty() || !b.is_empty() {
            changes.push((a, b));
        }
    }
    changes
}
