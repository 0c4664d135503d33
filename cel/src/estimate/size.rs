//! What is known about the size of a value.

use std::ops::{Add, Mul};

/// The fewest and the most bytes, items or entries.
#[derive(Clone, Copy, PartialEq)]
pub struct Size {
    pub min: u64,
    pub max: u64,
}

impl Size {
    pub const UNKNOWN: Self = Self::at_most(u64::MAX);
    /// The size of a number and its like.
    pub const ONE: Self = Self::exactly(1);

    pub const fn at_most(max: u64) -> Self {
        Self { min: 0, max }
    }

    pub const fn exactly(size: u64) -> Self {
        Self { min: size, max: size }
    }

    /// The size of a value that is one of the two.
    pub fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The cost of reading the largest such value at `price` a byte. Kubernetes reckons in floats.
    pub fn priced(self, price: f64) -> u64 {
        (self.max as f64 * price).ceil() as u64
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }
}

impl Mul for Size {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { min: self.min.saturating_mul(other.min), max: self.max.saturating_mul(other.max) }
    }
}

/// The sizes of the keys and the values in a list or a map that an expression builds.
#[derive(Clone, Copy)]
pub struct Contents {
    pub is_list: bool,
    pub keys: Size,
    pub values: Size,
}

impl Contents {
    pub fn of_list(items: impl Iterator<Item = Size>) -> Self {
        Self { is_list: true, keys: Size::ONE, values: any_of(items) }
    }

    pub fn of_map(entries: &[(Size, Size)]) -> Self {
        let keys = any_of(entries.iter().map(|(key, _)| *key));
        Self { is_list: false, keys, values: any_of(entries.iter().map(|(_, value)| *value)) }
    }

    /// What two lists or maps hold together, if both are known.
    pub fn union(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let (first, second) = first.zip(second)?;
        let (keys, values) = (first.keys.or(second.keys), first.values.or(second.values));
        Some(Self { keys, values, ..first })
    }
}

fn any_of(sizes: impl Iterator<Item = Size>) -> Size {
    sizes.reduce(Size::or).unwrap_or(Size::exactly(0))
}
