//! The formats for hosts and addresses.

use std::net::Ipv6Addr;

use super::{is_hex, is_match};
use crate::go::{Cidr, parse_ip};

pub(super) fn is_ipv4(text: &str) -> bool {
    text.contains('.') && parse_ip(text).is_some()
}

pub(super) fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub(super) fn is_cidr(text: &str) -> bool {
    Cidr::parse(text).is_some()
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
