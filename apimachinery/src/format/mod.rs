//! The values of a schema's `format`. Each takes what Kubernetes takes, which is often more than its standard.

mod email;
mod network;
mod time;

pub use time::parse_duration;

use crate::{go, validation};

/// Whether `$text` matches the literal `$pattern`, which is compiled on first use.
macro_rules! is_match {
    ($pattern:expr, $text:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        REGEX.is_match($text)
    }};
}
use is_match;

/// Whether `text` has the format called `format`. Any text has a format that is unknown.
pub fn accepts(format: &str, text: &str) -> bool {
    find(format).is_none_or(|is_valid| is_valid(text))
}

/// Whether objects are held to a format. The two `k8s-` ones bind only defaults in 1.34.
pub fn is_enforced(format: &str) -> bool {
    !format.starts_with("k8s") && find(format).is_some()
}

/// The test of the format called `format`, if there is one.
pub fn find(format: &str) -> Option<fn(&str) -> bool> {
    Some(match format {
        "bsonobjectid" => |text| text.len() == 24 && is_hex(text),
        "byte" => is_base64,
        "cidr" => network::is_cidr,
        "creditcard" => is_credit_card,
        "date" => time::is_date,
        "datetime" | "date-time" => time::is_date_time,
        "duration" => |text| parse_duration(text).is_ok(),
        "email" => email::is_address,
        "hexcolor" => |text| is_match!("^#?([[:xdigit:]]{3}){1,2}$", text),
        "hostname" => network::is_hostname,
        "ipv4" => network::is_ipv4,
        "ipv6" => network::is_ipv6,
        "isbn" => |text| is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10,
        "isbn13" => is_isbn13,
        "k8slongname" => |text| validation::dns1123_subdomain(text).is_empty(),
        "k8sshortname" => |text| validation::dns1123_label(text).is_empty(),
        "mac" => network::is_mac,
        "password" => |_| true,
        "rgbcolor" => is_rgb_color,
        "ssn" => |text| is_match!("^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$", text),
        "uri" => |text| go::Url::parse_request_uri(text).is_ok(),
        "uuid" => |text| uuid_marks(text).is_some(),
        "uuid3" => |text| matches!(uuid_marks(text), Some((3, _))),
        "uuid4" => |text| matches!(uuid_marks(text), Some((4, 8..=11))),
        "uuid5" => |text| matches!(uuid_marks(text), Some((5, 8..=11))),
        // Dashes in a format's name don't count.
        _ if format.contains('-') => return find(&format.replace('-', "")),
        _ => return None,
    })
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_base64(text: &str) -> bool {
    let data = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && data.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

/// The digits for the version and the variant of a UUID, any of whose dashes may be left out.
fn uuid_marks(text: &str) -> Option<(u32, u32)> {
    is_match!("^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$", text).then_some(())?;
    let mut digits = text.chars().filter_map(|c| c.to_digit(16));
    digits.nth(12).zip(digits.nth(3))
}

fn is_space(c: char) -> bool {
    c.is_ascii_whitespace()
}

fn is_rgb_color(text: &str) -> bool {
    let is_level =
        |level: &str| level.parse::<u8>().is_ok_and(|number| number.to_string() == level);
    let inside = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')'));
    inside.is_some_and(|inside| {
        inside.split(',').count() == 3
            && inside.split(',').all(|level| is_level(level.trim_matches(is_space)))
    })
}

/// The digits of an ISBN, with 10 for an `X`.
fn isbn_digits(text: &str) -> Option<Vec<u32>> {
    let signs = text.chars().filter(|c| *c != '-' && !is_space(*c));
    signs.map(|c| if c == 'X' { Some(10) } else { c.to_digit(10) }).collect()
}

fn weighted_sum(digits: &[u32], weights: impl IntoIterator<Item = u32>) -> u32 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

fn is_isbn10(text: &str) -> bool {
    isbn_digits(text).is_some_and(|digits| {
        digits.len() == 10
            && !digits[..9].contains(&10)
            && weighted_sum(&digits, 1..).is_multiple_of(11)
    })
}

fn is_isbn13(text: &str) -> bool {
    isbn_digits(text).is_some_and(|digits| {
        digits.len() == 13
            && !digits.contains(&10)
            && weighted_sum(&digits, [1, 3].into_iter().cycle()).is_multiple_of(10)
    })
}

fn is_credit_card(text: &str) -> bool {
    let number: String = text.chars().filter(char::is_ascii_digit).collect();
    let has_issuer = match (number.len(), number.as_bytes()) {
        (13 | 16, [b'4', ..]) | (16, [b'5', b'1'..=b'5', ..] | [b'6' | b'3', b'5', ..]) => true,
        (16, _) => number.starts_with("6011"),
        (15, _) => ["34", "37", "2131", "1800"].iter().any(|prefix| number.starts_with(prefix)),
        (14, [b'3', b'0', b'0'..=b'5', ..] | [b'3', b'6' | b'8', ..]) => true,
        _ => false,
    };
    let luhn = number.bytes().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| {
        let product = u32::from(digit - b'0') * weight;
        product / 10 + product % 10
    });
    has_issuer && luhn.sum::<u32>().is_multiple_of(10)
}
