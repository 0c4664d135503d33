//! The order in which Kubernetes prints keys: `a2` before `a10`, and letters after all else.

use std::cmp::Ordering;

pub(super) fn compare(left: &str, right: &str) -> Ordering {
    pieces(left).cmp(pieces(right))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Symbol(char),
    /// Ordered by value, however large, and then by the count of leading zeros.
    Number {
        magnitude: usize,
        digits: &'a str,
        length: usize,
    },
    Letter(char),
}

fn pieces(mut key: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let length = key.bytes().take_while(u8::is_ascii_digit).count();
        if length > 0 {
            let digits = key[..length].trim_start_matches('0');
            key = &key[length..];
            return Some(Piece::Number { magnitude: digits.len(), digits, length });
        }
        let first = key.chars().next()?;
        key = &key[first.len_utf8()..];
        Some(if first.is_alphabetic() { Piece::Letter(first) } else { Piece::Symbol(first) })
    })
}
