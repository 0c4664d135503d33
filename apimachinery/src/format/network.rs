//! The formats for hosts and addresses.

use std::net::{IpAddr, Ipv6Addr};

use super::{is_hex, is_match};

pub(super) fn is_ipv4(text: &str) -> bool {
    text.contains('.') && lenient_ip(text).is_some()
}

pub(super) fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub(super) fn is_cidr(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/') else { return false };
    let bits = bits.parse::<u8>().ok().filter(|_| !bits.starts_with('+'));
    lenient_ip(address)
        .zip(bits)
        .is_some_and(|(ip, bits)| bits <= if ip.is_ipv4() { 32 } else { 128 })
}

/// An address whose numbers may have leading zeros.
fn lenient_ip(text: &str) -> Option<IpAddr> {
    let without_zeros = text.split_inclusive(['.', ':']).map(|mut part| {
        while matches!(part.as_bytes(), [b'0', next, ..] if next.is_ascii_hexdigit()) {
            part = &part[1..];
        }
        part
    });
    without_zeros.collect::<String>().parse().ok()
}

pub(super) fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| group.len() == width && is_hex(group))
            && matches!(text.split(separator).count() * width / 2, 6 | 8 | 20)
    })
}

pub(super) fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| !label.starts_with('-') && is_match!(r"^[-0-9\pL\pS]+$", label);
    let has_form = match text.rsplit_once('.') {
        // A name without a dot may have a dash only as its second character.
        None => is_label(text) && !text.chars().skip(2).any(|c| c == '-'),
        Some((labels, top)) => {
            labels.split('.').all(|label| is_label(label) && !label.ends_with('-'))
                && is_match!(r"^\pL\pL+$", top)
        }
    };
    has_form && text.len() <= 255 && text.split('.').all(|label| label.len() <= 63)
}
