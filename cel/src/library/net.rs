//! Functions of IP addresses and CIDR ranges.

use std::net::IpAddr::{self, V4, V6};
use std::net::Ipv4Addr;

use crate::meter::NO_OVERLOAD;
use crate::value::Value;
use crate::value::Value::{Ip, Str};
use crate::value::net::{parse_cidr, parse_ip};

overloads! { meter;
    "ip(string) IP", [Str(text)] => { meter.scan(text.len())?; Ip(parse_ip(text)?) };
    "isIP(string) bool", [Str(text)] => meter.scan(text.len()).map(|()| parse_ip(text).is_ok())?;
    "ip.isCanonical(string) bool", [Str(text)] => {
        meter.scan(2 * text.len())?;
        parse_ip(text)?.to_string() == **text
    };
    "IP::family() int", [Ip(address)] => if address.is_ipv4() { 4_i64 } else { 6 };
    "IP::isUnspecified() bool", [Ip(address)] => address.is_unspecified();
    "IP::isLoopback() bool", [Ip(address)] => address.is_loopback();
    "IP::isLinkLocalUnicast() bool", [Ip(address)] => is_link_local(*address);
    "IP::isLinkLocalMulticast() bool", [Ip(address)] => match address {
        V4(address) => matches!(address.octets(), [224, 0, 0, _]),
        V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    };
    "IP::isGlobalUnicast() bool", [Ip(address)] =>
        !(address.is_unspecified() || address.is_loopback() || address.is_multicast()
            || is_link_local(*address) || *address == Ipv4Addr::BROADCAST);

    "cidr(string) CIDR", [Str(text)] => { meter.scan(text.len())?; Value::Cidr(parse_cidr(text)?) };
    "isCIDR(string) bool", [Str(text)] =>
        meter.scan(text.len()).map(|()| parse_cidr(text).is_ok())?;
    "CIDR::ip() IP", [Value::Cidr(range)] => Ip(range.address);
    "CIDR::prefixLength() int", [Value::Cidr(range)] => i64::from(range.bits);
    "CIDR::masked() CIDR", [Value::Cidr(range)] => Value::Cidr(range.masked());
    "CIDR::containsIP(IP) bool", [Value::Cidr(range), Ip(address)] => range.contains(*address);
    "CIDR::containsIP(string) bool", [Value::Cidr(range), Str(text)] => {
        meter.charge(1 + text.len().div_ceil(10))?;
        range.contains(parse_ip(text).or(Err(NO_OVERLOAD))?)
    };
    "CIDR::containsCIDR(CIDR) bool", [Value::Cidr(range), Value::Cidr(other)] =>
        range.covers(*other);
    "CIDR::containsCIDR(string) bool", [Value::Cidr(range), Str(text)] => {
        meter.scan(text.len())?;
        range.covers(parse_cidr(text)?)
    };
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        V4(address) => address.is_link_local(),
        V6(address) => address.is_unicast_link_local(),
    }
}
