//! Compute Engine's machine types, such as `n2-standard-4` and `n2-custom-4-16384`.

use super::Size;

pub(super) fn size(name: &str) -> Option<Size> {
    let parts: Vec<&str> = name.split('-').collect();
    let size = match parts[..] {
        ["custom", cpus, memory, ..] | [_, "custom", cpus, memory, ..] => {
            Size::stated(cpus.parse().ok()?, memory.parse().ok()?)?
        }
        ["c4d", .., "metal"] => return None,
        ["e2", "micro"] => Size::new(2, 1.0, 0),
        ["e2", "small"] => Size::new(2, 2.0, 0),
        ["e2", "medium"] => Size::new(2, 4.0, 0),
        [series @ ("a2" | "a3"), class, gpus] => {
            accelerated(series, class, gpus.strip_suffix('g')?.parse::<u8>().ok()?.into())?
        }
        [series, class, cpus, ..] => {
            let cpus = u32::from(cpus.parse::<u16>().ok()?);
            let gpus = match (series, cpus) {
                ("g2", 24 | 48 | 96) => cpus / 12,
                ("g2", _) => 1,
                _ => 0,
            };
            Size::new(cpus, memory(series, class, cpus)?, gpus)
        }
        _ => return None,
    };
    (size.cpus > 0).then_some(Size { arm: matches!(parts[0], "t2a" | "c4a" | "n4a"), ..size })
}

fn memory(series: &str, class: &str, cpus: u32) -> Option<f64> {
    let memory = f64::from(cpus) * memory_per_cpu(series, class)?;
    Some(match (series, class, cpus) {
        ("n2", "highmem", 128) => 864.0,
        ("c3", "highcpu", 192) => 512.0,
        ("c3d", "highcpu", 30..) => memory - f64::from(cpus / 30),
        ("c4" | "c4d", ..) => memory.floor(),
        _ => memory,
    })
}

fn memory_per_cpu(series: &str, class: &str) -> Option<f64> {
    let [highcpu, standard, highmem] = match series {
        "n1" => [0.9, 3.75, 6.5],
        "c4" => [2.0, 3.75, 7.75],
        "e2" | "n2" | "n2d" | "c2" | "t2d" | "t2a" | "g2" => [1.0, 4.0, 8.0],
        "c4d" => [1.875, 3.875, 7.875],
        "n4" | "n4a" | "n4d" | "c2d" | "c3" | "c3d" | "c4a" => [2.0, 4.0, 8.0],
        _ => return None,
    };
    match class {
        "highcpu" => Some(highcpu),
        "standard" => Some(standard),
        "highmem" => Some(highmem),
        _ => None,
    }
}

fn accelerated(series: &str, class: &str, gpus: u32) -> Option<Size> {
    let (cpus, memory) = match (series, class) {
        ("a2", "highgpu") => (12, 85),
        ("a2", "megagpu") => (6, 85),
        ("a2", "ultragpu") => (12, 170),
        ("a3", "highgpu" | "megagpu" | "edgegpu") => (26, 234),
        _ => return None,
    };
    Some(Size::new(cpus * gpus, (memory * gpus).into(), gpus))
}
