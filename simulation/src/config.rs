//! What is fixed for the life of a simulation.

use std::fmt;
use std::str::FromStr;

use crate::names::Name;

/// What is fixed for the life of a simulation.
#[derive(Clone, Debug)]
pub struct Config {
    /// Settles what upstream leaves to chance.
    pub seed: u64,
    /// The parts that don't run. Their objects are then somebody else's to write.
    pub disabled: Vec<Part>,
    /// Where the autoscaler's ConfigMaps and MachineAutoscalers are.
    pub namespace: Name,
    /// No Pod is created while this many exist, finished ones included.
    pub max_pods: usize,
    /// No Machine is created while this many exist.
    pub max_machines: usize,
    /// Whether to keep [`Record`](crate::Record)s, which pile up until they are taken.
    pub history: bool,
    /// Runs the autoscaler's passes that can change nothing too, and has each look at every waiting
    /// Pod. It is slower, and no different.
    pub every_pass: bool,
}

impl Default for Config {
    /// The limits are those of the largest cluster that Kubernetes supports.
    fn default() -> Self {
        Self {
            seed: 0,
            disabled: Vec::new(),
            namespace: "openshift-machine-api".into(),
            max_pods: 150_000,
            max_machines: 5_000,
            history: false,
            every_pass: false,
        }
    }
}

impl Config {
    pub(crate) fn runs(&self, part: Part) -> bool {
        !self.disabled.contains(&part)
    }
}

/// A part of the model that can be turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The cluster autoscaler.
    Autoscaler,
    /// The default scheduler.
    Scheduler,
    /// The controllers of Deployments, ReplicaSets, StatefulSets, DaemonSets, Jobs, CronJobs and
    /// disruption budgets.
    Workloads,
    /// The controllers of MachineSets and Machines.
    Machines,
    /// What starts and ends bound Pods, and keeps Nodes' readiness and its taints.
    Kubelet,
}

impl Part {
    /// Every part.
    pub const ALL: [Self; 5] =
        [Self::Autoscaler, Self::Scheduler, Self::Workloads, Self::Machines, Self::Kubelet];

    /// The name that users give it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Autoscaler => "autoscaler",
            Self::Scheduler => "scheduler",
            Self::Workloads => "workloads",
            Self::Machines => "machines",
            Self::Kubelet => "kubelet",
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found =
            Self::ALL.into_iter().find(|part| part.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            format!("{name:?} is not one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}
