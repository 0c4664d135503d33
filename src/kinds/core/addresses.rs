//! Fields that hold an IP address or a CIDR range. Older ones take sloppy spellings, with a warning.

use std::net::IpAddr;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::go::{Cidr, parse_ip, quote};
use openapi::view::prelude::*;
use serde_json::Value;

const LOOPBACK: &str = "in the loopback range (127.0.0.0/8, ::1/128)";
const NOT_AN_IP: &str = "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)";
const NOT_A_CIDR: &str = "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)";

pub fn legacy_ip(text: Text) -> Option<FieldError> {
    parse_ip(&text).is_none().then(|| text.invalid(NOT_AN_IP))
}

pub fn legacy_cidr(text: Text) -> Option<FieldError> {
    legacy_cidr_at(text.trail(), &text)
}

/// `legacy_cidr`, for a part of a field.
pub fn legacy_cidr_at(path: Trail, text: &str) -> Option<FieldError> {
    Cidr::parse(text).is_none().then(|| FieldError::invalid(path, text, NOT_A_CIDR))
}

/// The fault of an address that other machines can't reach.
pub fn endpoint_ip(text: Text) -> Option<FieldError> {
    let Some(address) = parse_ip(&text) else {
        return Some(text.invalid("must be a valid IP address"));
    };
    let (is_link_local, is_link_multicast) = match address {
        IpAddr::V4(v4) => (v4.is_link_local(), v4.octets().starts_with(&[224, 0, 0])),
        IpAddr::V6(v6) => (v6.is_unicast_link_local(), v6.segments()[0] & 0xff0f == 0xff02),
    };
    let rules = [
        (address.is_unspecified(), &*format!("unspecified ({text})")),
        (address.is_loopback(), LOOPBACK),
        (is_link_local, "in the link-local range (169.254.0.0/16, fe80::/10)"),
        (is_link_multicast, "in the link-local multicast range (224.0.0.0/24, ff02::/10)"),
    ];
    let (_, what) = rules.into_iter().find(|(is_broken, _)| *is_broken)?;
    Some(text.invalid(format!("may not be {what}")))
}

/// Lets the endpoints of the Service `kubernetes` be on loopback, as this server is, so that an
/// export of them can be imported.
pub fn excuse_own_endpoints(object: &Value, errors: &mut Vec<FieldError>) {
    if (object.namespace(), object.name()) == ("default", "kubernetes") {
        errors.retain(|error| !error.detail.ends_with(LOOPBACK));
    }
}

/// The fault of a host name that is an address.
pub fn not_an_ip(host: Text) -> Option<FieldError> {
    parse_ip(&host).map(|_| host.invalid("must be a DNS name, not an IP address"))
}

/// The name of an address's family.
pub fn family(address: IpAddr) -> &'static str {
    if address.is_ipv4() { "IPv4" } else { "IPv6" }
}

/// What is wrong with an address that must be in canonical form.
pub fn strict_ip(text: &str) -> Vec<String> {
    let Some(address) = parse_ip(text) else { return vec![NOT_AN_IP.into()] };
    let fault = match text.parse::<IpAddr>() {
        Err(_) => Some("must not have leading 0s".into()),
        Ok(written) if written != address => Some("must not be an IPv4-mapped IPv6 address".into()),
        Ok(_) => uncanonical(text, address),
    };
    fault.into_iter().collect()
}

/// What is wrong with a range that must be in canonical form.
pub fn strict_cidr(text: &str) -> Vec<String> {
    let Some(range) = Cidr::parse(text) else { return vec![NOT_A_CIDR.into()] };
    let fault = match standard_base(text) {
        None => Some("must not have leading 0s in IP or prefix length".into()),
        Some(base) if is_mapped(base) => Some("must not have an IPv4-mapped IPv6 address".into()),
        _ if range != range.masked() => {
            Some("must not have bits set beyond the prefix length".into())
        }
        _ => uncanonical(text, range),
    };
    fault.into_iter().collect()
}

pub fn ip_warning(text: Text) -> Option<String> {
    let (path, shown, address) = (text.trail(), quote(&text), parse_ip(&text)?);
    if text.parse() != Ok(address) {
        return Some(format!(
            "{path}: non-standard IP address {shown} will be considered invalid in a future Kubernetes release: use \"{address}\""
        ));
    }
    (address.to_string() != *text).then(|| {
        format!(
            "{path}: IPv6 address {shown} should be in RFC 5952 canonical format (\"{address}\")"
        )
    })
}

pub fn cidr_warnings(text: Text) -> Vec<String> {
    let Some(range) = Cidr::parse(&text) else { return Vec::new() };
    let (path, shown, masked) = (text.trail(), quote(&text), range.masked());
    let mut warnings = Vec::new();
    if range != masked {
        let single = Cidr::single(range.address);
        warnings.push(format!(
            "{path}: CIDR value {shown} is ambiguous in this context (should be \"{masked}\" or \"{single}\"?)"
        ));
    }
    if standard_base(&text).is_none_or(is_mapped) {
        warnings.push(format!(
            "{path}: non-standard CIDR value {shown} will be considered invalid in a future Kubernetes release: use \"{masked}\""
        ));
    }
    if warnings.is_empty() && range.to_string() != *text {
        warnings.push(format!(
            "{path}: IPv6 CIDR value {shown} should be in RFC 5952 canonical format (\"{range}\")"
        ));
    }
    warnings
}

/// Whether there are addresses of both families.
pub fn is_dual_stack(addresses: impl IntoIterator<Item = IpAddr>) -> bool {
    let mut families = addresses.into_iter().map(|address| address.is_ipv4());
    families.next().is_some_and(|first| families.any(|other| other != first))
}

/// The address of a range, if nothing in the range has leading zeros.
fn standard_base(range: &str) -> Option<IpAddr> {
    let (address, bits) = range.split_once('/')?;
    address.parse().ok().filter(|_| bits == "0" || !bits.starts_with('0'))
}

fn is_mapped(address: IpAddr) -> bool {
    address.to_canonical() != address
}

fn uncanonical(text: &str, canonical: impl ToString) -> Option<String> {
    let canonical = canonical.to_string();
    (canonical != text).then(|| format!("must be in canonical form ({})", quote(&canonical)))
}
