//! The rules that depend on other Pods: spread, affinity and anti-affinity.
//!
//! Each is a count of Pods by domain. The counts are made once for a shape, and kept up as Pods
//! are placed.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::host::{Host, TopologyKey};
use super::hosts::Hosts;
use super::node_rules::NodeRules;
use super::spread::{SpreadCount, counts_in, shares};
use crate::keys;
use crate::names::Labels;
use crate::objects::{PodTerm, Selector, Shape, Spread};
use crate::reasons::Misfit;

pub(super) struct Topology {
    shape: Arc<Shape>,
    scores: bool,
    spreads: Vec<SpreadCount>,
    /// Whether the soft spreads are the scheduler's own, for which a Node may lack a key.
    defaulted: bool,
    tallies: Vec<Tally>,
}

struct Tally {
    role: Role,
    key: TopologyKey,
    counts: FxHashMap<u64, i64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Needed,
    Avoided,
    AvoidedBy,
    Preferred,
}

/// What each Pod of some shape adds to the counts.
#[derive(Default)]
pub(super) struct Effect {
    spreads: Vec<usize>,
    tallies: Vec<(usize, i64)>,
}

/// Whether `term`, which is `owner`'s, is about Pods like `other`.
fn selects(term: &PodTerm, owner: &Shape, other: &Shape, hosts: &Hosts) -> bool {
    let in_scope = || match &term.namespace_selector {
        None if term.namespaces.is_empty() => owner.namespace == other.namespace,
        _ if term.namespaces.contains(&other.namespace) => true,
        None => false,
        Some(selector) => {
            selector.matches(hosts.namespaces.get(&other.namespace).unwrap_or(&Labels::new()))
        }
    };
    term.label_selector.as_ref().is_some_and(|selector| selector.matches(&other.labels))
        && in_scope()
        && shares(&term.match_label_keys, &owner.labels, &other.labels, true)
        && shares(&term.mismatch_label_keys, &owner.labels, &other.labels, false)
}

impl Tally {
    fn at(&self, host: &Host) -> i64 {
        host.domain(self.key).and_then(|domain| self.counts.get(&domain)).copied().unwrap_or(0)
    }
}

impl Topology {
    /// With `scores`, soft rules count too. `siblings` is the selector of the Pod's controller.
    pub fn new(
        hosts: &Hosts,
        shape: &Arc<Shape>,
        rules: &mut NodeRules,
        scores: bool,
        siblings: Option<&Selector>,
    ) -> Self {
        let written = shape.spread.iter().filter(|rule| scores || rule.is_hard());
        let mut spreads: Vec<_> =
            written.map(|rule| SpreadCount::new(rule.clone(), shape)).collect();
        let siblings = siblings.filter(|_| shape.spread.is_empty());
        for (key, max_skew) in siblings.iter().flat_map(|_| [(keys::HOSTNAME, 3), (keys::ZONE, 5)])
        {
            let rule = Spread {
                max_skew,
                topology_key: key.into(),
                label_selector: siblings.cloned(),
                ..Spread::default()
            };
            spreads.push(SpreadCount::new(rule, shape));
        }
        let mut this = Self {
            shape: shape.clone(),
            scores,
            spreads,
            defaulted: siblings.is_some(),
            tallies: Vec::new(),
        };
        for term in &shape.affinity.pod_affinity.required {
            this.tally(Role::Needed, &term.topology_key);
        }
        // To rules that don't look at host names, one host stands for all of its profile.
        let by_profile = !rules.names_nodes()
            && this.spreads.iter().all(|spread| spread.key != TopologyKey::Hostname);
        if this.spreads.iter().any(|spread| spread.hard) {
            let mut seen = FxHashSet::default();
            for (_, host) in
                hosts.iter().filter(|(_, host)| !by_profile || seen.insert(host.profile.id))
            {
                this.add_domains(host, rules);
            }
        }
        let looks_at_all = !this.spreads.is_empty() || shape.has_pod_affinity();
        let (mut all, mut selective) = (hosts.peers(), hosts.selective_peers());
        let peers: &mut dyn Iterator<Item = _> =
            if looks_at_all { &mut all } else { &mut selective };
        for peers in peers {
            let effect = this.effect(hosts, &peers.shape);
            if !effect.spreads.is_empty() || !effect.tallies.is_empty() {
                let on =
                    peers.on.iter().filter_map(|(slot, count)| Some((hosts.get(*slot)?, *count)));
                if by_profile && effect.tallies.is_empty() {
                    let mut sums = FxHashMap::default();
                    on.for_each(|(host, count)| {
                        sums.entry(host.profile.id).or_insert((host, 0)).1 += count
                    });
                    sums.values()
                        .for_each(|(host, count)| this.apply(&effect, host, *count, rules));
                } else {
                    on.for_each(|(host, count)| this.apply(&effect, host, count, rules));
                }
            }
        }
        this.spreads.iter_mut().filter(|spread| spread.hard).for_each(SpreadCount::make_histogram);
        this
    }

    fn tally(&mut self, role: Role, key: &str) -> usize {
        let key = TopologyKey::new(key);
        self.tallies.iter().position(|tally| tally.role == role && tally.key == key).unwrap_or_else(
            || {
                self.tallies.push(Tally { role, key, counts: FxHashMap::default() });
                self.tallies.len() - 1
            },
        )
    }

