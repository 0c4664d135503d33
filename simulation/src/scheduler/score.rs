//! The default scores. Images are not modelled, so ImageLocality is the same everywhere.

use crate::fit::{Fitter, Host, Hosts, matches_term};
use crate::objects::{PREFER_NO_SCHEDULE, Shape};

const MAX: i64 = 100;

/// The slot with the highest score, and of those the first.
pub(super) fn best(hosts: &Hosts, fitter: &Fitter, feasible: &[usize]) -> Option<usize> {
    if feasible.len() < 2 {
        return feasible.first().copied();
    }
    let shape = fitter.shape();
    let hosts: Vec<&Host> = feasible.iter().filter_map(|slot| hosts.get(*slot)).collect();
    let mut totals: Vec<i64> =
        hosts.iter().map(|host| least_allocated(shape, host) + balance(shape, host)).collect();

    let taints = |host: &Host| {
        let taints = host.profile.taints.iter();
        taints
            .filter(|taint| &*taint.effect == PREFER_NO_SCHEDULE && !shape.tolerates(taint))
            .count() as i64
    };
    add_scaled(&mut totals, &hosts, -3, taints, |_| 0);
    let preferred = &shape.affinity.node_affinity.preferred;
    let affinity = |host: &Host| {
        preferred
            .iter()
            .filter(|each| matches_term(&each.term, host))
            .map(|each| i64::from(each.weight))
            .sum()
    };
    add_scaled(&mut totals, &hosts, 2, affinity, |_| 0);
    add_scaled(&mut totals, &hosts, 2, |host| fitter.preference(host), |lowest| lowest);

    let crowding: Vec<_> =
        fitter.crowding(&hosts).iter().map(|raw| raw.map(|raw| (raw + 0.5) as i64)).collect();
    if let (Some(lowest), Some(highest)) =
        (crowding.iter().flatten().min(), crowding.iter().flatten().max())
    {
        for (total, raw) in totals.iter_mut().zip(&crowding) {
            *total += 2 * raw.map_or(0, |raw| {
                if *highest == 0 { MAX } else { MAX * (highest + lowest - raw) / highest }
            });
        }
    }
    let highest = totals.iter().max()?;
    totals.iter().position(|total| total == highest).map(|index| feasible[index])
}

/// Adds `raw`, scaled so that the highest is 100 and `zero` of the lowest is 0, times `weight`.
fn add_scaled(
    totals: &mut [i64],
    hosts: &[&Host],
    weight: i64,
    raw: impl Fn(&Host) -> i64,
    zero: impl Fn(i64) -> i64,
) {
    let range = |(lowest, highest): (i64, i64), raw: i64| (lowest.min(raw), highest.max(raw));
    let (lowest, highest) = hosts.iter().map(|host| raw(host)).fold((i64::MAX, i64::MIN), range);
    let zero = zero(lowest);
    if highest > zero && highest > lowest {
        for (total, host) in totals.iter_mut().zip(hosts) {
            *total += weight * (MAX * (raw(host) - zero) / (highest - zero));
        }
    }
}

fn least_allocated(shape: &Shape, host: &Host) -> i64 {
    let (mut sum, mut resources) = (0, 0);
    for (index, total) in [host.allocatable.cpu, host.allocatable.memory].into_iter().enumerate() {
        if total > 0 {
            let used = host.scored[index].saturating_add(shape.scored[index]).clamp(0, total);
            sum += (total - used) * MAX / total;
            resources += 1;
        }
    }
    if resources == 2 { sum / 2 } else { sum }
}

fn balance(shape: &Shape, host: &Host) -> i64 {
    let (wanted, used, total) = (&shape.requests, &host.requested, &host.allocatable);
    if wanted.cpu == 0 && wanted.memory == 0 {
        return 0;
    }
    if total.cpu == 0 || total.memory == 0 {
        return MAX;
    }
    let share = |wanted: i64, used: i64, total: i64| {
        (wanted.saturating_add(used) as f64 / total as f64).min(1.0)
    };
    let gap =
        share(wanted.cpu, used.cpu, total.cpu) - share(wanted.memory, used.memory, total.memory);
    ((1.0 - (gap / 2.0).abs()) * MAX as f64) as i64
}
