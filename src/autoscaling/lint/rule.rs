//! The names of the warnings. They are part of the command line, so none is ever renamed.

use std::fmt;

use clap::ValueEnum;

use crate::load::Finding;
use crate::manifest::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Rule {
    /// No document was checked
    NothingChecked,
    /// An API group that is nearly a served one
    MisspelledGroup,
    /// What the server would send as a Warning header
    ServerWarning,
    /// A MachineAutoscaler whose target the operator doesn't support
    UnsupportedTarget,
    /// A MachineAutoscaler whose target is in no given file
    MissingTarget,
    /// Two MachineAutoscalers with one target
    SharedTarget,
    /// A MachineAutoscaler outside the operator's namespace
    WrongNamespace,
    /// A MachineAutoscaler with no ClusterAutoscaler
    NoClusterAutoscaler,
    /// Minimums that add up to more than a limit of the cluster
    MinimumsExceedLimit,
    /// A MachineSet whose replicas lie outside its limits
    ReplicasOutsideLimits,
    /// A MachineSet with a taint effect that doesn't exist
    BadTaintEffect,
    /// A MachineSet with no providerSpec
    NoProviderSpec,
    /// A MachineSet that scales from zero, with no known size
    UnknownSize,
    /// The Priority expander without a ConfigMap that it can read
    NoPriorityConfig,
    /// A pattern of the Priority expander that matches no pool
    UnmatchedPriority,
    /// A GPU limit whose type no pool has
    UnmatchedGpuLimit,
    /// A workload that fits no pool at any size
    WorkloadFitsNoPool,
    /// A disruption budget that can never allow an eviction
    BudgetBlocksEviction,
}

impl Rule {
    /// Each rule's name, and what it finds.
    pub fn all() -> impl Iterator<Item = (String, String)> {
        let values = Self::value_variants().iter().filter_map(Self::to_possible_value);
        values.map(|value| {
            let help = value.get_help().map(ToString::to_string);
            (value.get_name().into(), help.unwrap_or_default())
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// What a rule has found. Warnings sort into reading order.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub finding: Finding,
    pub rule: Rule,
}

#[derive(Default)]
pub(super) struct Warnings(pub Vec<Warning>);

impl Warnings {
    pub fn add(&mut self, rule: Rule, at: &Document, field: impl Into<String>, message: String) {
        self.0.push(Warning { finding: Finding::new(at, field, message), rule });
    }
}
