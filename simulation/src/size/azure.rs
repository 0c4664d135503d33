//! Azure's sizes, such as `Standard_D4as_v5`: a family, a number, features and a version.

use super::{Size, split_at_first};

pub(super) fn size(name: &str) -> Option<Size> {
    let name = name.strip_prefix("standard_")?;
    let (head, tail) = name.split_once('_').unwrap_or((name, ""));
    let (family, rest) = split_at_first(head, |c| c.is_ascii_digit());
    let (number, features) = split_at_first(rest, |c| !c.is_ascii_digit());
    let number = u32::from(number.parse::<u16>().ok()?);
    // A dash constrains the CPUs of a larger size.
    if number == 0 || features.contains('-') {
        return None;
    }
    let size = match family {
        "nc" | "nd" | "nv" => with_gpus(family, number, features, tail)?,
        _ => general(family, number, features, tail)?,
    };
    Some(Size { arm: features.contains('p'), ..size })
}

fn general(family: &str, number: u32, features: &str, version: &str) -> Option<Size> {
    let per_cpu = |memory| Size::per_cpu(number, memory, 0);
    let recent = matches!(version, "v3" | "v4" | "v5" | "v6" | "v7");
    let has = |feature| features.contains(feature);
    Some(match (family, number, version) {
        // In this generation the number isn't the count of CPUs.
        ("d" | "ds", 1..=5, "v2") => Size::per_cpu(1 << (number - 1), 3.5, 0),
        ("d" | "ds", 11..=14, "v2") => Size::per_cpu(1 << (number - 10), 7.0, 0),
        ("d" | "ds", 15, "v2") => Size::new(20, 140.0, 0),
        ("d", 64, "v5") | ("e", 32, "v5") if has('p') && !has('l') => Size::new(number, 208.0, 0),
        ("d", ..) if recent => per_cpu(if has('l') { 2.0 } else { 4.0 }),
        ("dc", _, "v5" | "v6") => per_cpu(4.0),
        ("e", 64, "v3") => Size::new(64, 432.0, 0),
        ("e", 64, "v4") if !has('a') => Size::new(64, 504.0, 0),
        ("e", 96..=112, "v4" | "v5") => Size::new(number, 672.0, 0),
        ("e", 96, "v6") if has('a') || has('p') => Size::new(96, 672.0, 0),
        ("e", ..=64, _) | ("e", ..=160, "v6" | "v7") | ("l", ..) if recent => per_cpu(8.0),
        ("l", _, "v2") => per_cpu(8.0),
        ("f", _, "" | "v2") => per_cpu(2.0),
        ("f", _, "v6" | "v7") if has('l') => per_cpu(2.0),
        ("f", _, "v6" | "v7") => per_cpu(if has('m') { 8.0 } else { 4.0 }),
        ("a", _, "v2") => per_cpu(if has('m') { 8.0 } else { 2.0 }),
        ("b", 2, "") if features == "s" => per_cpu(2.0),
        ("b", 2.., "") if features == "ms" => per_cpu(4.0),
        ("b", _, "v2") if has('l') => per_cpu(2.0),
        ("b", _, "v2") if !has('t') => per_cpu(4.0),
        _ => return None,
    })
}

fn with_gpus(family: &str, cpus: u32, features: &str, version: &str) -> Option<Size> {
    let (memory, gpus) = match (family, version, cpus) {
        ("nc", "t4_v3", 4 | 8) => (cpus * 7, 1),
        ("nc", "t4_v3", 16 | 64) => (cpus / 16 * 110, cpus / 16),
        ("nc", "v2" | "v3", 6 | 12 | 24) => (cpus / 6 * 112, cpus / 6),
        ("nc", "", 6 | 12 | 24) => (cpus / 6 * 56, cpus / 6),
        ("nc", "a100_v4", 24 | 48 | 96) => (cpus / 24 * 220, cpus / 24),
        ("nc", "h100_v5", 40 | 80) => (cpus * 8, cpus / 40),
        ("nd", "v2", 40) => (672, 8),
        ("nd", "v4", 96) => (900, 8),
        ("nd", "a100_v4", 96) => (1800, 8),
        ("nd", "h100_v5", 96) => (1900, 8),
        ("nd", "h200_v5", 96) => (1850, 8),
        ("nv", "v3", 12 | 24 | 48) => (cpus / 12 * 112, cpus / 12),
        ("nv", "a10_v5", 36) if features.contains('m') => (880, 1),
        ("nv", "a10_v5", 6 | 12 | 18 | 36 | 72) => {
            let memory = if cpus < 18 { cpus / 6 * 55 } else { cpus / 18 * 220 };
            (memory, cpus.div_ceil(36))
        }
        _ => return None,
    };
    Some(Size::new(cpus, memory.into(), gpus))
}
