//! Durations such as `1h30m`, in nanoseconds.

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000 * MICROSECOND;
const SECOND: u64 = 1_000 * MILLISECOND;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;

/// Reads a duration as `time.ParseDuration` does, with its messages.
pub fn parse_duration(text: &str) -> Result<i64, String> {
    let invalid = || format!("time: invalid duration {}", quote_bytes(text));
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    match rest {
        "" => return Err(invalid()),
        "0" => return Ok(0),
        _ => {}
    }
    let mut total = 0_u64;
    while !rest.is_empty() {
        let whole = take(&mut rest, |c| c.is_ascii_digit());
        let mut fraction = "";
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            fraction = take(&mut rest, |c| c.is_ascii_digit());
        }
        let whole: u64 = match (whole, fraction) {
            ("", "") => return Err(invalid()),
            ("", _) => 0,
            _ => whole.parse().map_err(|_| invalid())?,
        };
        let unit = match take(&mut rest, |c| c != '.' && !c.is_ascii_digit()) {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => MICROSECOND,
            "ms" => MILLISECOND,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            "" => return Err(format!("time: missing unit in duration {}", quote_bytes(text))),
            unit => {
                let (unit, text) = (quote_bytes(unit), quote_bytes(text));
                return Err(format!("time: unknown unit {unit} in duration {text}"));
            }
        };
        total = whole
            .checked_mul(unit)
            .and_then(|term| term.checked_add(fraction_of(unit, fraction))?.checked_add(total))
            .ok_or_else(invalid)?;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    i64::try_from(sign * i128::from(total)).map_err(|_| invalid())
}

fn take<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn fraction_of(unit: u64, digits: &str) -> u64 {
    let digits = &digits[..digits.len().min(18)];
    let scale = 10_f64.powi(digits.len() as i32);
    (digits.parse::<f64>().unwrap_or_default() * (unit as f64 / scale)) as u64
}

/// Go's `time` package has a quoting of its own, which shows bytes beyond ASCII in hex.
fn quote_bytes(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=0x7f => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Writes a duration as `Duration.String` does, such as `1h0m0s` or `1.5ms`.
pub fn format_duration(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let size = nanoseconds.unsigned_abs();
    let seconds = || decimal(size % MINUTE, SECOND);
    match size {
        0 => "0s".into(),
        1..MICROSECOND => format!("{sign}{size}ns"),
        MICROSECOND..MILLISECOND => format!("{sign}{}\u{b5}s", decimal(size, MICROSECOND)),
        MILLISECOND..SECOND => format!("{sign}{}ms", decimal(size, MILLISECOND)),
        SECOND..MINUTE => format!("{sign}{}s", seconds()),
        MINUTE..HOUR => format!("{sign}{}m{}s", size / MINUTE, seconds()),
        HOUR.. => format!("{sign}{}h{}m{}s", size / HOUR, size % HOUR / MINUTE, seconds()),
    }
}

fn decimal(size: u64, unit: u64) -> String {
    let text = format!("{}.{:0width$}", size / unit, size % unit, width = unit.ilog10() as usize);
    text.trim_end_matches('0').trim_end_matches('.').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes() {
        for (text, expected) in [
            ("0", "0s"),
            ("+10s", "10s"),
            ("1.5h", "1h30m0s"),
            ("-.5ms", "-500µs"),
            ("1m1.001s", "1m1.001s"),
            ("-9223372036854775808ns", "-2562047h47m16.854775808s"),
            ("9223372036854775808ns", r#"time: invalid duration "9223372036854775808ns""#),
            ("", r#"time: invalid duration """#),
            (".s", r#"time: invalid duration ".s""#),
            ("10", r#"time: missing unit in duration "10""#),
            ("1é", r#"time: unknown unit "\xc3\xa9" in duration "1\xc3\xa9""#),
        ] {
            assert_eq!(parse_duration(text).map_or_else(|error| error, format_duration), expected);
        }
    }
}
