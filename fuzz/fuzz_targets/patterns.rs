//! A pattern is refused or compiled, and then finds a match just where it says that there is one.
#![no_main]

use apimachinery::go::{Regex, check_regex};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, text) = input.split_once('\n').unwrap_or((input, "aé北"));
    if let Ok(regex) = Regex::new(pattern) {
        assert_eq!(check_regex(pattern), Ok(()));
        assert_eq!(regex.is_match(text), !regex.find_all(text, usize::MAX).is_empty());
    }
});
