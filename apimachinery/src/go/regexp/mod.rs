//! Regular expressions in Go's syntax.
//!
//! Go's dialect and the `regex` crate's look alike and differ in many details, so a pattern is
//! translated before that crate's engine gets it.

mod alphabet;
mod translate;

use std::borrow::Cow;

use regex_automata::meta;

use self::alphabet::Alphabet;
use self::translate::{TOO_DEEP, fault, translate};

/// Go allows as much.
const MAX_COMPILED_BYTES: usize = 128 << 20;

/// A compiled pattern.
#[derive(Debug)]
pub struct Regex {
    engine: meta::Regex,
    alphabet: Option<Alphabet>,
}

impl Regex {
    /// Compiles a pattern with the meaning, or the error, that `regexp.Compile` gives it.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let tree = regex_syntax::parse(&translate(pattern)?);
        let mut tree = tree.map_err(|_| fault(TOO_DEEP, pattern))?;
        let alphabet = Alphabet::of(&tree);
        if let Some(alphabet) = &alphabet {
            tree = alphabet.narrow(&tree);
        }
        let config = meta::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let engine = meta::Builder::new().configure(config).build_from_hir(&tree);
        Ok(Self { engine: engine.map_err(|_| fault("expression too large", pattern))?, alphabet })
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.engine.is_match(&*self.spell(text))
    }

    /// The first `limit` matches that don't overlap.
    pub fn find_all<'a>(&self, text: &'a str, limit: usize) -> Vec<&'a str> {
        let spelled = self.spell(text);
        self.engine.find_iter(&*spelled).take(limit).map(|found| &text[found.range()]).collect()
    }

    /// The bytes that its automata take.
    pub fn memory_usage(&self) -> usize {
        self.engine.memory_usage()
    }

    fn spell<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match &self.alphabet {
            Some(alphabet) if !text.is_ascii() => alphabet.spell(text).into(),
            _ => text.into(),
        }
    }
}

/// Checks the syntax of a pattern, at a small part of the cost of compiling it.
pub fn check_regex(pattern: &str) -> Result<(), String> {
    translate(pattern).map(drop)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_go() {
        for (pattern, matching, other) in [
            (r"^\d\w\s$", "1a ", "٣é\u{a0}"),
            (r"a\b", "aé", "ab"),
            (r"^\Qa.b\E+$", "a.bb", "axb"),
            (r"^a{,2}{x}$", "a{,2}{x}", "aa"),
            (r"^[[a&&b~~]+$", "[&~", "c"),
            (r"^[+--]$", ",", "a"),
            (r"^[]\d-a]+$", "]-1a", "b"),
            (r"^(?i)a(?-i:b)(?P<n>c)(?P<n>\<)$", "AbC<", "ABC<"),
            (r"^\101\x42\x{43}[[:^alpha:]]\p{Greek}\PL$", "ABC1α1", "ABC1a1"),
            (r"^a+(?s)?.$", "\n", "ab\n"),
            (r"^[^\x{d800}-\x{dfff}]$", "a", ""),
        ] {
            let regex = Regex::new(pattern).unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other), "{pattern}");
        }
    }

    #[test]
    fn faults_are_worded_as_in_go() {
        for (pattern, expected) in [
            ("a(", "missing closing ): `a(`"),
            ("a)", "unexpected ): `a)`"),
            ("a[b", "missing closing ]: `[b`"),
            ("(?=a)", "invalid or unsupported Perl syntax: `(?=`"),
            ("a*+", "invalid nested repetition operator: `*+`"),
            ("|*", "missing argument to repetition operator: `*`"),
            ("(a{100}){11}", "invalid repeat count: `{11}`"),
            (r"(a)\1", r"invalid escape sequence: `\1`"),
            ("[z-a]", "invalid character class range: `z-a`"),
        ] {
            assert_eq!(check_regex(pattern), Err(format!("error parsing regexp: {expected}")));
        }
    }

    #[test]
    fn a_counted_unicode_class_stays_small() {
        let regex = Regex::new(r"^[\p{L}\p{N}_-]{1,253}$").unwrap();
        assert!(regex.memory_usage() < 256 << 10, "{}", regex.memory_usage());
        assert!(regex.is_match(&"é北𐐀".repeat(84)) && !regex.is_match(&"é".repeat(254)));
        assert!(!regex.is_match("é€"));
    }

    fn joined(pieces: &'static str) -> impl Strategy<Value = String> {
        let piece = prop::sample::select(Vec::from_iter(pieces.split(' ')));
        prop::collection::vec(piece, 0..7).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::with_cases(200)
        })]

        #[test]
        fn the_narrow_alphabet_finds_the_same(
            pattern in joined(r"\p{Greek} \PN [α-ω] [^é] . é 北 k (?i) \b | + * ? {2} ^ $ (é|αk)"),
            text in joined("a k \u{212a} é É α Ω 北 南 ٣ 𐐀 \u{80} \u{d7ff} \u{e000} \u{10ffff} \n"),
        ) {
            let Ok(translated) = translate(&pattern) else { return Ok(()) };
            let plain = regex::Regex::new(&translated).unwrap();
            let wanted: Vec<_> = plain.find_iter(&text).map(|found| found.as_str()).collect();
            prop_assert_eq!(Regex::new(&pattern).unwrap().find_all(&text, usize::MAX), wanted);
        }
    }
}
