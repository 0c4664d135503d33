//! The count of Pods in each domain of one topology spread constraint.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::host::{Host, TopologyKey};
use crate::names::{Labels, Name};
use crate::objects::{Selector, Shape, Spread};
use crate::reasons::Misfit;

pub(super) struct SpreadCount {
    pub rule: Spread,
    pub key: TopologyKey,
    pub hard: bool,
    counts_itself: bool,
    pub honors_affinity: bool,
    pub honors_taints: bool,
    counts: FxHashMap<u64, i64>,
    /// For a hard rule whose first counts are made, how many domains have each count.
    histogram: Option<BTreeMap<i64, usize>>,
}

/// Whether the values of `keys` are the `same` in both, or all differ.
pub(super) fn shares(keys: &[Name], ours: &Labels, theirs: &Labels, same: bool) -> bool {
    keys.iter()
        .all(|key| ours.get(key).is_none_or(|value| (theirs.get(key) == Some(value)) == same))
}

pub(super) fn counts_in(rule: &Spread, owner: &Shape, other: &Shape) -> bool {
    let selects = |selector: &Selector| {
        !(selector.is_empty() && rule.match_label_keys.is_empty())
            && selector.matches(&other.labels)
    };
    owner.namespace == other.namespace
        && rule.label_selector.as_ref().is_some_and(selects)
        && shares(&rule.match_label_keys, &owner.labels, &other.labels, true)
}

impl SpreadCount {
    pub fn new(rule: Spread, shape: &Shape) -> Self {
        Self {
            key: TopologyKey::new(&rule.topology_key),
            hard: rule.is_hard(),
            counts_itself: counts_in(&rule, shape, shape),
            honors_affinity: &*rule.node_affinity_policy != "Ignore",
            honors_taints: &*rule.node_taints_policy == "Honor",
            counts: FxHashMap::default(),
            histogram: None,
            rule,
        }
    }

    pub fn add(&mut self, domain: u64, change: i64) {
        let mut is_known = true;
        let count = self.counts.entry(domain).or_insert_with(|| {
            is_known = false;
            0
        });
        let before = *count;
        *count += change;
        let Some(histogram) = &mut self.histogram else { return };
        *histogram.entry(*count).or_default() += 1;
        if is_known && let Some(domains) = histogram.get_mut(&before) {
            *domains -= 1;
            if *domains == 0 {
                histogram.remove(&before);
            }
        }
    }

    pub fn make_histogram(&mut self) {
        let histogram = self.histogram.insert(BTreeMap::new());
        self.counts.values().for_each(|count| *histogram.entry(*count).or_default() += 1);
    }

    pub fn count(&self, domain: u64) -> i64 {
        self.counts.get(&domain).copied().unwrap_or(0)
    }

    pub fn misfit(&self, host: &Host) -> Option<Misfit> {
        let Some(domain) = host.domain(self.key) else { return Some(Misfit::SpreadLabel) };
        let enough = self.counts.len() as i64 >= self.rule.min_domains.unwrap_or(1).into();
        let least = self
            .histogram
            .as_ref()
            .and_then(|histogram| histogram.keys().next())
            .copied()
            .filter(|_| enough)
            .unwrap_or(0);
        let skew = self.count(domain) + i64::from(self.counts_itself) - least;
        (skew > self.rule.max_skew.into()).then_some(Misfit::Spread)
    }
}
