//! Label and field selectors parse or are refused, and those that parse can be matched.
#![no_main]

use apimachinery::selector::{FieldSelector, LabelSelector};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(selector) = LabelSelector::parse(text) {
        for label in [None, Some(""), Some("a"), Some("7")] {
            assert!(selector.matches(|_| label) || !selector.is_empty());
        }
    }
    if let Ok(selector) = FieldSelector::parse(text) {
        let matches = selector.matches(|field| selector.exact(field).unwrap_or_default());
        assert!(matches || !selector.is_empty());
    }
});
