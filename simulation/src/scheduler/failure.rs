//! Tells Pods that found no Node why.

use std::time::Duration;
use std::{fmt, mem};

use serde_json::json;

use super::preemption;
use crate::cluster::{Cluster, QueueKey, Work};
use crate::fit::{Fitter, Host};
use crate::names::Name;
use crate::objects::{Condition, Pod};
use crate::reasons::{Misfit, histogram};
use crate::table::Id;
use crate::world::{BURST, Event, Patch, World};

/// How many of a queue's Pods hear a new message when Nodes change. The rest keep their first.
const MOST_RETOLD: usize = 100;
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(10);

/// Sets a queue aside until a host changes.
pub(super) fn park(world: &mut World, key: QueueKey, sample: &Pod, fitter: &mut Fitter) {
    let is_live = world.is_live();
    // The autoscaler adds no Node for a nominated Pod, so a nomination that came to nothing must go.
    let nominated = sample.nominated.clone().filter(|_| preemption::awaits_victims(world, sample));
    let Some(queue) = world.cluster.queues.all.get_mut(&key) else { return };
    queue.hopes = Some(Vec::new());
    let retold = match mem::take(&mut queue.stale) {
        _ if nominated != sample.nominated => usize::MAX,
        true if is_live => MOST_RETOLD,
        _ => 0,
    };
    let pods: Vec<_> =
        queue.unmarked.iter().take(BURST).chain(queue.pods.keys().take(retold)).copied().collect();
    if queue.unmarked.len() <= BURST {
        world.queues.stirred.remove(&key);
    }
    if pods.is_empty() {
        return;
    }
    let message =
        if is_live { full_message(world, sample, fitter).into() } else { Name::default() };
    for id in pods {
        mark(world, id, &message, nominated.clone());
    }
}

/// Gives a Pod the condition by which the autoscaler knows it.
pub(super) fn mark(world: &mut World, id: Id<Pod>, message: &Name, nominated: Option<Name>) {
    let differs =
        |pod: &Pod| pod.unschedulable.as_ref() != Some(message) || pod.nominated != nominated;
    let Some(pod) = world.get(id).filter(|pod| differs(pod)) else { return };
    let since = pod.unschedulable.is_none().then_some(world.now);
    let body = || {
        let condition = Condition::new("PodScheduled", false).because("Unschedulable", message);
        let condition = Condition { last_transition_time: since, ..condition };
        json!({"status": {"conditions": [condition], "nominatedNodeName": nominated}})
    };
    let edit = |pod: &mut Pod| {
        (pod.unschedulable, pod.nominated) = (Some(message.clone()), nominated.clone())
    };
    match world.patch(id, Patch::Conditions, body, edit) {
        Ok(()) => world.event(&*pod, Event::Warning("FailedScheduling"), || message.to_string()),
        Err(_) => hold(world, id),
    }
}

/// Takes a Pod out of its queue for a while, so that a refusal holds up no other.
pub(super) fn hold(cluster: &mut Cluster, id: Id<Pod>) {
    cluster.edit(id, |pod| pod.held = true);
    cluster.agenda.wake_at(Work::Release(id), cluster.now + RETRY_AFTER_REFUSAL);
}

pub(crate) fn release(cluster: &mut Cluster, id: Id<Pod>) {
    cluster.edit(id, |pod| pod.held = false);
}

/// What the filters say of a Pod that fits nowhere.
pub(crate) fn diagnose(cluster: &Cluster, pod: &Pod, fitter: &mut Fitter) -> String {
    if cluster.nodes.len() == 0 {
        return "no nodes available to schedule pods".to_owned();
    }
    let reasons = cluster.hosts.iter().flat_map(|(_, host)| match &pod.pinned {
        Some(name) if *name != host.name => {
            vec![Err("node(s) didn't satisfy plugin(s) [NodeAffinity]")]
        }
        _ => fitter.misfits(&cluster.hosts, host).into_iter().map(Ok).collect(),
    });
    unavailable(cluster, reasons.map(Reason))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reason(Result<Misfit, &'static str>);

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(misfit) => misfit.fmt(f),
            Err(text) => f.write_str(text),
        }
    }
}

fn unavailable(cluster: &Cluster, reasons: impl Iterator<Item = Reason>) -> String {
    format!("0/{} nodes are available: {}.", cluster.nodes.len(), histogram(reasons))
}

fn full_message(cluster: &mut Cluster, pod: &Pod, fitter: &mut Fitter) -> String {
    let filters = diagnose(cluster, pod, fitter);
    let preemption = if cluster.nodes.len() == 0 {
        return filters;
    } else if pod.shape.never_preempts {
        "not eligible due to preemptionPolicy=Never.".to_owned()
    } else if preemption::awaits_victims(cluster, pod) {
        "not eligible due to a terminating pod on the nominated node.".to_owned()
    } else {
        let mut reasons = Vec::new();
        for slot in 0..cluster.hosts.end() {
            let Some(host) = cluster.hosts.get(slot) else { continue };
            if !is_resolvable(cluster, host, fitter) {
                reasons.push(Err("Preemption is not helpful for scheduling"));
            } else if let Some(misfits) = preemption::misfits_without_victims(cluster, slot, fitter)
            {
                reasons.extend(misfits.into_iter().map(Ok));
            } else {
                reasons.push(Err("No preemption victims found for incoming pod"));
            }
        }
        unavailable(cluster, reasons.into_iter().map(Reason))
    };
    format!("{filters} preemption: {preemption}")
}

fn is_resolvable(cluster: &Cluster, host: &Host, fitter: &mut Fitter) -> bool {
    match fitter.misfits(&cluster.hosts, host)[..] {
        // The ports are checked first, so it never comes out whether the Node is too small.
        [Misfit::Ports] => true,
        [Misfit::PodAffinity | Misfit::SpreadLabel] => false,
        _ => fitter.accepts(host),
    }
}
