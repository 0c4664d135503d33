//! Lists of a Job's indexes, such as `1,3-5`.

use std::ops::RangeInclusive;

use apimachinery::go::quote;

fn out_of_order(previous: i64, current: i64) -> String {
    format!("non-increasing order, previous: {previous}, current: {current}")
}

fn interval(text: &str, completions: i64) -> Result<RangeInclusive<i64>, String> {
    let index = |text: &str| match text.parse() {
        Ok(index) if index < completions => Ok(index),
        Ok(_) => Err(format!("too large index: {}", quote(text))),
        Err(_) => Err(format!("cannot convert string to integer for index: {}", quote(text))),
    };
    match text.split_once('-') {
        None => index(text).map(|only| only..=only),
        Some((_, last)) if last.contains('-') => Err(format!(
            "the fragment {} violates the requirement that an index interval can have at most two \
             parts separated by '-'",
            quote(text)
        )),
        Some((first, last)) => match (index(first)?, index(last)?) {
            (first, last) if first < last => Ok(first..=last),
            (first, last) => Err(out_of_order(first, last)),
        },
    }
}

/// How many indexes it lists, or else what is wrong with it.
pub fn count(text: &str, completions: i64) -> Result<i64, String> {
    let (mut total, mut previous) = (0, -1);
    for part in text.split(',').filter(|_| !text.is_empty()) {
        let (first, last) = interval(part, completions)?.into_inner();
        if first <= previous {
            return Err(out_of_order(previous, first));
        }
        (total, previous) = (total + last - first + 1, last);
    }
    Ok(total)
}

/// The first index in both lists. Parts that can't be read are passed over.
pub fn overlap(a: &str, b: &str, completions: i64) -> Option<i64> {
    let [mut a, mut b] =
        [a, b].map(|text| text.split(',').flat_map(|part| interval(part, completions)).peekable());
    loop {
        let (x, y) = (a.peek()?, b.peek()?);
        if x.end() < y.start() {
            a.next();
        } else if y.end() < x.start() {
            b.next();
        } else {
            return Some(*x.start().max(y.start()));
        }
    }
}
