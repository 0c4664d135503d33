//! The node groups, and the state of their Machines and Nodes at the start of a pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::backoff::Backoff;
use super::deadlines::Deadlines;
use super::templates::{Template, Templates};
use crate::cluster::{Cluster, Vitals};
use crate::keys;
use crate::kind::Kind;
use crate::names::Name;
use crate::objects::{Machine, MachineSet, Node, Settings};
use crate::table::Id;
use crate::time::Time;

/// How long a Node that isn't ready counts as still starting.
const STARTUP_TIME: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Readiness {
    Ready,
    NotStarted,
    Unready,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Counts {
    pub ready: i32,
    pub not_started: i32,
    pub unready: i32,
    pub unregistered: i32,
    pub long_unregistered: i32,
}

impl Counts {
    fn add(&mut self, readiness: Readiness) {
        match readiness {
            Readiness::Ready => self.ready += 1,
            Readiness::NotStarted => self.not_started += 1,
            Readiness::Unready => self.unready += 1,
        }
    }

    pub fn registered(&self) -> i32 {
        self.ready + self.not_started + self.unready
    }

    /// Whether so many `unready` Nodes are too many among these.
    pub fn is_overwhelmed_by(&self, unready: i32) -> bool {
        unready > 3 && f64::from(unready) > 0.45 * f64::from(self.registered())
    }
}

/// A scale-up whose Nodes haven't all come.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub increase: i32,
    pub made: Time,
}

/// What is remembered of a group from pass to pass.
#[derive(Default)]
pub(super) struct Memory {
    pub request: Option<Request>,
    pub backoff: Option<Backoff>,
    pub templates: Templates,
    pub known_failures: BTreeSet<Id<Machine>>,
    /// The registered and target counts that have disagreed, and since when.
    pub mismatch: Option<((i32, i32), Time)>,
    unregistered_since: BTreeMap<Id<Machine>, Time>,
}

pub(super) struct Group {
    pub id: Id<MachineSet>,
    pub set: Arc<MachineSet>,
    pub min: i32,
    pub max: i32,
    pub target: i32,
    pub template: Option<Arc<Template>>,
    /// Oldest first.
    pub nodes: Vec<(Id<Node>, Readiness)>,
    pub counts: Counts,
    pub long_unregistered: Vec<Id<Machine>>,
    pub failed: Vec<Id<Machine>>,
    pub is_backed_off: bool,
    pub memory: Memory,
}

/// The cluster as a pass finds it.
#[derive(Default)]
pub(super) struct Survey {
    /// By name.
    pub groups: Vec<Group>,
    pub counts: Counts,
    /// The ready Nodes that aren't cordoned.
    pub schedulable: i32,
    /// The ready Nodes that the autoscaler has cordoned. Their removal may yet fail.
    leaving: i32,
    /// The Nodes of no group.
    pub outside: Vec<(Id<Node>, Readiness)>,
}

/// The limits of a MachineSet that is a node group, or why it is none.
pub(crate) fn group_limits(
    cluster: &Cluster,
    set: &MachineSet,
) -> Result<(i32, i32), &'static str> {
    match cluster.limits_of(set) {
        None => Err("no MachineAutoscaler targets it"),
        Some((min, max)) if max <= 0 || max < min => {
            Err("its maxReplicas is zero or below its minReplicas")
        }
        _ if set.meta.annotations.contains_key(keys::PAUSED) => {
            Err("it is annotated cluster.x-k8s.io/paused")
        }
        _ if set.replicas == 0 && set.spec.hardware.declared.is_none() => {
            Err("it has no Machines and its size is unknown")
        }
        Some((min, max)) => Ok((min.max(0), max)),
    }
}

pub(super) fn is_startup_taint(settings: &Settings, key: &Name) -> bool {
    settings.startup_taints.contains(key)
        || key.starts_with("startup-taint.cluster-autoscaler.kubernetes.io/")
        || key.starts_with("ignore-taint.cluster-autoscaler.kubernetes.io/")
}

fn readiness(
    settings: &Settings,
    node: &Node,
    vitals: &Vitals,
    deadlines: &mut Deadlines,
) -> Readiness {
    let holds_back = |key: &Name| {
        matches!(
            &**key,
            keys::NOT_READY
                | "node.kubernetes.io/disk-pressure"
                | "node.kubernetes.io/network-unavailable"
        ) || is_startup_taint(settings, key)
    };
    let is_held_back = || node.spec.taints.iter().any(|taint| holds_back(&taint.key));
    if vitals.is_sound && (vitals.is_plain || !is_held_back()) {
        Readiness::Ready
    } else if deadlines.reached(node.meta.created() + STARTUP_TIME) {
        Readiness::Unready
    } else {
        Readiness::NotStarted
    }
}

