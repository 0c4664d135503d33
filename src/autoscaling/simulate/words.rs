//! Numbers, durations and lists as reports print them.

/// `1,234.5`.
pub fn number(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",") + fraction
}

/// With one decimal while that tells something.
pub fn amount(value: f64) -> String {
    let decimals = if value >= 100.0 {
        0
    } else if value >= 0.1 {
        1
    } else {
        3
    };
    let text = number(value, decimals);
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

pub fn money(value: f64) -> String {
    number(value, 2)
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// `1 Pod`, `1,200 Pods`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 {
        ""
    } else if noun.ends_with('s') {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{plural}", number(count as f64, 0))
}

/// `45 s`, `3.2 min`, `41 hours`, `6 days`.
pub fn duration(seconds: f64) -> String {
    let (unit, name) = match seconds {
        ..60.0 => (1.0, "s"),
        ..7200.0 => (60.0, "min"),
        ..172_800.0 => (3600.0, "hours"),
        _ => (86_400.0, "days"),
    };
    format!("{} {name}", amount(seconds / unit))
}

/// The first three of `count` names, as in `a, b, c and 9 more`.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>, count: usize) -> String {
    let names: Vec<_> = names.into_iter().take(3).map(|name| name.as_ref().to_owned()).collect();
    match count.saturating_sub(names.len()) {
        0 => names.join(", "),
        more => format!("{} and {} more", names.join(", "), number(more as f64, 0)),
    }
}
