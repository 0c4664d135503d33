//! Narrows a pattern to the few characters beyond ASCII that it can tell apart.
//!
//! The engine matches bytes, so `\pL` is hundreds of states, and a count such as `{1,253}` copies them
//! all. But characters that are in just the same classes of a pattern are alike to it, and one can
//! stand for the others, in the pattern and in the text.

use std::collections::HashMap;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

/// Where the length of a character in UTF-8 changes. One stands only for others of its length, so
/// that matches keep their places.
const LENGTHS: [char; 3] = ['\u{80}', '\u{800}', '\u{10000}'];

/// A pattern with more distinct classes and characters beyond ASCII than this is left as it is.
const MAX_SETS: usize = u128::BITS as usize;

#[derive(Debug)]
pub struct Alphabet {
    /// The first character of each run of like ones, and the one that stands for them.
    runs: Vec<(char, char)>,
}

impl Alphabet {
    pub fn of(pattern: &Hir) -> Option<Self> {
        let mut sets = Vec::new();
        gather(pattern, &mut sets)?;
        if sets.is_empty() {
            return None;
        }
        let ranges = sets.iter().flat_map(ClassUnicode::iter);
        let edges =
            ranges.flat_map(|range| [Some(range.start()), (range.end()..=char::MAX).nth(1)]);
        let mut starts: Vec<_> = edges.flatten().chain(LENGTHS).collect();
        starts.sort_unstable();
        starts.dedup();

        let mut first_of_its_kind = HashMap::new();
        let run = |start: char| {
            let memberships =
                sets.iter().fold(0, |bits, set| bits << 1 | u128::from(contains(set, start)));
            (start, *first_of_its_kind.entry((memberships, start.len_utf8())).or_insert(start))
        };
        Some(Self { runs: starts.into_iter().map(run).collect() })
    }

    /// `text` with each character replaced by the one that stands for it.
    pub fn spell(&self, text: &str) -> String {
        let stand_in = |c| match self.runs.partition_point(|(start, _)| *start <= c) {
            0 => c,
            after => self.runs[after - 1].1,
        };
        text.chars().map(stand_in).collect()
    }

    /// `pattern` without the characters that others stand for, and without its captures.
    pub fn narrow(&self, pattern: &Hir) -> Hir {
        let stand_ins = self.runs.iter().filter(|(start, stand_in)| start == stand_in);
        let stand_ins = stand_ins.map(|(c, _)| ClassUnicodeRange::new(*c, *c));
        let ascii = ClassUnicodeRange::new('\0', '\x7f');
        restrict(pattern, &ClassUnicode::new(stand_ins.chain([ascii])))
    }
}

/// Adds the distinct sets of characters beyond ASCII that `pattern` names, unless they are too many.
fn gather(pattern: &Hir, sets: &mut Vec<ClassUnicode>) -> Option<()> {
    let mut add = |mut set: ClassUnicode| {
        set.intersect(&ClassUnicode::new([ClassUnicodeRange::new(LENGTHS[0], char::MAX)]));
        if !set.ranges().is_empty() && !sets.contains(&set) {
            sets.push(set);
        }
        (sets.len() <= MAX_SETS).then_some(())
    };
    match pattern.kind() {
        HirKind::Class(Class::Unicode(set)) => add(set.clone()),
        HirKind::Literal(literal) => {
            let mut wide = str::from_utf8(&literal.0).ok()?.chars().filter(|c| !c.is_ascii());
            wide.try_for_each(|c| add(ClassUnicode::new([ClassUnicodeRange::new(c, c)])))
        }
        kind => kind.subs().iter().try_for_each(|part| gather(part, sets)),
    }
}

fn contains(set: &ClassUnicode, c: char) -> bool {
    let ranges = set.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|it| it.start() <= c)
}

fn restrict(pattern: &Hir, allowed: &ClassUnicode) -> Hir {
    let all = |parts: &[Hir]| parts.iter().map(|part| restrict(part, allowed)).collect();
    match pattern.kind() {
        HirKind::Class(Class::Unicode(set)) => {
            let mut set = set.clone();
            set.intersect(allowed);
            Hir::class(Class::Unicode(set))
        }
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => {
            let sub = Box::new(restrict(sub, allowed));
            Hir::repetition(Repetition { min: *min, max: *max, greedy: *greedy, sub })
        }
        HirKind::Capture(capture) => restrict(&capture.sub, allowed),
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
        _ => pattern.clone(),
    }
}
