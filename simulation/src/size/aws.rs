//! EC2 instance types, such as `m6i.2xlarge`: a series, a generation, options and a size.

use super::{Size, split_at_first};

pub(super) fn size(name: &str) -> Option<Size> {
    let (family, size) = name.split_once('.')?;
    let (series, rest) = split_at_first(family, |c| c.is_ascii_digit());
    let (generation, options) = split_at_first(rest, |c| !c.is_ascii_digit());
    let generation: u8 = generation.parse().ok()?;
    let found = if series == "t" {
        burstable(generation, size)?
    } else {
        let cpus = match size {
            "medium" => 1,
            "large" => 2,
            "xlarge" => 4,
            "8xlarge" if family == "c4" => 36,
            "metal" => metal_cpus(family, generation, options)?,
            _ => {
                let metal = || size.strip_prefix("metal-")?.strip_suffix("xl");
                let times: u8 = size.strip_suffix("xlarge").or_else(metal)?.parse().ok()?;
                u32::from(times) * 4
            }
        };
        with_gpus(family, cpus).or_else(|| {
            Some(Size::per_cpu(cpus, memory_per_cpu(family, series, generation, cpus)?, 0))
        })?
    };
    (found.cpus > 0).then_some(Size { arm: options.starts_with('g'), ..found })
}

fn burstable(generation: u8, size: &str) -> Option<Size> {
    let least = if generation == 2 { 1 } else { 2 };
    let (cpus, memory) = match size {
        _ if generation < 2 => return None,
        "nano" => (least, 0.5),
        "micro" => (least, 1.0),
        "small" => (least, 2.0),
        "medium" => (2, 4.0),
        "large" => (2, 8.0),
        "xlarge" => (4, 16.0),
        "2xlarge" => (8, 32.0),
        _ => return None,
    };
    Some(Size::new(cpus, memory, 0))
}

fn metal_cpus(family: &str, generation: u8, options: &str) -> Option<u32> {
    match (family, generation, options.chars().next()) {
        ("c5n" | "i3", ..) => Some(72),
        ("m5zn" | "x2iezn" | "z1d", ..) => Some(48),
        ("x2idn" | "x2iedn", ..) => Some(128),
        ("g4dn" | "i3en", ..) => Some(96),
        (_, _, Some('g')) => Some(64),
        (_, 5, _) => Some(96),
        (_, 4 | 6, Some('i')) => Some(128),
        (_, 6, Some('a')) => Some(192),
        _ => None,
    }
}

fn memory_per_cpu(family: &str, series: &str, generation: u8, cpus: u32) -> Option<f64> {
    Some(match (family, series, generation) {
        ("c4", ..) if cpus == 36 => 60.0 / 36.0,
        ("c4", ..) => 1.875,
        ("c5n", ..) if cpus >= 36 => 96.0 / 36.0,
        ("c5n", ..) => 2.625,
        ("r4" | "i3", ..) => 7.625,
        ("i3en" | "i4i" | "i4g" | "i7i" | "i7ie" | "i8g" | "i8ge" | "z1d", ..) => 8.0,
        ("x2idn" | "x2gd" | "x8g" | "x8i", ..) => 16.0,
        ("x2iedn" | "x2iezn", ..) => 32.0,
        (_, "c", 5..) => 2.0,
        (_, "m", 4..) => 4.0,
        (_, "r", 5..) => 8.0,
        _ => return None,
    })
}

fn with_gpus(family: &str, cpus: u32) -> Option<Size> {
    let graphics = match (family, cpus) {
        ("g4dn", 96) | (_, 192) => 8,
        (_, 48 | 96) => 4,
        _ => 1,
    };
    Some(match (family, cpus) {
        ("g4dn" | "g5" | "g6", _) => Size::per_cpu(cpus, 4.0, graphics),
        ("g6e" | "gr6", _) => Size::per_cpu(cpus, 8.0, graphics),
        ("g7e", 8 | 16 | 32) => Size::per_cpu(cpus, 8.0, 1),
        ("g7e", 48 | 96 | 192) => Size::new(cpus, (cpus / 48 * 512).into(), cpus / 24),
        ("g5g", _) => Size::per_cpu(cpus, 2.0, if cpus == 64 { 2 } else { 1 }),
        ("p2", 4) => Size::new(4, 61.0, 1),
        ("p3", 8 | 32 | 64) => Size::per_cpu(cpus, 7.625, cpus / 8),
        ("p3dn", 96) => Size::new(96, 768.0, 8),
        ("p4d" | "p4de", 96) => Size::new(96, 1152.0, 8),
        ("p5", 16) => Size::new(16, 256.0, 1),
        ("p5" | "p5e" | "p5en" | "p6-b200", 192) => Size::new(192, 2048.0, 8),
        _ => return None,
    })
}
