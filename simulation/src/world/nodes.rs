//! The writes to Nodes that several controllers make.

use serde_json::json;

use super::{Outcome, Patch, World};
use crate::objects::{Node, Taint};
use crate::table::Id;

impl World<'_> {
    /// Sets a Node's taints and its cordon, unless it has them.
    pub fn set_taints(&mut self, id: Id<Node>, taints: Vec<Taint>, cordoned: bool) -> Outcome {
        if self
            .get(id)
            .is_none_or(|node| node.spec.taints == taints && node.spec.unschedulable == cordoned)
        {
            return Ok(());
        }
        let body = || json!({"spec": {"taints": taints, "unschedulable": cordoned}});
        self.patch(id, Patch::Object, body, |node| {
            (node.spec.taints, node.spec.unschedulable) = (taints.clone(), cordoned)
        })
    }
}
