//! The filters that depend on a Node alone, and not on its Pods.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::host::Host;
use crate::keys;
use crate::names::Name;
use crate::objects::{NO_SCHEDULE, NodeTerm, Shape, Taint};
use crate::reasons::Misfit;

/// One shape's verdicts on Nodes, remembered by their profiles.
pub(crate) struct NodeRules {
    shape: Arc<Shape>,
    pinned: Option<Name>,
    selects: bool,
    /// Whether it tells apart Nodes of one profile.
    names_nodes: bool,
    verdicts: FxHashMap<u64, Verdict>,
}

#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub cordoned: bool,
    pub tolerated: bool,
    pub selected: bool,
}

impl Verdict {
    pub fn allows(self) -> bool {
        !self.cordoned && self.tolerated && self.selected
    }
}

pub(crate) fn matches_term(term: &NodeTerm, host: &Host) -> bool {
    !(term.match_expressions.is_empty() && term.match_fields.is_empty())
        && term.match_expressions.iter().all(|each| each.holds(host.label(&each.key)))
        && term.match_fields.iter().all(|each| each.holds(Some(&host.name)))
}

impl NodeRules {
    pub fn new(shape: &Arc<Shape>, pinned: Option<&Name>) -> Self {
        let required = &shape.affinity.node_affinity.required;
        let names_nodes = |term: &NodeTerm| {
            !term.match_fields.is_empty()
                || term.match_expressions.iter().any(|each| &*each.key == keys::HOSTNAME)
        };
        Self {
            selects: required.is_some() || !shape.node_selector.is_empty(),
            names_nodes: shape.node_selector.contains_key(keys::HOSTNAME)
                || required.iter().flat_map(|selector| &selector.terms).any(names_nodes),
            shape: shape.clone(),
            pinned: pinned.cloned(),
            verdicts: FxHashMap::default(),
        }
    }

    pub fn names_nodes(&self) -> bool {
        self.names_nodes || self.pinned.is_some()
    }

    #[inline]
    pub fn verdict(&mut self, host: &Host) -> Verdict {
        let profile = &host.profile;
        let mut verdict = if !self.selects && profile.taints.is_empty() && !profile.cordoned {
            Verdict { cordoned: false, tolerated: true, selected: true }
        } else if self.names_nodes {
            judge(&self.shape, host)
        } else {
            *self.verdicts.entry(profile.id).or_insert_with(|| judge(&self.shape, host))
        };
        verdict.selected &= self.pinned.as_ref().is_none_or(|name| *name == host.name);
        verdict
    }

    pub fn misfit(&mut self, host: &Host) -> Option<Misfit> {
        let verdict = self.verdict(host);
        if verdict.cordoned {
            Some(Misfit::Cordoned)
        } else if !verdict.tolerated {
            untolerated(&self.shape, host)
                .map(|taint| Misfit::Taint(taint.key.clone(), taint.value.clone()))
        } else {
            (!verdict.selected).then_some(Misfit::NodeAffinity)
        }
    }
}

fn untolerated<'a>(shape: &Shape, host: &'a Host) -> Option<&'a Taint> {
    host.profile.taints.iter().find(|taint| taint.keeps_pods_off() && !shape.tolerates(taint))
}

fn judge(shape: &Shape, host: &Host) -> Verdict {
    let required = shape.affinity.node_affinity.required.as_ref();
    Verdict {
        cordoned: host.profile.cordoned
            && !shape.tolerates(&Taint::new(keys::UNSCHEDULABLE, "", NO_SCHEDULE)),
        tolerated: untolerated(shape, host).is_none(),
        selected: shape.node_selector.iter().all(|(key, value)| host.label(key) == Some(value))
            && required
                .is_none_or(|selector| selector.terms.iter().any(|term| matches_term(term, host))),
    }
}
