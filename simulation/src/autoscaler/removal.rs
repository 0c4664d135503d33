//! Removes one Node, beside the passes: taints it, drains it, and gives up its Machine.

use std::time::Duration;

use apimachinery::go::format_float;

use super::blockers::{self, Budgets, Utilization};
use super::groups::Group;
use super::report::Report;
use super::resize;
use crate::history::Evictor;
use crate::keys;
use crate::objects::{MachineSet, NO_SCHEDULE, Node, Pod, Settings, Taint};
use crate::table::Id;
use crate::time::{Time, seconds};
use crate::world::{Event, Outcome, World};

/// Lets the scheduler see the taint.
const AFTER_TAINT: Duration = Duration::from_secs(5);
const EVICTION_RETRY: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_secs(5);
/// How long evictions are tried, and how long an annotation can delay the end.
const PATIENCE: Duration = Duration::from_secs(120);
const TERMINATION_HEADROOM: Duration = Duration::from_secs(30);

pub(super) struct Removal {
    pub node: Id<Node>,
    pub set: Id<MachineSet>,
    pub drains: bool,
    pub due: Time,
    stage: Stage,
    /// When the stage has taken too long.
    deadline: Time,
    pods: Vec<Id<Pod>>,
}

enum Stage {
    Tainted,
    Evicting,
    Terminating,
    Delayed,
}

/// Takes the autoscaler's taint off a Node, and the cordon that came with it.
pub(super) fn release(world: &mut World, settings: &Settings, id: Id<Node>) {
    let Some(node) = world.get(id).filter(|node| node.has_taint(keys::TO_BE_DELETED)) else {
        return;
    };
    if world.machine_of(&node.meta.name).is_some_and(|(_, machine)| machine.meta.is_deleted()) {
        return;
    }
    let taints = node
        .spec
        .taints
        .iter()
        .filter(|taint| &*taint.key != keys::TO_BE_DELETED)
        .cloned()
        .collect();
    // Upstream gives up on this too, until its next start.
    let _ = world.set_taints(id, taints, node.spec.unschedulable && !settings.cordon);
}

impl Removal {
    pub fn start(
        world: &mut World,
        settings: &Settings,
        report: &Report,
        group: &Group,
        id: Id<Node>,
        drains: bool,
    ) -> Outcome<Self> {
        let node = world.get(id).unwrap_or_default();
        let mut taints = node.spec.taints.clone();
        taints.push(Taint::new(
            keys::TO_BE_DELETED,
            &world.now.unix_seconds().to_string(),
            NO_SCHEDULE,
        ));
        if let Err(refusal) =
            world.set_taints(id, taints, node.spec.unschedulable || settings.cordon)
        {
            let message =
                || format!("failed to mark the node as toBeDeleted/unschedulable: {refusal}");
            world.event(&*node, Event::Warning("ScaleDownFailed"), message);
            return Err(refusal);
        }
        world.event(&*node, Event::Normal("ScaleDown"), || {
            "marked the node as toBeDeleted/unschedulable".to_owned()
        });
        let name = &node.meta.name;
        if !drains {
            report.event(world, Event::Normal("ScaleDownEmpty"), || {
                format!("Scale-down: removing empty node {name:?}")
            });
        } else if let Some(host) = world.hosts.get(id.slot()).filter(|_| world.is_live()) {
            let used = Utilization::of(host, settings, &group.set.spec.options);
            let [cpu, memory, gpu, share] =
                [used.cpu, used.memory, used.gpu, used.share].map(format_float);
            let pods = blockers::pods_to_move(world, settings, &Budgets::default(), host)
                .unwrap_or_default();
            let pods = pods.iter().map(|(_, pod)| &*pod.meta.name).collect::<Vec<_>>().join(",");
            let utilization = format!("{{{cpu} {memory} {gpu} 0 {} {share}}}", used.resource);
            let message = || {
                format!(
                    "Scale-down: removing node {name}, utilization: {utilization}, pods to reschedule: {pods}"
                )
            };
            report.event(world, Event::Normal("ScaleDown"), message);
        }
        let due = world.now + AFTER_TAINT;
        Ok(Self {
            node: id,
            set: group.id,
            drains,
            due,
            stage: Stage::Tainted,
            deadline: due,
            pods: Vec::new(),
        })
    }

