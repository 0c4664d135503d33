//! IP addresses and CIDR ranges, read as leniently as the API's older fields read them.

use std::fmt;
use std::net::IpAddr::{self, V4, V6};

/// An address whose numbers may have leading zeros. An IPv4-mapped one is an IPv4 address.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    parse_unmapped(text).map(|address| address.to_canonical())
}

fn parse_unmapped(text: &str) -> Option<IpAddr> {
    let without_zeros = text.split_inclusive(['.', ':']).map(|mut part| {
        while matches!(part.as_bytes(), [b'0', next, ..] if next.is_ascii_hexdigit()) {
            part = &part[1..];
        }
        part
    });
    without_zeros.collect::<String>().parse().ok()
}

/// An address with the length of its prefix. Bits beyond the prefix may be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    pub address: IpAddr,
    pub bits: u32,
}

impl Cidr {
    /// Reads `address/bits`, with the leniency of [`parse_ip`].
    pub fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/')?;
        let address = parse_unmapped(address)?;
        let bits: u32 = length.parse().ok().filter(|_| !length.starts_with('+'))?;
        let spare = width(address).checked_sub(bits)?;
        Some(match width(address.to_canonical()).checked_sub(spare) {
            Some(bits) => Self { address: address.to_canonical(), bits },
            None => Self { address, bits },
        })
    }

    /// The range that holds only `address`.
    pub fn single(address: IpAddr) -> Self {
        Self { address, bits: width(address) }
    }

    /// The same range, without the bits beyond its prefix.
    pub fn masked(self) -> Self {
        let address = match self.address {
            V4(v4) => V4((v4.to_bits() & !u32::MAX.unbounded_shr(self.bits)).into()),
            V6(v6) => V6((v6.to_bits() & !u128::MAX.unbounded_shr(self.bits)).into()),
        };
        Self { address, ..self }
    }

    pub fn contains(self, address: IpAddr) -> bool {
        Self { address, ..self }.masked() == self.masked()
    }

    pub fn covers(self, other: Self) -> bool {
        self.bits <= other.bits && self.contains(other.address)
    }

    /// How far its last address is from its first.
    pub fn span(self) -> u128 {
        u128::MAX.unbounded_shr(128 - width(self.address) + self.bits)
    }

    /// The address that is `offset` from its first, for an `offset` within its span.
    pub fn nth(self, offset: u128) -> IpAddr {
        match self.masked().address {
            V4(first) => V4((first.to_bits() | offset as u32).into()),
            V6(first) => V6((first.to_bits() | offset).into()),
        }
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address, self.bits)
    }
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { 32 } else { 128 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_leniently() {
        let cases = [
            ("010.0.0.7/024", Some("10.0.0.7/24")),
            ("::ffff:1.2.3.0/120", Some("1.2.3.0/24")),
            ("2001:0DB8::/64", Some("2001:db8::/64")),
            ("10.0.0.0/33", None),
            ("10.0.0.0/+8", None),
            ("10.0.0.0", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Cidr::parse(text).map(|range| range.to_string()).as_deref(), expected);
        }
    }

    #[test]
    fn a_range_counts_from_its_first_address() {
        let range = Cidr::parse("10.0.1.9/23").unwrap();
        assert_eq!((range.span(), range.nth(511).to_string()), (511, "10.0.1.255".into()));
        assert_eq!(Cidr::parse("::/0").unwrap().span(), u128::MAX);
        assert_eq!(Cidr::single(range.address).span(), 0);
    }
}
