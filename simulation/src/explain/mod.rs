//! Questions about the cluster as it is.

mod checks;
mod node;
mod overview;
mod pod;
mod pool;
mod words;

pub use checks::{StuckBudget, Unplaceable};
pub use overview::{NodeUse, Pool, Waiting, Warning};

use crate::kind::Kind;
use crate::simulation::Simulation;

impl Simulation {
    /// Why a Pod, Node or MachineSet is as it is, in plain sentences: what blocks it, which setting
    /// decides that, and when a timer ends. It is `None` if there is no such object.
    pub fn why(&self, kind: Kind, namespace: &str, name: &str) -> Option<Vec<String>> {
        let (cluster, autoscaler) = (&self.cluster, self.autoscaler.as_ref());
        let (namespace, name) = (namespace.into(), name.into());
        match kind {
            Kind::Pod => cluster
                .pods
                .find(&namespace, &name)
                .map(|(id, found)| pod::why(cluster, autoscaler, id, found)),
            Kind::Node => cluster
                .node_named(&name)
                .map(|(id, found)| node::why(cluster, autoscaler, id, found)),
            Kind::MachineSet => cluster
                .machine_sets
                .find(&namespace, &name)
                .map(|(id, found)| pool::why(cluster, autoscaler, id, found)),
            _ => None,
        }
    }
}