    /// Does what is due, and says whether there is more to come.
    pub fn proceed(&mut self, world: &mut World, settings: &Settings, report: &Report) -> bool {
        let Some(node) = world.get(self.node) else { return false };
        let name = &node.meta.name;
        match self.advance(world, settings, &node) {
            Ok(Some(wait)) => {
                self.due = world.now + wait;
                return true;
            }
            Ok(None) => {
                world.event(&*node, Event::Normal("ScaleDown"), || {
                    "nodes removed by cluster autoscaler".to_owned()
                });
                if self.drains {
                    report.event(world, Event::Normal("ScaleDown"), || {
                        format!("Scale-down: node {name} removed with drain")
                    });
                } else {
                    report.event(world, Event::Normal("ScaleDownEmpty"), || {
                        format!("Scale-down: empty node {name} removed")
                    });
                }
            }
            Err(cause) => {
                let what = if self.drains { "drain and delete" } else { "delete empty" };
                world.event(&*node, Event::Warning("ScaleDownFailed"), || {
                    format!("failed to {what} node: {cause}")
                });
                release(world, settings, self.node);
            }
        }
        false
    }

    /// How long to wait before the next try, or `None` once the Machine is given up.
    fn advance(
        &mut self,
        world: &mut World,
        settings: &Settings,
        node: &Node,
    ) -> Result<Option<Duration>, String> {
        loop {
            let is_late = world.now >= self.deadline;
            let (stage, patience) =
                match self.stage {
                    Stage::Tainted => {
                        self.choose_pods(world, settings)?;
                        (Stage::Evicting, PATIENCE)
                    }
                    Stage::Evicting => match self.evict(world, settings, is_late) {
                        Ok(()) => (
                            Stage::Terminating,
                            seconds(settings.max_grace_seconds) + TERMINATION_HEADROOM,
                        ),
                        Err(cause) if is_late => return Err(cause),
                        Err(_) => return Ok(Some(EVICTION_RETRY)),
                    },
                    Stage::Terminating => {
                        if self.pods.iter().any(|id| {
                            world.pods.get(*id).is_some_and(|pod| pod.occupies().is_some())
                        }) {
                            return if is_late {
                                Err("pods remaining after timeout".to_owned())
                            } else {
                                Ok(Some(POLL))
                            };
                        }
                        (Stage::Delayed, PATIENCE)
                    }
                    Stage::Delayed => {
                        if !is_late
                            && node
                                .meta
                                .annotations
                                .keys()
                                .any(|key| key.starts_with(keys::DELAY_DELETION_PREFIX))
                        {
                            return Ok(Some(POLL));
                        }
                        let (machine, _) =
                            world.machine_of(&node.meta.name).ok_or("unknown machine for node")?;
                        return resize::remove_machines(world, self.set, &[machine])
                            .map(|_| None)
                            .map_err(|refusal| refusal.message);
                    }
                };
            (self.stage, self.deadline) = (stage, world.now + patience);
        }
    }

    /// Judges the Pods again, as some may have come since the pass.
    fn choose_pods(&mut self, world: &mut World, settings: &Settings) -> Result<(), String> {
        let Some(host) = world.hosts.get(self.node.slot()) else { return Ok(()) };
        let pods = blockers::pods_to_move(world, settings, &Budgets::default(), host)
            .map_err(|cause| cause.to_string())?;
        if !self.drains && !pods.is_empty() {
            return Err("new pods have been scheduled on it".to_owned());
        }
        for (id, pod) in pods.into_iter().map(|(id, pod)| (id, pod.clone())).collect::<Vec<_>>() {
            world.event(&*pod, Event::Normal("ScaleDown"), || {
                "deleting pod for node scale down".to_owned()
            });
            self.pods.push(id);
        }
        Ok(())
    }

    fn evict(
        &self,
        world: &mut World,
        settings: &Settings,
        is_last_try: bool,
    ) -> Result<(), String> {
        let mut result = Ok(());
        for id in &self.pods {
            if let Err(refusal) =
                world.evict_pod(*id, settings.max_grace_seconds, Evictor::ScaleDown)
                && let Some(pod) = world.get(*id)
            {
                if is_last_try {
                    world.event(&*pod, Event::Warning("ScaleDownFailed"), || {
                        "failed to delete pod for ScaleDown".to_owned()
                    });
                }
                result = Err(format!(
                    "failed to evict pod {} within allowed timeout (last error: {refusal})",
                    pod.meta.full_name()
                ));
            }
        }
        result
    }
}
