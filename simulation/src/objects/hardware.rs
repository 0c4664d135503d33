//! What a MachineSet's or Machine's annotations and `providerSpec` say about the Node to come.

use std::time::Duration;

use apimachinery::Quantity;

use super::constraints::Taint;
use crate::keys;
use crate::names::{Labels, Name};
use crate::resources::{GIB, GPU, MIB, Resources};
use crate::size::{Instance, Size};
use crate::time::parse_duration;

const DEFAULT_PROVISION_TIME: Duration = Duration::from_secs(180);

/// A resource, the annotations that state it in order of precedence, and each one's unit.
const CAPACITY: [(&str, &[(&str, i64)]); 5] = [
    ("cpu", &[(keys::CAPACITY_CPU, 1), (keys::VCPU, 1)]),
    ("memory", &[(keys::CAPACITY_MEMORY, 1), (keys::MEMORY_MB, MIB)]),
    (GPU, &[(keys::CAPACITY_GPUS, 1), (keys::GPUS, 1)]),
    ("pods", &[(keys::CAPACITY_PODS, 1), (keys::MAX_PODS, 1)]),
    ("ephemeral-storage", &[(keys::CAPACITY_DISK, 1)]),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hardware {
    /// The capacity as the autoscaler reads it, if CPU and memory are known.
    pub declared: Option<Resources>,
    /// The size, if it is the `providerSpec`'s.
    pub derived: Option<Size>,
    pub instance: Instance,
    pub reserved: Resources,
    pub provision_time: Duration,
    pub failure: Option<Failure>,
    pub hourly_cost: Option<f64>,
    /// What the autoscaler is told to expect of a Node, beyond the Machine's spec.
    pub promised_labels: Labels,
    pub promised_taints: Vec<Taint>,
    pub faults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    InsufficientCapacity,
    NeverJoins,
}

/// Reads annotations, and notes those that make no sense.
struct Reader<'a> {
    annotations: &'a Labels,
    faults: Vec<String>,
}

impl Reader<'_> {
    fn read<T>(
        &mut self,
        key: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.annotations.get(key)?;
        let value = parse(text.trim());
        if value.is_none() {
            self.faults
                .push(format!("the annotation {key} is ignored: {text:?} is not {expected}"));
        }
        value
    }

    fn capacity(&mut self) -> Resources {
        let mut capacity = Resources::default();
        for (resource, sources) in CAPACITY {
            for (key, unit) in sources {
                let amount = if *unit == 1 {
                    self.read(key, "a quantity", parse_amount)
                } else {
                    let mebibytes =
                        self.read(key, "a whole number", |text| text.parse::<u32>().ok());
                    mebibytes.map(|count| Quantity::from_bytes(i64::from(count) * unit))
                };
                if let Some(amount) = amount {
                    capacity.set_quantity(resource, amount);
                    break;
                }
            }
        }
        capacity
    }
}

fn parse_amount(text: &str) -> Option<Quantity> {
    Quantity::parse(text).ok().filter(|amount| !amount.is_negative())
}

fn pairs(text: &str) -> impl Iterator<Item = Option<(&str, &str)>> {
    let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| item.split_once('=').map(|(key, value)| (key.trim(), value.trim())))
}

/// OpenShift's `system-reserved` and eviction threshold, unless `text` names the resource.
fn parse_reserved(text: &str) -> Option<Resources> {
    let mut reserved = Resources { cpu: 500, memory: 1124 * MIB, ..Resources::default() };
    for pair in pairs(text) {
        let (name, amount) =
            pair.filter(|(name, _)| CAPACITY.iter().any(|(known, _)| known == name))?;
        reserved.set_quantity(name, parse_amount(amount)?);
    }
    Some(reserved)
}

fn parse_taints(text: &str) -> Option<Vec<Taint>> {
    let taints = text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(|item| {
        let (pair, effect) = item.rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Some(Taint::new(key, value, effect))
    });
    taints.collect()
}

