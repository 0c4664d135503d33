//! Pods from a trace.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::names::Name;
use crate::objects::{Meta, OwnerReference, Pod, Shape, Toleration};
use crate::resources::{MIB, Resources};
use crate::world::{Outcome, World};

/// Pods that run for a time from when they start, and are then gone. They can be evicted, as a
/// Job's can, and then start over.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// The Pod's name. If a Pod has it, a suffix is added.
    pub name: Name,
    /// How many Pods.
    pub count: u32,
    /// How long each runs. It may be zero.
    pub duration: Duration,
    /// What each asks for. `pods` is ignored.
    pub requests: Resources,
    /// Their priority.
    pub priority: i32,
    /// The labels that their Nodes must have.
    pub node_selector: BTreeMap<Name, Name>,
    /// The keys of the taints that they tolerate, with any value and effect.
    pub tolerated: Vec<Name>,
}

impl Task {
    pub(crate) fn submit(&self, world: &mut World) -> Outcome {
        world.check_room_for_pods(self.count as usize)?;
        let namespace = Name::from("default");
        let requests = Resources { pods: 1, ..self.requests.less(&Resources::default()) };
        let or = |amount, default| if amount == 0 { default } else { amount };
        let shape = Shape {
            namespace: namespace.clone(),
            scored: [or(requests.cpu, 100), or(requests.memory, 200 * MIB)],
            requests,
            priority: Some(self.priority),
            node_selector: self.node_selector.clone(),
            tolerations: self.tolerated.iter().map(|key| Toleration::of(key, "")).collect(),
            ..Shape::default()
        };
        let shape = shape.sealed();
        // With a controller they are nobody's to adopt.
        let controller =
            OwnerReference { kind: "Task".into(), controller: true, ..OwnerReference::default() };
        for _ in 0..self.count {
            let name = match world.pods.find(&namespace, &self.name) {
                Some(_) => world.free_name::<Pod>(&namespace, &format!("{}-", self.name)),
                None => self.name.clone(),
            };
            let mut meta = Meta::named(namespace.clone(), name);
            meta.owner_references.push(controller.clone());
            world.insert(Pod {
                meta,
                shape: shape.clone(),
                run_time: Some(self.duration),
                task: true,
                ..Pod::default()
            });
        }
        Ok(())
    }
}
