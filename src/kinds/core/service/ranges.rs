//! The ranges that cluster IPs and node ports come from.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;
use std::str::FromStr;

use apimachinery::go::Cidr;

use crate::kinds::core::addresses;
use crate::runtime::Draw;

pub const NODE_PORTS: RangeInclusive<i64> = 30_000..=32_767;

/// The value of `--service-cluster-ip-range`: a range for one IP family, or one for each.
#[derive(Clone, Debug)]
pub struct ServiceRanges {
    primary: Cidr,
    secondary: Option<Cidr>,
}

impl ServiceRanges {
    pub(super) fn iter(&self) -> impl Iterator<Item = Cidr> + use<> {
        [self.primary].into_iter().chain(self.secondary)
    }

    pub(super) fn families(&self) -> Vec<&'static str> {
        self.iter().map(|range| addresses::family(range.address)).collect()
    }

    /// The address of the Service `kubernetes`.
    pub(super) fn first_address(&self) -> IpAddr {
        self.primary.nth(1)
    }
}

impl Default for ServiceRanges {
    fn default() -> Self {
        let primary = Cidr { address: Ipv4Addr::new(10, 0, 0, 0).into(), bits: 24 };
        Self { primary, secondary: None }
    }
}

impl FromStr for ServiceRanges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |text: &str| match Cidr::parse(text.trim()) {
            None => Err(format!("{text:?} is not a range such as 10.0.0.0/24")),
            Some(range) if range.span() < 7 => Err(format!("{range} has fewer than 8 addresses")),
            Some(range) => Ok(range.masked()),
        };
        match text.split(',').map(read).collect::<Result<Vec<_>, _>>()?[..] {
            [primary] => Ok(Self { primary, secondary: None }),
            [primary, second] if addresses::is_dual_stack([primary.address, second.address]) => {
                Ok(Self { primary, secondary: Some(second) })
            }
            _ => Err("give one range, or one for IPv4 and one for IPv6".into()),
        }
    }
}

/// How many of a range's addresses a Service can have: not its first, nor IPv4's last.
fn usable(range: Cidr) -> u128 {
    range.span().saturating_sub(range.address.is_ipv4().into())
}

pub fn offers(range: Cidr, address: IpAddr) -> bool {
    let is_broadcast = address.is_ipv4() && address == range.nth(range.span());
    range.contains(address) && address != range.nth(0) && !is_broadcast
}

/// The usable addresses of a range, in the order in which to try them.
pub fn address_candidates(range: Cidr, draw: &mut Draw) -> impl Iterator<Item = IpAddr> + use<> {
    let low_band = (range.span().saturating_add(1) / 16).clamp(16, 256);
    candidates(usable(range), low_band, draw).map(move |index| range.nth(index + 1))
}

pub fn port_candidates(draw: &mut Draw) -> impl Iterator<Item = i64> + use<> {
    let count = NODE_PORTS.count() as u128;
    candidates(count, count / 32, draw).map(|index| NODE_PORTS.start() + index as i64)
}

/// All of `0..count`, from a random one on. The low band comes last, being left to those who ask
/// for a number.
fn candidates(count: u128, low_band: u128, draw: &mut Draw) -> impl Iterator<Item = u128> + use<> {
    let low_band = if count > low_band { low_band } else { 0 };
    let start = low_band + draw.number_below(count - low_band);
    (start..count).chain(low_band..start).chain(0..low_band)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Ids;

    #[test]
    fn every_usable_address_is_a_candidate_once() {
        for (text, count) in
            [("10.0.0.0/24", 254), ("10.0.0.0/29", 6), ("::/120", 255), ("1.1.1.1/32", 0)]
        {
            let range = Cidr::parse(text).unwrap();
            let all: std::collections::BTreeSet<_> =
                address_candidates(range, &mut Ids::default().draw(&[])).collect();
            assert_eq!(all.len(), count, "{text}");
            assert!(all.into_iter().all(|address| offers(range, address)), "{text}");
        }
    }
}