    pub fn effect(&mut self, hosts: &Hosts, other: &Shape) -> Effect {
        let spreads = self.spreads.iter().enumerate();
        let spreads = spreads.filter(|(_, spread)| counts_in(&spread.rule, &self.shape, other));
        let mut effect =
            Effect { spreads: spreads.map(|(index, _)| index).collect(), tallies: Vec::new() };
        if !self.shape.has_pod_affinity() && !other.has_pod_affinity() {
            return effect;
        }
        let (own, scores) = (&*self.shape.clone(), self.scores);
        let needed = &own.affinity.pod_affinity.required;
        if needed.iter().all(|term| selects(term, own, other, hosts)) {
            effect.tallies.extend(
                needed.iter().map(|term| (self.tally(Role::Needed, &term.topology_key), 1)),
            );
        }
        let mut add = |term: &PodTerm, owner, target, role, weight: i64| {
            if selects(term, owner, target, hosts) {
                effect.tallies.push((self.tally(role, &term.topology_key), weight));
            }
        };
        for (owner, target, role) in [(own, other, Role::Avoided), (other, own, Role::AvoidedBy)] {
            let (near, far) = (&owner.affinity.pod_affinity, &owner.affinity.pod_anti_affinity);
            far.required.iter().for_each(|term| add(term, owner, target, role, 1));
            for (terms, sign) in
                [(&near.preferred, 1), (&far.preferred, -1)].into_iter().filter(|_| scores)
            {
                for each in terms {
                    add(&each.term, owner, target, Role::Preferred, sign * i64::from(each.weight));
                }
            }
        }
        for term in other.affinity.pod_affinity.required.iter().filter(|_| scores) {
            add(term, other, own, Role::Preferred, 1);
        }
        effect
    }

    /// Counts `pods` more Pods on `host`, or fewer.
    pub fn apply(&mut self, effect: &Effect, host: &Host, pods: i64, rules: &mut NodeRules) {
        for index in &effect.spreads {
            if let Some(domain) = self.spread_domain(*index, host, rules) {
                self.spreads[*index].add(domain, pods);
            }
        }
        for (index, weight) in &effect.tallies {
            let tally = &mut self.tallies[*index];
            if let Some(domain) = host.domain(tally.key) {
                let count = tally.counts.entry(domain).or_default();
                *count += pods * weight;
                if *count == 0 {
                    tally.counts.remove(&domain);
                }
            }
        }
    }

    pub fn add_domains(&mut self, host: &Host, rules: &mut NodeRules) {
        for index in 0..self.spreads.len() {
            if self.spreads[index].hard
                && let Some(domain) = self.spread_domain(index, host, rules)
            {
                self.spreads[index].add(domain, 0);
            }
        }
    }

    fn has_keys(&self, host: &Host, hard: bool) -> bool {
        let mut alike = self.spreads.iter().filter(|spread| spread.hard == hard);
        self.defaulted || alike.all(|spread| host.domain(spread.key).is_some())
    }

    /// The domain of `host`, if it takes part in that spread.
    fn spread_domain(&self, index: usize, host: &Host, rules: &mut NodeRules) -> Option<u64> {
        let SpreadCount { key, hard, honors_affinity, honors_taints, .. } = &self.spreads[index];
        let (domain, verdict) = (host.domain(*key)?, rules.verdict(host));
        let takes_part = (verdict.selected || !honors_affinity)
            && (verdict.tolerated || !honors_taints)
            && self.has_keys(host, *hard);
        takes_part.then_some(domain)
    }

    #[inline]
    pub fn misfit(&self, hosts: &Hosts, host: &Host) -> Option<Misfit> {
        let spread =
            self.spreads.iter().filter(|spread| spread.hard).find_map(|spread| spread.misfit(host));
        if spread.is_some() || self.tallies.is_empty() {
            return spread;
        }
        let with = |role| self.tallies.iter().filter(move |tally| tally.role == role);
        // The first of a group that must be near itself may go anywhere.
        let is_first = || {
            let needed = &self.shape.affinity.pod_affinity.required;
            with(Role::Needed)
                .all(|tally| tally.counts.is_empty() && host.domain(tally.key).is_some())
                && needed.iter().all(|term| selects(term, &self.shape, &self.shape, hosts))
        };
        if !with(Role::Needed).all(|tally| tally.at(host) > 0) && !is_first() {
            Some(Misfit::PodAffinity)
        } else if with(Role::Avoided).any(|tally| tally.at(host) > 0) {
            Some(Misfit::PodAntiAffinity)
        } else {
            with(Role::AvoidedBy)
                .any(|tally| tally.at(host) > 0)
                .then_some(Misfit::ExistingAntiAffinity)
        }
    }

    /// The sum of the weights of the Pods near `host`.
    pub fn preference(&self, host: &Host) -> i64 {
        self.tallies
            .iter()
            .filter(|tally| tally.role == Role::Preferred)
            .map(|tally| tally.at(host))
            .sum()
    }

    /// How crowded each of `hosts` is by the soft spreads, or `None` where it lacks one's key.
    /// It is empty if there are no such rules.
    pub fn crowding(&self, hosts: &[&Host]) -> Vec<Option<f64>> {
        let mut soft = self.spreads.iter().filter(|spread| !spread.hard).peekable();
        if soft.peek().is_none() {
            return Vec::new();
        }
        let mut crowding: Vec<_> =
            hosts.iter().map(|host| self.has_keys(host, false).then_some(0.0)).collect();
        for spread in soft {
            let judged = hosts.iter().zip(&crowding).filter(|(_, sum)| sum.is_some());
            let domains = match spread.key {
                TopologyKey::Hostname => judged.count(),
                key => judged.map(|(host, _)| host.domain(key)).collect::<FxHashSet<_>>().len(),
            };
            let weight = (domains as f64 + 2.0).ln();
            for (host, sum) in hosts.iter().zip(&mut crowding) {
                if let (Some(sum), Some(domain)) = (sum, host.domain(spread.key)) {
                    *sum += spread.count(domain) as f64 * weight + f64::from(spread.rule.max_skew)
                        - 1.0;
                }
            }
        }
        crowding
    }
}
