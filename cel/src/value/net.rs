//! IP addresses and CIDR ranges, read as Go reads them.

use std::net::IpAddr::{self, V6};
use std::net::Ipv4Addr;

use apimachinery::go::{Cidr, quote};

const CIDR_FAILURE: &str = "network address parse error during conversion from string";

pub fn parse_cidr(text: &str) -> Result<Cidr, String> {
    let range = parse_prefix(text).map_err(|why| {
        format!("{CIDR_FAILURE}: {CIDR_FAILURE}: netip.ParsePrefix({}): {why}", quote(text))
    })?;
    refuse_mapped(range.address, text).map_err(|why| format!("{CIDR_FAILURE}: {why}"))?;
    Ok(range)
}

fn parse_prefix(text: &str) -> Result<Cidr, String> {
    let (address, length) = text.rsplit_once('/').ok_or("no '/'")?;
    let (address, zoned) = parse_address(address)?;
    if zoned {
        return Err("IPv6 zones cannot be present in a prefix".into());
    }
    let plain = length.len() == 1 || length.starts_with(|c| matches!(c, '1'..='9'));
    let bits = length.parse::<i64>().ok().filter(|_| plain);
    let bits = bits.ok_or_else(|| format!("bad bits after slash: {}", quote(length)))?;
    let most = if address.is_ipv4() { 32 } else { 128 };
    let bits = u32::try_from(bits).ok().filter(|bits| *bits <= most);
    Ok(Cidr { address, bits: bits.ok_or("prefix length out of range")? })
}

pub fn parse_ip(text: &str) -> Result<IpAddr, String> {
    let (address, zoned) = parse_address(text).map_err(|why| {
        format!("IP Address {} parse error during conversion from string: {why}", quote(text))
    })?;
    if zoned {
        return Err(format!("IP address {} with zone value is not allowed", quote(text)));
    }
    refuse_mapped(address, text).map(|()| address)
}

fn refuse_mapped(address: IpAddr, text: &str) -> Result<(), String> {
    if address.to_canonical() == address {
        return Ok(());
    }
    Err(format!("IPv4-mapped IPv6 address {} is not allowed", quote(text)))
}

/// An address, and whether it has a zone.
fn parse_address(text: &str) -> Result<(IpAddr, bool), String> {
    let (address, zone) = text.split_once('%').map_or((text, None), |(a, zone)| (a, Some(zone)));
    let why = match (address.parse(), zone) {
        (Ok(address), None) => return Ok((address, false)),
        (Ok(address @ V6(_)), Some(zone)) if !zone.is_empty() => return Ok((address, true)),
        _ => match text.chars().find(|c| ".:%".contains(*c)) {
            Some('.') => explain_v4(text),
            Some(':') if zone == Some("") => "zone must be a non-empty string".to_owned(),
            Some(':') => explain_v6(address),
            Some(_) => "missing IPv6 address".to_owned(),
            None => "unable to parse IP".to_owned(),
        },
    };
    Err(format!("ParseAddr({}): {why}", quote(text)))
}

fn at(problem: &str, rest: &str) -> String {
    format!("{problem} (at {})", quote(rest))
}

/// Go's words for the first fault in a bad IPv4 address.
fn explain_v4(text: &str) -> String {
    let mut rest = text;
    for field in 0..4 {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &rest[..rest.len() - after.len()];
        if digits.len() > 1 && digits.starts_with('0') {
            return "IPv4 field has octet with leading zero".into();
        } else if !digits.is_empty() && digits.parse::<u8>().is_err() {
            return "IPv4 field has value >255".into();
        }
        rest = match after.strip_prefix('.') {
            None if after.is_empty() => break,
            None => return at("unexpected character", after),
            Some(next) if digits.is_empty() || next.is_empty() => {
                return at("IPv4 field must have at least one digit", after);
            }
            Some(_) if field == 3 => return "IPv4 address too long".into(),
            Some(next) => next,
        };
    }
    "IPv4 address too short".into()
}

/// Go's words for the first fault in a bad IPv6 address.
fn explain_v6(text: &str) -> String {
    let mut elided = text.starts_with("::");
    let mut rest = text.strip_prefix("::").unwrap_or(text);
    let mut groups = 0;
    while groups < 8 && !rest.is_empty() {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        match (rest.len() - after.len(), after.as_bytes()) {
            (5.., _) => return at("each group must have 4 or less digits", rest),
            (0, _) => return at("each colon-separated field must have at least one digit", rest),
            (_, [b'.', ..]) if !elided && groups != 6 => {
                return at(
                    "embedded IPv4 address must replace the final 2 fields of the address",
                    rest,
                );
            }
            (_, [b'.', ..]) if groups > 6 => {
                return at(
                    "too many hex fields to fit an embedded IPv4 at the end of the address",
                    rest,
                );
            }
            (_, [b'.', ..]) if rest.parse::<Ipv4Addr>().is_err() => return explain_v4(rest),
            (_, [] | [b'.', ..]) => rest = "",
            (_, [b':']) => return at("colon must be followed by more characters", after),
            (_, [b':', b':', ..]) if elided => return at("multiple :: in address", &after[1..]),
            (_, [b':', b':', ..]) => (elided, rest) = (true, &after[2..]),
            (_, [b':', ..]) => rest = &after[1..],
            _ => return at("unexpected character, want colon", after),
        }
        groups += 1;
    }
    match rest {
        "" if elided => "the :: must expand to at least one field of zeros".into(),
        "" => "address string too short".into(),
        _ => at("trailing garbage after address", rest),
    }
}