impl Hardware {
    pub fn read(annotations: &Labels, instance: Instance) -> Self {
        let mut reader = Reader { annotations, faults: Vec::new() };
        let mut capacity = reader.capacity();
        let stated = capacity.cpu > 0 && capacity.memory > 0;
        let ours = annotations.contains_key(keys::SIZED_FROM);
        let derived = instance.size.filter(|_| !stated || ours);
        if let Some(size) = derived {
            let amounts =
                [size.cpus.saturating_mul(1000), size.memory_mib.saturating_mul(MIB), size.gpus];
            for ((resource, sources), amount) in CAPACITY.into_iter().zip(amounts) {
                // The model fills in only the last source, so the first is always the user's.
                let users = if ours { &sources[..1] } else { sources };
                let is_users = users.iter().any(|(key, _)| annotations.contains_key(*key));
                if !is_users || capacity.get(resource) == 0 {
                    capacity.set(resource, amount);
                }
            }
        }
        let failure = |text: &str| match text {
            "InsufficientCapacity" => Some(Some(Failure::InsufficientCapacity)),
            "NeverJoins" => Some(Some(Failure::NeverJoins)),
            "" => Some(None),
            _ => None,
        };
        let cost =
            |text: &str| text.parse().ok().filter(|cost: &f64| cost.is_finite() && *cost >= 0.0);
        let labels = |text: &str| -> Option<Labels> {
            pairs(text).map(|pair| pair.map(|(key, value)| (key.into(), value.into()))).collect()
        };
        Self {
            declared: (capacity.cpu > 0 && capacity.memory > 0).then_some(capacity),
            derived,
            instance,
            reserved: reader
                .read(keys::RESERVED, "a list such as cpu=500m,memory=1Gi", parse_reserved)
                .or_else(|| parse_reserved(""))
                .unwrap_or_default(),
            provision_time: reader
                .read(keys::PROVISION_TIME, "a duration such as 90s", parse_duration)
                .unwrap_or(DEFAULT_PROVISION_TIME),
            failure: reader
                .read(keys::FAILURE, "InsufficientCapacity or NeverJoins", failure)
                .flatten(),
            hourly_cost: reader.read(keys::HOURLY_COST, "a number such as 0.192", cost),
            promised_labels: reader
                .read(keys::CAPACITY_LABELS, "a list such as key=value", labels)
                .unwrap_or_default(),
            promised_taints: reader
                .read(keys::CAPACITY_TAINTS, "a list such as key=value:NoSchedule", parse_taints)
                .unwrap_or_default(),
            faults: reader.faults,
        }
    }

    /// Whether `read` looks at this annotation.
    pub fn reads(key: &str) -> bool {
        key.starts_with("autoscaling-apiserver/")
            || key == keys::CAPACITY_LABELS
            || CAPACITY.iter().flat_map(|(_, sources)| *sources).any(|(source, _)| *source == key)
    }

    /// The capacity of the Node, with OpenShift's defaults for what isn't declared.
    pub fn capacity(&self) -> Option<Resources> {
        let declared = self.declared.clone()?;
        let or = |amount, default| if amount == 0 { default } else { amount };
        Some(Resources {
            pods: or(declared.pods, 250),
            storage: or(declared.storage, 120 * GIB),
            ..declared
        })
    }

    pub fn architecture(&self) -> Name {
        let of_type = self.instance.size.filter(|_| self.instance.type_name.is_some());
        let of_type = of_type.map(|size| Name::from(if size.arm { "arm64" } else { "amd64" }));
        of_type
            .or_else(|| self.promised_labels.get(keys::ARCH).cloned())
            .unwrap_or_else(|| "amd64".into())
    }

    /// Says that the size is unknown, and how to give it.
    pub fn unknown_size(&self) -> String {
        let cause = match &self.instance.type_name {
            Some(name) => format!("the size of the instance type {name:?} is unknown"),
            None => "the size of its machines is unknown".to_owned(),
        };
        format!(
            "{cause}: add the annotations {} and {}, and {} if it has any",
            keys::VCPU,
            keys::MEMORY_MB,
            keys::GPUS
        )
    }
}
