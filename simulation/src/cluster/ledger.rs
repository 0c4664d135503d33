//! Why each Pod waits and each Node is kept, and the history of it all.

use std::sync::Arc;

use super::Cluster;
use crate::config::Part;
use crate::history::{Happening, PodInfo, Record};
use crate::names::Name;
use crate::objects::{Node, Pod};
use crate::reasons::{KeepCause, WaitCause};
use crate::table::{Id, Notes};
use crate::time::Time;

#[derive(Default)]
pub(crate) struct Ledger {
    /// `None` if no history is kept.
    pub records: Option<Vec<Record>>,
    pub waits: Notes<Pod, (Arc<WaitCause>, Time)>,
    pub keeps: Notes<Node, (KeepCause, Time)>,
    /// The pool of each Node, and of the Node that each started Pod is on.
    pub(super) node_pools: Notes<Node, Name>,
    pub(super) pod_pools: Notes<Pod, Name>,
    /// Set while a task starts over.
    pub(super) restarting: bool,
}

impl Ledger {
    pub(super) fn new(history: bool) -> Self {
        Self { records: history.then(Vec::new), ..Self::default() }
    }
}

pub(crate) fn pod_info(id: Id<Pod>, pod: &Pod) -> PodInfo {
    PodInfo {
        serial: id.serial(),
        namespace: pod.meta.namespace.clone(),
        name: pod.meta.name.clone(),
        daemon: pod.shape.daemon,
        task: pod.task,
        created: pod.meta.created(),
        requests: pod.shape.requests.clone(),
    }
}

impl Cluster {
    pub fn record(&mut self, what: impl FnOnce() -> Happening) {
        if let Some(records) = &mut self.ledger.records {
            records.push(Record { at: self.now, what: what() });
        }
    }

    pub fn is_autoscaled(&self) -> bool {
        self.settings.is_some() && self.config.runs(Part::Autoscaler)
    }

    /// Why a Pod waits, as far as is known.
    pub fn wait_cause(&self, id: Id<Pod>) -> Arc<WaitCause> {
        match self.ledger.waits.get(id) {
            _ if !self.is_autoscaled() => Arc::new(WaitCause::NoAutoscaler),
            Some((cause, _)) => cause.clone(),
            None => Arc::new(WaitCause::NextPass),
        }
    }

    /// A Pod's first cause also answers for the seconds before the autoscaler saw it.
    pub fn blame_wait(&mut self, id: Id<Pod>, cause: &Arc<WaitCause>) {
        if let Some((known, since)) = self.ledger.waits.get(id).filter(|(known, _)| known == cause)
        {
            if !Arc::ptr_eq(known, cause) {
                self.ledger.waits.set(id, (cause.clone(), *since));
            }
            return;
        }
        let Some(pod) = self.get(id).filter(|pod| pod.is_waiting()) else { return };
        let since = match self.ledger.waits.get(id) {
            Some(_) => {
                self.close_wait(id, &pod);
                self.now
            }
            None => pod.meta.created(),
        };
        self.ledger.waits.set(id, (cause.clone(), since));
    }

    /// Records a Pod's wait up to now.
    pub fn close_wait(&mut self, id: Id<Pod>, pod: &Pod) {
        let since = self.ledger.waits.get(id).map_or(pod.meta.created(), |(_, since)| *since);
        if since < self.now {
            let cause = self.wait_cause(id);
            self.record(|| Happening::Waited { pod: pod_info(id, pod), cause, since });
        }
    }

    pub fn blame_keep(&mut self, id: Id<Node>, cause: &KeepCause) {
        if self.ledger.keeps.get(id).is_none_or(|(known, _)| known != cause)
            && let Some(node) = self.get(id)
        {
            self.close_keep(id, &node);
            self.ledger.keeps.set(id, (cause.clone(), self.now));
        }
    }

    /// Records why a Node was kept up to now, and forgets it.
    pub fn close_keep(&mut self, id: Id<Node>, node: &Node) -> Option<KeepCause> {
        let (cause, since) = self.ledger.keeps.take(id)?;
        if since < self.now {
            let pool = self.ledger.node_pools.get(id).cloned().unwrap_or_default();
            self.record(|| Happening::Kept {
                node: node.meta.name.clone(),
                pool,
                cause: cause.clone(),
                since,
            });
        }
        Some(cause)
    }

    /// Records every wait and every kept Node up to now, as if each began anew.
    pub fn close_spans(&mut self) {
        let waiting = self.pods.iter().filter(|(_, pod)| pod.is_waiting());
        for (id, pod) in waiting.map(|(id, pod)| (id, pod.clone())).collect::<Vec<_>>() {
            self.close_wait(id, &pod);
            self.ledger.waits.set(id, (self.wait_cause(id), self.now));
        }
        for (id, node) in self.nodes.iter().map(|(id, node)| (id, node.clone())).collect::<Vec<_>>()
        {
            if let Some(cause) = self.close_keep(id, &node) {
                self.ledger.keeps.set(id, (cause, self.now));
            }
        }
    }

    pub(super) fn record_pod(&mut self, id: Id<Pod>, old: Option<&Pod>, new: Option<&Pod>) {
        let Some(pod) = new.or(old) else { return };
        let info = || pod_info(id, pod);
        let (waited, waits) = (old.is_some_and(Pod::is_waiting), new.is_some_and(Pod::is_waiting));
        let (was_on, is_on) = (old.and_then(Pod::occupies), new.and_then(Pod::occupies));
        if self.ledger.records.is_some() {
            if old.is_none() && (waits || is_on.is_some()) {
                let again = self.ledger.restarting;
                self.record(|| Happening::PodCreated { pod: info(), again });
            }
            if waited && !waits {
                self.close_wait(id, pod);
            }
            match (was_on, is_on) {
                (None, Some(node)) => {
                    let pool = self
                        .node_named(node)
                        .and_then(|(node, _)| self.ledger.node_pools.get(node));
                    let pool = pool.cloned().unwrap_or_default();
                    self.ledger.pod_pools.set(id, pool.clone());
                    self.record(|| Happening::PodStarted { pod: info(), pool });
                }
                (Some(_), None) => {
                    let pool = self.ledger.pod_pools.take(id).unwrap_or_default();
                    self.record(|| Happening::PodStopped { pod: info(), pool });
                }
                (None, None) if waited && !waits => {
                    self.record(|| Happening::PodWithdrawn { pod: info() })
                }
                _ => {}
            }
        }
        if !waits {
            self.ledger.waits.take(id);
        }
    }
}
