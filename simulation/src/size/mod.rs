//! How large a Machine is, from its `providerSpec`.

mod aws;
mod azure;
mod gcp;

use apimachinery::Quantity;
use serde::Deserialize;
use serde_json::Value;

use crate::names::Name;
use crate::resources::MIB;

/// The hardware of one Machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Size {
    pub cpus: i64,
    pub memory_mib: i64,
    pub gpus: i64,
    pub arm: bool,
}

impl Size {
    fn new(cpus: u32, memory_gib: f64, gpus: u32) -> Self {
        let memory_mib = (memory_gib * 1024.0).round() as i64;
        Self { cpus: cpus.into(), memory_mib, gpus: gpus.into(), arm: false }
    }

    /// A size in a family that has a fixed amount of memory for each CPU.
    fn per_cpu(cpus: u32, memory_gib: f64, gpus: u32) -> Self {
        Self::new(cpus, f64::from(cpus) * memory_gib, gpus)
    }

    fn stated(cpus: i64, memory_mib: i64) -> Option<Self> {
        (cpus > 0 && memory_mib > 0).then_some(Self { cpus, memory_mib, gpus: 0, arm: false })
    }
}

/// What a `providerSpec.value` says, on any platform.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub type_name: Option<Name>,
    pub size: Option<Size>,
    pub region: Option<Name>,
    pub zone: Option<Name>,
}

/// No schema holds a `providerSpec`, so any field may be of any type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    instance_type: Value,
    vm_size: Value,
    machine_type: Value,
    flavor: Value,
    profile: Value,
    #[serde(rename = "numCPUs")]
    num_cpus: Value,
    #[serde(rename = "memoryMiB")]
    memory_mib: Value,
    vcpu_sockets: Value,
    vcpus_per_socket: Value,
    memory_size: Value,
    gpus: Value,
    placement: Value,
    region: Value,
    location: Value,
    zone: Value,
    availability_zone: Value,
}

#[derive(Deserialize)]
struct AttachedGpus {
    count: Option<u16>,
}

impl Instance {
    pub fn read(value: &Value) -> Self {
        let fields = Fields::deserialize(value).unwrap_or_default();
        let placement = Fields::deserialize(&fields.placement).unwrap_or_default();
        let names = [
            &fields.instance_type,
            &fields.vm_size,
            &fields.machine_type,
            &fields.flavor,
            &fields.profile,
        ];
        let type_name = names.into_iter().find_map(text);
        let mut size = fields.stated_size().or_else(|| named_size(type_name.as_deref()?));
        if let (Some(size), Ok(attached)) =
            (&mut size, Vec::<AttachedGpus>::deserialize(&fields.gpus))
        {
            let count = attached.iter().map(|gpus| i64::from(gpus.count.unwrap_or(1))).sum();
            size.gpus = size.gpus.max(count);
        }
        let zone = [&placement.availability_zone, &fields.zone, &fields.availability_zone];
        let zone = match (text(&fields.location), zone.into_iter().find_map(text)) {
            // Azure numbers its zones within a location.
            (Some(location), Some(zone)) => Some(format!("{location}-{zone}").into()),
            (_, zone) => zone,
        };
        let region = [&placement.region, &fields.region, &fields.location];
        Self { type_name, size, region: region.into_iter().find_map(text), zone }
    }
}

impl Fields {
    /// The numbers of vSphere or Nutanix.
    fn stated_size(&self) -> Option<Size> {
        let sockets = || number(&self.vcpu_sockets)?.checked_mul(number(&self.vcpus_per_socket)?);
        let memory = number(&self.memory_mib).or_else(|| Some(number(&self.memory_size)? / MIB));
        Size::stated(number(&self.num_cpus).or_else(sockets)?, memory?)
    }
}

fn named_size(type_name: &str) -> Option<Size> {
    let name = type_name.to_ascii_lowercase();
    aws::size(&name).or_else(|| azure::size(&name)).or_else(|| gcp::size(&name)).or_else(|| {
        // IBM Cloud's profiles spell it out, as in bx2-4x16.
        let (cpus, memory) = name.split_once('-')?.1.split_once('x')?;
        Size::stated(cpus.parse().ok()?, i64::from(memory.parse::<u32>().ok()?) * 1024)
    })
}

fn text(value: &Value) -> Option<Name> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

fn number(value: &Value) -> Option<i64> {
    Quantity::from_json(value).ok().map(Quantity::value).filter(|number| *number > 0)
}

