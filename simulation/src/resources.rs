//! Amounts of CPU, memory and the rest.

use std::collections::BTreeMap;
use std::ops::{AddAssign, SubAssign};

use apimachinery::Quantity;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::names::Name;

pub(crate) const MIB: i64 = 1 << 20;
pub(crate) const GIB: i64 = 1 << 30;
pub(crate) const GPU: &str = "nvidia.com/gpu";

/// No amount is larger, so that a Node's sums stay within 64 bits.
const LARGEST: i64 = 1 << 52;

/// What a Pod asks for, or a Node has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    /// In thousandths of a core.
    pub cpu: i64,
    /// In bytes.
    pub memory: i64,
    /// The count of `nvidia.com/gpu`.
    pub gpus: i64,
    /// The count of Pods. A Pod asks for one.
    pub pods: i64,
    /// Ephemeral storage, in bytes.
    pub storage: i64,
    /// Any other resource, by name. None is zero.
    pub other: BTreeMap<Name, i64>,
}

impl Resources {
    /// Sets the resource of that name. An amount out of range becomes the nearest one in it.
    pub(crate) fn set(&mut self, name: &str, amount: i64) {
        let amount = amount.clamp(0, LARGEST);
        match name {
            "cpu" => self.cpu = amount,
            "memory" => self.memory = amount,
            GPU => self.gpus = amount,
            "pods" => self.pods = amount,
            "ephemeral-storage" => self.storage = amount,
            _ if amount == 0 => drop(self.other.remove(name)),
            _ => drop(self.other.insert(name.into(), amount)),
        }
    }

    pub(crate) fn set_quantity(&mut self, name: &str, amount: Quantity) {
        self.set(name, if name == "cpu" { amount.milli_value() } else { amount.value() });
    }

    pub(crate) fn get(&self, name: &str) -> i64 {
        match name {
            "cpu" => self.cpu,
            "memory" => self.memory,
            GPU => self.gpus,
            "pods" => self.pods,
            "ephemeral-storage" => self.storage,
            _ => self.other.get(name).copied().unwrap_or(0),
        }
    }

    /// The amounts that aren't zero, in the order in which the scheduler checks them.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        let usual = [
            ("pods", self.pods),
            ("cpu", self.cpu),
            ("memory", self.memory),
            ("ephemeral-storage", self.storage),
            (GPU, self.gpus),
        ];
        let other = self.other.iter().map(|(name, amount)| (&**name, *amount));
        usual.into_iter().chain(other).filter(|(_, amount)| *amount != 0)
    }

    /// Raises each amount to at least `floor`'s.
    pub(crate) fn raise_to(&mut self, floor: &Self) {
        for (name, amount) in floor.iter() {
            self.set(name, self.get(name).max(amount));
        }
    }

    /// What is left of each amount after `taken`, or zero.
    pub(crate) fn less(&self, taken: &Self) -> Self {
        let mut left = Self::default();
        for (name, amount) in self.iter() {
            left.set(name, amount.saturating_sub(taken.get(name)));
        }
        left
    }

    /// Whether this much more fits in `total`, of which `used` is taken.
    #[inline]
    pub(crate) fn fits(&self, used: &Self, total: &Self) -> bool {
        let fits = |want: i64, used: i64, total: i64| want == 0 || want <= total.wrapping_sub(used);
        fits(self.cpu, used.cpu, total.cpu)
            && fits(self.memory, used.memory, total.memory)
            && fits(self.gpus, used.gpus, total.gpus)
            && fits(self.pods, used.pods, total.pods)
            && fits(self.storage, used.storage, total.storage)
            && (self.other.is_empty()
                || self
                    .other
                    .iter()
                    .all(|(name, want)| fits(*want, used.get(name), total.get(name))))
    }

    /// Wraps rather than saturates, so that taking away what was added is always exact.
    #[inline]
    fn combine(&mut self, amounts: &Self, with: impl Fn(i64, i64) -> i64) {
        self.cpu = with(self.cpu, amounts.cpu);
        self.memory = with(self.memory, amounts.memory);
        self.gpus = with(self.gpus, amounts.gpus);
        self.pods = with(self.pods, amounts.pods);
        self.storage = with(self.storage, amounts.storage);
        if !amounts.other.is_empty() {
            for (name, amount) in &amounts.other {
                let sum = self.other.entry(name.clone()).or_default();
                *sum = with(*sum, *amount);
            }
            self.other.retain(|_, amount| *amount != 0);
        }
    }
}

impl AddAssign<&Self> for Resources {
    fn add_assign(&mut self, amounts: &Self) {
        self.combine(amounts, i64::wrapping_add);
    }
}

impl SubAssign<&Self> for Resources {
    fn sub_assign(&mut self, amounts: &Self) {
        self.combine(amounts, i64::wrapping_sub);
    }
}

/// An amount of the resource `name`, as Kubernetes writes it.
pub(crate) fn quantity(name: &str, amount: i64) -> Quantity {
    match name {
        "cpu" => Quantity::from_milli(amount),
        "memory" | "ephemeral-storage" => Quantity::from_bytes(amount),
        _ => Quantity::from(amount),
    }
}

impl Serialize for Resources {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, amount)| (name, quantity(name, amount))))
    }
}

impl<'de> Deserialize<'de> for Resources {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut resources = Self::default();
        for (name, amount) in BTreeMap::<String, Quantity>::deserialize(deserializer)? {
            resources.set_quantity(&name, amount);
        }
        Ok(resources)
    }
}
