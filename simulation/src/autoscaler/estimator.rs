//! How many new Nodes of one group the waiting Pods need.

use super::pending::Backlog;
use crate::fit::{Fitter, Host, Hosts};
use crate::keys;
use crate::reasons::Misfit;

/// The most Nodes that one scale-up adds.
const MOST_NODES: usize = 1000;

pub(super) struct Estimate {
    pub nodes: usize,
    /// The index of each backlog that has Pods on them, and how many of its first Pods those are.
    pub placed: Vec<(usize, usize)>,
}

/// Packs the backlogs `chosen`, largest Pods first, onto at most `limit` copies of `template`.
pub(super) fn estimate(
    hosts: &mut Hosts,
    template: &Host,
    backlogs: &[Backlog],
    chosen: &[usize],
    limit: usize,
) -> Estimate {
    let size = |index: usize| {
        let (wants, has) = (&backlogs[index].shape.requests, &template.allocatable);
        let share = |want: i64, has: i64| if has > 0 { want as f64 / has as f64 } else { 0.0 };
        share(wants.cpu, has.cpu) + share(wants.memory, has.memory)
    };
    let mut order = chosen.to_vec();
    order.sort_by(|a, b| size(*b).total_cmp(&size(*a)));
    let mark = hosts.mark();
    let mut packing = Packing {
        first: hosts.end(),
        limit: limit.min(MOST_NODES),
        used: Vec::new(),
        cursor: 0,
        template,
    };
    let placed = order.into_iter().map(|index| (index, packing.pack(hosts, &backlogs[index])));
    let placed = placed.filter(|(_, count)| *count > 0).collect();
    hosts.undo_to(mark);
    Estimate { nodes: packing.used.iter().filter(|is_used| **is_used).count(), placed }
}

struct Packing<'a> {
    template: &'a Host,
    /// The slot of the first new host.
    first: usize,
    limit: usize,
    /// Whether each new host has got a Pod.
    used: Vec<bool>,
    cursor: usize,
}

impl Packing<'_> {
    /// Returns how many Pods found a place.
    fn pack(&mut self, hosts: &mut Hosts, backlog: &Backlog) -> usize {
        let mut fitter = Fitter::new(hosts, &backlog.shape, backlog.pinned.as_ref());
        let mut fills_gaps = true;
        for (placed, (pod, _)) in backlog.pods.iter().enumerate() {
            let gap = fills_gaps
                .then(|| {
                    fitter.next_fit(hosts, self.first..hosts.end(), &mut self.cursor, |_| true)
                })
                .flatten();
            fills_gaps = gap.is_some();
            let Some(slot) = gap
                .or_else(|| self.newest(hosts, &mut fitter))
                .or_else(|| self.another(hosts, &mut fitter))
            else {
                return placed;
            };
            fitter.place(hosts, slot, *pod);
            if let Some(index) = slot.checked_sub(self.first) {
                self.used[index] = true;
            }
        }
        backlog.pods.len()
    }

    /// The newest host, or any other if only a spread over host names keeps the Pod off that.
    fn newest(&mut self, hosts: &Hosts, fitter: &mut Fitter) -> Option<usize> {
        let slot = self.first + self.used.len().checked_sub(1)?;
        if fitter.fits(hosts, slot) {
            return Some(slot);
        }
        let by_hostname =
            fitter.shape().spread.iter().any(|rule| &*rule.topology_key == keys::HOSTNAME);
        let is_skewed = by_hostname && fitter.misfits(hosts, hosts.get(slot)?) == [Misfit::Spread];
        is_skewed.then(|| fitter.next_fit(hosts, 0..slot, &mut self.cursor, |_| true)).flatten()
    }

    fn another(&mut self, hosts: &mut Hosts, fitter: &mut Fitter) -> Option<usize> {
        if self.used.last() == Some(&false) || self.used.len() >= self.limit {
            return None;
        }
        self.used.push(false);
        let slot = fitter.add_host(hosts, self.template);
        fitter.fits(hosts, slot).then_some(slot)
    }
}