/// Splits `text` before its first character for which `starts` holds.
fn split_at_first(text: &str, starts: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(starts).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn instance_types_have_their_published_sizes() {
        for (name, cpus, memory_mib, gpus, arm) in [
            ("m6i.xlarge", 4, 16_384, 0, false),
            ("m7i-flex.2xlarge", 8, 32_768, 0, false),
            ("c5.9xlarge", 36, 73_728, 0, false),
            ("c5n.large", 2, 5_376, 0, false),
            ("r7g.medium", 1, 8_192, 0, true),
            ("m5.metal", 96, 393_216, 0, false),
            ("c7i.metal-24xl", 96, 196_608, 0, false),
            ("t3.medium", 2, 4_096, 0, false),
            ("t4g.2xlarge", 8, 32_768, 0, true),
            ("g4dn.xlarge", 4, 16_384, 1, false),
            ("g5.12xlarge", 48, 196_608, 4, false),
            ("g5.16xlarge", 64, 262_144, 1, false),
            ("p3.2xlarge", 8, 62_464, 1, false),
            ("p4d.24xlarge", 96, 1_179_648, 8, false),
            ("Standard_D4s_v3", 4, 16_384, 0, false),
            ("Standard_D8pls_v5", 8, 16_384, 0, true),
            ("Standard_DS3_v2", 4, 14_336, 0, false),
            ("Standard_E64s_v3", 64, 442_368, 0, false),
            ("Standard_F16s_v2", 16, 32_768, 0, false),
            ("Standard_B4ms", 4, 16_384, 0, false),
            ("Standard_NC4as_T4_v3", 4, 28_672, 1, false),
            ("Standard_NC48ads_A100_v4", 48, 450_560, 2, false),
            ("n1-standard-4", 4, 15_360, 0, false),
            ("n2-highmem-8", 8, 65_536, 0, false),
            ("e2-highcpu-16", 16, 16_384, 0, false),
            ("t2a-standard-4", 4, 16_384, 0, true),
            ("custom-6-20480", 6, 20_480, 0, false),
            ("n2-custom-4-32768-ext", 4, 32_768, 0, false),
            ("a2-highgpu-2g", 24, 174_080, 2, false),
            ("g2-standard-48", 48, 196_608, 4, false),
            ("c4.8xlarge", 36, 61_440, 0, false),
            ("c5n.18xlarge", 72, 196_608, 0, false),
            ("g7e.12xlarge", 48, 524_288, 2, false),
            ("Standard_E32ps_v5", 32, 212_992, 0, true),
            ("Standard_E96as_v6", 96, 688_128, 0, false),
            ("Standard_F4ams_v7", 4, 32_768, 0, false),
            ("Standard_NV36adms_A10_v5", 36, 901_120, 1, false),
            ("n2-highmem-128", 128, 884_736, 0, false),
            ("c3d-highcpu-60", 60, 120_832, 0, false),
            ("c4d-standard-4", 4, 15_360, 0, false),
            ("bx2-4x16", 4, 16_384, 0, false),
        ] {
            assert_eq!(named_size(name), Some(Size { cpus, memory_mib, gpus, arm }), "{name}");
        }
    }

    #[test]
    fn a_name_that_is_no_known_type_has_no_size() {
        for name in ["", "m1.large", "m5.huge", "m5.0xlarge", "z9-standard-4", "Standard_", "é.é"]
        {
            assert_eq!(named_size(name), None, "{name}");
        }
    }

    #[test]
    fn stated_numbers_and_attached_gpus_count() {
        let size = |value| Instance::read(&value).size.map(|s| (s.cpus, s.memory_mib, s.gpus));
        assert_eq!(size(json!({"numCPUs": 4, "memoryMiB": "16384"})), Some((4, 16_384, 0)));
        let nutanix = json!({"vcpuSockets": 4, "vcpusPerSocket": 2, "memorySize": "16Gi"});
        assert_eq!(size(nutanix), Some((8, 16_384, 0)));
        let gcp = json!({"machineType": "n1-standard-4", "gpus": [{"count": 2, "type": "t4"}]});
        assert_eq!(size(gcp), Some((4, 15_360, 2)));
        assert_eq!(size(json!({"numCPUs": [], "placement": 3})), None);
    }

    #[test]
    fn zones_are_named_as_on_their_nodes() {
        let zone = |value| Instance::read(&value).zone;
        let aws = json!({"placement": {"availabilityZone": "us-east-1a"}});
        assert_eq!(zone(aws).as_deref(), Some("us-east-1a"));
        assert_eq!(zone(json!({"location": "eastus", "zone": 2})).as_deref(), Some("eastus-2"));
    }
}