impl Survey {
    /// `last` is the survey before, whose groups' memories carry over.
    pub fn take(
        cluster: &Cluster,
        settings: &Settings,
        mut last: Self,
        deadlines: &mut Deadlines,
    ) -> Self {
        let mut survey = Self::default();
        let mut states = vec![None; cluster.hosts.end()];
        for (id, node) in cluster.nodes.iter() {
            let Some(vitals) = cluster.vitals.get(id) else { continue };
            let state = readiness(settings, node, vitals, deadlines);
            survey.counts.add(state);
            if state == Readiness::Ready {
                let is_cordoned = !vitals.is_plain && node.spec.unschedulable;
                survey.schedulable += i32::from(!is_cordoned);
                survey.leaving += i32::from(is_cordoned && node.has_taint(keys::TO_BE_DELETED));
            }
            states[id.slot()] = Some((id, state));
        }
        for (id, set) in cluster.machine_sets.iter() {
            let Ok((min, max)) = group_limits(cluster, set) else { continue };
            let known = last.groups.iter().position(|group| group.id == id);
            let mut group = Group {
                id,
                set: set.clone(),
                min,
                max,
                target: set.replicas,
                template: None,
                nodes: Vec::new(),
                counts: Counts::default(),
                long_unregistered: Vec::new(),
                failed: Vec::new(),
                is_backed_off: false,
                memory: known
                    .map(|index| last.groups.swap_remove(index).memory)
                    .unwrap_or_default(),
            };
            group.count_members(cluster, settings, &mut states, deadlines);
            survey.counts.unregistered += group.counts.unregistered;
            survey.counts.long_unregistered += group.counts.long_unregistered;
            survey.groups.push(group);
        }
        survey.groups.sort_by(|a, b| {
            (a.name(), &a.set.meta.namespace).cmp(&(b.name(), &b.set.meta.namespace))
        });
        for group in &mut survey.groups {
            let ready = group.nodes.iter().map(|(id, state)| (*id, *state == Readiness::Ready));
            let is_startup = |key: &Name| is_startup_taint(settings, key);
            group.template =
                group.memory.templates.choose(cluster, &group.set, ready, &is_startup, deadlines);
        }
        survey.outside = states.into_iter().flatten().collect();
        survey
    }

    /// The Nodes that count toward `maxNodesTotal`.
    pub fn expected_nodes(&self) -> i32 {
        self.groups
            .iter()
            .map(Group::upcoming)
            .fold(self.schedulable + self.leaving, i32::saturating_add)
    }
}

impl Group {
    pub fn name(&self) -> &Name {
        &self.set.meta.name
    }

    pub fn max_provision_time(&self, settings: &Settings) -> Duration {
        self.set.spec.options.max_provision_time.unwrap_or(settings.max_provision_time)
    }

    /// Takes its Nodes out of `states`.
    fn count_members(
        &mut self,
        cluster: &Cluster,
        settings: &Settings,
        states: &mut [Option<(Id<Node>, Readiness)>],
        deadlines: &mut Deadlines,
    ) {
        let mut unregistered_since = BTreeMap::new();
        for (id, machine) in cluster.machines.owned_by(self.set.meta.owner_key(Kind::MachineSet)) {
            if let Some((node, state)) =
                cluster.linked(id).and_then(|(node, _)| states[node.slot()].take())
            {
                self.counts.add(state);
                self.nodes.push((node, state));
            } else if machine.meta.is_deleted() {
                continue;
            } else if machine.status.error_message.is_some() {
                self.failed.push(id);
            } else {
                let since =
                    self.memory.unregistered_since.get(&id).copied().unwrap_or(deadlines.now);
                unregistered_since.insert(id, since);
                if deadlines.passed(since + self.max_provision_time(settings)) {
                    self.counts.long_unregistered += 1;
                    self.long_unregistered.push(id);
                } else {
                    self.counts.unregistered += 1;
                }
            }
        }
        self.memory.unregistered_since = unregistered_since;
    }

    /// How many Nodes are on their way.
    pub fn upcoming(&self) -> i32 {
        (self.target - self.counts.ready - self.counts.unready - self.counts.long_unregistered)
            .max(0)
    }

    pub fn headroom(&self) -> i32 {
        (self.max - self.target).max(0)
    }

    pub fn is_healthy(&self) -> bool {
        let requested = self.memory.request.map_or(0, |request| request.increase);
        let expected = (self.target - self.counts.long_unregistered).saturating_sub(requested);
        if self.counts == Counts::default() {
            expected <= 0
        } else {
            !self.counts.is_overwhelmed_by(expected.saturating_sub(self.counts.ready))
        }
    }
}
