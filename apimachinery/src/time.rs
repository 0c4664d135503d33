//! Timestamps and ages.

use chrono::{DateTime, SecondsFormat, Utc};

/// A moment. Whoever needs the present is given it, from the server's clock.
pub type Time = DateTime<Utc>;

/// A moment as Kubernetes writes it.
pub fn format(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// How long ago `timestamp` was, as in kubectl's AGE column.
pub fn age(timestamp: &str, now: Time) -> String {
    if timestamp.is_empty() {
        return "<unknown>".into();
    }
    let Ok(then) = DateTime::parse_from_rfc3339(timestamp) else { return "<invalid>".into() };
    abbreviate(now.signed_duration_since(then).num_seconds())
}

/// Two or three significant digits, in at most two units.
pub fn abbreviate(seconds: i64) -> String {
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86400);
    let pair = |large: i64, unit: char, small: i64, subunit: char| match small {
        0 => format!("{large}{unit}"),
        _ => format!("{large}{unit}{small}{subunit}"),
    };
    match seconds {
        ..-1 => "<invalid>".into(),
        -1..120 => format!("{}s", seconds.max(0)),
        _ if minutes < 10 => pair(minutes, 'm', seconds % 60, 's'),
        _ if hours < 3 => format!("{minutes}m"),
        _ if hours < 8 => pair(hours, 'h', minutes % 60, 'm'),
        _ if hours < 48 => format!("{hours}h"),
        _ if days < 8 => pair(days, 'd', hours % 24, 'h'),
        _ if days < 2 * 365 => format!("{days}d"),
        _ if days < 8 * 365 => pair(days / 365, 'y', days % 365, 'd'),
        _ => format!("{}y", days / 365),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ages_keep_two_or_three_digits() {
        const DAY: i64 = 86400;
        for (seconds, expected) in [
            (-2, "<invalid>"),
            (-1, "0s"),
            (119, "119s"),
            (120, "2m"),
            (599, "9m59s"),
            (179 * 60, "179m"),
            (3 * 3600 + 60, "3h1m"),
            (47 * 3600, "47h"),
            (2 * DAY + 3600, "2d1h"),
            (729 * DAY, "729d"),
            (731 * DAY, "2y1d"),
            (9 * 365 * DAY, "9y"),
        ] {
            assert_eq!(super::abbreviate(seconds), expected);
        }
    }
}
